#include "inspection.h"

#include "checked/checked_call.h"
#include "jni_log.h"
#include "text.h"

namespace gangway::host {
namespace {

// There is no thread on which to raise an OutOfMemoryError, and the second message needs no memory.
void ReportForeignEnv(HostThread& owner, const char* function) {
  if (!IfMemoryAllows([&] {
        ReportMisuse(owner, function, "was given the JNIEnv of thread " + Quoted(owner.name()));
      })) {
    owner.host().options.on_misuse("JNI misuse");
  }
}

jint RunChecked(CheckedCall& checked, const std::function<JniValue()>& call) {
  HostThread& thread = checked.thread;
  checked.is_from_native = thread.top_frame() || !thread.is_runnable();
  const ScopedRunnable runnable(thread);
  try {
    if (!checked.Begin()) return JNI_ERR;
    checked.End(call());
    return JNI_OK;
  } catch (const std::bad_alloc&) {
    thread.RaiseOutOfMemory();
    return JNI_ENOMEM;
  }
}

}  // namespace

jint InspectCall(JNIEnv* env, JniFunction& function, std::span<const JniValue> arguments,
                 const std::function<JniValue()>& call) {
  HostThread& thread = HostThread::From(env);
  if (thread.checked() && &thread != HostThread::Current()) {
    ReportForeignEnv(thread, function.name);
    return JNI_ERR;
  }
  LoggedCall logged(thread, function.logged_name, arguments);
  if (!thread.checked()) {
    logged.End(call());
    return JNI_OK;
  }
  CheckedCall checked(thread, function, arguments);
  const jint status = RunChecked(checked, call);
  logged.End(status == JNI_OK ? checked.result : JniValue());
  return status;
}

}  // namespace gangway::host
