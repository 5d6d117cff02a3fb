// The attached threads, and the protocol that stops them. docs/safepoints.md argues its ordering.
#pragma once

#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include <gangway/host/runtime.h>
#include <gangway/trace.h>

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
  const Checkpoint* checkpoint = nullptr;  // Not yet claimed, by the thread or by the requester.
  uint64_t arrival = 0;                    // For traces, as is the next.
  const MethodRecord* seen_in = nullptr;
};

struct PauseState {
  ThreadList& list;
  bool is_all;
  std::vector<Thread*> threads;
  std::optional<TraceFrame> trace;
};

class ThreadList {
 public:
  static constexpr uint32_t kMaxThreads = 0x7fff;

  explicit ThreadList(HostRuntime& runtime);
  ~ThreadList();

  HostRuntime& runtime() const { return runtime_; }

  // Starts a birth, which Shutdown waits for and Register ends. The result is the thread's lock id.
  Result<uint32_t> Admit(bool even_if_closed);
  void Register(HostThread& thread);
  void Unregister(std::unique_ptr<HostThread> thread);

  void Close();
  // Waits for every thread but the daemons. Returns whether any are left, and halts those.
  bool Drain();
  bool is_halted();

  Result<Pause> Suspend(HostThread& self, const Thread* only, std::string_view reason);
  void Resume(PauseState& pause);
  Status RunCheckpoint(HostThread& self, const Checkpoint& checkpoint);

  // For a thread that has said it is runnable and then seen its flag. Returns when it may run.
  void Park(HostThread& self);

  // Sends every stub that returns to its slow path, or stops doing so.
  void SetWatching(bool watching);

 private:
  using Lock = std::unique_lock<std::mutex>;

  void TakeTurn(HostThread& self, Lock& lock);
  void EndTurn();
  void Request(const HostThread& self, const Thread* only);
  std::vector<HostThread*> EndRequest();  // Returns its targets.
  void EndPause(const PauseState& pause);
  void Raise(HostThread& thread);
  void Release(std::span<HostThread* const> threads);
  void Barrier() const;
  Status AwaitTargets(Lock& lock, const std::function<void()>& scan);
  void NoteArrivals(TraceFrame* trace, bool is_first_scan);
  void ServeCheckpoints(Lock& lock);
  Error Overdue() const;

  HostRuntime& runtime_;
  std::mutex mutex_;
  std::condition_variable arrived_;   // The requester waits on this,
  std::condition_variable released_;  // parked threads on this,
  std::condition_variable turns_;     // competing requesters on this,
  std::condition_variable departed_;  // and Drain on this.

  std::vector<HostThread*> threads_;
  std::vector<uint32_t> free_ids_;
  uint32_t next_id_ = 1;
  int births_ = 0;
  bool closed_ = false;
  bool halted_ = false;
  bool watching_ = false;
  std::deque<std::unique_ptr<HostThread>> retired_;  // Lets checked mode report a dead JNIEnv.

  // One requester at a time has the turn, and keeps it for as long as it has all threads paused.
  std::deque<HostThread*> queue_;
  HostThread* requester_ = nullptr;
  int turn_depth_ = 0;
  int full_pauses_ = 0;
  std::vector<HostThread*> targets_;  // Of the request under way.
  uint64_t request_time_ = 0;
  int running_checkpoints_ = 0;
};

// Readies the process for the transition, or says what to use instead.
Status PrepareTransition(Transition transition);

}  // namespace gangway::host
