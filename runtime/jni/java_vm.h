#pragma once

#include <jni.h>

#include "waiting.h"

namespace gangway::host {

class HostRuntime;

// A JavaVM. Libraries keep its address for as long as they are mapped, so it is never freed.
class HostVm : public JavaVM {
 public:
  // Keeps the runtime from being deleted, for a thread that is not attached to it.
  class Use {
   public:
    explicit Use(JavaVM* vm);
    Use(Use&&) = delete;
    ~Use();

    HostRuntime* runtime() const { return runtime_; }  // Null if it has gone.

   private:
    HostVm& vm_;
    HostRuntime* runtime_;
  };

  static HostVm& Create(HostRuntime& runtime);

  // Waits for the calls that are under way. Later ones find no runtime.
  void Disconnect();

  void ForgetUsers();  // In the child of a fork.

 private:
  explicit HostVm(HostRuntime& runtime);

  // Guarded by the process's mutex.
  HostRuntime* runtime_;
  int users_ = 0;
  os::Condition unused_;
  HostVm* older_ = nullptr;  // They are all kept where a leak checker can see them.
};

bool IsSupportedJniVersion(jint version);

}  // namespace gangway::host
