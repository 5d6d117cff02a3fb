/* Usage: forbid_generated_code PROGRAM [ARGUMENT...]
 * Runs a program under a seccomp filter that lets it execute only private, read-only pages of
 * files, as the dynamic loader maps them. */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifdef SYS_mmap2
enum { kMap = SYS_mmap2 };
#else
enum { kMap = SYS_mmap };
#endif

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define IF(test, value, then, otherwise) BPF_JUMP(BPF_JMP | (test) | BPF_K, value, then, otherwise)

/* A jump gives the number of lines to skip. */
static struct sock_filter filter[] = {
    LOAD(args[2]),
    IF(BPF_JSET, PROT_EXEC, 0, 9),
    LOAD(nr),
    IF(BPF_JEQ, SYS_mprotect, 6, 0),
    IF(BPF_JEQ, SYS_pkey_mprotect, 5, 0),
    IF(BPF_JEQ, kMap, 0, 5),
    LOAD(args[2]),
    IF(BPF_JSET, PROT_WRITE, 2, 0),
    LOAD(args[3]),
    IF(BPF_JSET, MAP_ANONYMOUS | MAP_SHARED, 0, 1),
    BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
    BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
};

static int Fail(const char* what) {
  perror(what);
  return 125;
}

static void* Page(int protection) {
  return mmap(NULL, 1, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

int main(int argc, char** argv) {
  const struct sock_fprog program = {sizeof filter / sizeof *filter, filter};
  if (argc < 2) return Fail("no program");
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
      prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) != 0) {
    return Fail("seccomp");
  }
  if (Page(PROT_EXEC) != MAP_FAILED || mprotect(Page(PROT_READ), 1, PROT_EXEC) == 0) {
    return Fail("the filter allows generated code");
  }
  execv(argv[1], argv + 1);
  return Fail(argv[1]);
}
