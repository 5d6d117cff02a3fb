// What a binder calls: finding a native at its first call.
#include <cerrno>
#include <optional>
#include <string>

#include <gangway/host_target.h>
#include <gangway/trace.h>

#include "classifier.h"
#include "host_runtime.h"
#include "library.h"
#include "linker.h"
#include "threads/host_thread.h"

namespace gangway::host {
namespace {

// C++ returns it as C does a large structure, through a hidden pointer, but stores nothing there.
struct NothingInMemory {
  NothingInMemory() {}   // NOLINT(modernize-use-equals-default): that could write zeros.
  ~NothingInMemory() {}  // NOLINT(modernize-use-equals-default): that would allow registers.
};

template <typename T>
T ReturnZero() {
  return T();
}

// Stands in for a function with this result that is missing, or that an entry hook has refused.
// It need only leave the stacks as the real one would, since an exception is pending.
gangway_code ZeroFunction(const CType& result) {
  if (result == CScalar::kF32) return reinterpret_cast<gangway_code>(ReturnZero<float>);
  if (result == CScalar::kF64) return reinterpret_cast<gangway_code>(ReturnZero<double>);
  const gangway::Value place = Classifier(AbiOf(kHostTarget).c, sizeof(void*)).PlaceResult(result);
  if (place.is_address()) return reinterpret_cast<gangway_code>(ReturnZero<NothingInMemory>);
  if (place.location().is_x87()) return reinterpret_cast<gangway_code>(ReturnZero<long double>);
  return reinterpret_cast<gangway_code>(ReturnZero<uint64_t>);
}

gangway_code FindNative(Libraries& libraries, const Method& method) {
  if (method.form() != Form::kMethod) {
    const gangway_code function = libraries.Find(method.name);
    if (function) return function;
    return reinterpret_cast<gangway_code>(os::FindProcessSymbol(method.name.c_str()));
  }
  const gangway_code native = libraries.Find(JniShortName(method));
  return native ? native : libraries.Find(JniLongName(method));
}

std::string SymbolsTried(const Method& method) {
  if (method.form() != Form::kMethod)
    return "tried " + method.name + " in the process and its libraries";
  const std::string short_name = JniShortName(method);
  const std::string long_name = JniLongName(method);
  if (short_name.empty()) return "its name has no JNI symbol, so only RegisterNatives can bind it";
  return "tried " + short_name + (long_name.empty() ? "" : " and " + long_name);
}

void RaiseUnsatisfied(HostThread& thread, const Method& method) {
  const ScopedRunnable runnable(thread);
  // The caller of a critical native does not expect a safepoint.
  const ScopedNoSuspend no_suspend(thread);
  const bool lacks_libraries = method.form() == Form::kMethod && thread.host().libraries.empty();
  thread.Raise("java/lang/UnsatisfiedLinkError",
               "no native for " + ToString(method) + ": " + SymbolsTried(method) +
                   (lacks_libraries ? ", but no library is loaded" : ""));
}

}  // namespace

gangway_code Linker::LookUp(HostMethod& method) {
  if (const gangway_code bound = method.target) return bound;
  const ScopedTrace trace(
      "BindNative", [&](TraceAnnotations& a) { a.Add("method", ToString(method.declaration)); });
  gangway_code native = nullptr;
  {
    // The dynamic linker may block, but only a published frame lets the thread be suspended.
    std::optional<ScopedNative> blocking;
    if (!method.call_shape.is_critical()) blocking.emplace(*Thread::Current());
    native = FindNative(runtime_.libraries, method.declaration);
  }
  const std::lock_guard lock(mutex_);
  if (!method.target) method.target = native;  // Unless RegisterNatives came in between.
  Publish(method);
  return method.target;
}

// The entry comes first, since the exit is reported even if there is no native.
gangway_code Linker::Enter(HostThread& thread, HostMethod& method) {
  if (!method.call_shape.is_critical() && !EnterMethod(thread, method)) return nullptr;
  const gangway_code native = LookUp(method);
  if (!native) RaiseUnsatisfied(thread, method.declaration);
  return native;
}

gangway_code Linker::Resolve(MethodRecord* record) {
  HostMethod& method = HostMethod::From(*record);
  HostThread* thread = HostThread::Current();
  if (!thread) Fatal(ToString(method.declaration) + " was called by a thread that is not attached");
  const int saved_errno = errno;
  gangway_code native = nullptr;
  if (!IfMemoryAllows([&] { native = method.linker->Enter(*thread, method); })) {
    const ScopedRunnable runnable(*thread);
    thread->RaiseOutOfMemory();
  }
  errno = saved_errno;
  if (native) return native;
  // A critical stub does not look for an exception, so the next call would find this one.
  if (method.call_shape.is_critical()) {
    const ScopedRunnable runnable(*thread);
    thread->Deliver();
  }
  return ZeroFunction(method.call_shape.result());
}

}  // namespace gangway::host
