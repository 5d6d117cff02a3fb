// The host runtime: threads, safepoints, references, exceptions and JNI, with no JVM.
#pragma once

#include <jni.h>

#include <chrono>
#include <functional>
#include <map>
#include <memory>
#include <new>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <gangway/host/heap.h>
#include <gangway/host/object.h>
#include <gangway/host/thread.h>
#include <gangway/layout.h>
#include <gangway/method_table.h>
#include <gangway/result.h>

namespace gangway::host {

// Where a runtime finds the classes that it was not told of.
// <gangway/host/class_path.h> has one that reads jars.
class ClassSource {
 public:
  // Safepoint. Declares a native to the thread's runtime, so that Thread::Call can call it.
  using NativeLinker = std::function<Status(Thread&, const Method&)>;

  virtual ~ClassSource() = default;

  // Nothing if it has no such class. It runs under a lock of the runtime, so a fork, or a call that
  // needs that lock, ends the process with a message.
  virtual Result<std::optional<ClassDescription>> Describe(std::string_view name) const = 0;

  // Why a class may be missing, if it knows, for the message that says so.
  virtual std::string WhyMissing() const { return {}; }

  // Asked once by each runtime as it is made. The linker is given each native that is called with
  // no record, perhaps by several threads at once. If it is empty, they get generic stubs.
  virtual Result<NativeLinker> LinkerFor(Runtime& /*runtime*/) const { return NativeLinker(); }
};

// What calling a method does, unless it is native, a core method or given a body by the program.
enum class Bytecode : uint8_t {
  kRaise,             // It is interpreted, and raises a LinkageError if it cannot be.
  kLogAndReturnZero,  // It is skipped, as are initialisers, and Options::on_warning is told.
};

struct Options {
  // Stubs of any transition run under `membarrier`. The other two run `fence` and `cas` stubs.
  Transition transition = Transition::kMembarrier;
  std::shared_ptr<Heap> heap;  // Null for a DefaultHeap. A heap serves one runtime.

  std::chrono::nanoseconds suspend_timeout = std::chrono::seconds(10);
  std::chrono::nanoseconds pause_budget = std::chrono::milliseconds(5);  // For traces.

  bool checked = false;                     // Look for misuse of JNI.
  bool collect_at_every_safepoint = false;  // For tests.

  // What checked mode finds. By default it is printed and the process aborts. If this returns,
  // the JNI function goes on if that is safe, and otherwise returns zero or JNI_ERR. What is legal
  // but suspect goes to on_warning.
  std::function<void(const std::string& message)> on_misuse;

  // Run on each thread as it attaches, before it may touch objects, and as it detaches.
  std::function<void(Thread&)> on_attach;
  std::function<void(Thread&)> on_detach;

  // Told of trouble that no caller is told of, such as a collection whose pause timed out. It must
  // not call the runtime. By default the message goes to standard error.
  std::function<void(const std::string& message)> on_warning;

  // Takes the exception that an upcall leaves when no downcall is waiting to deliver it. The slot
  // is a root. By default the exception is described to on_warning.
  std::function<void(Thread&, Object*& exception)> on_uncaught;

  // Takes a line for each call of a JNIEnv's function, as it returns, on the thread that made it:
  // `NewByteArray(16) = [B{16}`. It must not call the runtime. If it is empty, it costs nothing.
  std::function<void(const std::string& line)> on_jni_call;

  std::shared_ptr<const ClassSource> class_source;
  Bytecode bytecode = Bytecode::kRaise;
  std::string bytecode_remedy;  // What that error tells its reader to do, if not to write C++.

  // For System.getProperty, beside the usual ones. System.loadLibrary searches java.library.path.
  std::map<std::string, std::string> properties;
};

// Run around normal and fast natives, runnable, and not around the natives that they call
// themselves. A call that is under way when they are set gets only its exit. A C++ exception that
// leaves one becomes a pending OutOfMemoryError or RuntimeException.
struct Hooks {
  // An exception that it leaves skips the native.
  std::function<void(Thread&, const MethodRecord&)> entry;
  // A reference result is a root, and a C structure is given by its address. The result is zero if
  // an exception is pending.
  std::function<void(Thread&, const MethodRecord&, const Value& result)> exit;
};

using RootVisitor = std::function<void(Object*& root)>;

// Keeps threads suspended until it is destroyed, by the thread that asked for it, or until that
// thread detaches.
class Pause {
 public:
  Pause(Pause&& other) noexcept;
  Pause& operator=(Pause&&) = delete;
  ~Pause();

  // The one thread, or all of them and the caller.
  std::span<Thread* const> threads() const;

  // Visit the roots that are not null. A pause of one thread has only that thread's. The visitor
  // runs under the runtime's locks, so a fork, or a call that needs one, ends the process with a
  // message.
  void VisitRoots(const RootVisitor& visit) const;
  void VisitWeakRoots(const RootVisitor& visit) const;  // Store null in those that died.

