#include "move_runner.h"

#include <bit>
#include <optional>
#include <utility>
#include <vector>

namespace gangway {
namespace {

using namespace generic;
using Scratch = MacroAssembler::Scratch;

class MoveRunner {
 public:
  MoveRunner(MacroAssembler& masm, JniMacroAssembler& jni, const GenericFrame& frame,
             const MoveBases& bases)
      : masm_(masm), jni_(jni), frame_(frame), bases_(bases) {}

  // The common moves come sorted, so each kind has a loop with no dispatch.
  void Run(bool is_of_result) {
    HoldPointer(bases_.source);
    HoldPointer(bases_.to);
    masm_.Copy(next_.location(), frame_.table, word_);
    is_of_result ? masm_.Copy(next_.location(), Location::At(next_, kResultMoves * word_), word_)
                 : masm_.AddressOf(next_, Location::At(next_, kTableWords * word_));
    std::vector<std::pair<Op, Label>> bodies;
    const uint32_t unused = word_ == 4 ? kSigned32 | kUnsigned32 | kFour : 0U;
    for (uint32_t rest = bases_.ops & ~unused; rest != 0; rest &= rest - 1) {
      bodies.emplace_back(static_cast<Op>(1U << std::countr_zero(rest)), masm_.NewLabel());
    }
    for (const auto& [op, body] : bodies) {
      if ((op & bases_.loops) != 0) EmitLoop(op, body);
    }
    const Label dispatch = masm_.NewLabel();
    const Label done = masm_.NewLabel();
    masm_.Bind(dispatch);
    JumpIfNext(kEnd, done);
    for (const auto& [op, body] : bodies) JumpIfNext(op, body);
    masm_.Jump(done);
    for (const auto& [op, body] : bodies) {
      if ((op & bases_.loops) != 0) continue;
      masm_.Bind(body);
      EmitMove(op);
      masm_.Jump(dispatch);
    }
    masm_.Bind(done);
  }

 private:
  // x86 can store a byte only from its first few, so those are left as scratch.
  static std::optional<Register> LastScratch(const MacroAssembler& masm) {
    const auto width = static_cast<int>(std::bit_width(masm.scratch().core().bits()));
    return width == 0 ? std::nullopt : std::optional(Register::Core(width - 1));
  }

  // Where there is a register to spare, that saves a load in each move.
  void HoldPointer(Location& base) {
    if (!base.is_indirect() || masm_.scratch().core().size() < 4) return;
    const Register pointer = held_.emplace(masm_, LastScratch(masm_));
    masm_.CopyAddress(Location::In(pointer), base);
    base = Location::At(pointer, 0);
  }

  Location Field(MoveField field) const { return Location::At(next_, field * word_); }
  Location source() const { return Location::At(source_, 0); }
  Location to() const { return Location::At(to_, 0); }
  void JumpIfNext(uint32_t ops, Label label) { masm_.JumpIfAnyBit(Field(kOp), 4, ops, label); }

  void EmitLoop(Op op, Label body) {
    const Label after = masm_.NewLabel();
    JumpIfNext(0x7fffffff & ~op, after);
    masm_.Bind(body);
    EmitMove(op);
    JumpIfNext(op, body);
    masm_.Bind(after);
  }

  void Find(Register reg, Location base, MoveField field) {
    masm_.CopyAddress(Location::In(reg), base);
    masm_.Add(reg, Field(field));
  }

  void FindSource(bool is_indirect) {
    Find(source_, bases_.source, kSource);
    if (!is_indirect) return;
    masm_.Copy(source_.location(), source(), word_);
    masm_.Add(source_, Field(kOffset));
  }

  void EmitMove(Op op) {
    constexpr uint32_t kWithNoSource =
        kSignBits | kOnes | kAreaAddress | kThread | kResultAddress | kResultAtGiven;
    if ((op & kWithNoSource) == 0) FindSource(bases_.is_indirect || op == kBytesThrough);
    if (op < kResultAtSource) Find(to_, bases_.to, kTo);
    EmitWork(op);
    masm_.AddressOf(next_, Field(kMoveWords));
  }

