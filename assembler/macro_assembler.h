// The machine-level half of the abstract assembler: the primitives that a backend supplies, and
// the labels, frame state, scratch registers and moves that all backends share.
#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include <gangway/branch.h>
#include <gangway/code_blob.h>

#include "convention.h"
#include "move_resolver.h"

namespace gangway {

struct Label {
  uint32_t id;
};

enum class Ordering : uint8_t {
  kAcquire,
  kRelease,
  kFull,  // Acquires, and a LoadAcquire that follows cannot pass its store.
};

// A use of a label, kept for code whose parts are placed apart.
struct BranchSite {
  uint32_t offset;
  BranchForm form;
  Label label;
};

// How a function's frame is tied to its caller's.
struct Linkage {
  bool has_record = false;  // The frame pointer and the return address lie at the top, linked.
  bool signs_return = false;

  // The registers of a record, which are then not among those that a frame saves.
  RegisterSet RecordRegisters(const NativeAbi& abi) const {
    return has_record ? RegisterSet{abi.frame_pointer} | abi.link_register() : RegisterSet();
  }
  // From the CFA to the stack pointer, once any record and `words` more are pushed.
  int32_t PushedSize(const NativeAbi& abi, int words) const {
    return (has_record ? 2 * abi.word() : abi.entry_frame_size()) +
           AlignUp(words * abi.word(), abi.push_alignment);
  }
};

// Where a frame keeps float registers for its caller.
struct FloatSlots {
  RegisterSet registers;  // Where they come in pairs, the even one of each.
  Location first;
  int32_t size_of_each = 0;
};

class MacroAssembler {
 public:
  // Why assembling stopped. The first two are cured by trying again.
  enum class Fault : uint8_t { kNone, kBranchTooShort, kOutOfScratch, kCannotEncode };

  // Holds a scratch register for a scope. If there is none, the assembler records the fault.
  class Scratch {
   public:
    explicit Scratch(MacroAssembler& masm, std::optional<Register> wanted = std::nullopt);
    ~Scratch() { masm_.scratch_ = masm_.scratch_ | held_; }
    Scratch(Scratch&&) = delete;

    operator Register() const { return reg_; }
    Location location() const { return Location::In(reg_); }

   private:
    MacroAssembler& masm_;
    Register reg_;
    RegisterSet held_;
  };

  explicit MacroAssembler(const NativeAbi& abi) : abi_(abi) {}
  virtual ~MacroAssembler() = default;

  // Starts again with empty code. Branches that proved too short stay long until ForgetBranches.
  // With `all_long`, every branch is long and a label may stay unbound, for a relocation.
  void Restart(int32_t frame_size, bool all_long);
  void ForgetBranches() { long_branches_.clear(); }
  // Aims every branch whose label is bound. With no fault, `Collect` then yields the code.
  bool Finish();
  Fault fault() const { return fault_; }
  // The blob lasts until the next Restart, which reuses its memory. Unlike SoFar, Collect drops
  // what would describe only the code after the end.
  CodeBlob& Collect();
  CodeBlob& SoFar();
  std::span<const BranchSite> branches() const { return branches_; }
  std::optional<uint32_t> PositionOf(Label label) const { return labels_[label.id].position; }
  bool IsInSlowPaths(Label label) const { return labels_[label.id].is_slow; }

  const NativeAbi& abi() const { return abi_; }
  Target target() const { return abi_.c.target; }
  int word() const { return word_; }

  // How far an address lies from its base register or, on the stack, from the stack pointer.
  int64_t Displacement(Location address) const {
    return address.value + (address.is_stack() ? frame_.size : 0);
  }
  void Fail(Fault fault);

  RegisterSet scratch() const { return scratch_; }
  void SetScratch(RegisterSet scratch) { scratch_ = scratch; }
  // Promises that a register holds zero, for encodings that are shorter without a constant.
  void SetZero(std::optional<Register> zero) { zero_ = zero; }
  std::optional<Register> zero() const { return zero_; }
  // Only listings read phases, so they are recorded on request.
  void RecordPhases(bool records) { records_phases_ = records; }
  bool records_phases() const { return records_phases_; }
  void BeginPhase(const char* name) {
    if (records_phases_) NotePhase(name);
  }
  void BeginSlowPaths();
  void RecordSafepoint(ResultState result) { blob_.safepoints.push_back({offset(), result}); }

