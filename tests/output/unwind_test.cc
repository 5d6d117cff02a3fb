// The system's unwinder, reading the tables of linked objects, must find the caller's frame and
// registers from wherever a stub or a binder is stopped.
#include <gtest/gtest.h>
#include <unwind.h>

#include <set>

#include <gangway/host_target.h>

#include "mock_runtime.h"
#include "stepper.h"
#include "trampolines.h"

namespace gangway {
namespace {

constexpr bool kIsRiscv = kHostTarget == Target::kRiscv64;
// There the unwinder gives out floating-point registers, and the stepper sets breakpoints.
constexpr bool kIsArm64OrRiscv = kHostTarget == Target::kArm64 || kIsRiscv;

RegisterSet PreservedRegisters(const Generator& generator, bool caller_is_c) {
  auto core = Register::Core;
  const Profile& profile = generator.profile();
  if (profile.entry == Entry::kRegisters && !caller_is_c)
    return profile.registers.at(kHostTarget).preserved;
  if (kHostTarget == Target::kX86) return {core(3), core(5), core(6), core(7)};
  if (kHostTarget == Target::kX86_64) {
    return RegisterSet{core(3), core(5)} | RegisterSet::Range(core(12), core(15));
  }
  if (IsThumb(kHostTarget)) return RegisterSet::Range(core(4), core(11));
  if (kIsRiscv) {
    return RegisterSet{core(8), core(9), Register::Float(8), Register::Float(9)} |
           RegisterSet::Range(core(18), core(27)) |
           RegisterSet::Range(Register::Float(18), Register::Float(27));
  }
  return RegisterSet::Range(core(19), core(29)) |
         RegisterSet::Range(Register::Float(8), Register::Float(15));
}

int DwarfNumber(Register reg) {
  constexpr std::array kX86_64 = {0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15};
  if (reg.is_float()) return (kIsRiscv ? 32 : 64) + reg.number();
  return kHostTarget == Target::kX86_64 ? kX86_64[reg.number()] : reg.number();
}

// ebp, rbp, r7, x29 or s0.
constexpr Register kFramePointer = Register::Core(kHostTarget == Target::kArm64 ? 29
                                                  : kIsRiscv                    ? 8
                                                  : IsThumb(kHostTarget)        ? 7
                                                                                : 5);

// RISC-V's frame pointer points just past its record.
const uintptr_t* RecordAt(uintptr_t frame_pointer) {
  return reinterpret_cast<const uintptr_t*>(frame_pointer) - (kIsRiscv ? 2 : 0);
}

// Without its signature, which is above the 48 bits of an address.
const void* ReturnAddressIn(const void* slot) {
  const uint64_t word = *static_cast<const uintptr_t*>(slot);
  return reinterpret_cast<const void*>(static_cast<uintptr_t>(word << 16 >> 16));
}

CodeBlob TrampolineInstructions() {
  RelativeTrampoline trampoline = MakeRelativeTrampoline(kHostTarget);
  if (trampoline.field_is_data) trampoline.blob.code.resize(trampoline.field);
  return trampoline.blob;
}

class UnwindTest : public testing::TestWithParam<Variant> {
 protected:
  // Walks up to the stub's caller, and notes each address on the way.
  void CheckUnwinding() {
    frame_pointer_ = 0;
    found_caller_ = false;
    _Unwind_Backtrace(
        [](_Unwind_Context* context, void* test) {
          return static_cast<UnwindTest*>(test)->Visit(context) ? _URC_END_OF_STACK
                                                                : _URC_NO_REASON;
        },
        this);
    EXPECT_TRUE(found_caller_) << Where();
  }

