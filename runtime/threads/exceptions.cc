// Raising exceptions, and unwinding to their handlers.
#include <algorithm>

#include <gangway/trace.h>

#include "host_runtime.h"
#include "host_thread.h"

namespace gangway::host {
namespace {

// The handler is named by how many Trys lie above it, so nothing below it is ever looked at.
struct Unwind {
  size_t depth;
};

const Catch* FindCatch(std::initializer_list<Catch> catches, const Class& thrown) {
  const Catch* found = std::ranges::find_if(
      catches, [&](const Catch& c) { return !c.type || thrown.IsSubtypeOf(*c.type); });
  return found == catches.end() ? nullptr : found;
}

}  // namespace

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
  if (!frame_ || frame_->tries_ == 0 || top_upcall()) return;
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

void Thread::Raise(std::string_view class_name, std::string_view message) {
  HostThread& self = HostThread::From(*this);
  self.RaiseIfNoMemory([&] {
    const Result<const Class*> type = self.host().classes.Find(class_name);
    if (!type) return Raise("java/lang/NoClassDefFoundError", type.error().message);
    if (!(*type)->IsSubtypeOf(*self.host().core.throwable)) {
      return Raise("java/lang/IllegalArgumentException", (*type)->name + " is not a Throwable");
    }
    Object* text = NewString(message);
    if (Object* throwable = text ? self.NewThrowable(**type, text) : nullptr)
      exception_ = throwable;
  });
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

}  // namespace gangway::host
