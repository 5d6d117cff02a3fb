#pragma once

#include <map>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "class_info.h"
#include "reflection.h"

namespace gangway::hotspot {

// The native methods of the classes whose files the agent has seen. The VM drops annotations that
// are not visible at run time, so only the files have them. It is thread-safe.
class Declarations {
 public:
  Declarations(JNIEnv* env, jvmtiEnv* jvmti, jobject platform_loader)
      : jvmti_(jvmti), platform_loader_(env->NewGlobalRef(platform_loader)) {}

  // Passes over the JDK's own classes, and files that the VM is about to reject.
  void Note(JNIEnv* env, jobject loader, const char* name, std::string_view class_file);

  // Empty for a hidden class, and for one that was loaded before the agent started.
  std::vector<MemberInfo> NativesOf(jclass holder);

  // Whether the annotation's name is among the class's constants, which the VM does keep.
  bool MentionsCriticalNative(JNIEnv* env, jclass holder) const;

 private:
  struct OfLoader : Attachment {
    std::mutex mutex;
    std::map<std::string, std::vector<MemberInfo>> natives;
  };

  bool IsOfJdk(JNIEnv* env, jobject loader, std::string_view name) const;
  OfLoader* Find(jobject loader);
  OfLoader* FindOrAdd(jobject loader);

  jvmtiEnv* jvmti_;
  jobject platform_loader_;
  std::mutex adding_;
  OfLoader of_boot_loader_;
};

}  // namespace gangway::hotspot
