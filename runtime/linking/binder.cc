// What a binder calls: finding a native at its first call.
#include <algorithm>
#include <cerrno>
#include <iterator>
#include <optional>
#include <string>

#include <gangway/host_target.h>
#include <gangway/trace.h>

#include "classifier.h"
#include "descriptor.h"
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
gangway_code ZeroFunction(const Shape& shape) {
  if (shape.result() == CScalar::kF32) return reinterpret_cast<gangway_code>(ReturnZero<float>);
  if (shape.result() == CScalar::kF64) return reinterpret_cast<gangway_code>(ReturnZero<double>);
  const Convention& c = AbiOf(kHostTarget).Named(shape.modifiers().convention);
  const gangway::Value place = Classifier(c, sizeof(void*)).PlaceResult(shape.result());
  if (place.is_address()) return reinterpret_cast<gangway_code>(ReturnZero<NothingInMemory>);
  if (place.location().is_x87() && place.bindings().size() == 2) {
    return reinterpret_cast<gangway_code>(ReturnZero<__complex__ long double>);
  }
  if (place.location().is_x87()) return reinterpret_cast<gangway_code>(ReturnZero<long double>);
  return reinterpret_cast<gangway_code>(ReturnZero<uint64_t>);
}

// An inline function's is its wrapper's, and a row that calls a pointer has none.
std::string CSymbolOf(const HostMethod& function) {
  return function.symbol ? function.symbol : function.declaration.name;
}

// In order. A library that also serves a JVM has an ordinary function under a critical method's
// usual name.
std::vector<std::string> JniSymbolsOf(const HostMethod& record) {
  const Shape& shape = record.call_shape;
  std::vector<std::string> symbols;
  if (shape.is_critical()) symbols = JniSymbols(record.declaration, kCriticalPrefix);
  if (shape.is_critical() && shape.passes_arrays()) return symbols;
  std::ranges::move(JniSymbols(record.declaration, kJniPrefix), std::back_inserter(symbols));
  return symbols;
}

gangway_code FindNative(Libraries& libraries, const HostMethod& record) {
  const Method& method = record.declaration;
  if (method.form() != Form::kMethod) {
    const std::string symbol = CSymbolOf(record);
    if (symbol.empty()) return nullptr;
    const gangway_code function = libraries.Find(symbol);
    if (function) return function;
    return reinterpret_cast<gangway_code>(os::FindProcessSymbol(symbol.c_str()));
  }
  for (const std::string& symbol : JniSymbolsOf(record)) {
    if (const gangway_code native = libraries.Find(symbol)) return native;
  }
  return nullptr;
}

std::string SymbolsTried(const HostMethod& record) {
  const Method& method = record.declaration;
  if (method.form() != Form::kMethod) {
    const std::string symbol = CSymbolOf(record);
    return symbol.empty() ? "it has no symbol, so only Bind can bind it"
                          : "tried " + symbol + " in the process and its libraries";
  }
  std::string tried;
  for (const std::string& symbol : JniSymbolsOf(record))
    tried.append(tried.empty() ? "tried " : " and ").append(symbol);
  return tried.empty() ? "its name has no JNI symbol, so only RegisterNatives can bind it" : tried;
}

void RaiseUnsatisfied(HostThread& thread, const HostMethod& record) {
  const Method& method = record.declaration;
  const ScopedRunnable runnable(thread);
  // The caller of a critical native does not expect a safepoint.
  const ScopedNoSuspend no_suspend(thread);
  const bool lacks_libraries = method.form() == Form::kMethod && thread.host().libraries.empty();
  thread.Raise("java/lang/UnsatisfiedLinkError",
               "no native for " + ToString(method) + ": " + SymbolsTried(record) +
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
    native = FindNative(runtime_.libraries, method);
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
  if (!native) RaiseUnsatisfied(thread, method);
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
  return ZeroFunction(method.call_shape);
}

}  // namespace gangway::host
