// The end of a runtime, in the course of the program or as the process exits.
#include <optional>

#include "host_runtime.h"
#include "this_thread.h"
#include "threads/host_thread.h"

namespace gangway::host {

// `exit` waits for no thread, and never returns to the frames of its caller.
bool HostRuntime::StopIfExiting() {
  HostThread* const self = AttachedThread();
  const bool is_busy = self && !self->CanDetach();
  if (!is_busy && !threads.HasOthersThan(self)) return false;
  if (!os::IsInsideExit().value_or(is_busy)) return false;
  // One that is in the native state might have to wait for a pause.
  if (self && !is_busy && self->is_runnable()) static_cast<void>(DetachThread());
  HostThread* const still_attached = AttachedThread();
  callbacks.Close();
  threads.Halt(still_attached);
  if (still_attached) still_attached->LeaveHaltedRuntime();
  return true;
}

// With no memory for a thread to run them on, the libraries are not told.
void HostRuntime::UnloadLibraries() {
  if (libraries.empty() && !ledger.has_loans()) return;
  const Result<HostThread*> thread = AttachThread("shutdown", false, true);
  if (!thread) return;
  IfMemoryAllows([&] { libraries.UnloadAll(**thread); });
  IfMemoryAllows([&] { ledger.Close(**thread); });
  static_cast<void>(DetachThread());
}

Status HostRuntime::ShutDown() {
  const os::NoCancellation no_cancellation;
  if (StopIfExiting()) return {};
  if (AttachedThread()) {
    if (Status detached = DetachThread(); !detached) return detached;
  }
  // The caller may belong to another runtime, which must not wait for it meanwhile.
  HostThread* const other = HostThread::Current();
  std::optional<ScopedNative> away;
  if (other) away.emplace(*other);
  HostThread::SetCurrent(nullptr);
  const ScopeExit back([&] { HostThread::SetCurrent(other); });
  if (!threads.BeginShutdown()) return {};
  const ScopeExit end([&] {
    callbacks.Close();
    threads.EndShutdown();
  });
  if (!threads.Drain()) UnloadLibraries();
  return {};
}

void Runtime::Shutdown() {
  const Status done = ErrorIfNoMemory([&] { return HostRuntime::From(*this).ShutDown(); });
  if (!done) Fatal("cannot shut down: " + done.error().message);
}

void Runtime::operator delete(Runtime* runtime, std::destroying_delete_t) {
  runtime->Shutdown();
  HostRuntime* host = &HostRuntime::From(*runtime);
  // Halted threads still use it. Its JavaVM goes on pointing to it, for leak checkers too.
  if (host->threads.is_halted()) return;
  host->java_vm.Disconnect();
  RemoveFromForks(*host);
  delete host;
}

}  // namespace gangway::host
