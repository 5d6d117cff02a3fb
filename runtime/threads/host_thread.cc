// A thread's safepoints, frames, roots and allocations.
#include "host_thread.h"

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "classes/java_text.h"
#include "host_layout.h"
#include "host_runtime.h"

namespace gangway::host {
namespace {

constexpr Layout kLayout = HostLayout(sizeof(void*));
static_assert(HostThread::Fits(kLayout));
static_assert(HostMethod::Fits(kLayout.method));
static_assert(kLayout.lock_word == static_cast<int32_t>(offsetof(Object, lock_word)));
static_assert(kLayout.reference_size == sizeof(void*));
static_assert(kLayout.handle_tag_mask == (1U << kHandleTagBits) - 1);
static_assert(kLayout.poll_mask == UINT32_MAX && sizeof(std::atomic<uint8_t>) == 1);
static_assert(kHostPolicy.local_frames == LocalFrames::kLazy && !kHostPolicy.hooks &&
              !kHostPolicy.spill_preserved);
static_assert(sizeof(Value) == sizeof(jvalue));

Object** RootOf(MethodRecord** stub_frame, int index) {
  return reinterpret_cast<Object**>(stub_frame) - (index + 1);
}

void AppendArgumentRoots(const Shape& shape, Value* argument, std::vector<Object**>& roots) {
  if (!shape.modifiers().is_static) roots.push_back(&argument++->l);
  for (const Type type : shape.signature().parameters()) {
    if (type == Type::kReference) roots.push_back(&argument->l);
    ++argument;
  }
}

// The frame may be gone and its slot reused, so the caller checks what this returns.
__attribute__((no_sanitize("address", "thread"), noinline)) const MethodRecord* ReadRacily(
    MethodRecord* const volatile* slot) {
  return *slot;
}

}  // namespace

void HostThread::Stop() {
  const int saved_errno = errno;
  if (flags_[kPollFlag] & kSuspendBit) runtime_.threads.Park(*this);
  if (collect_bit_ != 0 && may_suspend() && !std::exchange(is_collecting_, true)) {
    if (const Status collected = heap_.Collect(*this); !collected) Fatal(collected.error().message);
    is_collecting_ = false;
  }
  errno = saved_errno;
}

const MethodRecord* HostThread::PeekAtNative() const {
  MethodRecord** frame = top_frame();
  const MethodRecord* method = frame ? ReadRacily(frame) : nullptr;
  return method && runtime_.linker.Has(method) ? method : nullptr;
}

void HostThread::RunWithoutSuspending(const Checkpoint& checkpoint, Thread& subject) {
  const ScopedNoSuspend scope(*this);
  checkpoint(subject);
}

void HostThread::DoLeaveWork() {
  const uint8_t work = leave_work();
  if (work & kLocalsBit) locals.Close();
  if (work & kSliceBit) EndTraceSlice();
  SetLeaveWork(0);
}

Object* HostThread::GetShared(jobject handle) {
  return *(TagOf(handle) == HandleTag::kGlobal ? runtime_.globals : runtime_.weaks).Slot(handle);
}

bool HostThread::IsLive(jobject handle) {
  switch (TagOf(handle)) {
    case HandleTag::kGlobal: return runtime_.globals.IsLive(handle);
    case HandleTag::kWeak: return runtime_.weaks.IsLive(handle);
    case HandleTag::kLocal: return locals.IsLive(handle);
    case HandleTag::kSlot: break;
  }
  auto* const slot = reinterpret_cast<Object**>(handle);
  bool found = false;
  Walk([&](const StackFrame& frame) {
    found = frame.is_native && (slot == &HostMethod::From(*frame.method).declaring_class_ ||
                                std::ranges::find(frame.roots, slot) != frame.roots.end());
    return !found;
  });
  return found;
}

void HostThread::RaiseTableFull(std::string_view kind) {
  const ScopedNoSuspend scope(*this);
  Raise("java/lang/OutOfMemoryError",
        "the limit is " + std::to_string(kMaxReferences) + " " + std::string(kind) + " references");
}

// Stubs only publish their frames. Linking them is left to this, the one way in which they nest.
void HostThread::Push(Frame& frame) {
  frame.caller_ = std::exchange(frame_, &frame);
  frame.stub_frame_ = top_frame();
  frame.leave_work_ = leave_work();
  frame.tries_ = frame.caller_ && !frame.stub_frame_ ? frame.caller_->tries_ : 0;
  SetTopFrame(nullptr);
  SetLeaveWork(0);
  locals.Open();
}

void HostThread::Pop(Frame& frame) {
  // There is work only if an embedder's own C++ exception has passed through a stub.
  if (leave_work() != 0) DoLeaveWork();
  locals.Close();
  SetLeaveWork(frame.leave_work_);
  SetTopFrame(frame.stub_frame_);
  frame_ = frame.caller_;
}

void HostThread::Walk(const std::function<bool(const StackFrame&)>& visit) {
  std::vector<Object**> roots;
  MethodRecord** stub_frame = top_frame();
  for (Frame* frame = frame_;; stub_frame = frame->stub_frame_, frame = frame->caller_) {
    if (stub_frame) {
      const HostMethod& method = HostMethod::From(**stub_frame);
      roots.clear();
      for (int i = 0; i < method.root_count; ++i) roots.push_back(RootOf(stub_frame, i));
      if (!visit({&method, true, roots})) return;
    }
    if (!frame) return;
    roots.clear();
    if (frame->arguments_) AppendArgumentRoots(frame->method_->shape(), frame->arguments_, roots);
    for (Object*& root : frame->roots_) roots.push_back(&root);
    if ((frame->method_ || !roots.empty()) && !visit({frame->method_, false, roots})) return;
  }
}

void HostThread::VisitRoots(const RootVisitor& visit) {
  auto visit_slot = [&](Object*& root) {
    if (root) visit(root);
  };
  Walk([&](const StackFrame& frame) {
    for (Object** root : frame.roots) visit_slot(*root);
    return true;
  });
  for (Rooted* root = rooted_; root; root = root->previous_) visit_slot(root->object_);
  std::ranges::for_each(held_monitors, visit_slot);
  visit_slot(exception_);
  locals.Visit(visit);
}

const MethodRecord* HostThread::InnermostMethod() {
  const MethodRecord* method = nullptr;
  Walk([&](const StackFrame& frame) { return (method = frame.method) == nullptr; });
  return method;
}

Object* HostThread::Allocate(const Class& type, int32_t length) {
  Poll();
  Object* object = heap_.Allocate(*this, type, length);
  if (!object) exception_ = runtime_.out_of_memory;
  return object;
}

Object* HostThread::NewString16(std::u16string_view text) {
  if (text.size() > INT32_MAX) {
    exception_ = runtime_.out_of_memory;
    return nullptr;
  }
  Object* string = Allocate(*runtime_.core.string, static_cast<int32_t>(text.size()));
  if (string) std::ranges::copy(text, reinterpret_cast<char16_t*>(heap_.Data(string)));
  return string;
}

Runtime& Thread::runtime() const { return HostThread::From(*this).host(); }
const std::string& Thread::name() const { return HostThread::From(*this).thread_name; }
bool Thread::is_daemon() const { return HostThread::From(*this).daemon; }
std::span<const std::byte> Thread::stack() const { return HostThread::From(*this).stack_bounds; }
void*& Thread::user_data() { return HostThread::From(*this).embedder_data; }
uint64_t Thread::frames_visited() const { return HostThread::From(*this).visited_frames; }
bool Thread::may_suspend() const { return HostThread::From(*this).no_suspend_depth == 0; }
AllocationBuffer& Thread::allocation_buffer() { return HostThread::From(*this).buffer; }
jobject Thread::NewLocal(Object* object) { return HostThread::From(*this).AddLocal(object); }
Object* Thread::Decode(jobject handle) { return HostThread::From(*this).Get(handle); }

void Thread::PollSlowly() {
  if (may_suspend()) HostThread::From(*this).Stop();
}

void Thread::WalkStack(const std::function<bool(const StackFrame&)>& visit) {
  HostThread::From(*this).Walk(visit);
}

Object* Thread::NewObject(const Class& type) {
  if (type.is_abstract || type.name.starts_with('[')) {
    Raise("java/lang/InstantiationException", WithDots(type.name));
    return nullptr;
  }
  return HostThread::From(*this).Allocate(type, 0);
}

Object* Thread::NewArray(const Class& array_type, int32_t length) {
  if (!array_type.name.starts_with('[')) {
    Raise("java/lang/IllegalArgumentException", array_type.name + " is not an array class");
  } else if (length < 0) {
    Raise("java/lang/NegativeArraySizeException", std::to_string(length));
  } else {
    return HostThread::From(*this).Allocate(array_type, length);
  }
  return nullptr;
}

Object* Thread::NewString(std::string_view text) {
  return HostThread::From(*this).NewString16(ToUtf16(text));
}

Object* Thread::Mirror(const Class& type) {
  HostThread& self = HostThread::From(*this);
  const std::atomic_ref mirror(HostClass::From(type).mirror);
  if (Object* known = mirror.load(std::memory_order_acquire)) return known;
  Object* made = self.Allocate(*self.host().core.mirror, 0);
  if (!made) return nullptr;
  *reinterpret_cast<const Class**>(self.heap().Data(made)) = &type;
  Object* rival = nullptr;
  return mirror.compare_exchange_strong(rival, made) ? made : rival;
}

ScopedNative::ScopedNative(Thread& thread) : thread_(thread), was_runnable_(thread.is_runnable()) {
  if (was_runnable_) HostThread::From(thread).BecomeNative();
}

ScopedNative::~ScopedNative() {
  if (was_runnable_) HostThread::From(thread_).BecomeRunnable();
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
