// JNI's references and monitors.
#include "jni_entry.h"

namespace gangway::host {
namespace {

jint EnsureLocalCapacity(HostThread& thread, jint capacity) {
  if (capacity >= 0 && thread.OpenLocals().Reserve(capacity)) return JNI_OK;
  thread.RaiseTableFull("local");
  return JNI_ENOMEM;
}

jint PushLocalFrame(HostThread& thread, jint capacity) {
  const jint status = EnsureLocalCapacity(thread, capacity);
  if (status == JNI_OK) thread.OpenLocals().Push();
  return status;
}

jobject PopLocalFrame(HostThread& thread, jobject result) {
  Object* object = thread.Get(result);
  thread.OpenLocals().Pop();
  return thread.AddLocal(object);
}

jobject NewLocalRef(HostThread& thread, jobject handle) {
  return thread.AddLocal(thread.Get(handle));
}

// An argument's slot is left alone: the stub may need it to release a monitor.
void DeleteLocalRef(HostThread& thread, jobject handle) {
  if (TagOf(handle) == HandleTag::kLocal) thread.locals.Remove(handle);
}

template <GlobalTable HostRuntime::*kTable>
jobject NewSharedRef(HostThread& thread, jobject handle) {
  Object* object = thread.Get(handle);
  jobject shared = object ? (thread.host().*kTable).Add(object, thread.lock_id()) : nullptr;
  if (object && !shared) thread.RaiseTableFull("global");
  return shared;
}

template <GlobalTable HostRuntime::*kTable>
void DeleteSharedRef(HostThread& thread, jobject handle) {
  (thread.host().*kTable).Remove(handle);
}

jboolean IsSameObject(HostThread& thread, jobject a, jobject b) {
  return thread.Get(a) == thread.Get(b);
}

jobjectRefType GetObjectRefType(HostThread& thread, jobject handle) {
  return handle && thread.IsLive(handle) ? RefTypeOf(handle) : JNIInvalidRefType;
}

jint MonitorEnter(HostThread& thread, jobject handle) {
  return thread.Lock(thread.Get(handle)) ? JNI_OK : JNI_ERR;
}

jint MonitorExit(HostThread& thread, jobject handle) {
  return thread.Unlock(thread.Get(handle)) ? JNI_OK : JNI_ERR;
}

}  // namespace

void AddReferenceFunctions(JniTables& tables) {
  GANGWAY_JNI(EnsureLocalCapacity);
  GANGWAY_JNI(PushLocalFrame);
  GANGWAY_JNI(PopLocalFrame);
  GANGWAY_JNI(NewLocalRef);
  GANGWAY_JNI(DeleteLocalRef);
  GANGWAY_JNI_AS(NewGlobalRef, NewSharedRef<&HostRuntime::globals>);
  GANGWAY_JNI_AS(DeleteGlobalRef, DeleteSharedRef<&HostRuntime::globals>);
  GANGWAY_JNI_AS(NewWeakGlobalRef, NewSharedRef<&HostRuntime::weaks>);
  GANGWAY_JNI_AS(DeleteWeakGlobalRef, DeleteSharedRef<&HostRuntime::weaks>);
  GANGWAY_JNI(IsSameObject);
  GANGWAY_JNI(GetObjectRefType);

  GANGWAY_JNI(MonitorEnter);
  GANGWAY_JNI(MonitorExit);
}

}  // namespace gangway::host
