// The JNI libraries that a runtime has loaded.
#pragma once

#include <string>
#include <vector>

#include <gangway/host/runtime.h>

#include "process/fork.h"
#include "waiting.h"

namespace gangway::host {

class HostThread;

class Libraries {
 public:
  ~Libraries();

  // A library libL.so is linked into the program if that exports JNI_OnLoad_L.
  static bool IsLinkedIn(const std::string& path);

  Status Load(HostThread& thread, const std::string& path);
  void UnloadAll(HostThread& thread);
  bool empty();
  bool HasFile(const std::string& name);  // From any folder.

  // In the order of loading.
  gangway_code Find(const std::string& symbol);

  // For a thread that has ended inside a load, and for the child of a fork.
  void Forget(const HostThread& thread);
  void KeepOnly(const HostThread* survivor);

 private:
  struct Library {
    bool operator==(const Library& other) const {
      return handle == other.handle && suffix == other.suffix;
    }

    void* handle;
    std::string suffix;  // Of its JNI_OnLoad and JNI_OnUnload: `_L`, if it is linked in.
    std::string file;
  };

  Status OpenAndStart(HostThread& thread, const std::string& path);
  void BeginLoad(const HostThread& thread);
  void EndLoad();
  void AbandonLoad();
  std::vector<Library> Loaded();

  ForkSafeMutex mutex_;
  std::vector<Library> libraries_;
  std::vector<Library> starting_;  // Those whose JNI_OnLoad has not returned.

  // One thread loads at a time, and JNI_OnLoad may load more. Others wait in the native state.
  const HostThread* loader_ = nullptr;
  int load_depth_ = 0;
  os::Condition loaded_;
};

}  // namespace gangway::host