  bool Visit(_Unwind_Context* context) {
    const uintptr_t pc = _Unwind_GetIP(context);
    if (pc != reinterpret_cast<uintptr_t>(return_from_stub)) {
      reached_.insert(pc);
      if (code_.Contains(pc)) offset_ = pc - code_.start;
      if (frame_pointer_ == 0 && (code_.Contains(pc) || helper_.Contains(pc))) {
        frame_pointer_ = _Unwind_GetGR(context, DwarfNumber(kFramePointer));
      }
      return false;
    }
    const Machine& machine = runtime_.machine;
    EXPECT_EQ(IsThumb(kHostTarget) ? _Unwind_GetGR(context, 13) : _Unwind_GetCFA(context),
              machine.stack_pointer)
        << Where();
    for (const Register reg : PreservedRegisters(runtime_.generator(), is_upcall_)) {
      if (reg.is_float() && !kIsArm64OrRiscv) continue;
      EXPECT_EQ(_Unwind_GetGR(context, DwarfNumber(reg)),
                reg.is_float() ? machine.floats[reg.number()] : machine.core[reg.number()])
          << Name(kHostTarget, reg) << Where();
    }
    return found_caller_ = true;
  }

  // As a profiler walks from a callee: by the frame pointer alone, through a binder and a stub.
  void CheckFrameRecords() {
    const Machine& machine = runtime_.machine;
    const uintptr_t* record = RecordAt(frame_pointer_);
    ASSERT_LT(machine.stack_pointer - frame_pointer_, 16384U) << Where();
    if (code_.Contains(reinterpret_cast<uintptr_t>(ReturnAddressIn(&record[1])))) {
      record = RecordAt(record[0]);
    }
    ASSERT_EQ(reinterpret_cast<uintptr_t>(record + 2), machine.stack_pointer) << Where();
    EXPECT_EQ(record[0], machine.core[kFramePointer.number()]) << Where();
    EXPECT_EQ(ReturnAddressIn(&record[1]), return_from_stub) << Where();
    ++records_walked_;
  }

  // What a runtime with no unwinder learns from the table must be true too.
  void CheckStackMap(const gangway_stub& stub) {
    const char* frame = runtime_.top_frame();
    ASSERT_NE(frame, nullptr) << Where();
    auto word_at = [&](int offset) { return *reinterpret_cast<void* const*>(frame + offset); };
    EXPECT_EQ(word_at(0), runtime_.method()) << Where();
    EXPECT_EQ(ReturnAddressIn(frame + stub.return_offset), return_from_stub) << Where();
    EXPECT_EQ(reinterpret_cast<uintptr_t>(frame + stub.caller_offset),
              runtime_.machine.stack_pointer);
    int offset = stub.spill_offset;
    for (int number = 0; number < 32; ++number) {
      if ((stub.spilled_registers >> number & 1) == 0) continue;
      EXPECT_EQ(reinterpret_cast<uintptr_t>(word_at(offset)), runtime_.machine.core[number]);
      offset += sizeof(void*);
    }
    EXPECT_TRUE(std::any_of(stub.safepoints, stub.safepoints + stub.safepoint_count,
                            [&](auto safepoint) { return safepoint.return_offset == offset_; }))
        << Where();
  }

  // So that a path which no condition takes cannot pass unchecked.
  void ExpectReached(const CodeBlob& blob, uintptr_t start) {
    std::set<uint32_t> offsets;
    for (const Safepoint& safepoint : blob.safepoints) offsets.insert(safepoint.return_offset);
    if (!IsThumb(kHostTarget)) {
      for (const UnwindEvent& event : blob.unwind) offsets.insert(event.code_offset);
      for (const Phase& phase : blob.phases) offsets.insert(phase.code_offset);
    }
    for (uint32_t offset = 0; kIsArm64OrRiscv && offset < blob.code.size();
         offset += InstructionSize(blob.code[offset])) {
      offsets.insert(offset);
    }
    offsets.erase(blob.code.size());
    for (const uint32_t offset : offsets) {
      EXPECT_TRUE(reached_.contains(start + offset)) << "never ran: 0x" << std::hex << offset;
    }
  }

