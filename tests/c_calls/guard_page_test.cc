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
void OverflowTheStack(const InstalledStub& stub) {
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

  Random random(1);
  Machine machine(random);
  machine.sp = AddressOf(memory + kBeyondSize + 3 * page);
  const std::array<uintptr_t, 1> arguments = {AddressOf(memory + kBeyondSize + 3 * page)};
  PassContext(machine, stub, {0, AddressOf(arguments.data())});
  machine.PushReturnAddress(AddressOf(Trap::kReturn));
  machine.Run(stub.code.entry());
  _exit(2);
}

TEST(GuardPage, AFrameOfAPageOrMoreIsProbed) {
  Profile profile = *BundledProfile("host");
  profile.entry = Entry::kPointers;
  const Generator generator = Must(Generator::Create(profile, kHostTarget));
  const Shape shape = Must(Shape::Parse("c ({u8[100000]})"));
  EXPECT_EXIT(OverflowTheStack(Install(generator, shape)), testing::ExitedWithCode(0), "");

  Random random(1);
  const GenericStubsOf generic(generator, random);
  const InstalledStub stub = generic.Prepare(shape);
  const MockThread thread(generic.generator());
  Poke(MockThread::method() + *thread.layout().method.prepared, AddressOf(stub.prepared.get()));
  EXPECT_EXIT(OverflowTheStack(stub), testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace gangway::test
