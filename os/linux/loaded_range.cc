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

#include "linux/brief_file.h"
#include "linux/empty_object.h"
#include "this_process.h"
#include "this_thread.h"

namespace gangway::os {
namespace {

// While one lives a fork waits, since its child would find the loader's lists half changed.
class InLoader {
 public:
  InLoader() {
    const std::lock_guard lock(gate_);
    ++count_;
  }
  InLoader(InLoader&&) = delete;
  ~InLoader() { --count_; }

  // For a few instructions that a fork must not split.
  static std::mutex& mutex() { return gate_; }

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

constexpr uintptr_t kMiB = uintptr_t{1} << 20;
constexpr uintptr_t kFarthestGap = 1024 * kMiB;

// Zero if there is none. Looks only below, since a program's heap grows upwards from its code.
uintptr_t FreeAddressBelow(const void* address, size_t size) {
  const uintptr_t top = reinterpret_cast<uintptr_t>(address) & ~(kMiB - 1);
  for (uintptr_t gap = kMiB; gap <= kFarthestGap && gap + size < top; gap += gap / 2) {
    const uintptr_t hint = (top - gap - size) & ~(PageSize() - 1);
    const Mapping probe(size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1,
                        reinterpret_cast<void*>(hint));
    if (reinterpret_cast<uintptr_t>(probe.bytes().data()) == hint) return hint;
  }
  return 0;
}

bool IsLoaded(const std::string& name) {
  const auto has_name = [](dl_phdr_info* object, size_t, void* wanted) -> int {
    return object->dlpi_name && *static_cast<const std::string*>(wanted) == object->dlpi_name;
  };
  return dl_iterate_phdr(has_name, const_cast<std::string*>(&name)) != 0;
}

uint64_t CountUnloadedObjects() {
  uint64_t count = 0;
  const auto read = [](dl_phdr_info* object, size_t, void* to) {
    *static_cast<uint64_t*>(to) = object->dlpi_subs;
    return 1;
  };
  dl_iterate_phdr(read, &count);
  return count;
}

// The file is gone once it is loaded, so an earlier object may have had the same name, and the
// loader would answer with that one. Another slash makes another name for the same file.
Result<void*> OpenAsNewObject(std::string path) {
  while (IsLoaded(path)) path.insert(0, 1, '/');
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

struct LoadedRange::Object {
  bool Serves(const Request& request, const void* near_address) const {
    const uintptr_t gap =
        reinterpret_cast<uintptr_t>(near_address) - reinterpret_cast<uintptr_t>(bytes.data());
    return made_for.index_offset >= request.index_offset &&
           made_for.index_size >= request.index_size &&
           (!near_address || gap <= bytes.size() + kFarthestGap);
  }

  Request made_for;
  void* handle = nullptr;
  std::string name;
  std::span<uint8_t> bytes;
  uint64_t unloaded_before = 0;  // Of a spare: how many objects had gone when it was closed.
  Object* next = nullptr;
};

constinit LoadedRange::Object* LoadedRange::spares_ = nullptr;

LoadedRange::LoadedRange(Loaded object, const Request& request)
    : object_(std::move(object)),
      bytes_(object_->bytes.subspan(object_->made_for.index_offset - request.index_offset,
                                    request.size)) {}

Result<LoadedRange> LoadedRange::Load(const Request& request) {
  if (Loaded spare = TakeSpare(request, request.near_address)) {
    return LoadedRange(std::move(spare), request);
  }
  const size_t size = EmptyObject::OffsetOfLastPage(request) + PageSize();
  const uintptr_t address = FreeAddressBelow(request.near_address, size);
  if (address != 0) {
    // LLVM's unwinder misses an object that lies below the address that it asked for.
    Result<Loaded> object = LoadAt(address, request);
    if (object && reinterpret_cast<uintptr_t>((*object)->bytes.data()) > address) {
      return LoadedRange(*std::move(object), request);
    }
  }
  if (Loaded spare = TakeSpare(request, nullptr)) return LoadedRange(std::move(spare), request);
  Result<Loaded> object = LoadAt(0, request);
  if (object) return LoadedRange(*std::move(object), request);
  if (object.error().code == ErrorCode::kOutOfMemory) return object.error();
  Mapping plain(request.size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1,
                reinterpret_cast<void*>(address));
  if (!plain) return RefusedForCode("address space");
  return LoadedRange(std::move(plain));
}

Result<LoadedRange::Loaded> LoadedRange::LoadAt(uintptr_t address, const Request& request) {
  Loaded object(new Object{request});
  const EmptyObject file(address, request);
  const Result<void*> loaded = LoadObject(std::as_bytes(std::span(&file, 1)));
  if (!loaded) return loaded.error();
  object->handle = *loaded;
  link_map* facts = nullptr;
  if (dlinfo(object->handle, RTLD_DI_LINKMAP, &facts) != 0) {
    return Error{"the loader does not say where it put the code cache", ErrorCode::kSystem};
  }
  object->name = facts->l_name;
  object->bytes = {reinterpret_cast<uint8_t*>(facts->l_addr + address + PageSize()), request.size};
  if (!MapZerosOver(object->bytes, PROT_READ)) return RefusedForCode("address space");
  return object;
}

LoadedRange::Loaded LoadedRange::TakeSpare(const Request& request, const void* near_address) {
  std::unique_lock lock(InLoader::mutex());
  Object** link = &spares_;
  while (*link && !(*link)->Serves(request, near_address)) link = &(*link)->next;
  if (!*link) return nullptr;
  std::unique_ptr<Object> spare(std::exchange(*link, (*link)->next));
  lock.unlock();

  // glibc puts off a dlclose that a library's destructor makes, so the object may yet go, or have
  // gone. Opening it again holds it, where a loader can do that with no file.
  const NoCancellation no_cancellation;
  const InLoader in_loader;
  void* const again = dlopen(spare->name.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  if (!again) dlerror();
  if (CountUnloadedObjects() == spare->unloaded_before) return Loaded(spare.release());
  if (again) dlclose(again);
  return nullptr;
}

void LoadedRange::Unload::operator()(Object* released) const {
  std::unique_ptr<Object> object(released);
  if (!object->handle) return;
  const bool is_blank = !object->bytes.empty() && MapZerosOver(object->bytes, PROT_READ);
  const NoCancellation no_cancellation;
  {
    const InLoader in_loader;
    object->unloaded_before = CountUnloadedObjects();
    dlclose(object->handle);
    if (!is_blank || CountUnloadedObjects() != object->unloaded_before) return;
  }
  const std::lock_guard lock(InLoader::mutex());
  object->next = spares_;
  spares_ = object.release();
}

}  // namespace gangway::os
