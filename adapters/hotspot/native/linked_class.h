#pragma once

#include <map>
#include <vector>

#include "code_pages.h"
#include "jvmti_support.h"
#include "linked_method.h"

namespace gangway::hotspot {

// A class's linked methods. They are freed when the class is unloaded.
class LinkedClass : public Attachment {
 public:
  // For a class that is prepared, and that no thread has used yet. Reports on every method.
  static void Link(JNIEnv* env, const Linker& linker, jclass holder, std::vector<Choice> choices);

  // Null for a class that has no linked method.
  static LinkedClass* Of(jvmtiEnv* jvmti, jclass holder) {
    return Attachment::Of<LinkedClass>(jvmti, holder);
  }

  LinkedMethod* Find(jmethodID id);

  // After the bindings of its methods may have changed.
  void Refresh(JNIEnv* env);

  void ReportLostStubs(JNIEnv* env) const;

 private:
  Status MakeJniAdapters();

  std::map<jmethodID, LinkedMethod> methods_;
  CodePages jni_adapters_;
};

}  // namespace gangway::hotspot
