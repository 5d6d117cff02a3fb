// Calls into methods, managed and native.
#include <algorithm>
#include <array>
#include <optional>
#include <vector>

#include <gangway/host/upcalls.h>

#include "host_runtime.h"
#include "host_thread.h"
#include "interpreter/interpreter.h"
#include "stub_calls.h"

namespace gangway::host {
namespace {

// Does what is left of a stub's work if an exception, or the end of the thread, passes through it.
class StubCall {
 public:
  StubCall(HostThread& thread, const HostMethod& method, std::span<Value> arguments)
      : thread_(thread) {
    const Modifiers& modifiers = method.declaration.modifiers;
    if (!modifiers.is_synchronized) return;
    monitor_.emplace(thread, modifiers.is_static ? method.declaring_class_ : arguments[0].l);
    entries_before_ = Monitors::EntriesOf(thread, monitor_->get());
  }
  ~StubCall() {
    if (thread_.IsInsideStub()) [[unlikely]] {
      Recover();
    }
  }

 private:
  void Recover() {
    // An upcall's handler may have called other stubs directly.
    if (thread_.top_upcall()) thread_.may_hold_unknown_monitors = true;
    thread_.RetractUnwoundStub();
    if (monitor_ && Monitors::EntriesOf(thread_, monitor_->get()) > entries_before_) {
      thread_.ExitMonitor(monitor_->get());
    }
  }

