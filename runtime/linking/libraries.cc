#include "libraries.h"

#include <algorithm>
#include <map>
#include <mutex>

#include <gangway/trace.h>

#include "host_runtime.h"
#include "library.h"
#include "no_cancellation.h"
#include "text.h"
#include "threads/host_thread.h"

namespace gangway::host {
namespace {

template <typename Function>
Function* Symbol(void* library, const char* name) {
  return reinterpret_cast<Function*>(os::FindSymbol(library, name));
}

// A library keeps IDs and references in its static variables, so it serves one runtime at a time.
// It stays mapped after that, since a thread that it started may still be running its code, until
// another runtime asks for it and needs those variables afresh.
//
// Opening and closing run the library's own code, which may fork or exit, so they hold no lock.
class Owners {
 public:
  static Result<void*> Open(const std::string& path, const Libraries& owner) {
    for (;;) {
      Result<void*> library = os::OpenLibrary(path);
      if (!library || path.empty()) return library;
      Claim claim = Claim::kTaken;
      const bool had_memory = IfMemoryAllows([&] { claim = ClaimFor(owner, *library); });
      if (claim == Claim::kNew) return library;
      os::CloseLibrary(*library);
      if (!had_memory) return OutOfMemoryError();
      if (claim == Claim::kOwn) return library;
      if (claim == Claim::kTaken) {
        return Error{"another runtime in this process has it loaded", ErrorCode::kBadState};
      }
      os::CloseLibrary(*library);
      const std::lock_guard lock(ProcessMutex());
      owners_->erase(*library);
    }
  }

  static void Disown(const Libraries& gone) {
    const std::lock_guard lock(ProcessMutex());
    if (!owners_) return;
    for (auto& [library, owner] : *owners_) {
      if (owner == &gone) owner = nullptr;
    }
  }

 private:
  enum class Claim : uint8_t { kNew, kOwn, kTaken, kLeftOver };

  static Claim ClaimFor(const Libraries& owner, void* library) {
    const std::lock_guard lock(ProcessMutex());
    if (!owners_) owners_ = new std::map<void*, const Libraries*>;
    const auto [entry, is_new] = owners_->try_emplace(library, &owner);
    if (is_new) return Claim::kNew;
    if (entry->second) return entry->second == &owner ? Claim::kOwn : Claim::kTaken;
    entry->second = &owner;
    return Claim::kLeftOver;
  }

  // Never destroyed, as a runtime may be a static variable too.
  static constinit inline std::map<void*, const Libraries*>* owners_ = nullptr;
};

// The thread is in the native state.
Status RunOnLoad(HostThread& thread, void* library) {
  auto* on_load = Symbol<jint(JavaVM*, void*)>(library, "JNI_OnLoad");
  if (!on_load) return {};
  const jint version = on_load(thread.host().vm(), nullptr);
  const ScopedRunnable runnable(thread);
  if (Object* exception = thread.exception()) {
    thread.SetException(nullptr);
    return Error{
        "its JNI_OnLoad threw " + thread.host().Describe(exception),
        exception == thread.host().out_of_memory ? ErrorCode::kOutOfMemory : ErrorCode::kBadInput};
  }
  if (IsSupportedJniVersion(version)) return {};
  if (version < 0) return Error{"its JNI_OnLoad failed with " + std::to_string(version)};
  return Error{"it asks for the unknown JNI version " + std::to_string(version >> 16) + "." +
                   std::to_string(version & 0xffff),
               ErrorCode::kUnsupported};
}

}  // namespace

Libraries::~Libraries() { Owners::Disown(*this); }

Status Libraries::Load(HostThread& thread, const std::string& path) {
  // The system's loader cannot be left half way.
  const os::NoCancellation no_cancellation;
  const ScopedTrace trace("LoadLibrary", [&](TraceAnnotations& a) { a.Add("path", path); });
  const Status loaded = OpenAndStart(thread, path);
  if (!loaded) return ErrorIn("cannot load " + Quoted(path), loaded.error());
  return {};
}

Status Libraries::OpenAndStart(HostThread& thread, const std::string& path) {
  if (thread.exception()) return Error{"an exception is pending", ErrorCode::kBadState};
  if (path.find('\0') != std::string::npos) return Error{"the path has a zero byte in it"};
  const Frame frame(thread, nullptr);
  const ScopedNative native(thread);
  BeginLoad(thread);
  const ScopeExit end([&] { EndLoad(); });
  const Result<void*> library = Owners::Open(path, *this);
  if (!library) return library.error();
  {
    // JNI_OnLoad may call the library's own natives.
    const std::lock_guard lock(mutex_);
    if (std::ranges::count(handles_, *library) != 0) return {};
    handles_.reserve(handles_.size() + 1);
    starting_.push_back(*library);
    handles_.push_back(*library);
  }
  bool is_started = false;
  // It stays mapped, as methods may have been bound to it already.
  const ScopeExit undo([&] {
    const std::lock_guard lock(mutex_);
    starting_.pop_back();
    if (!is_started) std::erase(handles_, *library);
  });
  Status started = RunOnLoad(thread, *library);
  is_started = static_cast<bool>(started);
  return started;
}

void Libraries::BeginLoad(const HostThread& thread) {
  std::unique_lock<std::mutex> lock(mutex_);
  loaded_.Wait(lock, [&] { return !loader_ || loader_ == &thread; });
  loader_ = &thread;
  ++load_depth_;
}

void Libraries::EndLoad() {
  const std::lock_guard lock(mutex_);
  if (--load_depth_ > 0) return;
  loader_ = nullptr;
  loaded_.NotifyAll();
}

void Libraries::AbandonLoad() {
  for (void* library : starting_) std::erase(handles_, library);
  starting_.clear();
  loader_ = nullptr;
  load_depth_ = 0;
  loaded_.NotifyAll();
}

void Libraries::Forget(const HostThread& thread) {
  const std::lock_guard lock(mutex_);
  if (loader_ == &thread) AbandonLoad();
}

void Libraries::KeepOnly(const HostThread* survivor) {
  loaded_.ForgetWaiters();
  if (loader_ != survivor) AbandonLoad();
}

void Libraries::UnloadAll(HostThread& thread) {
  size_t count = 0;
  while (At(count)) ++count;
  while (count-- > 0) {
    if (auto* on_unload = Symbol<void(JavaVM*, void*)>(At(count), "JNI_OnUnload")) {
      const Frame frame(thread, nullptr);
      const ScopedNative native(thread);
      on_unload(thread.host().vm(), nullptr);
    }
    thread.SetException(nullptr);
  }
}

// A load that fails takes its library out of the list, so this searches a copy.
gangway_code Libraries::Find(const std::string& symbol) {
  if (symbol.empty()) return nullptr;
  std::unique_lock lock(mutex_);
  const std::vector<void*> libraries = handles_;
  lock.unlock();
  for (void* library : libraries) {
    if (gangway_code native = Symbol<void()>(library, symbol.c_str())) return native;
  }
  return nullptr;
}

void* Libraries::At(size_t index) {
  const std::lock_guard lock(mutex_);
  return index < handles_.size() ? handles_[index] : nullptr;
}

}  // namespace gangway::host
