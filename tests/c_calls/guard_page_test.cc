// A stub with a large frame must fault on a stack's guard page, and not jump over it.
#include <gtest/gtest.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "c_case.h"

namespace gangway::test {
namespace {

constexpr size_t kBeyondSize = 256 << 10;
std::span<char> beyond_guard;

// The stub is given a stack of two pages, above the guard, above someone else's memory.
void OverflowTheStack(const CodeBlob& stub) {
  const size_t page = getpagesize();
  auto* memory = static_cast<char*>(
      mmap(nullptr, 2 * kBeyondSize, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  beyond_guard = {memory, kBeyondSize};
  mprotect(memory + kBeyondSize, page, PROT_NONE);
  std::ranges::fill(beyond_guard, 'x');

  static std::array<char, 64 << 10> signal_stack;
  const stack_t alternate = {signal_stack.data(), 0, signal_stack.size()};
  struct sigaction action = {};
  action.sa_flags = SA_ONSTACK;
  action.sa_handler = [](int) {
    _exit(std::ranges::count(beyond_guard, 'x') == kBeyondSize ? 0 : 1);
  };
  sigaltstack(&alternate, nullptr);
  sigaction(SIGSEGV, &action, nullptr);

  CodePages code(stub.code.size());
  std::ranges::copy(stub.code, code.bytes().begin());
  code.Seal();
  Random random(1);
  Machine machine(random);
  machine.sp = AddressOf(memory + kBeyondSize + 3 * page);
  const std::array<uintptr_t, 1> arguments = {AddressOf(memory + kBeyondSize + 3 * page)};
  for (int i = 0; i < 4; ++i)
    machine.SetArgument(i, i == 3 ? AddressOf(arguments.data()) : MockThread::thread());
  machine.PushReturnAddress(AddressOf(Trap::kReturn));
  machine.Run(code.address() + kThumbBit);
  _exit(2);
}

TEST(GuardPage, AFrameOfAPageOrMoreIsProbed) {
  Profile profile = *BundledProfile("host");
  profile.entry = Entry::kPointers;
  const CodeBlob stub =
      Must(Generator::Create(profile, kHostTarget)->Stub(*Shape::Parse("c ({u8[100000]})")));
  EXPECT_EXIT(OverflowTheStack(stub), testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace gangway::test
