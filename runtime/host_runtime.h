// The parts of a runtime. ForkSafeMutex::Rank gives the order in which their locks are taken.
#pragma once

#include <atomic>
#include <string>
#include <string_view>

#include <gangway/host/runtime.h>

#include "checked/ledger.h"
#include "classes/class_table.h"
#include "core/side_tables.h"
#include "failures.h"
#include "heap/references.h"
#include "jni/java_vm.h"
#include "jni/native_copies.h"
#include "linking/libraries.h"
#include "linking/linker.h"
#include "threads/monitors.h"
#include "threads/thread_list.h"
#include "upcalls/callback_list.h"

namespace gangway::host {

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
  HostThread* AttachedThread() const;  // The calling thread, if it is attached to this runtime.

  // In shutdown.cc.
  Status ShutDown();

  void VisitSharedRoots(const RootVisitor& visit);
  void VisitSharedWeakRoots(const RootVisitor& visit);
  void Warn(const std::string& message) const;
  const Class* ClassOfMirror(Object* object) const;  // Null if it is no mirror.
  std::u16string_view Chars(Object* string) const;

  // A handle that takes no room in any table.
  jobject OutOfMemoryHandle() { return reinterpret_cast<jobject>(&out_of_memory); }

  const Options options;
  ClassTable classes;
  const CoreClasses core;
  GlobalTable globals;
  GlobalTable weaks;
  CriticalCopies critical_copies;
  Ledger ledger;
  SideTables side_tables;
  ClassSource::NativeLinker link_native;
  Libraries libraries;
  Linker linker;
  Monitors monitors;
  ThreadList threads;
  CallbackList callbacks;
  std::atomic<Object*> out_of_memory = nullptr;  // Made by the first thread, while there is room.
  bool only_warns_of_slips = false;              // Set before any thread attaches.
  HostRuntime* next_in_process = nullptr;
  HostVm& java_vm;  // Last, as it cannot be taken back.

 private:
  Result<HostThread*> AddThread(std::string_view name, bool is_daemon, bool even_if_closed);
  bool PrepareOutOfMemory(HostThread& thread);
  bool StopIfExiting();
  void UnloadLibraries();
};

}  // namespace gangway::host