 private:
  friend class ThreadList;
  explicit Pause(std::unique_ptr<struct PauseState> state);

  std::unique_ptr<PauseState> state_;
};

// Functions that take a Thread want the calling thread, runnable, and are safepoints. Any thread,
// attached or not, may call the others. When memory runs out, those that return a Result fail with
// ErrorCode::kOutOfMemory, and SetHooks, Text and Describe throw std::bad_alloc.
class Runtime {
 public:
  static Result<std::unique_ptr<Runtime>> Create(Options options = {});

  Runtime(Runtime&&) = delete;

  // Deleting a runtime shuts it down. Its memory stays if threads are still attached.
  void operator delete(Runtime* runtime, std::destroying_delete_t);

  // Refuses new threads, detaches the caller and waits for the threads that are not daemons. Then
  // it runs JNI_OnUnload or, if daemons are left, stops them for good at their next safepoint.
  // Inside `exit` it waits for no thread, and the caller may be inside a native.
  void Shutdown();

  // Leaves the calling thread runnable. A thread that ends while attached is detached.
  Result<Thread*> Attach(std::string_view name = {}, bool is_daemon = false);
  Status Detach();

  JavaVM* vm();  // It outlives the runtime, and then refuses every call.
  Heap& heap() const;
  Transition transition() const;

  // Makes a class known, to be loaded when it is first needed. As on a class path, the first
  // description of a name wins. It comes before the core classes and the class source. A class
  // that is only named, as a super class or as a method's owner, is loaded blank.
  Status AddClass(ClassDescription description);
  Result<const Class*> FindClass(std::string_view name);

  // The method that a call on an instance of `type` reaches, or null.
  const MethodRecord* FindMethod(const Class& type, std::string_view name,
                                 std::string_view descriptor);

  // Gives a managed method its body, or a new one.
  Result<const MethodRecord*> DefineMethod(const Method& method, ManagedFunction body);

  // The records of a generated table's methods, in its order. The table must outlive the runtime.
  Result<std::vector<MethodRecord*>> Link(Thread& thread, const gangway_table& table);

  // A C function that has been linked or declared. `signature`, such as `(ptr, ..., i32) -> i32`,
  // chooses among the calls of a variadic one.
  Result<const MethodRecord*> FindCFunction(std::string_view name, std::string_view signature = {});

  // The record of a native or a C function that is in no table. A generic binder or stub stands in
  // for one that is null. Declaring it again with the same modifiers and code gives the same
  // record. The code must last as long as the runtime, which keeps `owner` until then.
  Result<MethodRecord*> DeclareNative(Thread& thread, const Method& method,
                                      gangway_code binder = nullptr,
                                      gangway_code array_stub = nullptr,
                                      std::shared_ptr<const void> owner = {});

  // Opens a JNI library and runs its JNI_OnLoad. An empty path means the program itself. A library
  // serves one runtime at a time.
  Status LoadLibrary(Thread& thread, const std::string& path);

  // RegisterNatives for one method, or for every call of one C function. Null unbinds it, so that
  // the next call looks it up again.
  void Bind(const MethodRecord& method, gangway_code native);

  // Empty hooks turn them off. A hook that is already running finishes.
  void SetHooks(Hooks hooks);

  // Requests nest, and competing ones take turns. Threads in normal natives are not waited for.
  // A time-out names the threads that held it up, and their natives. Both are cancellation points.
  Result<Pause> SuspendAll(Thread& thread, std::string_view reason = "pause");
  Result<Pause> Suspend(Thread& thread, const Thread* target);

  // Runs `checkpoint` once for every thread, perhaps at the same time: on that thread at its next
  // safepoint, or on the caller if it is not runnable. It returns when all are done, and then
  // throws the first C++ exception that any of them threw.
  Status RunCheckpoint(Thread& thread, const std::function<void(Thread&)>& checkpoint);

  // For runnable threads, and not safepoints.
  std::string Text(Object* string) const;         // Of any other object, its class name.
  std::string Describe(Object* throwable) const;  // java.io.IOException: the message

 private:
  friend class HostRuntime;
  Runtime() = default;
};

// A root that belongs to no thread. Only a runnable thread may make, read or write one. Any thread
// may destroy it, before the runtime.
class GlobalRoot {
 public:
  enum Strength : uint8_t { kStrong, kWeak };  // A weak root turns null when its object dies.

  static Result<GlobalRoot> Create(Runtime& runtime, Object* object, Strength strength = kStrong);
  GlobalRoot(GlobalRoot&& other) noexcept;
  GlobalRoot& operator=(GlobalRoot&& other) noexcept;
  ~GlobalRoot();

  Object* get() const { return *slot_; }
  Object** slot() const { return slot_; }  // It never moves, so machine code may load from it.

 private:
  GlobalRoot(class GlobalTable* table, jobject handle, Object** slot)
      : table_(table), handle_(handle), slot_(slot) {}

  GlobalTable* table_;
  jobject handle_;
  Object** slot_;
};

}  // namespace gangway::host
