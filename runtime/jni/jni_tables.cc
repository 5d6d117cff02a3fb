#include "jni_tables.h"

#include <string>

#include "jni_entry.h"

namespace gangway::host {
namespace {

jint GetVersion(HostThread&) { return kJniVersion; }

jboolean IsVirtualThread(HostThread&, jobject) { return JNI_FALSE; }

jint GetJavaVM(HostThread& thread, JavaVM** vm) {
  *vm = thread.host().vm();
  return JNI_OK;
}

template <JniName kName, typename R, typename... Args>
R NeedsJvm(HostThread& thread, Args...) {
  thread.Raise(
      "java/lang/UnsupportedOperationException",
      std::string(kName.text) + " needs a real JVM: this runtime has no class loaders or modules");
  return nullptr;
}

#define GANGWAY_NEEDS_JVM(name, ...) GANGWAY_JNI_AS(name, NeedsJvm<#name, __VA_ARGS__>)

JniTables MakeJniTables() {
  auto* const reserved = reinterpret_cast<void*>(CallReservedSlot);
  const JniTable blank = {{reserved, reserved, reserved, reserved}};
  JniTables tables = {blank, blank, blank};
  AddArrayFunctions(tables);
  AddBufferFunctions(tables);
  AddClassFunctions(tables);
  AddExceptionFunctions(tables);
  AddFieldFunctions(tables);
  AddMemberFunctions(tables);
  AddReferenceFunctions(tables);
  AddStringFunctions(tables);
  GANGWAY_JNI(IsVirtualThread);
  GANGWAY_JNI(GetVersion);
  GANGWAY_JNI(GetJavaVM);

  GANGWAY_NEEDS_JVM(DefineClass, jclass, const char*, jobject, const jbyte*, jsize);
  GANGWAY_NEEDS_JVM(GetModule, jobject, jclass);
  return tables;
}

}  // namespace

void CallReservedSlot() { Fatal("a reserved slot of a JNI table was called"); }

const JniTables& JniFunctions() {
  static const JniTables tables = MakeJniTables();
  return tables;
}

}  // namespace gangway::host
