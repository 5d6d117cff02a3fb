// For runtimes that keep their thread behind an x86 segment register.
#pragma once

#include <cstdint>
#include <stdexcept>

#include <gangway/profile.h>

#ifdef __linux__
#include <sys/syscall.h>
#include <unistd.h>
#endif
#ifdef SYS_modify_ldt  // Only a system with segments has it.
#include <asm/ldt.h>
#include <asm/prctl.h>
#endif

namespace gangway::bench {

// The C library has the other.
inline constexpr Segment kFreeSegment = sizeof(void*) == 8 ? Segment::kGs : Segment::kFs;

inline void SetSegmentBase(Segment segment, [[maybe_unused]] uintptr_t address) {
  bool done = segment == kFreeSegment;
#ifndef SYS_modify_ldt
  done = false;
#elif __SIZEOF_POINTER__ == 8
  done = done && syscall(SYS_arch_prctl, ARCH_SET_GS, address) == 0;
#else
  static user_desc entry = {
      .entry_number = ~0U, .limit = 0xfffff, .seg_32bit = 1, .limit_in_pages = 1, .useable = 1};
  entry.base_addr = address;
  done = done && syscall(SYS_set_thread_area, &entry) == 0;
  if (done) asm volatile("mov %0, %%fs" : : "r"(entry.entry_number * 8 + 3));
#endif
  if (!done) throw std::runtime_error("cannot set the segment's base");
}

}  // namespace gangway::bench
