// The trace points: each finds the calling thread's buffer and adds to it.
#include <bit>
#include <memory>
#include <string>
#include <utility>

#include "errors.h"
#include "gangway/trace.h"
#include "this_process.h"
#include "this_thread.h"
#include "thread_buffer.h"
#include "trace_session.h"

namespace gangway {
namespace trace_internal {
namespace {

// What a thread owns. It is not thread_local, whose destructors run before those of the keys and
// static objects in which runtimes detach threads and shut down.
struct ThreadState {
  std::string name;
  uint32_t state = 0;  // As in the cache, which may not last until the farewell.
  std::shared_ptr<TraceSession> session;
  std::shared_ptr<ThreadBuffer> buffer;
  os::ThreadFarewell farewell;
};

struct ThreadCache {
  uint32_t state = 0;  // Of the trace that `buffer` belongs to.
  ThreadBuffer* buffer = nullptr;
  ThreadState* owned = nullptr;
};
constinit thread_local ThreadCache cache;

// Null unless the thread has joined the running trace.
ThreadBuffer* JoinedBuffer() {
  return cache.state == state.load(std::memory_order_relaxed) ? cache.buffer : nullptr;
}

void OnThreadExit(void* owned) {
  const std::unique_ptr<ThreadState> thread(static_cast<ThreadState*>(owned));
  if (thread->buffer && thread->state == state.load(std::memory_order_relaxed)) {
    thread->session->RemoveThread(*thread->buffer);
  }
  cache = {};
}

// Null if there is no memory.
ThreadState* OwnState() {
  if (cache.owned == nullptr && IfMemoryAllows([] { cache.owned = new ThreadState; })) {
    cache.owned->farewell = {OnThreadExit, cache.owned};
    os::SetThreadFarewell(cache.owned->farewell);
  }
  return cache.owned;
}

// Without memory for a buffer, the event that needed it is counted as lost.
[[gnu::noinline]] ThreadBuffer* JoinTrace() {
  const os::ErrnoKeeper errno_keeper;
  CurrentSession current = GetCurrentSession();
  if (current.state == 0) return nullptr;
  if (cache.state == current.state) return cache.buffer;
  ThreadState* thread = OwnState();
  std::shared_ptr<ThreadBuffer> buffer;
  if (thread != nullptr) {
    buffer = current.session->AddThread(thread->name.empty() ? os::ThreadName().data()
                                                             : std::string_view(thread->name));
  }
  if (buffer == nullptr) {
    current.session->CountLossWithoutBuffer();
    return nullptr;
  }
  cache = {current.state, buffer.get(), thread};
  thread->state = current.state;
  thread->buffer = std::move(buffer);
  thread->session = std::move(current.session);
  return cache.buffer;
}

ThreadBuffer* Buffer() {
  ThreadBuffer* buffer = JoinedBuffer();
  return buffer != nullptr ? buffer : JoinTrace();
}

void Annotate(const Record& annotation) {
  if (ThreadBuffer* buffer = JoinedBuffer()) buffer->Annotate(annotation);
}

}  // namespace

void Begin(std::string_view name) {
  if (ThreadBuffer* buffer = Buffer()) buffer->Begin(name);
}

void End() {
  if (ThreadBuffer* buffer = JoinedBuffer()) buffer->End();
}

void CountLoss() {
  if (ThreadBuffer* buffer = JoinedBuffer()) return buffer->CountLoss();
  if (state.load(std::memory_order_relaxed) == 0) return;
  if (const CurrentSession current = GetCurrentSession(); current.state != 0) {
    current.session->CountLossWithoutBuffer();
  }
}

void RecordFrame(FrameRecord frame, uint32_t state_at_start) {
  if (state.load(std::memory_order_relaxed) != state_at_start) return;
  ThreadBuffer* buffer = Buffer();
  if (buffer != nullptr && cache.state == state_at_start) buffer->AddFrame(std::move(frame));
}

}  // namespace trace_internal

using trace_internal::Annotate;
using trace_internal::RecordKind;

void SetTraceThreadName(std::string_view name) {
  using namespace trace_internal;
  const os::ErrnoKeeper errno_keeper;
  name = Clipped(name);
  ThreadState* thread = OwnState();
  if (thread == nullptr || !IfMemoryAllows([&] { thread->name = name; })) return CountLoss();
  if (ThreadBuffer* buffer = JoinedBuffer()) {
    buffer->SetName(name.empty() ? os::ThreadName().data() : name);
  }
}

void TraceAnnotations::Add(std::string_view key, std::string_view text) {
  Annotate({RecordKind::kString, 0, key, text});
}

void TraceAnnotations::Add(std::string_view key, const void* address) {
  Annotate({RecordKind::kPointer, reinterpret_cast<uintptr_t>(address), key});
}

void TraceAnnotations::Add(std::string_view key, double number) {
  Annotate({RecordKind::kDouble, std::bit_cast<uint64_t>(number), key});
}

void TraceAnnotations::AddBool(std::string_view key, bool value) {
  Annotate({RecordKind::kBool, value, key});
}

void TraceAnnotations::AddSigned(std::string_view key, int64_t number) {
  Annotate({RecordKind::kSigned, static_cast<uint64_t>(number), key});
}

void TraceAnnotations::AddUnsigned(std::string_view key, uint64_t number) {
  Annotate({RecordKind::kUnsigned, number, key});
}

}  // namespace gangway