  HostThread& thread_;
  std::optional<Rooted> monitor_;
  uint32_t entries_before_ = 0;
};

[[gnu::noinline]] bool CheckArgumentsInFull(HostThread& thread, const HostMethod& method,
                                            std::span<Value> arguments) {
  const size_t count = method.argument_count;
  auto refuse = [&](const char* type, const std::string& cause) {
    thread.Raise(type, ToString(method.declaration) + cause);
    return false;
  };
  if (arguments.size() != count) {
    const char* first = method.call_shape.is_method() ? "receiver" : "result's address";
    return refuse("java/lang/IllegalArgumentException",
                  " takes " + std::to_string(count) + " arguments, any " + first +
                      " included, not " + std::to_string(arguments.size()));
  }
  if (!method.call_shape.has_receiver()) return true;
  if (!arguments[0].l) return refuse("java/lang/NullPointerException", " was called on null");
  const Class& receiver = thread.heap().ClassOf(arguments[0].l);
  return receiver.IsSubtypeOf(method.holder) ||
         refuse("java/lang/IllegalArgumentException", " was called on a " + receiver.name);
}

bool CheckArguments(HostThread& thread, const HostMethod& method, std::span<Value> arguments) {
  const bool is_plainly_right =
      arguments.size() == method.argument_count &&
      (!method.call_shape.has_receiver() ||
       (arguments[0].l && &thread.heap().ClassOf(arguments[0].l) == &method.holder));
  return is_plainly_right || CheckArgumentsInFull(thread, method, arguments);
}

// For a native that was only described. Null with an exception pending if it fails.
HostMethod* LinkAtFirstCall(HostThread& thread, const HostMethod& member) {
  Method method = member.declaration;
  method.modifiers.kind = member.described_kind;
  Status linked = thread.host().link_native ? thread.host().link_native(thread, method) : Status();
  if (linked && !member.callee) {
    if (const auto record = thread.host().DeclareNative(thread, method); !record)
      linked = record.error();
  }
  if (linked) return member.callee;
  if (linked.error().code == ErrorCode::kOutOfMemory) throw std::bad_alloc();
  thread.Raise("java/lang/UnsatisfiedLinkError",
               "no stub for " + ToString(method) + ": " + linked.error().message);
  return nullptr;
}

}  // namespace

Value HostThread::RunManaged(HostMethod& method, const ManagedBody& body,
                             std::span<Value> arguments) {
  Frame frame(*this, &method);
  frame.arguments_ = arguments.data();
  Poll();
  if (!body.is_synchronized) return body.function(*this, arguments);
  const bool is_static = method.declaration.modifiers.is_static;
  const HeldMonitor monitor(*this, is_static ? Mirror(method.holder) : arguments[0].l);
  return monitor ? body.function(*this, arguments) : Value{};
}

Value HostThread::RunNative(HostMethod& method, std::span<Value> arguments) {
  Frame frame(*this, nullptr);
  KeepPending(frame);  // The caller delivers, so the stub need not be unwound.
  const StubCall call(*this, method, arguments);
  return CallStub(*this, method, arguments);
}

// For a method with no stub, no body and no bytecode that is to run.
Value HostThread::RunUnprepared(HostMethod& method, std::span<Value> arguments) {
  if (method.call_shape.is_upcall()) {
    Raise("java/lang/IllegalArgumentException", ToString(method.declaration) + " is for C to call");
    return {};
  }
  HostMethod* native = nullptr;
  {
    Frame frame(*this, &method);
    frame.arguments_ = arguments.data();
    if (!method.is_native) return SkipOrRefuse(*this, method, arguments);
    native = LinkAtFirstCall(*this, method);
  }
  return native ? RunNative(*native, arguments) : Value{};
}

Value HostThread::RunMethod(HostMethod& method, std::span<Value> arguments) {
  if (!CheckArguments(*this, method, arguments) || !CheckStack()) return {};
  Value result;
  if (HostMethod* native = method.callee.load(std::memory_order_acquire)) {
    result = RunNative(*native, arguments);
  } else if (const ManagedBody* body = method.body.load(std::memory_order_acquire)) {
    result = RunManaged(method, *body, arguments);
  } else if (IsInterpreted(*this, method)) {
    result = Interpret(*this, method, arguments);
  } else {
    result = RunUnprepared(method, arguments);
  }
  if (exception_) return {};
  return method.call_shape.is_method() ? Normalized(method.result_type, result)
                                       : Normalized(method.call_shape.result(), result);
}

// A managed method's own std::bad_alloc becomes an OutOfMemoryError too.
Value HostThread::Invoke(HostMethod& method, std::span<Value> arguments) {
  return RaiseIfNoMemory([&] { return RunMethod(method, arguments); });
}

// No exception unwinds through native code. One that the native has not cleared outlasts the call.
Value HostThread::InvokeFromNative(HostMethod& method, std::span<Value> arguments) {
  const Rooted earlier(*this, std::exchange(exception_, nullptr));
  Frame boundary(*this, nullptr);
  KeepPending(boundary);
  Value result;
  try {
    result = Invoke(method, arguments);
  } catch (...) {
    upcall_internal::RaiseCaughtException(*this);
  }
  if (!exception_) exception_ = earlier.get();
  return result;
}

Value Thread::Call(const MethodRecord& method, std::span<Value> arguments) {
  const Value result =
      exception_ ? Value{} : HostThread::From(*this).Invoke(HostMethod::From(method), arguments);
  Deliver();
  return result;
}

Value Thread::Call(const MethodRecord& method, std::initializer_list<Value> arguments) {
  std::array<Value, 8> few;
  if (arguments.size() > few.size()) {
    std::vector<Value> many;
    HostThread::From(*this).RaiseIfNoMemory([&] { many = arguments; });
    return Call(method, std::span(many));
  }
  std::ranges::copy(arguments, few.begin());
  return Call(method, std::span(few).first(arguments.size()));
}

bool Thread::CheckStack() { return HostThread::From(*this).CheckStackFor(0); }

bool HostThread::CheckStackFor(size_t bytes) {
  // A stack that is not the thread's own, such as a fibre's, may lie anywhere.
  const auto here = reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
  if (here >= stack_limit_ + bytes || here < reinterpret_cast<uintptr_t>(stack().data()))
    return true;
  RaiseIfNoMemory([&] {
    Raise("java/lang/StackOverflowError", "thread " + name() + " has used its " +
                                              std::to_string(stack().size() >> 10) + " KiB stack");
  });
  return false;
}

}  // namespace gangway::host
