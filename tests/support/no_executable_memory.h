/* Seccomp filters like those of systems that forbid generated code. Valid as C and as C++. */
#ifndef GANGWAY_TESTS_NO_EXECUTABLE_MEMORY_H
#define GANGWAY_TESTS_NO_EXECUTABLE_MEMORY_H

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#ifndef SYS_mmap2
#define SYS_mmap2 SYS_mmap
#endif

/* NOLINTBEGIN(modernize-*): tests in C share this header. */

/* From now on the system call fails if its argument has one of the bits, and so has the other. */
static inline void RefuseIf(unsigned call, unsigned argument, unsigned bits, unsigned other,
                            unsigned other_bits) {
  const unsigned first = offsetof(struct seccomp_data, args);
  struct sock_filter rules[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
                                BPF_JUMP(BPF_JMP | BPF_JEQ, call, 0, 5),
                                BPF_STMT(BPF_LD | BPF_W | BPF_ABS, first + 8 * argument),
                                BPF_JUMP(BPF_JMP | BPF_JSET, bits, 0, 3),
                                BPF_STMT(BPF_LD | BPF_W | BPF_ABS, first + 8 * other),
                                BPF_JUMP(BPF_JMP | BPF_JSET, other_bits, 0, 1),
                                BPF_STMT(BPF_RET, SECCOMP_RET_ERRNO | EPERM),
                                BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW)};
  const struct sock_fprog filter = {sizeof rules / sizeof *rules, rules};
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0) abort();
  if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) != 0) abort();
}

/* It aborts unless it sees the filter hold. */
static inline void RefuseAnonymousCode(void) {
  RefuseIf(SYS_mprotect, 2, PROT_EXEC, 2, PROT_EXEC);
  RefuseIf(SYS_mmap2, 2, PROT_EXEC, 3, MAP_ANONYMOUS);
  if (mmap(NULL, 1, PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED) abort();
}

/* This leaves only the private, read-only pages of files, as the dynamic loader maps them. */
static inline void RefuseGeneratedCode(void) {
  RefuseAnonymousCode();
  RefuseIf(SYS_mmap2, 2, PROT_EXEC, 2, PROT_WRITE);
  RefuseIf(SYS_mmap2, 2, PROT_EXEC, 3, MAP_SHARED);
}

static inline void RefuseExecutableMappings(void) {
  RefuseAnonymousCode();
  RefuseIf(SYS_mmap2, 2, PROT_EXEC, 2, PROT_EXEC);
}

/* NOLINTEND(modernize-*) */

#endif
