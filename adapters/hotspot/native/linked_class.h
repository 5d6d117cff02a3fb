#pragma once

#include <map>

#include "code_pages.h"
#include "linked_method.h"
#include "reflection.h"

namespace gangway::hotspot {

// A class's native methods. They are freed when the class is unloaded.
class LinkedClass : public Attachment {
 public:
  // For a class that is prepared, and that no thread has used yet. Reports on every method.
  static void Link(JNIEnv* env, const Linker& linker, jclass holder,
                   const std::map<jmethodID, Choice>& choices);

  // Null for a class that is wholly HotSpot's.
  static LinkedClass* Of(jvmtiEnv* jvmti, jclass holder) {
    return Attachment::Of<LinkedClass>(jvmti, holder);
  }
  static LinkedMethod* Find(jvmtiEnv* jvmti, jclass holder, jmethodID id);

  std::map<jmethodID, LinkedMethod>& methods() { return methods_; }

 private:
  void MakeJniAdapters();

  std::map<jmethodID, LinkedMethod> methods_;
  CodePages jni_adapters_;
};

}  // namespace gangway::hotspot