  // Labels are our own: xbyak's live in hash tables, vixl's go unchecked, and neither spans a
  // fragment's two parts. A label takes the frame state of the first branch to it, and gives it to
  // the code it binds.
  Label NewLabel() {
    labels_.emplace_back();
    return {static_cast<uint32_t>(labels_.size() - 1)};
  }
  void Bind(Label label);
  bool IsUsed(Label label) const { return labels_[label.id].frame.has_value(); }

  // Frames. Code that has run since the function's entry has no more need of a landing pad.
  void BeginFunction(Linkage linkage, bool is_at_entry = true);
  // `method` lands lowest and `saved` above it in order, and then the frame grows.
  void PushFrame(std::optional<Register> method, RegisterSet saved);
  // A frame of a page or more is touched page by page, so that it cannot jump a stack's guard.
  void GrowFrameTo(int32_t size);
  // From here until the frame is removed, `base` keeps the frame's bottom and the stack pointer may
  // be set lower. Stack locations then move with the stack pointer, so the frame's own need `base`.
  void AnchorFrame(Register base);
  Location Bottom() const { return Location::Stack(-frame_.size); }
  // After a call whose callee took bytes off the stack.
  void RegainPopped(int32_t bytes);
  // Calls C with the frame's bottom as its stack arguments, and records the safepoint.
  void CallWithArguments(Location target, const StackArguments& arguments);
  void JumpIfStackMisaligned(int32_t alignment, Label label);
  // Makes an indirect block point at the first multiple of `alignment` beyond its own pointer.
  void AlignBlock(Location block, int32_t alignment);
  void SaveFloats(const FloatSlots& slots);
  void RestoreFloats(const FloatSlots& slots);
  void RemoveFrame();
  // `popped` bytes of the arguments leave the stack with the return address.
  void RemoveFrameAndReturn(int32_t popped = 0);

  void Moves(std::span<const Move> moves);
  void Copy(const Move& move);
  void Copy(Location to, Location from, int size) { Copy(Move::Copy(to, from, size)); }
  void Copy(const Value& to, const Value& from);
  void CopyAddress(Location to, Location of);
  // Copies memory of any alignment, or fills it if `from` is the constant 0. It touches no byte
  // outside the two blocks, and takes three scratch registers if CopyLoops and otherwise two.
  void CopyBytes(Location to, Location from, int32_t size);
  static bool CopyLoops(int32_t size, int word) { return size > 8 * word; }

  // Primitives. Sizes are 4 or 8, and an address is memory that is not indirect.
  virtual void LandingPad() = 0;
  virtual void AddressOf(Register to, Location address) = 0;
  // Replaces `reg` with the address, unless all of it is zero.
  virtual void AddressOfUnlessNull(Register reg, Location address) = 0;
  virtual void Add(Register to, Location word) = 0;  // From memory.
  virtual void SetStackPointer(Register to) = 0;
  virtual void ClearLowBits(Register reg, uint32_t mask) = 0;  // The mask is under 128.
  virtual void LoadAcquire(Register to, Location address) = 0;
  virtual void StoreRelease(Location address, uint32_t value) = 0;
  // A store that a LoadAcquire after it cannot pass.
  virtual void StoreFenced(Location address, uint32_t value) = 0;
  // On 32 bits. `expected` and `desired` are constants or memory. On x86 it takes eax.
  virtual void CompareAndSwap(Location address, Location expected, Location desired,
                              Ordering ordering, Label failed) = 0;
  virtual void Jump(Label label) = 0;
  virtual void JumpIfNull(Register reg, Label label) = 0;
  virtual void JumpIfNotEqual(Register reg, int64_t value, int size, Label label) = 0;
  virtual void JumpIfDifferent(Register a, Register b, Label label) = 0;
  virtual void JumpIfStackBelow(Location limit, Label label) = 0;
  // Tests a register or memory against `mask`; all ones tests all `size` bytes.
  virtual void JumpIfAnyBit(Location value, int size, uint32_t mask, Label label) = 0;
  // `target` is a register, or memory that holds the address.
  virtual void Call(Location target) = 0;
  virtual void Call(Label label) = 0;
  virtual void TailCall(Location target) = 0;
  // Gives an address in this code, as a call would leave it, and records a safepoint there.
  virtual void LoadProgramCounter(Register to) = 0;
  // Replaces an offset from the processor's thread pointer with the word that lies there.
  virtual void LoadThreadLocal(Register reg) = 0;

