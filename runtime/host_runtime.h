// The parts of a runtime. Locks are taken in this order: threads, heap, then any one of the rest.
#pragma once

#include <array>
#include <condition_variable>
#include <mutex>
#include <string>

#include <gangway/host/runtime.h>

#include "classes/class_table.h"
#include "heap/references.h"
#include "linking/linker.h"
#include "threads/thread_list.h"

namespace gangway::host {

// For faults that no caller could handle.
[[noreturn]] void Fatal(const std::string& message);

// Where threads wait for a monitor. Objects move, so the key is the monitor's owner.
struct MonitorQueue {
  std::mutex mutex;
  std::condition_variable released;
  uint64_t releases = 0;
};

struct HostVm : JavaVM {
  HostRuntime* runtime;
};

const JNINativeInterface_& JniFunctions();
const JNIInvokeInterface_& VmFunctions();

class HostRuntime : public Runtime {
 public:
  explicit HostRuntime(Options runtime_options);

  // Runtime's destroying delete would call itself.
  void* operator new(size_t size) { return ::operator new(size); }
  void operator delete(void* memory) { ::operator delete(memory); }

  static HostRuntime& From(const Runtime& runtime) {
    return const_cast<HostRuntime&>(static_cast<const HostRuntime&>(runtime));
  }

  // In attach.cc.
  Result<HostThread*> AttachThread(std::string_view name, bool is_daemon, bool even_if_closed);
  Status DetachThread();
  Status ShutDown();

  void VisitSharedRoots(const RootVisitor& visit);
  const Class* ClassOfMirror(Object* object) const;  // Null if it is no mirror.
  std::u16string_view Chars(Object* string) const;

  const Options options;
  HostVm java_vm;
  ClassTable classes;
  const CoreClasses core;
  GlobalTable globals;
  GlobalTable weaks;
  Libraries libraries;
  Linker linker;
  ThreadList threads;
  std::array<MonitorQueue, 16> monitor_queues;
  std::atomic<Object*> out_of_memory = nullptr;  // Made by the first thread, while there is room.

 private:
  bool PrepareOutOfMemory(HostThread& thread);

  std::once_flag shut_down_;
};

}  // namespace gangway::host
