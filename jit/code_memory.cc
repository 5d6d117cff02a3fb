#include "code_memory.h"

#include <fcntl.h>
#include <linux/membarrier.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <system_error>

namespace gangway::jit_internal {
namespace {

constexpr bool kIsArm = kHostTarget == Target::kArm64 || IsThumb(kHostTarget);
// int3, or halves of udf.
constexpr uint8_t kTrap = IsThumb(kHostTarget) ? 0xde : kIsArm ? 0x00 : 0xcc;

Error Refused(std::string_view what) {
  const int code = errno;
  return Error{"the system refuses " + std::string(what) +
               " for the code cache: " + std::generic_category().message(code)};
}

size_t PageSize() { return static_cast<size_t>(getpagesize()); }
size_t WholePages(size_t size) { return (size + PageSize() - 1) & ~(PageSize() - 1); }

std::span<uint8_t> ReserveAt(uintptr_t hint, size_t size) {
  void* start = mmap(reinterpret_cast<void*>(hint), size, PROT_NONE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED) return {};
  return {static_cast<uint8_t*>(start), size};
}

void Unreserve(std::span<uint8_t> range) {
  if (!range.empty()) munmap(range.data(), range.size());
}

// Looks only below the address, since a program's heap grows upwards from its code.
std::span<uint8_t> ReserveNear(const void* address, size_t size) {
  constexpr uintptr_t kMiB = uintptr_t{1} << 20;
  const uintptr_t top = reinterpret_cast<uintptr_t>(address) & ~(kMiB - 1);
  for (uintptr_t gap = kMiB; gap <= 1024 * kMiB && gap + size < top; gap += gap / 2) {
    const uintptr_t hint = (top - gap - size) & ~(PageSize() - 1);
    const std::span<uint8_t> range = ReserveAt(hint, size);
    if (reinterpret_cast<uintptr_t>(range.data()) == hint) return range;
    Unreserve(range);
  }
  return ReserveAt(0, size);
}

int CreateFile() { return memfd_create("gangway-code", MFD_CLOEXEC); }

// With the pages allocated now, running out of memory is an error here and not SIGBUS later.
bool Allocate(int file, size_t begin, size_t end) {
  rlimit limit{};
  if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && end > limit.rlim_cur) {
    errno = EFBIG;  // The kernel would say so with a fatal signal.
    return false;
  }
  return TEMP_FAILURE_RETRY(fallocate(file, 0, begin, end - begin)) == 0;
}

int BtiProtection() {
#ifdef __aarch64__
  if ((getauxval(AT_HWCAP2) & HWCAP2_BTI) != 0) return PROT_BTI;
#endif
  return 0;
}

bool Membarrier(int command) { return syscall(SYS_membarrier, command, 0, 0) == 0; }

void FlushCaches(uint8_t* start, size_t size) {
  __builtin___clear_cache(reinterpret_cast<char*>(start), reinterpret_cast<char*>(start + size));
}

}  // namespace

Result<std::unique_ptr<CodeMemory>> CodeMemory::Reserve(const CodeCacheOptions& options,
                                                        size_t table_size) {
  if (kIsArm && !Membarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED_SYNC_CORE)) {
    return Refused("membarrier with SYNC_CORE");
  }
  std::unique_ptr<CodeMemory> memory(new CodeMemory);
  memory->file_ = CreateFile();
  if (memory->file_ < 0) return Refused("memfd_create");
  memory->reservation_ =
      ReserveNear(options.near, WholePages(table_size) + WholePages(options.limit));
  if (memory->reservation_.empty()) return Refused("address space");
  memory->writable_ = ReserveAt(0, WholePages(options.limit));
  if (memory->writable_.empty()) return Refused("address space");
  memory->code_ = memory->tables() + WholePages(table_size);
  memory->protection_ = PROT_READ | PROT_EXEC | (options.enforce_bti ? BtiProtection() : 0);
  return memory;
}

CodeMemory::~CodeMemory() {
  Unreserve(reservation_);
  Unreserve(writable_);
  if (file_ >= 0) close(file_);
}

Status CodeMemory::MapExecutable(size_t begin, size_t end) {
  if (mmap(code_ + begin, end - begin, protection_, MAP_SHARED | MAP_FIXED | MAP_POPULATE, file_,
           begin) == MAP_FAILED) {
    return Refused("executable memory");
  }
  return {};
}

Status CodeMemory::MapBoth(size_t begin, size_t end) {
  if (mmap(&writable_[begin], end - begin, PROT_READ | PROT_WRITE,
           MAP_SHARED | MAP_FIXED | MAP_POPULATE, file_, begin) == MAP_FAILED) {
    return Refused("memory");
  }
  return MapExecutable(begin, end);
}

Status CodeMemory::Commit(size_t code_size, size_t table_size) {
  if (const size_t end = WholePages(table_size); end > committed_tables_) {
    if (mmap(tables() + committed_tables_, end - committed_tables_, PROT_READ | PROT_WRITE,
             MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | MAP_POPULATE, -1, 0) == MAP_FAILED) {
      return Refused("memory");
    }
    committed_tables_ = end;
  }
  if (const size_t end = WholePages(code_size); end > committed_) {
    if (!Allocate(file_, committed_, end)) return Refused("memory");
    if (Status mapped = MapBoth(committed_, end); !mapped) return mapped;
    committed_ = end;
  }
  return {};
}

void CodeMemory::Write(size_t offset, std::span<const uint8_t> bytes) {
  std::memcpy(&writable_[offset], bytes.data(), bytes.size());
  if (!kIsArm) return;
  // Caches may be indexed by virtual address, so both views are flushed. That reaches the caches
  // of other cores but not their pipelines, which the barrier does.
  FlushCaches(&writable_[offset], bytes.size());
  FlushCaches(code_ + offset, bytes.size());
  Membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED_SYNC_CORE);  // It cannot fail once registered.
}

void CodeMemory::FillWithTraps(size_t offset, size_t size) {
  std::memset(&writable_[offset], kTrap, size);
}

// Replacing a mapping interrupts the cores that run this process, which serialises them. To a
// thread that is running code in the range, the replacement is atomic.
Status CodeMemory::Forget(size_t begin, size_t end) {
  return MapExecutable(begin & ~(PageSize() - 1), WholePages(end));
}

bool CodeMemory::CopyForChild() {
  copy_ = CreateFile();
  bool copied = copy_ >= 0 && Allocate(copy_, 0, committed_);
  for (size_t done = 0; copied && done < committed_;) {
    const ssize_t count = TEMP_FAILURE_RETRY(write(copy_, &writable_[done], committed_ - done));
    copied = count > 0;
    done += count;
  }
  if (!copied) CloseCopy();
  return copied;
}

void CodeMemory::CloseCopy() {
  if (copy_ >= 0) close(std::exchange(copy_, -1));
}

bool CodeMemory::SwitchToCopy() {
  if (copy_ < 0) return false;
  close(std::exchange(file_, std::exchange(copy_, -1)));
  return static_cast<bool>(MapBoth(0, committed_));
}

}  // namespace gangway::jit_internal
