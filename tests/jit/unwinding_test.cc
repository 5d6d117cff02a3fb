// Exceptions and backtraces through the cache's code.
#include <gtest/gtest.h>
#include <unwind.h>

#include <algorithm>

#include "cache_fixture.h"
#include "callback_fixture.h"
#include "process_fixture.h"
#include "spy.h"
#include "stepper.h"

namespace gangway::test {
namespace {

std::vector<uintptr_t> Backtrace() {
  std::vector<uintptr_t> frames;
  _Unwind_Backtrace(
      [](_Unwind_Context* context, void* data) {
        static_cast<std::vector<uintptr_t>*>(data)->push_back(_Unwind_GetIP(context));
        return _URC_NO_REASON;
      },
      &frames);
  return frames;
}

bool IsIn(const Code& code, uintptr_t return_address) {
  return return_address - 1 - reinterpret_cast<uintptr_t>(code.bytes().data()) <
         code.bytes().size();
}

std::vector<uintptr_t> frames_in_native;

int TraceAndThrow(void*, void*, int a, int) {
  frames_in_native = Backtrace();
  throw a;
}

// The exception must arrive, and the backtrace must pass through `code` to the thread's start.
void ExpectUnwinding(const Code& code, const std::function<void()>& call) {
  EXPECT_THROW(call(), int);
  EXPECT_EQ(std::ranges::count_if(frames_in_native, [&](uintptr_t pc) { return IsIn(code, pc); }),
            1);
  EXPECT_EQ(frames_in_native.back(), Backtrace().back());
}

TEST(Unwinding, PassesThroughStubsInNewAndReusedLines) {
  Profile spilling = *BundledProfile("host");
  spilling.policy.spill_preserved = true;
  const Generator spiller = Must(Generator::Create(spilling, kHostTarget));
  for (const size_t limit : {8 * kKiB, 1024 * kKiB}) {
    CodeCache cache = Must(CodeCache::Create({.limit = limit, .enforce_bti = true}));
    for (int i = 0; i < 800 && !HasFailure(); ++i) {
      const Code stub = Must(cache.Stub(i % 3 == 0 ? spiller : Host(), NthShape(i)));
      ExpectUnwinding(stub, [&] { CallStub(stub, i, 0, {.native = TraceAndThrow}); });
    }
  }
}

TEST(Unwinding, PassesThroughFrameRecordsAndSignedReturns) {
  Profile profile = *BundledProfile("host");
  profile.policy.frame_records = profile.policy.sign_returns = true;
  const Generator generator = Must(Generator::Create(profile, kHostTarget));
  CodeCache cache = Must(CodeCache::Create({.enforce_bti = true}));
  for (int i = 0; i < 10; ++i) {
    const Code stub = Must(cache.Stub(generator, NthShape(i * 997)));
    ExpectUnwinding(stub, [&] { CallStub(stub, i, 0, {.native = TraceAndThrow}); });
  }
}

TEST(Unwinding, ABacktracePassesFromAHandlerToTheCallbacksCaller) {
  CodeCache cache = Must(CodeCache::Create());
  const Code stub = AdderStub(cache);
  const auto handler = +[](void*, void*, int) { return frames_in_native = Backtrace(), 0; };
  CallAdder(Must(CachedCallback::Create(cache, stub, TargetOf(handler, nullptr))), 1);
  EXPECT_TRUE(std::ranges::any_of(frames_in_native, [&](uintptr_t pc) { return IsIn(stub, pc); }));
  EXPECT_EQ(frames_in_native.back(), Backtrace().back());
}

TEST(Unwinding, PassesThroughABinder) {
  CodeCache cache = Must(CodeCache::Create());
  const Code binder = Must(cache.Binder(Host(), NthShape(0)));
  const BareMethod method = {nullptr, binder.As<Native>(), [](BareMethod*) {
                               return TraceAndThrow(nullptr, nullptr, 1, 2), Add;
                             }};
  ExpectUnwinding(binder, [&] { CallStub(Must(cache.Stub(Host(), NthShape(0))), 1, 2, method); });
}

tiny::Machine CallerOf(Native* function, int filler) {
  tiny::Machine machine;
  machine.Enter(32 + 16 * filler);
  for (int i = 0; i < filler; ++i) machine.Constant(tiny::kThread, 0x12345678);
  machine.Call(reinterpret_cast<uintptr_t>(function));
  machine.Leave(32 + 16 * filler);
  return machine;
}

TEST(Unwinding, PassesThroughAFunctionOfSeveralLines) {
  CodeCache cache = Must(CodeCache::Create());
  for (int filler = 0; filler < 200; filler += 3) {
    const tiny::Machine machine = CallerOf(TraceAndThrow, filler);
    const Code code = Must(InstallMachine(cache, machine));
    ExpectUnwinding(code, [&] { ValueOf(code); });
  }
}

TEST(Unwinding, StopsAtAFunctionWithNoEvents) {
  CodeCache cache = Must(CodeCache::Create({.limit = 4 * kKiB}));
  Must(InstallConstant(cache, 0, 4 * kKiB));  // Its rules must go with it.
  const tiny::Machine machine =
      CallerOf([](void*, void*, int, int) { return frames_in_native = Backtrace(), 0; }, 0);
  ValueOf(Must(InstallBytes(cache, {.size = machine.code.size()}, machine.code)));
  EXPECT_LE(frames_in_native.size(), 5U);
  EXPECT_GT(Backtrace().size(), 5U);
}

// Each of them names the finished frame again.
void RepeatEvents(tiny::Machine& machine, size_t count) {
  const auto last = std::ranges::max_element(machine.unwind, {}, &UnwindEvent::value);
  machine.unwind.insert(last, count, UnwindEvent(*last));
}

TEST(Unwinding, AFunctionMayHaveAnyNumberOfEvents) {
  CodeCache cache = Must(CodeCache::Create({.limit = 4 * kKiB}));
  for (const size_t count : {50, 500, 50'000}) {
    tiny::Machine machine = CallerOf(TraceAndThrow, 0);
    // ARM's tables describe the frame as it is at the first event that does not add to it.
    if (IsThumb(kHostTarget)) {
      machine.unwind.insert(machine.unwind.end(), count, UnwindEvent(machine.unwind.back()));
    } else {
      RepeatEvents(machine, count);
    }
    const Code code = Must(InstallMachine(cache, machine));
    ExpectUnwinding(code, [&] { ValueOf(code); });
  }
}

// Its prologue is more than 64 KiB from its start, and so in another chunk of memory.
TEST(Unwinding, PassesThroughALongFunction) {
  tiny::Machine machine;
  while (machine.code.size() < 70 * kKiB) machine.Constant(tiny::kOther, 0x12345678);
  machine.Enter(32);
  machine.Call(reinterpret_cast<uintptr_t>(TraceAndThrow));
  machine.Leave(32);
  CodeCache cache = Must(CodeCache::Create());
  const Code code = Must(InstallMachine(cache, machine));
  ExpectUnwinding(code, [&] { ValueOf(code); });
}

TEST(Unwinding, EachOfSeveralCachesIsFound) {
  std::vector<Code> stubs;
  for (int i = 0; i < 12; ++i) {
    const void* near = i % 2 == 0 ? reinterpret_cast<void*>(Add) : nullptr;
    CodeCache cache =
        Must(CodeCache::Create({.limit = 8 * kKiB, .near_address = near, .gdb = i % 3 == 0}));
    stubs.push_back(Must(cache.Stub(Host(), NthShape(i))));
    if (i % 4 == 3) stubs.erase(stubs.begin());
    for (const Code& stub : stubs) {
      ExpectUnwinding(stub, [&] { CallStub(stub, i, 0, {.native = TraceAndThrow}); });
    }
  }
}

// The loader's file is then one in memory, whose name is the same each time.
TEST(Unwinding, NeedsNoFolderThatCanBeWritten) {
  ThisThreadsSpy() = {.refuses_temporary_files = true};
  std::vector<Code> stubs(3);
  for (Code& stub : stubs) stub = Must(Must(CodeCache::Create()).Stub(Host(), NthShape(0)));
  ThisThreadsSpy() = {};
  for (const Code& stub : stubs) {
    ExpectUnwinding(stub, [&] { CallStub(stub, 1, 0, {.native = TraceAndThrow}); });
  }
}

// As in a chroot with no /proc and nothing to write to. The child keeps libgcc's lock to itself.
TEST(Unwinding, NeedsNoFileAtAll) {
  EXPECT_TRUE(InChild([] {
    // Code memory with the `gdb` option needs no file under an emulator either.
    ThisThreadsSpy() = {.refuses_memory_files = true, .refuses_temporary_files = true};
    CodeCache cache = Must(CodeCache::Create({.limit = 4 * kKiB, .gdb = true}));
    for (int i = 0; i < 40; ++i) {
      const Code stub = Must(cache.Stub(Host(), NthShape(i * 997)));
      EXPECT_EQ(CallStub(stub, i, 1), i + 1);
      // ARM's unwinder can only ask the loader.
      if (IsThumb(kHostTarget)) continue;
      ExpectUnwinding(stub, [&] { CallStub(stub, i, 0, {.native = TraceAndThrow}); });
    }
    return !HasFailure();
  }));
}

#if defined(__x86_64__) || defined(__i386__)
TEST(Unsanitized, UnwindsFromEveryInstruction) {
  CodeCache cache = Must(CodeCache::Create());
  const uintptr_t outermost = Backtrace().back();
  size_t steps = 0;
  for (int i = 0; i < 40; ++i) {
    const Code stub = Must(cache.Stub(Host(), NthShape(i * 997)));
    const Stepper stepper({{stub.entry(), stub.bytes().size()}}, [&](uintptr_t pc) {
      ++steps;
      EXPECT_EQ(Backtrace().back(), outermost) << "stub " << i << " at " << pc - stub.entry();
    });
    Stepper::Resume();
    CallStub(stub, 1, 2, {.native = +[](void*, void*, int, int) { return Stepper::Resume(), 0; }});
    Stepper::Pause();
  }
  EXPECT_GT(steps, 40U * 15);
}

TEST(Unsanitized, UnwindsFromEveryInstructionOfATrampoline) {
  CodeCache cache = Must(CodeCache::Create());
  const CachedCallback adder = Must(NewAdder(cache, AdderStub(cache), 1));
  const uintptr_t outermost = Backtrace().back();
  size_t steps = 0;
  const Stepper stepper({{adder.entry(), 16}}, [&](uintptr_t pc) {
    ++steps;
    EXPECT_EQ(Backtrace().back(), outermost) << "at " << pc - adder.entry();
  });
  Stepper::Resume();
  CallAdder(adder, 2);
  Stepper::Pause();
  EXPECT_EQ(steps, 3U);
}
#endif

}  // namespace
}  // namespace gangway::test