  void EmitWork(Op op) {
    switch (op) {
      case kWord: return Extend(word_, Extension::kNone);
      case kSigned32: return Extend(4, Extension::kSign);
      case kUnsigned32: return Extend(4, Extension::kZero);
      case kSigned16: return Extend(2, Extension::kSign);
      case kUnsigned16: return Extend(2, Extension::kZero);
      case kSigned8: return Extend(1, Extension::kSign);
      case kUnsigned8: return Extend(1, Extension::kZero);
      case kFour: return masm_.Copy(to(), source(), 4);
      case kBoolean: return NormalizeBoolean();
      case kSignBits: return masm_.Copy({to(), to().Plus(-4), 4, 4, Extension::kSignBits});
      case kOnes: return masm_.Copy(to(), Location::Constant(-1), word_);
      case kSourceAddress: return masm_.Copy(to(), source_.location(), word_);
      case kReference: return PassReference();
      case kLength:
      case kElements: return OpenArray(op);
      case kBytes:
      case kBytesThrough: return CopyBytes();
      case kAreaAddress: Find(source_, bases_.to, kOffset); return EmitWork(kSourceAddress);
      case kThread: return jni_.CopyThread(to());
      case kResultAddress: return masm_.Copy(to(), frame_.result_address, word_);
      case kResultAtSource: return masm_.Copy(frame_.result_address, source(), word_);
      case kResultAtGiven: return masm_.Copy(frame_.result_address, frame_.given_address, word_);
      case kEnd: break;
    }
  }

  void Extend(int size, Extension extension) {
    const bool is_whole = size == word_;
    masm_.Copy({source_.location(), source(), static_cast<uint8_t>(size),
                static_cast<uint8_t>(word_), is_whole ? Extension::kNone : extension});
    EmitWork(kSourceAddress);
  }

  void NormalizeBoolean() {
    const Scratch value(masm_);
    masm_.Copy(Move::ZeroExtend(value.location(), source(), 1, 4));
    masm_.Copy({value.location(), value.location(), 1, 4, Extension::kBoolean});
    masm_.Copy(to(), value.location(), word_);
  }

  void PassReference() {
    const Scratch value(masm_);
    const Move load = jni_.ReferenceMove(value.location(), source());
    masm_.Copy(load);
    Find(source_, bases_.method_slot, kCount);
    masm_.Copy(source(), value.location(), load.size);
    jni_.MakeHandle(value, source());
    masm_.Copy(to(), value.location(), word_);
  }

  void OpenArray(Op op) {
    const Label null = masm_.NewLabel();
    masm_.Copy(jni_.ReferenceMove(source_.location(), source()));
    masm_.JumpIfNull(source_, null);
    if (op == kLength) {
      masm_.Copy(Move::ZeroExtend(source_.location(), jni_.LengthOf(source_), 4, word_));
    } else {
      masm_.AddressOf(source_, jni_.ElementsOf(source_));
    }
    masm_.Bind(null);
    EmitWork(kSourceAddress);
  }

  // Whole words, and then the bytes that are left.
  void CopyBytes() {
    for (const int size : {word_, 1}) {
      const Label again = masm_.NewLabel();
      const Label test = masm_.NewLabel();
      SetLimit(size);
      masm_.Jump(test);
      masm_.Bind(again);
      masm_.Copy(to(), source(), size);
      for (const Register reg : {Register(source_), Register(to_)})
        masm_.AddressOf(reg, Location::At(reg, size));
      masm_.Bind(test);
      const Scratch limit(masm_);
      masm_.Copy(limit.location(), frame_.limit, word_);
      masm_.JumpIfDifferent(to_, limit, again);
    }
  }

  void SetLimit(int size) {
    const Scratch limit(masm_);
    masm_.Copy(limit.location(), Field(kCount), word_);
    if (size > 1) masm_.ClearLowBits(limit, size - 1);
    masm_.Add(limit, Field(kTo));
    masm_.Copy(frame_.limit, limit.location(), word_);
    masm_.CopyAddress(limit.location(), bases_.to);
    masm_.Add(limit, frame_.limit);
    masm_.Copy(frame_.limit, limit.location(), word_);
  }

  MacroAssembler& masm_;
  JniMacroAssembler& jni_;
  const GenericFrame& frame_;
  MoveBases bases_;
  const int word_ = masm_.word();
  const Scratch next_{masm_, LastScratch(masm_)};
  const Scratch source_{masm_, LastScratch(masm_)};
  const Scratch to_{masm_, LastScratch(masm_)};
  std::optional<Scratch> held_;  // No list has two bases that are behind pointers.
};

}  // namespace

void RunMoves(MacroAssembler& masm, JniMacroAssembler& jni, const GenericFrame& frame,
              bool is_of_result, const MoveBases& bases) {
  MoveRunner(masm, jni, frame, bases).Run(is_of_result);
}

}  // namespace gangway