  // These have a general form here, and a backend overrides them to emit something shorter.
  virtual void StoreConstant(Location address, uint32_t value, int size);
  virtual void StoreAddress(Location to, Location of);

  // Grows the frame by a word from memory or a core register. Only x86 has it.
  virtual void PushWord(Location /*from*/) { Fail(Fault::kCannotEncode); }

 protected:
  // The largest stubs, upcalls of 255 aggregates, take about half of this.
  static constexpr size_t kCapacity = 256 * 1024;

  // The other primitives, which only the shared code above uses.
  virtual std::span<uint8_t> code() = 0;
  virtual void ClearCode() = 0;
  virtual void Push(std::optional<Register> method, RegisterSet saved) = 0;
  virtual void AdjustStack(int32_t bytes) = 0;
  // Undoes Push, and first the `below` bytes that the frame grew by.
  virtual void Pop(int32_t below, bool has_method, RegisterSet saved, bool then_return) = 0;
  virtual void Return(int32_t popped) = 0;
  // Only an instruction set that `signs_returns` has these. The first is a landing pad too.
  virtual void SignReturnAddress() { Fail(Fault::kCannotEncode); }
  virtual void AuthenticateReturnAddress() { Fail(Fault::kCannotEncode); }
  virtual void Transfer(const Move& move) = 0;  // From a register or a constant, to a register.
  virtual void Load(const Move& move) = 0;
  virtual void Store(const Move& move) = 0;
  // Two loads or two stores of neighbouring memory, `low` first. False if there is no such form.
  virtual bool AccessPair(const Move& /*low*/, const Move& /*high*/) { return false; }

  virtual uint32_t offset() { return static_cast<uint32_t>(code().size()); }

  // A backend asks which form the next branch takes, emits it, and then notes it.
  bool NextBranchIsLong() const;
  void NoteBranch(BranchForm form, uint32_t at, Label label);
  void NoteUnreachable() { reachable_ = false; }

  // A backend calls these after each instruction that changes the frame.
  void NoteStackGrowth(int32_t bytes);
  void NoteSaved(Register reg, int32_t above_stack_pointer);
  void NoteRestored(Register reg);

 private:
  struct FrameState {
    int32_t size = 0;
    RegisterSet saved;
    bool is_signed = false;
    bool is_anchored = false;

    friend bool operator==(const FrameState&, const FrameState&) = default;
  };

  struct LabelState {
    std::optional<uint32_t> position;
    std::optional<FrameState> frame;
    bool is_slow = false;
  };

  void NotePhase(std::string_view name);
  void ShareFrameWith(LabelState& label);
  void NoteSigned(bool is_signed);
  void NoteAnchored(bool is_anchored);
  void CallRealigned(Location target, const StackArguments& arguments);
  void PopFrame(bool then_return);
  void CopyInLoop(Location to, Location from, int32_t size, int32_t stride);
  void LoadAddress(Register to, Location of);
  void AdoptFrame(const FrameState& frame);
  void AccessFloats(const FloatSlots& slots, bool store);
  void ResolveAndEmit(std::span<const Move> moves);
  bool EmitPair(const OrderedMove& first, const OrderedMove& second);
  void Emit(const Move& move);
  void EmitHalfFloat(const Move& move);
  void EmitIndirect(Move move);

  const NativeAbi& abi_;
  const int word_ = abi_.word();
  CodeBlob blob_;
  Fault fault_ = Fault::kNone;
  RegisterSet scratch_;
  std::optional<Register> zero_;
  MoveResolver resolver_{target()};
  std::vector<OrderedMove> steps_;
  std::vector<Move> moves_;

  std::vector<LabelState> labels_;
  std::vector<BranchSite> branches_;
  std::vector<uint8_t> long_branches_;
  bool all_branches_long_ = false;
  bool records_phases_ = false;
  bool reachable_ = true;
  bool in_slow_paths_ = false;

  FrameState frame_;
  std::array<int32_t, 64> save_slots_{};  // From the CFA, by register index.
  Linkage linkage_;
  Register base_;
  int32_t pushed_size_ = 0;
  RegisterSet pushed_;
  bool pushed_method_ = false;
};

}  // namespace gangway
