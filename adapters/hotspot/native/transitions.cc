#include "transitions.h"

#include <atomic>

#include "java_half.h"

namespace gangway::hotspot {
namespace {

const VmLayout* running_vm = nullptr;

JNIEnv* EnvOf(void* thread) { return &FieldAt<JNIEnv>(thread, running_vm->jni_env); }

template <typename T = uint32_t>
std::atomic_ref<T> ThreadWord(JNIEnv* env, int64_t offset) {
  return std::atomic_ref<T>(FieldAt<T>(env, offset - running_vm->jni_env));
}

// An asynchronous exception can stay flagged after it is served, and nothing waits on it.
bool MustStop(JNIEnv* env) {
  return (ThreadWord(env, running_vm->poll_word) & kPollBit) != 0 ||
         (ThreadWord(env, running_vm->suspend_flags) & ~running_vm->async_exception_flag) != 0;
}

bool IsStopFlagged(JNIEnv* env) {
  return (ThreadWord(env, running_vm->suspend_flags) & running_vm->async_exception_flag) != 0;
}

// The slots keep their contents, so a local handle can still be read until the next safepoint.
void DropLocalHandles(JNIEnv* env) {
  void* block = ThreadWord<void*>(env, running_vm->active_handles);
  FieldAt<int32_t>(block, running_vm->handles_top) = 0;
}

}  // namespace

void StartTransitions(const VmLayout& vm) { running_vm = &vm; }

void EnterNativeState(JNIEnv* env) {
  ThreadWord(env, running_vm->state).store(running_vm->in_native, std::memory_order_release);
}

void EnterJavaState(JNIEnv* env) {
  while (true) {
    ThreadWord(env, running_vm->state) = running_vm->in_java;  // Fenced, before the poll.
    if (!MustStop(env)) break;
    EnterNativeState(env);
    env->IsSameObject(nullptr, nullptr);
  }
  // That call may have taken a Thread.stop, and disarmed the poll. Fast and critical stubs test
  // only the poll, so it is armed again for the next one to deliver the exception.
  if (IsStopFlagged(env)) ThreadWord<uint64_t>(env, running_vm->poll_word) = kPollBit;
}

void FinishNativeCall(void* thread) {
  JNIEnv* env = EnvOf(thread);
  // A stack overflow opens the guard pages, until a native returns or an exception is caught.
  if (ThreadWord(env, running_vm->guard_state) == kGuardPagesOpen) {
    EnterNativeState(env);
    if (!env->ExceptionCheck()) CallEmptyNative(env);
  }
  // ExceptionCheck delivers the exception of Thread.stop, which a handshake brings. So it is the
  // call that waits, and is made again if another handshake came as it returned.
  ThreadWord(env, running_vm->state) = running_vm->in_java;
  for (bool must_stop = MustStop(env) || IsStopFlagged(env); must_stop; must_stop = MustStop(env)) {
    EnterNativeState(env);
    env->ExceptionCheck();
    ThreadWord(env, running_vm->state) = running_vm->in_java;
  }
  DropLocalHandles(env);
}

// G1 must be told when a weak reference is read, which NewLocalRef does. This may wait for a
// collection, which is safe here: the frame is still published, and the stub holds no raw result.
void* DecodeWeakHandle(void* thread, jobject handle) {
  JNIEnv* env = EnvOf(thread);
  EnterNativeState(env);
  jobject local = env->NewLocalRef(handle);
  EnterJavaState(env);
  DropLocalHandles(env);
  return local ? FieldAt<void*>(local, 0) : nullptr;
}

}  // namespace gangway::hotspot
