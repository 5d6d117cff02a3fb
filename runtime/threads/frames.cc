// A thread's frames and roots: linking them, walking them, and recovering when they end early.
#include <algorithm>
#include <array>
#include <optional>
#include <vector>

#include "host_runtime.h"
#include "host_thread.h"

namespace gangway::host {
namespace {

// Saved in a Frame beside the leave work, whose bits are lower.
constexpr uint8_t kFrameScopeBit = 0x80;

// A thread that ends inside a native tells nobody. Until the runtime's code next runs on it, its
// stub's frame is still published, while other functions reuse that part of the stack. So no word
// of such a frame is trusted, and a root is changed only if it is still what was read.
template <typename T>
__attribute__((no_sanitize("address", "thread"), noinline)) T* LoadFromStubFrame(T** slot) {
  return *static_cast<T* volatile*>(slot);
}

__attribute__((no_sanitize("address", "thread"), noinline)) void ReplaceInStubFrame(Object** slot,
                                                                                    Object* before,
                                                                                    Object* after) {
  __atomic_compare_exchange_n(slot, &before, after, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
}

Object** RootOf(MethodRecord** stub_frame, int index) {
  return reinterpret_cast<Object**>(stub_frame) - (index + 1);
}

// The roots of one frame, for a stack walk. Only a very large Frame needs memory.
class RootList {
 public:
  void Clear(size_t capacity) {
    if (capacity > few_.size()) many_.resize(capacity);
    slots_ = capacity > few_.size() ? many_.data() : few_.data();
    size_ = 0;
  }
  void Add(Object** slot) { slots_[size_++] = slot; }
  std::span<Object** const> slots() const { return {slots_, size_}; }

 private:
  std::array<Object**, kMaxArgumentSlots + 1> few_;
  std::vector<Object**> many_;
  Object*** slots_ = nullptr;
  size_t size_ = 0;
};

}  // namespace

// A downcall's stub only publishes its frame. To nest, it needs this or an upcall's stub to link
// it.
void HostThread::Push(Frame& frame) {
  frame.caller_ = std::exchange(frame_, &frame);
  frame.stub_frame_ = top_frame();
  frame.leave_work_ = leave_work() | (std::exchange(frame_has_scope_, false) ? kFrameScopeBit : 0);
  frame.upcall_ = top_upcall();
  frame.leave_upcall_ = leave_upcall_;
  frame.tries_ = frame.caller_ && !IsInsideStub() ? frame.caller_->tries_ : 0;
  SetTopFrame(nullptr);
  SetTopUpcall(nullptr);
  SetLeaveWork(0);
}

void HostThread::Pop(Frame& frame) {
  if (frame_ != &frame) [[unlikely]] {
    Fatal(
        "a thread's frames ended out of order: a fibre must not yield inside a call or a Frame, "
        "and longjmp must not leave one");
  }
  if (IsInsideStub() || leave_work() != 0) [[unlikely]] {
    RetractUnwoundStub();
    may_hold_unknown_monitors |= runtime_.linker.has_synchronized_natives();
  }
  if (frame_has_scope_) locals.Close();
  frame_has_scope_ = (frame.leave_work_ & kFrameScopeBit) != 0;
  SetLeaveWork(frame.leave_work_ & ~kFrameScopeBit);
  leave_upcall_ = frame.leave_upcall_;
  SetTopFrame(frame.stub_frame_);
  SetTopUpcall(frame.upcall_);
  frame_ = frame.caller_;
}

// Roots of fibres end in any order. And a thread that is ending inside a normal native is in the
// native state when it reaches the roots of the stub's caller.
void HostThread::PopSlowly(Rooted& root) {
  std::optional<ScopedRunnable> runnable;
  if (this == Current()) runnable.emplace(*this);
  Rooted** link = &rooted_;
  while (*link && *link != &root) link = &(*link)->previous_;
  if (*link) *link = root.previous_;
}

void HostThread::RetractUnwoundStub() {
  checks.natives.erase(top_frame());
  SetTopFrame(nullptr);
  SetTopUpcall(nullptr);
  if (!is_runnable()) BecomeRunnable();
  DoLeaveWork();
}

// Frames and roots are left only if the thread ended without running their destructors.
void HostThread::DiscardFrames() {
  if (frame_ || (IsInsideStub() && runtime_.linker.has_synchronized_natives())) {
    may_hold_unknown_monitors = true;
  }
  SetTopFrame(nullptr);
  SetTopUpcall(nullptr);
  if (frame_) frame_ = nullptr;
  if (rooted_) rooted_ = nullptr;
  no_suspend_depth = 0;
}

const HostMethod* HostThread::MethodOf(MethodRecord** stub_frame) const {
  const MethodRecord* method = stub_frame ? LoadFromStubFrame(stub_frame) : nullptr;
  return method && runtime_.linker.Has(method) ? &HostMethod::From(*method) : nullptr;
}

const MethodRecord* HostThread::PeekAtNative() const { return MethodOf(top_frame()); }

// An upcall's frame may be dead too. In a live one on the thread's own stack, both links point into
// that stack, and the previous upcall lies higher.
gangway_upcall_frame HostThread::LinksOf(gangway_upcall_frame* upcall) const {
  auto is_on_stack = [&](const void* pointer) {
    const auto address = reinterpret_cast<uintptr_t>(pointer);
    const uintptr_t offset = address - reinterpret_cast<uintptr_t>(stack_bounds.data());
    return address % sizeof(void*) == 0 && offset < stack_bounds.size() &&
           stack_bounds.size() - offset >= sizeof(gangway_upcall_frame);
  };
  gangway_upcall_frame links = {LoadFromStubFrame(&upcall->previous),
                                LoadFromStubFrame(&upcall->top_frame)};
  if (!is_on_stack(upcall)) return links;
  if (!is_on_stack(links.previous) || links.previous <= upcall) links.previous = nullptr;
  if (!is_on_stack(links.top_frame)) links.top_frame = nullptr;
  return links;
}

// From the innermost, until a visit returns false.
template <typename VisitStub, typename VisitFrame>
void HostThread::ForEachFrame(VisitStub visit_stub, VisitFrame visit_frame) const {
  gangway_upcall_frame links = {top_upcall(), top_frame()};
  for (const Frame* frame = frame_;;) {
    if (links.top_frame && !visit_stub(static_cast<MethodRecord**>(links.top_frame))) return;
    if (links.previous) {
      links = LinksOf(links.previous);
    } else if (frame && visit_frame(*frame)) {
      links = {frame->upcall_, frame->stub_frame_};
      frame = frame->caller_;
    } else {
      return;
    }
  }
}

template <typename Visit>
void HostThread::ForEachRootOf(const Frame& frame, Visit visit) {
  if (Value* argument = frame.arguments_) {
    for (const CType& type : frame.method_->shape().arguments()) {
      if (type.is_reference()) visit(argument->l);
      ++argument;
    }
  }
  for (Object*& root : frame.roots_) visit(root);
}

void HostThread::Walk(const std::function<bool(const StackFrame&)>& visit) {
  RootList roots;
  auto visit_stub = [&](MethodRecord** stub_frame) {
    const HostMethod* method = MethodOf(stub_frame);
    if (!method) return true;
    roots.Clear(method->root_count);
    for (int i = 0; i < method->root_count; ++i) roots.Add(RootOf(stub_frame, i));
    return visit({method->shown, true, roots.slots()});
  };
  ForEachFrame(visit_stub, [&](const Frame& frame) {
    roots.Clear(frame.roots_.size());  // A frame with arguments has no other roots.
    ForEachRootOf(frame, [&](Object*& root) { roots.Add(&root); });
    const bool is_shown = frame.method_ || !roots.slots().empty();
    return !is_shown || visit({frame.method_, false, roots.slots()});
  });
}

void HostThread::VisitStubRoots(MethodRecord** stub_frame, const RootVisitor& visit) {
  const HostMethod* method = MethodOf(stub_frame);
  if (!method) return;
  // A thread that collects at every safepoint wants its stale arguments found, not passed over.
  const bool shows_all = collect_bit_ != 0 && this == Current();
  for (int i = 0; i < method->root_count; ++i) {
    Object* const before = LoadFromStubFrame(RootOf(stub_frame, i));
    if (!before || !(shows_all || runtime_.options.heap->MayBeObject(before))) continue;
    Object* after = before;
    visit(after);
    if (after != before) ReplaceInStubFrame(RootOf(stub_frame, i), before, after);
  }
}

void HostThread::VisitRoots(const RootVisitor& visit) {
  auto visit_slot = [&](Object*& root) {
    if (root) visit(root);
  };
  auto visit_stub = [&](MethodRecord** stub_frame) {
    VisitStubRoots(stub_frame, visit);
    return true;
  };
  ForEachFrame(visit_stub, [&](const Frame& frame) {
    ForEachRootOf(frame, visit_slot);
    return true;
  });
  for (Rooted* root = rooted_; root; root = root->previous_) visit_slot(root->object_);
  std::ranges::for_each(held_monitors, visit_slot);
  visit_slot(exception_);
  locals.Visit(visit);
}

bool HostThread::IsArgumentSlot(Object** slot) const {
  bool is_found = false;
  auto search = [&](MethodRecord** stub_frame) {
    const HostMethod& method = HostMethod::From(**stub_frame);
    const uintptr_t below =
        reinterpret_cast<uintptr_t>(RootOf(stub_frame, 0)) - reinterpret_cast<uintptr_t>(slot);
    is_found = slot == &method.declaring_class_ ||
               (below % sizeof(void*) == 0 && below < method.root_count * sizeof(void*));
    return !is_found;
  };
  ForEachFrame(search, [](const Frame&) { return true; });
  return is_found;
}

const MethodRecord* HostThread::InnermostMethod() const {
  const MethodRecord* method = nullptr;
  ForEachFrame(
      [&](MethodRecord** stub_frame) { return (method = MethodOf(stub_frame)) == nullptr; },
      [&](const Frame& frame) { return (method = frame.method_) == nullptr; });
  return method;
}

void Thread::WalkStack(const std::function<bool(const StackFrame&)>& visit) {
  HostThread::From(*this).Walk(visit);
}

Rooted::Rooted(Thread& thread, Object* object) : thread_(thread), object_(object) {
  HostThread::From(thread).Push(*this);
}

Rooted::~Rooted() { HostThread::From(thread_).Pop(*this); }

Frame::Frame(Thread& thread, const MethodRecord* method, std::span<Object*> roots)
    : thread_(thread), method_(method), roots_(roots) {
  HostThread::From(thread).Push(*this);
}

Frame::~Frame() { HostThread::From(thread_).Pop(*this); }

}  // namespace gangway::host
