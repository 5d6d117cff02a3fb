// Threads, their frames and their roots.
#pragma once

#include <jni.h>

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>

#include <gangway/callback.h>
#include <gangway/host/object.h>
#include <gangway/layout.h>

namespace gangway::host {

class Runtime;

// One frame of a stack walk.
struct StackFrame {
  const MethodRecord* method;       // Null for a Frame that was given none.
  bool is_native;                   // A stub's frame, or an inline fragment's.
  std::span<Object** const> roots;  // Each slot holds an object or null.
};

// A handler for Thread::Try. The exception is no longer pending, and its slot is a root.
struct Catch {
  const Class* type;  // Null catches everything.
  std::function<void(Object*& exception)> handler;
};

// Room that a heap has set aside for one thread. The runtime only starts it empty.
struct AllocationBuffer {
  std::byte* next = nullptr;
  std::byte* end = nullptr;
};

// An attached thread. Its address is what stubs take as `thread`.
//
// It is runnable, and may touch objects, except inside a normal native or a ScopedNative. Every
// pause waits for a runnable thread, so one that runs long must Poll, and one that blocks must
// use ScopedNative. Unless they say otherwise, the functions are for the thread itself while it
// is runnable. Those marked "safepoint" can move objects. Those that can leave an exception pending
// leave an OutOfMemoryError when any memory runs out.
class alignas(128) Thread {
 public:
  Thread(Thread&&) = delete;

  // The calling thread, or null if it is not attached. This group works in either state.
  static Thread* Current();
  static Thread& Of(JNIEnv* env) { return *reinterpret_cast<Thread*>(env); }
  JNIEnv* env() { return &env_; }
  Runtime& runtime() const;
  const std::string& name() const;
  bool is_daemon() const;
  bool is_runnable() const { return state_.load(std::memory_order_relaxed) == 0; }
  std::span<const std::byte> stack() const;
  int saved_errno() const { return saved_errno_; }  // From the last method that captures errno.

  // Safepoint: stops here if a pause or a checkpoint is waiting.
  void Poll() {
    if (flags_[0].load(std::memory_order_relaxed) != 0) [[unlikely]] {
      PollSlowly();
    }
  }

  // Safepoint: calls exactly this method, managed or native, with the receiver first, and then
  // delivers any exception. A native goes through a compiled stub with the `array` entry if it
  // has one, and otherwise through a generic stub.
  //
  // A C type that goes by address is passed in Value::p, and for such a result the first argument
  // is where to store it.
  Value Call(const MethodRecord& method, std::span<Value> arguments);
  Value Call(const MethodRecord& method, std::initializer_list<Value> arguments = {});

  // Safepoints. Each returns null with an exception pending if it fails.
  Object* NewObject(const Class& type);  // All fields zero; no constructor runs.
  Object* NewArray(const Class& array_type, int32_t length);
  Object* NewString(std::string_view text);
  Object* Mirror(const Class& type);  // The java/lang/Class object.

  jobject NewLocal(Object* object);
  Object* Decode(jobject handle);

  // Recursive. Lock is a safepoint. Each returns false with an exception pending if it fails.
  bool Lock(Object* object);
  bool Unlock(Object* object);

  Object* exception() const { return exception_; }
  void SetException(Object* exception) { exception_ = exception; }  // Null clears it.
  // Safepoint: makes an exception pending.
  void Raise(std::string_view class_name, std::string_view message);

  // Inside a Try with no native frame in between, a pending exception unwinds the C++ stack to
  // its handler. Elsewhere this returns, and it stays pending. Stubs do the same.
  void Deliver();

  // Runs `body`, then the first handler that matches its exception, then `finally`. Then it
  // delivers the exception that no handler took, or that one of them left pending.
  void Try(const std::function<void()>& body, std::initializer_list<Catch> handlers,
           const std::function<void()>& finally = {});

  // How many frames the searches for handlers have looked at on this thread.
  uint64_t frames_visited() const;

  // Returns false with a StackOverflowError pending if the stack is nearly full. Call does this.
  bool CheckStack();

  // Visits frames from the innermost until `visit` returns false. Another thread may call it
  // while it has this one suspended, or from a checkpoint.
  void WalkStack(const std::function<bool(const StackFrame&)>& visit);

  // For heaps. A thread may not suspend in a checkpoint, nor while it binds a critical native.
  bool may_suspend() const;
  AllocationBuffer& allocation_buffer();

 private:
  friend class HostThread;
  Thread() = default;
  void PollSlowly();

  JNIEnv env_{};
  std::array<std::atomic<uint8_t>, 4> flags_{};
  std::atomic<uint32_t> state_ = 1;
  Object* exception_ = nullptr;
  std::atomic<MethodRecord**> top_frame_ = nullptr;
  uint32_t lock_id_ = 0;
  int32_t saved_errno_ = 0;
  int* errno_address_ = nullptr;
  std::array<gangway_code, 11> entry_points_{};
  std::atomic<gangway_upcall_frame*> top_upcall_ = nullptr;
  uintptr_t stack_limit_ = 0;
  gangway_code stack_overflow_ = nullptr;
  gangway_code uncaught_ = nullptr;
};

// Leaves the runnable state, so that pauses do not wait for this thread. Its end is a safepoint.
class ScopedNative {
 public:
  explicit ScopedNative(Thread& thread);
  ScopedNative(ScopedNative&&) = delete;
  ~ScopedNative();

 private:
  Thread& thread_;
  bool was_runnable_;
};

// One root, as a local variable of a runnable thread.
class Rooted {
 public:
  Rooted(Thread& thread, Object* object);
  Rooted(Rooted&&) = delete;
  ~Rooted();

  Object* get() const { return object_; }
  Object*& slot() { return object_; }

 private:
  friend class HostThread;
  Thread& thread_;
  Rooted* previous_;
  Object* object_;
};

// A frame of managed code, as a local variable of a runnable thread: an interpreter or a JIT keeps
// its references in `roots`. Local references made inside it end with it. A native or a hook that
// calls a stub directly needs one around the call. A thread's frames end innermost first, so a
// fibre must not yield inside one.
class Frame {
 public:
  Frame(Thread& thread, const MethodRecord* method, std::span<Object*> roots = {});
  Frame(Frame&&) = delete;
  ~Frame();

 private:
  friend class HostThread;
  Thread& thread_;
  const MethodRecord* method_;
  std::span<Object*> roots_;
  Value* arguments_ = nullptr;
  const struct Handlers* handlers_ = nullptr;
  uint32_t tries_ = 0;  // The Trys that an exception can reach from here.

  // What it hides, and puts back.
  Frame* caller_ = nullptr;
  MethodRecord** stub_frame_ = nullptr;
  uint8_t leave_work_ = 0;
  gangway_upcall_frame* upcall_ = nullptr;
  const gangway_upcall_frame* leave_upcall_ = nullptr;
};

}  // namespace gangway::host
