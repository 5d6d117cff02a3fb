// The cache as the kernel sees it.
#include <gtest/gtest.h>
#include <link.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstring>
#include <fstream>
#include <sstream>

#include "cache_fixture.h"
#include "callback_fixture.h"
#include "process_fixture.h"
#include "spy.h"

namespace gangway::test {
namespace {

constexpr bool kIsX86 = kHostTarget == Target::kX86 || kHostTarget == Target::kX86_64;

class System : public testing::Test {
  void SetUp() override { ThisThreadsSpy() = {}; }
  void TearDown() override { ThisThreadsSpy() = {}; }
};

std::vector<std::string> LinesOf(const std::string& path) {
  std::vector<std::string> lines;
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) lines.push_back(line);
  return lines;
}

size_t CountCacheMappings() {
  return std::ranges::count_if(LinesOf("/proc/self/maps"), [](const std::string& line) {
    return line.find("gangway-code") != std::string::npos ||
           line.find("/dev/zero") != std::string::npos;
  });
}

void ExpectNoMappingWritableAndExecutable(const CodeCacheOptions& options) {
  CodeCache cache = Must(CodeCache::Create(options));
  std::string permissions_of_code;
  for (int i = 0; i < 6; ++i) {
    const Code kept = Must(InstallConstant(cache, i, 100 * kKiB));
    const auto check = [&](std::span<uint8_t>, uintptr_t address) -> Status {
      for (const std::string& line : LinesOf("/proc/self/maps")) {
        uintptr_t begin = 0;
        uintptr_t end = 0;
        char dash = 0;
        std::string permissions;
        std::istringstream(line) >> std::hex >> begin >> dash >> end >> permissions;
        EXPECT_NE(permissions.substr(1, 2), "wx") << line;
        if (address >= begin && address < end) permissions_of_code = permissions;
      }
      return {};
    };
    Must(cache.Install({.size = 64}, check));
    EXPECT_EQ(std::exchange(permissions_of_code, "").substr(0, 3), "r-x");
  }
  EXPECT_EQ(ThisThreadsSpy().writable_and_executable, 0U);
}

TEST_F(System, NoMappingIsWritableAndExecutable) {
  ExpectNoMappingWritableAndExecutable({});
  ExpectNoMappingWritableAndExecutable({.gdb = true});
}

// Only tests/kernel runs this, as the machine's own system may be one of those below.
TEST(Booted, CodeLiesInAnonymousPagesThatAreMappedTwice) {
  CodeCache cache = Must(CodeCache::Create());
  const Code code = Must(InstallConstant(cache, 7));
  EXPECT_EQ(ValueOf(code), 7);
  std::string permissions;
  for (const std::string& line : LinesOf("/proc/self/maps")) {
    if (line.find("/dev/zero") != line.npos) permissions += line.substr(line.find(' '), 5);
  }
  EXPECT_NE(permissions.find("r-xs"), permissions.npos) << permissions;
  EXPECT_NE(permissions.find("rw-s"), permissions.npos) << permissions;
}

// As under SELinux, qemu and valgrind.
TEST_F(System, UsesAFileInMemoryWhereAnonymousPagesCannotBeMappedTwice) {
  ThisThreadsSpy().refuses_second_views = true;
  CodeCache cache = Must(CodeCache::Create({.limit = 8 * kKiB}));
  EXPECT_TRUE(Churn(cache, 5));
}

TEST_F(System, TheLastShareUnmapsTheCache) {
  const size_t before = CountCacheMappings();
  Code last = Must(Must(CodeCache::Create()).Stub(Host(), NthShape(0)));
  EXPECT_GT(CountCacheMappings(), before);
  last = {};
  EXPECT_EQ(CountCacheMappings(), before);
}

TEST_F(System, ACacheWhoseCallbacksHaveGoneIsUnmapped) {
  const size_t before = CountCacheMappings();
  {
    CodeCache cache = Must(CodeCache::Create());
    EXPECT_EQ(CallAdder(Must(NewAdder(cache, AdderStub(cache), 1)), 2), 3);
  }
  EXPECT_EQ(CountCacheMappings(), before);
}

// A loader turns off, for the whole process, any protection that one object does not list.
TEST_F(System, TheCachesObjectListsEveryControlFlowProtection) {
  const CodeCache cache = Must(CodeCache::Create());
  uint32_t features = 0;
  const auto read = [](dl_phdr_info* object, size_t, void* found) {
    if (!std::strstr(object->dlpi_name, "gangway-code")) return 0;
    for (const auto& segment : std::span(object->dlpi_phdr, object->dlpi_phnum)) {
      if (segment.p_type != PT_GNU_PROPERTY) continue;
      const auto* note = reinterpret_cast<const uint32_t*>(object->dlpi_addr + segment.p_vaddr);
      *static_cast<uint32_t*>(found) = note[6];
    }
    return 1;
  };
  ASSERT_EQ(dl_iterate_phdr(read, &features), 1);
  // IBT and SHSTK; or BTI, PAC and the guarded control stack.
  EXPECT_EQ(features, kIsX86 ? 3U : kHostTarget == Target::kArm64 ? 7U : 0U);
}

TEST_F(System, AllButX86SynchroniseEveryCoreAtEachInstall) {
  constexpr bool kIsRiscv = kHostTarget == Target::kRiscv64;
  CodeCache cache = Must(CodeCache::Create());
  Must(cache.Stub(Host(), NthShape(0)));
  Must(InstallConstant(cache, 0));
  EXPECT_EQ(ThisThreadsSpy().core_syncs, kIsX86 || kIsRiscv ? 0U : 2U);
  EXPECT_EQ(ThisThreadsSpy().kernel_flushes >= 2, kIsRiscv);
}

TEST_F(System, RefusalsAreErrors) {
  const size_t before = CountCacheMappings();
  ThisThreadsSpy() = {.refuses_executable_memory = true};
  EXPECT_EQ(MessageOf(CodeCache::Create()),
            "the system refuses executable memory for the code cache: Permission denied");
  ThisThreadsSpy() = {.refuses_second_views = true, .refuses_memory_files = true};
  EXPECT_EQ(MessageOf(CodeCache::Create()),
            "the system refuses memfd_create for the code cache: Too many open files");
  EXPECT_EQ(CountCacheMappings(), before);

  for (const Spy& refusal : {Spy{.refuses_executable_memory = true}, Spy{.refuses_pages = true}}) {
    ThisThreadsSpy() = {};
    CodeCache cache = Must(CodeCache::Create());
    const Code early = Must(InstallConstant(cache, 1));
    ThisThreadsSpy() = refusal;
    EXPECT_TRUE(MessageOf(InstallConstant(cache, 2, 100 * kKiB)).starts_with("the system refuses"));
    EXPECT_EQ(ValueOf(early), 1);
    ThisThreadsSpy() = {};
    EXPECT_EQ(ValueOf(Must(InstallConstant(cache, 3, 100 * kKiB))), 3);
  }
}

TEST_F(System, PlacesCodeNearAnAddress) {
  const auto native = reinterpret_cast<uintptr_t>(&Add);
  CodeCache cache = Must(
      CodeCache::Create({.limit = 64 * kKiB, .near_address = reinterpret_cast<void*>(native)}));
  const uintptr_t entry = Must(cache.Stub(Host(), NthShape(0))).entry();
  // The hint is for room below the address, and an emulator may load a program with none.
  if (kIsX86) {
    EXPECT_LT(native - entry, 1024 * kKiB * kKiB);
  }
  EXPECT_EQ(CallStub(Must(cache.Stub(Host(), NthShape(0))), 1, 2), 3);
}

TEST_F(System, NamesCodeForPerfOnlyWhenAsked) {
  const std::string path = "/tmp/perf-" + std::to_string(getpid()) + ".map";
  unlink(path.c_str());
  Must(Must(CodeCache::Create()).Stub(Host(), NthShape(0)));
  EXPECT_NE(access(path.c_str(), F_OK), 0);

  CodeCache cache = Must(CodeCache::Create({.perf_map = true}));
  const Code stub = Must(cache.Stub(Host(), NthShape(0)));
  const Code own = Must(InstallBytes(cache, {.name = "two\nlines", .size = 26}, {}));
  Must(NewAdder(cache, AdderStub(cache), 1));
  const std::vector<std::string> lines = LinesOf(path);
  RemovePerfFiles();
  std::ostringstream expected;
  expected << std::hex << reinterpret_cast<uintptr_t>(stub.bytes().data()) << ' '
           << stub.bytes().size() << " gangway_stub_static_I_II";
  ASSERT_EQ(lines.size(), 4U);
  EXPECT_EQ(lines[0], expected.str());
  EXPECT_NE(lines[1].find(" 1a two"), std::string::npos);
  EXPECT_TRUE(lines[2].ends_with(" gangway_stub_" + Name(AdderShape())));
  EXPECT_TRUE(lines[3].ends_with(" gangway_callbacks"));

  ASSERT_EQ(symlink((path + ".other").c_str(), path.c_str()), 0);
  EXPECT_TRUE(MessageOf(CodeCache::Create({.perf_map = true})).starts_with("cannot write " + path));
  unlink(path.c_str());
}

TEST_F(System, ALimitOnFileSizesIsAnErrorAndNotASignal) {
  EXPECT_TRUE(InChild([] {
    CodeCache logged = Must(CodeCache::Create({.limit = 8 * kKiB, .perf_map = true}));
    const rlimit limit = {100, 100};
    ThisThreadsSpy().refuses_second_views = true;  // So that code needs a file.
    bool right = setrlimit(RLIMIT_FSIZE, &limit) == 0 &&
                 MessageOf(CodeCache::Create()).ends_with("File too large");
    ThisThreadsSpy() = {};
    for (int i = 0; i < 10; ++i) right &= ValueOf(Must(InstallConstant(logged, i))) == i;
    RemovePerfFiles();
    return right;
  }));
}

#if defined(__x86_64__) || defined(__i386__)
// Any system call but brk, for the C library's heap, and the final exit kills the child.
TEST(Unsanitized, InstallsNeedNoSystemCall) {
  EXPECT_TRUE(InChild([] {
    static CodeCache cache = Must(CodeCache::Create());  // Destroying it would make some.
    Must(cache.Stub(Host(), NthShape(0)));
    sock_filter filter[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0), BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_brk, 2, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_exit_group, 1, 0),
        BPF_STMT(BPF_RET, SECCOMP_RET_KILL_PROCESS), BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW)};
    const sock_fprog program = {std::size(filter), filter};
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    bool right = prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0;
    for (int i = 1; i < 150; ++i) {
      right &= CallStub(Must(cache.Stub(Host(), NthShape(i))), i, i) == 2 * i;
    }
    return right;
  }));
}
#endif

}  // namespace
}  // namespace gangway::test
