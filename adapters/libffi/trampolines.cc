// The library's text has one batch of trampolines, and each finds its slot at the same distance. So
// the first closures need no new executable memory, and later ones only those pages mapped again.
#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cinttypes>
#include <cstdio>
#include <cstring>
#include <utility>

#include "adapter.h"

// A trampoline loads the record from its slot into the target's `method` register, and jumps to its
// stub. .Lroom is FFI_TRAMPOLINE_SIZE less a word. Linux checks no landing pad on x86.
// clang-format off
#if defined(__x86_64__)
#define MACHINE ".Lpage = 4096; .Lroom = 24"
#define TRAMPOLINE(slot) "endbr64; mov " slot "(%rip), %r11; jmp *(%r11)"
#elif defined(__i386__)
#define MACHINE ".Lpage = 4096; .Lroom = 12"
#define TRAMPOLINE(slot) "call 1f; 1: pop %ecx; mov " slot " - 1b(%ecx), %ecx; jmp *(%ecx)"
#define NEAR_TRAMPOLINE "call 1f; 1: pop %ecx; mov .Lroom - 5(%ecx), %ecx; jmp *(%ecx)"
#elif defined(__arm__)
#define MACHINE ".Lpage = 4096; .Lroom = 8; .arm"
#define TRAMPOLINE(slot) "ldr ip, 1f; ldr ip, [pc, ip]; ldr pc, [ip]; 1: .word " slot " - 1b"
#define NEAR_TRAMPOLINE "ldr ip, 9f; ldr pc, [ip]"
#elif defined(__aarch64__)
#define MACHINE ".Lpage = 65536; .Lroom = 16"
#define TRAMPOLINE(slot) "hint 34; ldr x9, " slot "; ldr x16, [x9]; br x16"  // The hint is `bti c`.
#else
#error "The libffi adapter needs x86, x86-64, ARMv7 or ARMv8"
#endif
#ifndef NEAR_TRAMPOLINE
#define NEAR_TRAMPOLINE TRAMPOLINE("9f")
#endif

// The batch, and after it the pattern for a closure in the client's own memory.
asm(".pushsection .text.gangway_trampolines, \"ax\", %progbits; " MACHINE "; .balign .Lpage\n"
    "gangway_ffi_trampolines: .Lat = 0; .rept 4096\n"
    TRAMPOLINE("gangway_ffi_slots + .Lat") "; .balign 16; .Lat = .Lat + 16; .endr\n"
    "8: " NEAR_TRAMPOLINE "; .org 8b + .Lroom; 9: .popsection\n"
    ".local gangway_ffi_slots; .comm gangway_ffi_slots, 65536, .Lpage");
// clang-format on
extern "C" [[gnu::visibility("hidden")]] const char gangway_ffi_trampolines[];
extern "C" [[gnu::visibility("hidden")]] gangway::ffi::Slot gangway_ffi_slots[];

namespace gangway::ffi {
namespace {

constexpr size_t kBatchSize = 65536;

Slot* free_slots = nullptr;
Slot* batch = gangway_ffi_slots;
size_t used_in_batch = 0;

uintptr_t DistanceToSlot() {
  return reinterpret_cast<uintptr_t>(gangway_ffi_slots) -
         reinterpret_cast<uintptr_t>(gangway_ffi_trampolines);
}

// Closes the file, which may be another by now than the one that was loaded.
bool MapFile(char* at, int file, off_t offset) {
  if (file < 0) return false;
  const bool is_mapped =
      lseek(file, 0, SEEK_END) >= offset + static_cast<off_t>(kBatchSize) &&
      mmap(at, kBatchSize, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_FIXED, file, offset) == at;
  close(file);
  return is_mapped && std::memcmp(at, gangway_ffi_trampolines, kBatchSize) == 0;
}

// The loader knows the file too, but asking it takes its lock.
bool MapOwnText(char* at) {
  static char* path = nullptr;
  static uint64_t offset = 0;
  if (FILE* const maps = path ? nullptr : std::fopen("/proc/self/maps", "re")) {
    const auto text = reinterpret_cast<uintptr_t>(gangway_ffi_trampolines);
    uintptr_t start = 0, end = 0;
    // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion): the kernel wrote them.
    while (std::fscanf(maps, "%" SCNxPTR "-%" SCNxPTR " %*s %" SCNx64, &start, &end, &offset) ==
           3) {
      const bool is_ours = start <= text && text < end;
      offset += text - start;
      if (std::fscanf(maps, is_ours ? "%*s %*s %m[^\n]" : "%*[^\n]", &path) != 0) break;
    }
    std::fclose(maps);
  }
  return path && MapFile(at, open(path, O_RDONLY | O_CLOEXEC), offset);
}

bool MapAnonymousCopy(char* at) {
  constexpr int kFlags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED;
  if (mmap(at, kBatchSize, PROT_READ | PROT_WRITE, kFlags, -1, 0) != at) return false;
  std::memcpy(at, gangway_ffi_trampolines, kBatchSize);
  __builtin___clear_cache(at, at + kBatchSize);
  return mprotect(at, kBatchSize, PROT_READ | PROT_EXEC) == 0;
}

bool MapCopyInMemoryFile(char* at) {
  const int file = memfd_create("gangway-ffi", MFD_CLOEXEC);
  [[maybe_unused]] const ssize_t written = write(file, gangway_ffi_trampolines, kBatchSize);
  return MapFile(at, file, 0);
}

// Each of the three ways is the only one that some sandbox allows.
bool AddBatch() {
  const size_t distance = DistanceToSlot();
  void* const range = mmap(nullptr, distance + kBatchSize, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (range == MAP_FAILED) return false;
  char* const code = static_cast<char*>(range);
  int cancellation = 0;
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellation);
  const bool has_code = MapOwnText(code) || MapAnonymousCopy(code) || MapCopyInMemoryFile(code);
  pthread_setcancelstate(cancellation, nullptr);
  if (!has_code) return munmap(code, distance + kBatchSize), false;
  munmap(code + kBatchSize, distance - kBatchSize);
  batch = reinterpret_cast<Slot*>(code + distance);
  used_in_batch = 0;
  return true;
}

}  // namespace

Slot* TakeSlot() {
  if (free_slots) return std::exchange(free_slots, free_slots->next_free);
  return used_in_batch < kBatchSize / sizeof(Slot) || AddBatch() ? batch + used_in_batch++
                                                                 : nullptr;
}

void ReturnSlot(Slot* slot) { *slot = {nullptr, std::exchange(free_slots, slot)}; }

void* TrampolineOf(Slot* slot) {
  return reinterpret_cast<void*>(reinterpret_cast<uintptr_t>(slot) - DistanceToSlot());
}

// All of them have the same bytes.
Slot* SlotOf(void* code) {
  if (std::memcmp(code, gangway_ffi_trampolines, sizeof(Slot)) != 0) return nullptr;
  return reinterpret_cast<Slot*>(reinterpret_cast<uintptr_t>(code) + DistanceToSlot());
}

void WriteTrampoline(char* code, const void* record) {
  constexpr size_t kRoom = FFI_TRAMPOLINE_SIZE - sizeof(record);
  std::memcpy(code, gangway_ffi_trampolines + kBatchSize, kRoom);
  std::memcpy(code + kRoom, &record, sizeof(record));
}

}  // namespace gangway::ffi
