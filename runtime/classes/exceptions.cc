// Calls into methods, and the exceptions that come out of them.
#include <algorithm>

#include <gangway/trace.h>

#include "host_runtime.h"
#include "java_text.h"
#include "threads/host_thread.h"

namespace gangway::host {
namespace {

// Enough for a native, the error and the unwinder.
constexpr size_t kStackReserve = 128 << 10;

// The handler is named by how many Trys lie above it, so nothing below it is ever looked at.
struct Unwind {
  size_t depth;
};

const Catch* FindCatch(std::initializer_list<Catch> catches, const Class& thrown) {
  const Catch* found = std::ranges::find_if(
      catches, [&](const Catch& c) { return !c.type || thrown.IsSubtypeOf(*c.type); });
  return found == catches.end() ? nullptr : found;
}

class HeldMonitor {
 public:
  HeldMonitor(HostThread& thread, Object* object)
      : thread_(thread),
        root_(thread, object),
        held_(object && thread.EnterMonitor(&root_.slot())) {}
  HeldMonitor(const HeldMonitor&) = delete;
  HeldMonitor& operator=(const HeldMonitor&) = delete;
  ~HeldMonitor() {
    if (held_) thread_.ExitMonitor(root_.get());
  }

  explicit operator bool() const { return held_; }

