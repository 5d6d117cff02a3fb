// A thread's safepoints, references and allocations.
#include "host_thread.h"

#include <algorithm>
#include <cerrno>

#include "classes/java_text.h"
#include "host_runtime.h"

namespace gangway::host {
namespace {

constexpr Layout kLayout = HostLayout(sizeof(void*));
static_assert(HostThread::Fits(kLayout));
static_assert(HostMethod::Fits(kLayout.method));
static_assert(kLayout.lock_word == static_cast<int32_t>(offsetof(Object, lock_word)));
static_assert(kLayout.array_length == static_cast<int32_t>(offsetof(Header, length)));
static_assert(kLayout.array_elements == static_cast<int32_t>(sizeof(Header)));
static_assert(kLayout.reference_size == sizeof(void*));
static_assert(kLayout.handle_tag_mask == (1U << kHandleTagBits) - 1);
static_assert(kLayout.poll_mask == UINT32_MAX && sizeof(std::atomic<uint8_t>) == 1);
static_assert(kHostPolicy.local_frames == LocalFrames::kLazy && !kHostPolicy.hooks &&
              !kHostPolicy.spill_preserved);
static_assert(sizeof(Value) == sizeof(jvalue));

}  // namespace

void HostThread::Stop() {
  const int saved_errno = errno;
  if (flags_[kPollFlag] & kSuspendBit) runtime_.threads.Park(*this);
  if (collect_bit_ != 0 && may_suspend() && !std::exchange(is_collecting_, true)) {
    const os::NoCancellation no_cancellation;  // The caller may be a destructor.
    const Status collected = runtime_.heap().Collect(*this);
    if (!collected && collected.error().code != ErrorCode::kOutOfMemory) {
      Fatal(collected.error().message);
    }
    is_collecting_ = false;
  }
  errno = saved_errno;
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

bool HostThread::IsLive(jobject handle) {
  switch (TagOf(handle)) {
    case HandleTag::kGlobal: return runtime_.globals.IsLive(handle);
    case HandleTag::kWeak: return runtime_.weaks.IsLive(handle);
    case HandleTag::kLocal: return locals.IsLive(handle);
    case HandleTag::kSlot: break;
  }
  return handle == runtime_.OutOfMemoryHandle() ||
         IsArgumentSlot(reinterpret_cast<Object**>(handle));
}

void HostThread::RaiseOutOfMemory() { exception_ = runtime_.out_of_memory; }

void HostThread::RaiseTableFull(std::string_view kind) {
  const ScopedNoSuspend scope(*this);
  Raise("java/lang/OutOfMemoryError",
        "the limit is " + std::to_string(kMaxReferences) + " " + std::string(kind) + " references");
}

Object* HostThread::Allocate(const Class& type, int32_t length) {
  Poll();
  Object* object = heap_.AllocateIn(buffer, type, length);
  if (object) return object;
  IfMemoryAllows([&] { object = runtime_.options.heap->Allocate(*this, type, length); });
  if (!object) RaiseOutOfMemory();
  return object;
}

Object* HostThread::NewString16(std::u16string_view text) {
  if (text.size() > INT32_MAX) {
    RaiseOutOfMemory();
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
uint64_t Thread::frames_visited() const { return HostThread::From(*this).visited_frames; }
bool Thread::may_suspend() const { return HostThread::From(*this).no_suspend_depth == 0; }
AllocationBuffer& Thread::allocation_buffer() { return HostThread::From(*this).buffer; }
Object* Thread::Decode(jobject handle) { return HostThread::From(*this).Get(handle); }

jobject Thread::NewLocal(Object* object) {
  HostThread& self = HostThread::From(*this);
  return self.RaiseIfNoMemory([&] { return self.AddLocal(object); });
}

void Thread::PollSlowly() {
  if (may_suspend()) HostThread::From(*this).Stop();
}

Object* Thread::NewObject(const Class& type) {
  if (type.is_abstract || type.name.starts_with('[')) {
    HostThread::From(*this).RaiseIfNoMemory(
        [&] { Raise("java/lang/InstantiationException", WithDots(type.name)); });
    return nullptr;
  }
  return HostThread::From(*this).Allocate(type, 0);
}

Object* Thread::NewArray(const Class& array_type, int32_t length) {
  HostThread& self = HostThread::From(*this);
  const bool is_array = array_type.name.starts_with('[');
  if (is_array && length >= 0) return self.Allocate(array_type, length);
  self.RaiseIfNoMemory([&] {
    if (is_array) return Raise("java/lang/NegativeArraySizeException", std::to_string(length));
    Raise("java/lang/IllegalArgumentException", array_type.name + " is not an array class");
  });
  return nullptr;
}

Object* Thread::NewString(std::string_view text) {
  HostThread& self = HostThread::From(*this);
  return self.RaiseIfNoMemory([&] { return self.NewString16(ToUtf16(text)); });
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

}  // namespace gangway::host
