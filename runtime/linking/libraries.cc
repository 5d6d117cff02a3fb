#include "libraries.h"

#include <algorithm>
#include <cfenv>
#include <map>
#include <mutex>

#include <gangway/trace.h>

#include "host_runtime.h"
#include "library.h"
#include "text.h"
#include "this_thread.h"
#include "threads/host_thread.h"

namespace gangway::host {
namespace {

template <typename Function>
Function* Symbol(void* library, const char* name) {
  return reinterpret_cast<Function*>(os::FindSymbol(library, name));
}

// One that was built with -ffast-math turns on flush-to-zero for the thread that opens it.
Result<void*> OpenKeepingFloatModes(const std::string& path) {
  std::fenv_t modes;
  std::fegetenv(&modes);
  const ScopeExit restore([&] { std::fesetenv(&modes); });
  return os::OpenLibrary(path);
}

// Empty unless the library is linked in.
std::string LinkedInSuffix(const std::string& path) {
  const std::string_view file = std::string_view(path).substr(path.rfind('/') + 1);
  if (!file.starts_with("lib") || !file.ends_with(".so")) return "";
  const std::string suffix = std::string("_").append(file.substr(3, file.size() - 6));
  return os::FindProcessSymbol(("JNI_OnLoad" + suffix).c_str()) ? suffix : "";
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
      Result<void*> library = OpenKeepingFloatModes(path);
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
Status RunOnLoad(HostThread& thread, void* library, const std::string& symbol) {
  auto* on_load = Symbol<jint(JavaVM*, void*)>(library, symbol.c_str());
  if (!on_load) return {};
  const jint version = on_load(thread.host().vm(), nullptr);
  const ScopedRunnable runnable(thread);
  if (thread.checked()) CheckReturn(thread);
  if (Object* exception = thread.exception()) {
    thread.SetException(nullptr);
    return Error{
        "its JNI_OnLoad threw " + thread.host().Describe(exception),
        exception == thread.host().out_of_memory ? ErrorCode::kOutOfMemory : ErrorCode::kBadInput};
  }
  if (IsSupportedJniVersion(version)) return {};
  if (version <= 0) return Error{"its JNI_OnLoad failed with " + std::to_string(version)};
  return Error{"it asks for the unknown JNI version " + std::to_string(version >> 16) + "." +
                   std::to_string(version & 0xffff),
               ErrorCode::kUnsupported};
}

}  // namespace

Libraries::~Libraries() { Owners::Disown(*this); }

bool Libraries::IsLinkedIn(const std::string& path) { return !LinkedInSuffix(path).empty(); }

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
  std::string suffix = LinkedInSuffix(path);
  const Result<void*> handle = Owners::Open(suffix.empty() ? path : "", *this);
  if (!handle) return handle.error();
  const Library library = {*handle, std::move(suffix), path.substr(path.rfind('/') + 1)};
  {
    // JNI_OnLoad may call the library's own natives.
    const std::lock_guard lock(mutex_);
    if (std::ranges::count(libraries_, library) != 0) return {};
    Library listed = library;
    libraries_.reserve(libraries_.size() + 1);
    starting_.push_back(library);
    libraries_.push_back(std::move(listed));
  }
  bool is_started = false;
  // It stays mapped, as methods may have been bound to it already.
  const ScopeExit undo([&] {
    const std::lock_guard lock(mutex_);
    starting_.pop_back();
    if (!is_started) std::erase(libraries_, library);
  });
  Status started = RunOnLoad(thread, library.handle, "JNI_OnLoad" + library.suffix);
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
  for (const Library& library : starting_) std::erase(libraries_, library);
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
  std::vector<Library> loaded = Loaded();
  std::ranges::reverse(loaded);
  for (const Library& library : loaded) {
    const std::string symbol = "JNI_OnUnload" + library.suffix;
    if (auto* on_unload = Symbol<void(JavaVM*, void*)>(library.handle, symbol.c_str())) {
      const Frame frame(thread, nullptr);
      const ScopedNative native(thread);
      on_unload(thread.host().vm(), nullptr);
      if (thread.checked()) CheckReturn(thread);
    }
    thread.SetException(nullptr);
  }
}

// A load that fails takes its library out of the list, so this searches a copy.
gangway_code Libraries::Find(const std::string& symbol) {
  if (symbol.empty()) return nullptr;
  for (const Library& library : Loaded()) {
    if (gangway_code native = Symbol<void()>(library.handle, symbol.c_str())) return native;
  }
  return nullptr;
}

bool Libraries::empty() {
  const std::lock_guard lock(mutex_);
  return libraries_.empty();
}

bool Libraries::HasFile(const std::string& name) {
  return std::ranges::count(Loaded(), name, &Library::file) != 0;
}

std::vector<Libraries::Library> Libraries::Loaded() {
  const std::lock_guard lock(mutex_);
  return libraries_;
}

}  // namespace gangway::host