 private:
  HostThread& thread_;
  Rooted root_;
  const bool held_;
};

bool CheckArguments(HostThread& thread, const HostMethod& method, std::span<Value> arguments) {
  const bool is_static = method.declaration.modifiers.is_static;
  const size_t count = method.call_shape.signature().parameters().size() + (is_static ? 0 : 1);
  auto refuse = [&](const char* type, const std::string& cause) {
    thread.Raise(type, ToString(method.declaration) + cause);
    return false;
  };
  if (arguments.size() != count) {
    return refuse("java/lang/IllegalArgumentException",
                  " takes " + std::to_string(count) + " arguments, any receiver included, not " +
                      std::to_string(arguments.size()));
  }
  if (is_static) return true;
  if (!arguments[0].l) return refuse("java/lang/NullPointerException", " was called on null");
  const Class& receiver = thread.heap().ClassOf(arguments[0].l);
  return receiver.IsSubtypeOf(method.holder) ||
         refuse("java/lang/IllegalArgumentException", " was called on a " + receiver.name);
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
  frame.tries_ = 0;  // The caller delivers, so the stub need not be unwound.
  if (method.stub_entry == Entry::kC) return CallCStub(*this, method, arguments);
  using ArrayStub = uint64_t(Thread*, MethodRecord*, const Value*);
  return {reinterpret_cast<ArrayStub*>(method.stub_code)(this, &method, arguments.data())};
}

Value HostThread::Invoke(HostMethod& method, std::span<Value> arguments) {
  if (!CheckArguments(*this, method, arguments) || !CheckStack()) return {};
  const HostMethod& member = *method.member;
  HostMethod* native = method.stub_code && method.stub_entry != Entry::kRegisters
                           ? &method
                           : member.callable.load(std::memory_order_acquire);
  Value result;
  if (native) {
    result = RunNative(*native, arguments);
  } else if (const ManagedBody* body = member.body.load(std::memory_order_acquire)) {
    result = RunManaged(method, *body, arguments);
  } else if (member.is_native) {
    Raise(
        "java/lang/UnsatisfiedLinkError",
        "no stub with the `c` or the `array` entry is linked for " + ToString(member.declaration));
  } else {
    Raise("java/lang/AbstractMethodError",
          ToString(member.declaration) +
              " has no body: this runtime runs no bytecode, so give it one with DefineMethod");
  }
  return exception_ ? Value{} : Normalized(method.call_shape.signature().result(), result);
}

// No exception unwinds through native code. One that the native has not cleared outlasts the call.
Value HostThread::InvokeFromNative(HostMethod& method, std::span<Value> arguments) {
  const Rooted earlier(*this, std::exchange(exception_, nullptr));
  Frame boundary(*this, nullptr);
  boundary.tries_ = 0;
  const Value result = Invoke(method, arguments);
  if (!exception_) exception_ = earlier.get();
  return result;
}

Object* HostThread::NewThrowable(const Class& type, Object* message) {
  const Rooted text(*this, message);
  Object* throwable = Allocate(type, 0);
  if (throwable) heap_.StoreReference(throwable, runtime_.core.message_offset, text.get());
  return throwable;
}

// The search ends at the outermost Try at the latest, which keeps an uncaught exception pending.
void HostThread::UnwindToHandler() {
  const Class& thrown = heap_.ClassOf(exception_);
  const ScopedTrace trace("DeliverException",
                          [&](TraceAnnotations& a) { a.Add("class", thrown.name); });
  if (!frame_ || frame_->tries_ == 0) return;
  size_t depth = 0;
  for (const Frame* frame = frame_;; frame = frame->caller_) {
    ++visited_frames;
    const Handlers* handlers = frame->handlers_;
    if (!handlers) continue;
    if (frame->tries_ == 1 || handlers->has_finally || FindCatch(handlers->catches, thrown)) break;
    ++depth;
  }
  throw Unwind{depth};
}

void HostThread::Guard(const std::function<void()>& body, const Handlers& handlers) {
  Frame frame(*this, nullptr);
  frame.handlers_ = &handlers;
  ++frame.tries_;
  try {
    body();
  } catch (Unwind& unwind) {
    if (unwind.depth-- != 0) throw;
  }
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
    std::vector<Value> many(arguments);
    return Call(method, std::span(many));
  }
  std::ranges::copy(arguments, few.begin());
  return Call(method, std::span(few).first(arguments.size()));
}

void Thread::Raise(std::string_view class_name, std::string_view message) {
  HostThread& self = HostThread::From(*this);
  const Result<const Class*> type = self.host().classes.Find(class_name);
  if (!type) return Raise("java/lang/NoClassDefFoundError", type.error().message);
  if (!(*type)->IsSubtypeOf(*self.host().core.throwable)) {
    return Raise("java/lang/IllegalArgumentException", (*type)->name + " is not a Throwable");
  }
  Object* text = NewString(message);
  if (Object* throwable = text ? self.NewThrowable(**type, text) : nullptr) exception_ = throwable;
}

void Thread::Deliver() {
  HostThread& self = HostThread::From(*this);
  if (exception_ && !self.top_frame()) self.UnwindToHandler();
}

void Thread::Try(const std::function<void()>& body, std::initializer_list<Catch> handlers,
                 const std::function<void()>& finally) {
  HostThread& self = HostThread::From(*this);
  const bool has_finally = finally != nullptr;
  if (!exception_) self.Guard(body, {handlers, has_finally});
  if (const Catch* found =
          exception_ ? FindCatch(handlers, self.heap().ClassOf(exception_)) : nullptr) {
    Rooted caught(*this, std::exchange(exception_, nullptr));
    if (found->handler) self.Guard([&] { found->handler(caught.slot()); }, {{}, has_finally});
  }
  if (has_finally) {
    const Rooted uncaught(*this, std::exchange(exception_, nullptr));
    self.Guard(finally, {{}, false});
    if (!exception_) exception_ = uncaught.get();
  }
  Deliver();
}

bool Thread::CheckStack() {
  // On a stack that is not the thread's own, such as a fibre's, the difference is large.
  const uintptr_t room = reinterpret_cast<uintptr_t>(__builtin_frame_address(0)) -
                         reinterpret_cast<uintptr_t>(stack().data());
  if (room >= std::min(kStackReserve, stack().size() / 2)) return true;
  Raise("java/lang/StackOverflowError", "thread " + name() + " has used its " +
                                            std::to_string(stack().size() >> 10) + " KiB stack");
  return false;
}

}  // namespace gangway::host
