// For runtimes that keep their thread behind an x86 segment register.
#pragma once

#include <cstdint>
#include <stdexcept>

#include <gangway/profile.h>

#ifdef __linux__
#include <sys/syscall.h>
#include <unistd.h>
#endif
#if defined(__i386__)
#include <asm/ldt.h>
#elif defined(__x86_64__) && defined(__linux__)
#include <asm/prctl.h>
#endif

namespace gangway::test {

inline void SetSegmentBase([[maybe_unused]] Segment segment, [[maybe_unused]] uintptr_t address) {
  bool done = false;
#if defined(__x86_64__) && defined(__linux__)
  done = segment == Segment::kGs && syscall(SYS_arch_prctl, ARCH_SET_GS, address) == 0;
#elif defined(__i386__)
  static user_desc entry = {
      .entry_number = ~0U, .limit = 0xfffff, .seg_32bit = 1, .limit_in_pages = 1, .useable = 1};
  entry.base_addr = address;
  done = segment == Segment::kFs && syscall(SYS_set_thread_area, &entry) == 0;
  if (done) asm volatile("mov %0, %%fs" : : "r"(entry.entry_number * 8 + 3));
#endif
  if (!done) throw std::runtime_error("cannot set the segment's base");
}

}  // namespace gangway::test
