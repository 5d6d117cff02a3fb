// The trace points: each finds the calling thread's buffer and adds to it.
#include "thread_recorder.h"

#include <pthread.h>
#include <sys/prctl.h>

#include <array>
#include <bit>
#include <climits>
#include <memory>
#include <utility>

#include "errno_keeper.h"
#include "gangway/trace.h"
#include "thread_buffer.h"
#include "trace_session.h"

namespace gangway {
namespace trace_internal {
namespace {

// What a thread owns. A pthread key frees it, and not thread_local, whose destructors run before
// those of the keys and static objects in which runtimes detach threads and shut down.
struct ThreadState {
  std::string name;
  std::shared_ptr<TraceSession> session;
  std::shared_ptr<ThreadBuffer> buffer;
  int exit_rounds = 0;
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

void OnThreadExit(void* owned);

pthread_key_t ExitKey() {
  static const pthread_key_t key = [] {
    // No key has this value, so if none is left the state is merely never freed.
    auto created = static_cast<pthread_key_t>(-1);
    pthread_key_create(&created, OnThreadExit);
    return created;
  }();
  return key;
}

void OnThreadExit(void* owned) {
  auto* thread = static_cast<ThreadState*>(owned);
  // The destructors of other keys may still record: a runtime detaches a thread in the second
  // round, after its libraries' own. The last round is left to the sanitizers.
  if (++thread->exit_rounds < PTHREAD_DESTRUCTOR_ITERATIONS - 1) {
    pthread_setspecific(ExitKey(), thread);
    return;
  }
  if (JoinedBuffer() != nullptr) thread->session->RemoveThread(*thread->buffer);
  cache = {};
  delete thread;
}

ThreadState& OwnState() {
  if (cache.owned == nullptr) {
    cache.owned = new ThreadState;
    pthread_setspecific(ExitKey(), cache.owned);
  }
  return *cache.owned;
}

std::string TrackName(const ThreadState& thread) {
  if (!thread.name.empty()) return thread.name;
  std::array<char, 17> kernel_name{};
  prctl(PR_GET_NAME, kernel_name.data());
  return kernel_name.data();
}

[[gnu::noinline]] ThreadBuffer* JoinTrace() {
  const ErrnoKeeper errno_keeper;
  CurrentSession current = GetCurrentSession();
  if (current.session == nullptr) return nullptr;
  ThreadState& thread = OwnState();
  if (cache.state == current.state) return cache.buffer;
  thread.buffer = current.session->AddThread(TrackName(thread));
  thread.session = std::move(current.session);
  cache.buffer = thread.buffer.get();
  cache.state = cache.buffer != nullptr ? current.state : 0;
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

void RecordFrame(FrameRecord frame, uint32_t state_at_start) {
  if (state.load(std::memory_order_relaxed) != state_at_start) return;
  ThreadBuffer* buffer = Buffer();
  if (buffer != nullptr && cache.state == state_at_start) buffer->AddFrame(std::move(frame));
}

}  // namespace trace_internal

using trace_internal::Annotate;
using trace_internal::RecordKind;

void SetTraceThreadName(std::string_view name) {
  trace_internal::ThreadState& thread = trace_internal::OwnState();
  thread.name = trace_internal::Clipped(name);
  if (auto* buffer = trace_internal::JoinedBuffer()) buffer->SetName(TrackName(thread));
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
