// The attached threads, and the protocol that stops them. docs/safepoints.md argues its ordering.
#pragma once

#include <atomic>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include <gangway/host/runtime.h>
#include <gangway/trace.h>

#include "waiting.h"

namespace gangway::host {

class HostRuntime;
class HostThread;
class ThreadList;

using Checkpoint = std::function<void(Thread&)>;

// A thread's part in the protocol, guarded by the list's lock.
struct Suspension {
  int count = 0;         // Its suspend flag is up while this is not zero.
  bool awaited = false;  // The request under way has not yet seen it stop.
  bool parked = false;
  bool runs_checkpoint = false;
  const Checkpoint* checkpoint = nullptr;  // Not yet claimed, by the thread or by the requester.
  uint64_t arrival = 0;                    // For traces, as is the next.
  const MethodRecord* seen_in = nullptr;
};

struct PauseState {
  explicit PauseState(ThreadList& thread_list) : list(thread_list) {}

  ThreadList& list;
  HostThread* owner = nullptr;  // Null once it has ended.
  bool is_all = false;
  bool is_stopping = false;  // Its request is under way, and `threads` is still empty.
  std::vector<Thread*> threads;
  std::optional<TraceFrame> trace;
  PauseState* next = nullptr;
};

// A collection is what frees memory, so it must not need any: a thread's birth sets aside all that
// a pause will want for it.
class ThreadList {
 public:
  // The right to make requests, which one thread has at a time. It nests. Waiting is a safepoint.
  class Turn {
   public:
    // It gives up, and tests false, if `is_needless` comes true while it waits.
    Turn(ThreadList& list, HostThread& self, const std::function<bool()>& is_needless = {});
    Turn(Turn&&) = delete;
    ~Turn();

    explicit operator bool() const { return is_taken_; }

   private:
    ThreadList& list_;
    bool is_taken_;
  };

  explicit ThreadList(HostRuntime& runtime);
  ~ThreadList();

  HostRuntime& runtime() const { return runtime_; }

  // In thread_list.cc: who is attached. Admit starts a birth, which Drain waits for and one of the
  // next two ends. Its result is the thread's lock id.
  Result<uint32_t> Admit(bool even_if_closed);
  void Register(HostThread& thread);
  void CancelBirth(uint32_t lock_id);
  void Unregister(std::unique_ptr<HostThread> thread);  // Ends its pauses.
  bool HasOthersThan(const HostThread* self);
  void ReuseOrphanedIds();  // In a pause that has freed their monitors.

  // Sends every stub that returns to its slow path, or stops doing so.
  void SetWatching(bool watching);

  // Refuses new threads. One caller gets true and must call EndShutdown, which the rest wait for.
  bool BeginShutdown();
  void EndShutdown();
  // Waits for every thread but the daemons. Returns whether any are left, and halts those.
  bool Drain();
  // Stops every other thread for good at its next safepoint, and waits for none.
  void Halt(const HostThread* self);
  bool is_closed() const { return closed_; }
  bool is_halted() const { return halted_; }
  bool HasShutDown();

  // `self` is null if the thread that forks is not attached. KeepOnly is for the child.
  void LockForFork(const HostThread* self);
  void KeepOnly(HostThread* self);
  void UnlockAfterFork() { mutex_.unlock(); }

  // In suspension.cc. Park is for a thread that has said it is runnable and then seen its flag, and
  // returns when it may run.
  void Park(HostThread& self);
  bool BecomeRunnableUnlessHalted(HostThread& self);

  // In pauses.cc and checkpoints.cc.
  Result<Pause> Suspend(HostThread& self, const Thread* only, std::string_view reason);
  void Resume(std::unique_ptr<PauseState> pause);
  Status RunCheckpoint(HostThread& self, const Checkpoint& checkpoint);

 private:
  using Lock = std::unique_lock<std::mutex>;
  enum class Shutdown : uint8_t { kNotBegun, kUnderWay, kDone };

  void MakeRoomFor(size_t thread_count);
  void HaltLocked(const HostThread* self);
  bool IsPausedByAnother(const HostThread* self) const;

  bool TakeTurn(HostThread& self, const std::function<bool()>& is_needless);
  bool IsNextInTurn(const HostThread& self) const;
  void EndTurn();
  void Request(const HostThread& self, const Thread* only);
  Status AwaitTargets(Lock& lock, const std::function<void()>& scan);
  void EndRequest();
  void Raise(HostThread& thread);
  void Release(std::span<HostThread* const> threads, const HostThread* except = nullptr);
  void Barrier() const;
  void AnnounceParked(HostThread& self);
  Error Overdue() const;

  std::unique_ptr<PauseState> BeginPause(HostThread& self, const Thread* only);
  void NoteArrivals(TraceFrame* trace, bool is_first_scan);
  void TakeTargets(PauseState& pause);
  void EndPause(PauseState& pause);
  void EndPausesOf(const HostThread& owner);

  void RunOwnCheckpoint(HostThread& self, Lock& lock);
  void ServeCheckpoints(Lock& lock, std::vector<HostThread*>& claimed);

  HostRuntime& runtime_;
  std::mutex mutex_;
  os::Condition arrived_;   // The requester waits on this,
  os::Condition released_;  // parked threads on this,
  os::Condition turns_;     // competing requesters and forks on this,
  os::Condition departed_;  // and a shutdown on this.

  std::vector<HostThread*> threads_;
  std::vector<uint32_t> free_ids_;
  uint32_t next_id_ = 1;
  int births_ = 0;
  std::atomic<bool> closed_ = false;
  Shutdown shutdown_ = Shutdown::kNotBegun;
  std::atomic<bool> halted_ = false;
  bool watching_ = false;
  std::list<std::unique_ptr<HostThread>> retired_;  // Lets checked mode report a dead JNIEnv.

  // The requester has the turn, and keeps it for as long as it has all threads paused.
  std::vector<HostThread*> queue_;
  HostThread* requester_ = nullptr;
  int turn_depth_ = 0;
  bool fork_waits_ = false;
  std::vector<HostThread*> targets_;  // Of the request under way.
  uint64_t request_time_ = 0;

  PauseState* pauses_ = nullptr;  // Those that have not ended, the newest first.
  int full_pauses_ = 0;
  std::unique_ptr<PauseState> spare_pause_;
};

// Readies the process for the transition, or says what to use instead.
Status PrepareTransition(Transition transition);

}  // namespace gangway::host
