// The JNI libraries that a runtime has loaded.
#pragma once

#include <string>
#include <vector>

#include <gangway/host/runtime.h>

#include "condition.h"
#include "process/fork.h"

namespace gangway::host {

class HostThread;

class Libraries {
 public:
  ~Libraries();

  Status Load(HostThread& thread, const std::string& path);
  void UnloadAll(HostThread& thread);
  bool empty() { return At(0) == nullptr; }

  // In the order of loading.
  gangway_code Find(const std::string& symbol);

  // For a thread that has ended inside a load, and for the child of a fork.
  void Forget(const HostThread& thread);
  void KeepOnly(const HostThread* survivor);

 private:
  Status OpenAndStart(HostThread& thread, const std::string& path);
  void BeginLoad(const HostThread& thread);
  void EndLoad();
  void AbandonLoad();
  void* At(size_t index);  // Null past the last.

  ForkSafeMutex mutex_;
  std::vector<void*> handles_;
  std::vector<void*> starting_;  // Those whose JNI_OnLoad has not returned.

  // One thread loads at a time, and JNI_OnLoad may load more. Others wait in the native state.
  const HostThread* loader_ = nullptr;
  int load_depth_ = 0;
  os::Condition loaded_;
};

}  // namespace gangway::host
