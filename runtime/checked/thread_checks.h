// What checked mode remembers of one thread, and its checks of a native's return.
#pragma once

#include <jni.h>

#include <cstdint>
#include <map>
#include <set>
#include <string_view>
#include <vector>

#include <gangway/host/object.h>

namespace gangway::host {

class HostThread;

// A native is known by the frame of its stub. That is null for all the code that no stub called.
struct ThreadChecks {
  struct Native {
    uint64_t reserved_locals = 0;
    uint64_t monitors = 0;
    std::set<jobject> deleted_arguments;
    std::set<const void*> buffers;  // Guarded ones, whose address it has asked for.
  };

  struct CriticalSection {
    Object* object;  // It is pinned.
    const void* data;
    const char* function;
    const void* frame;
  };

  // Null if there has been nothing to remember.
  Native* Find(const void* frame) {
    const auto found = natives.find(frame);
    return found == natives.end() ? nullptr : &found->second;
  }

  std::map<const void*, Native> natives;
  std::vector<CriticalSection> critical_sections;
  std::vector<CriticalSection> left_open;  // By natives that have returned.
  const char* unchecked_call = nullptr;    // A Call...Method that nothing has asked about yet.
  const void* unchecked_frame = nullptr;
  bool must_detach = false;  // It came by AttachCurrentThread.
};

// Reports a handle that may not be used, as a misuse of `user`. Null passes.
bool CheckHandle(HostThread& thread, std::string_view user, jobject handle);

// Gives null in the place of a stale handle, or of an object of another class than the native's.
Object* CheckedResult(HostThread& thread, jobject handle);

// For a native, JNI_OnLoad or a thread that is done. These throw nothing.
void CheckReturn(HostThread& thread);
void CheckThreadExit(HostThread& thread);

}  // namespace gangway::host
