// JNI's Invocation API.
#include <gangway/host/jvm.h>

#include <atomic>
#include <clocale>
#include <cstdio>

#include "host_runtime.h"
#include "invocation.h"
#include "this_thread.h"
#include "threads/host_thread.h"

namespace gangway::host {
namespace {

constinit std::atomic<JavaVM*> process_vm = nullptr;

// A second thread is refused, not kept waiting, so that no fork can leave a lock held.
constinit std::atomic<bool> is_starting_vm = false;

// It is not deleted at exit, which as with a JVM waits for no thread.
constinit Runtime* created_runtime = nullptr;

JavaVM* RunningVm() {
  JavaVM* vm = process_vm;
  if (!vm) return nullptr;
  const HostVm::Use use(vm);
  return use.runtime() && !use.runtime()->threads.HasShutDown() ? vm : nullptr;
}

template <typename Start>
Status IfNoOtherVm(Start start) {
  const os::NoCancellation no_cancellation;
  return ErrorIfNoMemory([&]() -> Status {
    Error taken = {"the process has a JVM already", ErrorCode::kBadState};
    if (is_starting_vm.exchange(true)) return taken;
    const ScopeExit done([] { is_starting_vm = false; });
    if (RunningVm()) return taken;
    const Status loaded = LoadJvmLibrary();
    return loaded ? start() : loaded;
  });
}

// A sandbox may refuse membarrier.
Result<std::unique_ptr<Runtime>> CreateWithAnyTransition(Options options) {
  if (!PrepareTransition(options.transition)) options.transition = Transition::kFence;
  return Runtime::Create(std::move(options));
}

Status CreateVm(const JavaVMInitArgs& arguments, JavaVM** vm, void** env) {
  Result<Options> options = ReadVmOptions(arguments);
  if (!options) return options.error();
  std::setlocale(LC_ALL, "");  // As a JVM does. Natives convert file names by it.
  delete std::exchange(created_runtime, nullptr);  // It has shut down.
  Result<std::unique_ptr<Runtime>> runtime = CreateWithAnyTransition(*std::move(options));
  if (!runtime) return runtime.error();
  HostRuntime::From(**runtime).only_warns_of_slips = true;
  const Result<Thread*> thread = (*runtime)->Attach("main");
  if (!thread) return thread.error();
  HostThread::From(**thread).BecomeNative();
  *env = (*thread)->env();
  created_runtime = runtime->release();
  process_vm = *vm = created_runtime->vm();
  return {};
}

bool HasInitArguments(jint version) {
  return version != JNI_VERSION_1_1 && IsSupportedJniVersion(version);
}

}  // namespace

Status StandInForJvm(Runtime& runtime) {
  if (RunningVm() == runtime.vm()) return {};
  return IfNoOtherVm([&] {
    process_vm = runtime.vm();
    return Status();
  });
}

}  // namespace gangway::host

using namespace gangway;        // NOLINT(google-build-using-namespace)
using namespace gangway::host;  // NOLINT(google-build-using-namespace)

jint JNI_GetDefaultJavaVMInitArgs(void* args) {
  return HasInitArguments(static_cast<JavaVMInitArgs*>(args)->version) ? JNI_OK : JNI_ERR;
}

jint JNI_CreateJavaVM(JavaVM** pvm, void** penv, void* args) {
  const auto& arguments = *static_cast<const JavaVMInitArgs*>(args);
  if (RunningVm()) return JNI_EEXIST;
  *pvm = nullptr;
  *penv = nullptr;
  if (!HasInitArguments(arguments.version)) return JNI_EVERSION;
  const Status created = IfNoOtherVm([&] { return CreateVm(arguments, pvm, penv); });
  if (created) return JNI_OK;
  const os::NoCancellation no_cancellation;
  std::fprintf(stderr, "gangway: cannot create a VM: %s\n", created.error().message.c_str());
  if (created.error().code == ErrorCode::kBadState) return JNI_EEXIST;
  return created.error().code == ErrorCode::kOutOfMemory ? JNI_ENOMEM : JNI_ERR;
}

jint JNI_GetCreatedJavaVMs(JavaVM** vms, jsize capacity, jsize* count) {
  JavaVM* vm = RunningVm();
  if (vm && capacity > 0) *vms = vm;
  if (count) *count = vm ? 1 : 0;
  return JNI_OK;
}