  // Stepping is slow, so of the conditions that lead through the same calls, one is enough.
  std::vector<uint32_t> ConditionsOfDistinctPaths(uint32_t method) {
    std::set<std::string> paths;
    std::vector<uint32_t> distinct;
    for (const uint32_t conditions : AllConditions()) {
      // An upcall has paths that make no call.
      std::string path = is_upcall_                        ? std::to_string(conditions)
                         : (conditions & kNullResult) != 0 ? "null"
                                                           : "";
      runtime_.on_call = [&](std::string_view callee) { path += callee; };
      runtime_.Prepare(method, conditions);
      call_with_registers(&runtime_.machine);
      if (paths.insert(path).second) distinct.push_back(conditions);
    }
    return distinct;
  }

  void RunEveryPath(uint32_t method) {
    const Method declared = GetParam().MethodOf(method);
    SCOPED_TRACE(ToString(declared));
    const gangway_stub& stub = GetParam().StubOf(method);
    const gangway_upcall* const upcall = GetParam().UpcallOf(method);
    is_upcall_ = upcall != nullptr;
    // What runs beside the stub: an upcall's trampoline, or a downcall's binder.
    Method widest = declared;
    if (GetParam().generic && !Shape::Of(declared)->passes_env())
      widest = {"", "f", "(vector f32[4])"};
    const CodeBlob helper =
        upcall ? TrampolineInstructions() : BinderFor(runtime_.generator(), widest);
    code_ = {StartOf(stub.code), stub.code_size};
    helper_ = {StartOf(upcall ? upcall->function : stub.binder), helper.code.size()};
    reached_.clear();
    const std::vector<uint32_t> paths = ConditionsOfDistinctPaths(method);
    runtime_.on_call = [&](std::string_view /*callee*/) {
      CheckUnwinding();
      if (declared.modifiers.kind != Kind::kCritical && !upcall) CheckStackMap(stub);
      // A stub that only jumps to its native has no frame.
      if (GetParam().has_records_and_signs && frame_pointer_ != 0) CheckFrameRecords();
      Stepper::Resume();
    };
    const Stepper stepper({code_, helper_}, [&](uintptr_t /*pc*/) { CheckUnwinding(); });
    auto step = [&](uint32_t conditions, bool is_misaligned) {
      runtime_.Prepare(method, conditions_ = conditions);
      if (is_misaligned) runtime_.machine.core[8] = 4;
      Stepper::Resume();
      call_with_registers(&runtime_.machine);
      Stepper::Pause();
    };
    for (const uint32_t conditions : paths) {
      step(conditions, false);
      if (HasFailure()) return;
    }
    if (upcall && kHostTarget == Target::kX86) step(0, true);
    // No one shape takes every path of a generic stub.
    if (!GetParam().generic) ExpectReached(StubFor(runtime_.generator(), declared), code_.start);
    ExpectReached(helper, helper_.start);
  }

  std::string Where() const {
    return (testing::Message() << " with conditions 0x" << std::hex << conditions_
                               << ", at or after offset 0x" << offset_)
        .GetString();
  }

  MockRuntime runtime_{GetParam()};
  CodeRange code_;
  CodeRange helper_;
  bool is_upcall_ = false;
  uintptr_t frame_pointer_ = 0;  // In the innermost generated frame.
  int records_walked_ = 0;
  std::set<uintptr_t> reached_;
  uint32_t conditions_ = 0;
  uintptr_t offset_ = 0;
  bool found_caller_ = false;
};

TEST_P(UnwindTest, FindsTheCallerOnEveryPath) {
  // A stub that takes a large aggregate reads on past the stack words that the caller sets.
  [[maybe_unused]] volatile char large_argument[8192] = {};
  for (uint32_t method = 0; method < GetParam().table->method_count; ++method) RunEveryPath(method);
  EXPECT_EQ(records_walked_ > 0, GetParam().has_records_and_signs);
}

INSTANTIATE_TEST_SUITE_P(Objects, UnwindTest, testing::ValuesIn(AllVariants()));
INSTANTIATE_TEST_SUITE_P(Generic, UnwindTest, testing::ValuesIn(GenericVariants()));

}  // namespace
}  // namespace gangway
