#include <dlfcn.h>

#include <algorithm>
#include <map>

#include <gangway/trace.h>

#include "host_runtime.h"
#include "linker.h"
#include "text.h"
#include "threads/host_thread.h"

namespace gangway::host {
namespace {

template <typename Function>
Function* Symbol(void* library, const char* name) {
  return reinterpret_cast<Function*>(dlsym(library, name));
}

// A library keeps IDs and references in its static variables, so it serves one runtime at a time.
// It stays mapped after that, since a thread that it started may still be running its code, until
// another runtime asks for it and needs those variables afresh.
class Owners {
 public:
  static Owners& OfProcess() {
    static auto* const owners = new Owners;  // A runtime may be a static variable too.
    return *owners;
  }

  Result<void*> Open(const std::string& path, const Libraries& owner) {
    if (path.empty()) return dlopen(nullptr, RTLD_LAZY);
    const std::lock_guard lock(mutex_);
    void* library = dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL);
    if (const auto known = owners_.find(library); known != owners_.end()) {
      dlclose(library);
      if (known->second == &owner) return library;
      if (known->second) return Error{"another runtime in this process has it loaded"};
      owners_.erase(known);
      dlclose(library);
      library = dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL);
    }
    if (!library) return Error{dlerror()};
    owners_[library] = &owner;
    return library;
  }

  void Disown(const Libraries& gone) {
    const std::lock_guard lock(mutex_);
    for (auto& [library, owner] : owners_) {
      if (owner == &gone) owner = nullptr;
    }
  }

 private:
  std::mutex mutex_;
  std::map<void*, const Libraries*> owners_;
};

// The thread is in the native state.
Status RunOnLoad(HostThread& thread, void* library) {
  auto* on_load = Symbol<jint(JavaVM*, void*)>(library, "JNI_OnLoad");
  if (!on_load) return {};
  const jint version = on_load(thread.host().vm(), nullptr);
  const ScopedRunnable runnable(thread);
  if (Object* exception = thread.exception()) {
    thread.SetException(nullptr);
    return Error{"its JNI_OnLoad threw " + thread.host().Describe(exception)};
  }
  if (IsSupportedJniVersion(version)) return {};
  return Error{version < 0
                   ? "its JNI_OnLoad failed with " + std::to_string(version)
                   : "it asks for the unknown JNI version " + std::to_string(version >> 16) + "." +
                         std::to_string(version & 0xffff)};
}

}  // namespace

Libraries::~Libraries() { Owners::OfProcess().Disown(*this); }

Status Libraries::Load(HostThread& thread, const std::string& path) {
  const ScopedTrace trace("LoadLibrary", [&](TraceAnnotations& a) { a.Add("path", path); });
  auto failure = [&](const std::string& cause) {
    return Error{"cannot load " + Quoted(path) + ": " + cause};
  };
  if (thread.exception()) return failure("an exception is pending");
  if (path.find('\0') != std::string::npos) return failure("the path has a zero byte in it");
  const Frame frame(thread, nullptr);
  const ScopedNative native(thread);
  const std::lock_guard one_at_a_time(loading_);
  const Result<void*> opened = Owners::OfProcess().Open(path, *this);
  if (!opened) return failure(opened.error().message);
  void* library = *opened;
  if (std::ranges::count(Snapshot(), library) != 0) return {};
  {
    // JNI_OnLoad may call the library's own natives.
    const std::lock_guard lock(mutex_);
    handles_.push_back(library);
  }
  const Status started = RunOnLoad(thread, library);
  if (started) return {};
  // It stays mapped, as methods may have been bound to it already.
  const std::lock_guard lock(mutex_);
  std::erase(handles_, library);
  return failure(started.error().message);
}

void Libraries::UnloadAll(HostThread& thread) {
  std::vector<void*> libraries = Snapshot();
  std::ranges::reverse(libraries);
  for (void* library : libraries) {
    if (auto* on_unload = Symbol<void(JavaVM*, void*)>(library, "JNI_OnUnload")) {
      const Frame frame(thread, nullptr);
      const ScopedNative native(thread);
      on_unload(thread.host().vm(), nullptr);
    }
    thread.SetException(nullptr);
  }
}

bool Libraries::empty() { return Snapshot().empty(); }

gangway_code Libraries::Find(const std::string& symbol) {
  if (symbol.empty()) return nullptr;
  for (void* library : Snapshot()) {
    if (gangway_code native = Symbol<void()>(library, symbol.c_str())) return native;
  }
  return nullptr;
}

std::vector<void*> Libraries::Snapshot() {
  const std::lock_guard lock(mutex_);
  return handles_;
}

}  // namespace gangway::host
