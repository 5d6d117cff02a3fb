#include "linux/loaded_range.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <cstdlib>
#include <mutex>
#include <string>
#include <thread>

#include "fork_hooks.h"
#include "linux/brief_file.h"
#include "linux/empty_object.h"
#include "linux/mapping.h"
#include "no_cancellation.h"

namespace gangway::os {
namespace {

// While one lives a fork waits, since its child would find the loader's lists half changed.
class InLoader {
 public:
  InLoader() {
    const std::lock_guard lock(gate_);
    ++count_;
  }
  InLoader(const InLoader&) = delete;
  InLoader& operator=(const InLoader&) = delete;
  ~InLoader() { --count_; }

 private:
  // The earliest hooks run last before a fork, and so after those that take the program's locks.
  [[gnu::constructor(101)]] static void AddHooksEarly() {
    AddForkHooks({BeforeFork, InParent, InChild});
  }

  // A library's constructor may fork, and it holds the loader's lock. Those who wait for that lock
  // have changed nothing yet and would never finish, so the wait has an end.
  static void BeforeFork() {
    const NoCancellation no_cancellation;
    gate_.lock();
    for (int i = 0; i < 10'000 && count_ != 0; ++i) {
      std::this_thread::sleep_for(std::chrono::microseconds(100));
    }
  }
  static void InParent() { gate_.unlock(); }
  static void InChild() {
    count_ = 0;
    gate_.unlock();
  }

  static inline constinit std::mutex gate_;
  static inline constinit std::atomic<int> count_ = 0;
};

// Zero if there is none. Looks only below, since a program's heap grows upwards from its code.
uintptr_t FreeAddressBelow(const void* address, size_t size) {
  constexpr uintptr_t kMiB = uintptr_t{1} << 20;
  const uintptr_t top = reinterpret_cast<uintptr_t>(address) & ~(kMiB - 1);
  for (uintptr_t gap = kMiB; gap <= 1024 * kMiB && gap + size < top; gap += gap / 2) {
    const uintptr_t hint = (top - gap - size) & ~(PageSize() - 1);
    const Mapping probe(size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1,
                        reinterpret_cast<void*>(hint));
    if (reinterpret_cast<uintptr_t>(probe.bytes().data()) == hint) return hint;
  }
  return 0;
}

// The file is gone once it is loaded, so an earlier object may have had the same name, and the
// loader would answer with that one. Another slash makes another name for the same file.
Result<void*> OpenAsNewObject(std::string path) {
  while (void* namesake = dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD)) {
    dlclose(namesake);
    path.insert(0, 1, '/');
  }
  if (void* handle = dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL)) return handle;
  const char* cause = dlerror();
  return Error{std::string("the loader refuses address space for the code cache: ") +
                   (cause ? cause : "it gives no reason"),
               ErrorCode::kSystem};
}

Result<void*> LoadFromFolder(const char* folder, std::span<const std::byte> object) {
  std::string path = std::string(folder) + "/gangway-code-XXXXXX";
  const BriefFile file([&] { return mkostemp(path.data(), O_CLOEXEC); });
  if (!file) return RefusedForCode("a temporary file");
  const std::unique_ptr<const char, int (*)(const char*)> remover(path.c_str(), unlink);
  if (!file.Append(object)) return RefusedForCode("a temporary file");
  return OpenAsNewObject(path);
}

// A debugger opens each object by its name. With the thread's number in it, this one names nothing
// there, where /proc/self/fd would name one of the debugger's own pipes.
Result<void*> LoadFromMemory(std::span<const std::byte> object) {
  const BriefFile file([] { return memfd_create("gangway-code", MFD_CLOEXEC); });
  if (!file || !file.Append(object)) return RefusedForCode("a temporary file");
  return OpenAsNewObject("/proc/self/task/" + std::to_string(syscall(SYS_gettid)) + "/fd/" +
                         std::to_string(file.descriptor()));
}

}  // namespace

// A container may have no folder that can be written, and a chroot may have no /proc.
Result<void*> LoadObject(std::span<const std::byte> bytes) {
  const InLoader in_loader;
  for (const char* folder : {"/dev/shm", "/tmp"}) {
    if (Result<void*> handle = LoadFromFolder(folder, bytes)) return handle;
  }
  return LoadFromMemory(bytes);
}

Result<LoadedRange> LoadedRange::Load(const Request& request) {
  const size_t size = EmptyObject::OffsetOfLastPage(request) + PageSize();
  const uintptr_t address = FreeAddressBelow(request.near, size);
  if (address != 0) {
    // LLVM's unwinder misses an object that lies below the address that it asked for.
    Result<LoadedRange> range = LoadAt(address, request);
    if (range && reinterpret_cast<uintptr_t>(range->bytes_.data()) > address) return range;
  }
  Result<LoadedRange> range = LoadAt(0, request);
  if (range || range.error().code == ErrorCode::kOutOfMemory) return range;
  Mapping plain(request.size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1,
                reinterpret_cast<void*>(address));
  if (!plain) return RefusedForCode("address space");
  return LoadedRange(std::move(plain));
}

Result<LoadedRange> LoadedRange::LoadAt(uintptr_t address, const Request& request) {
  const EmptyObject file(address, request);
  const Result<void*> loaded = LoadObject(std::as_bytes(std::span(&file, 1)));
  if (!loaded) return loaded.error();
  Handle handle(*loaded);
  link_map* object = nullptr;
  if (dlinfo(handle.get(), RTLD_DI_LINKMAP, &object) != 0) {
    return Error{"the loader does not say where it put the code cache", ErrorCode::kSystem};
  }
  const std::span bytes(reinterpret_cast<uint8_t*>(object->l_addr + address + PageSize()),
                        request.size);
  if (!MapZerosOver(bytes, PROT_READ)) return RefusedForCode("address space");
  return LoadedRange(std::move(handle), bytes);
}

// Some loaders never unload, so the memory is given back first.
LoadedRange::~LoadedRange() {
  if (handle_) MapZerosOver(bytes_, PROT_READ);
}

void LoadedRange::Unload::operator()(void* handle) const {
  const NoCancellation no_cancellation;
  const InLoader in_loader;
  dlclose(handle);
}

}  // namespace gangway::os
