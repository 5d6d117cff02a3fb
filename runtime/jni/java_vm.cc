// JNI's invocation interface: the functions of a JavaVM.
#include "java_vm.h"

#include <algorithm>
#include <mutex>
#include <utility>

#include "checked/reports.h"
#include "classes/java_text.h"
#include "jni_entry.h"

namespace gangway::host {
namespace {

// A thread keeps its runtime from being freed, so this needs no lock.
HostThread* AttachedTo(JavaVM* vm) {
  HostThread* thread = HostThread::Current();
  return thread && &thread->host().java_vm == vm ? thread : nullptr;
}

// A halted thread would stop for good in its next JNI function.
HostThread* UsableThreadOf(JavaVM* vm) {
  HostThread* thread = AttachedTo(vm);
  return thread && !thread->host().threads.is_halted() ? thread : nullptr;
}

template <typename Work>
jint StatusOf(Work work) {
  const auto done = ErrorIfNoMemory(work);
  if (done) return JNI_OK;
  return done.error().code == ErrorCode::kOutOfMemory ? JNI_ENOMEM : JNI_ERR;
}

jint DestroyJavaVM(JavaVM* vm) {
  const HostVm::Use use(vm);
  return use.runtime() ? StatusOf([&] { return use.runtime()->ShutDown(); }) : JNI_ERR;
}

template <bool kDaemon>
jint AttachCurrentThread(JavaVM* vm, void** env, void* raw_arguments) {
  *env = nullptr;
  if (!UsableThreadOf(vm)) {
    const auto* arguments = static_cast<const JavaVMAttachArgs*>(raw_arguments);
    // Libraries leave these zero, and HotSpot then passes over them.
    if (arguments && arguments->version == 0) arguments = nullptr;
    if (arguments && !IsSupportedJniVersion(arguments->version)) return JNI_EVERSION;
    const HostVm::Use use(vm);
    if (!use.runtime()) return JNI_ERR;
    const jint status = StatusOf([&] {
      return use.runtime()->AttachThread(FromJniName(arguments ? arguments->name : ""), kDaemon,
                                         false);
    });
    if (status != JNI_OK) return status;
    HostThread::Current()->checks.must_detach = HostThread::Current()->checked();
    HostThread::Current()->BecomeNative();
  }
  *env = HostThread::Current()->env();
  return JNI_OK;
}

jint DetachCurrentThread(JavaVM* vm) {
  HostThread* thread = AttachedTo(vm);
  if (!thread) return JNI_OK;
  if (thread->checked() && thread->CanDetach()) {
    CheckReturn(*thread);
  } else if (thread->checked() && thread->IsInsideStub()) {
    IfMemoryAllows([&] {
      Report(*thread, Severity::kSlip, "DetachCurrentThread", "was called inside a call");
    });
  }
  return StatusOf([&] { return thread->host().DetachThread(); });
}

jint GetEnv(JavaVM* vm, void** env, jint version) {
  *env = nullptr;
  HostThread* thread = UsableThreadOf(vm);
  if (!thread) return JNI_EDETACHED;
  if (!IsSupportedJniVersion(version)) return JNI_EVERSION;
  *env = thread->env();
  return JNI_OK;
}

const JNIInvokeInterface_& VmFunctions() {
  auto* const reserved = reinterpret_cast<void*>(CallReservedSlot);
  static const JNIInvokeInterface_ table = {reserved,
                                            reserved,
                                            reserved,
                                            DestroyJavaVM,
                                            AttachCurrentThread<false>,
                                            DetachCurrentThread,
                                            GetEnv,
                                            AttachCurrentThread<true>};
  return table;
}

}  // namespace

HostVm::Use::Use(JavaVM* vm) : vm_(*static_cast<HostVm*>(vm)) {
  const std::lock_guard lock(ProcessMutex());
  runtime_ = vm_.runtime_;
  if (runtime_) ++vm_.users_;
}

HostVm::Use::~Use() {
  if (!runtime_) return;
  const std::lock_guard lock(ProcessMutex());
  vm_.users_ = std::max(vm_.users_ - 1, 0);  // This thread may have forked meanwhile.
  vm_.unused_.NotifyAll();
}

HostVm::HostVm(HostRuntime& runtime) : JavaVM{&VmFunctions()}, runtime_(&runtime) {}

HostVm& HostVm::Create(HostRuntime& runtime) {
  static constinit HostVm* newest = nullptr;
  // The tables are first built under the lock, so that no fork finds one half made.
  const std::lock_guard lock(ProcessMutex());
  JniFunctions();
  auto* vm = new HostVm(runtime);
  vm->older_ = std::exchange(newest, vm);
  return *vm;
}

void HostVm::Disconnect() {
  std::unique_lock lock(ProcessMutex());
  runtime_ = nullptr;
  unused_.Wait(lock, [&] { return users_ == 0; });
}

void HostVm::ForgetUsers() {
  users_ = 0;
  unused_.ForgetWaiters();
}

bool IsSupportedJniVersion(jint version) {
  constexpr jint kVersions[] = {JNI_VERSION_1_1, JNI_VERSION_1_2, JNI_VERSION_1_4, JNI_VERSION_1_6,
                                JNI_VERSION_1_8, JNI_VERSION_9,   JNI_VERSION_10,  19 << 16,
                                20 << 16,        21 << 16,        kJniVersion};
  return std::ranges::count(kVersions, version) != 0;
}

}  // namespace gangway::host
