#include "loop_builder.h"

#include <algorithm>
#include <stdexcept>

#include "classifier.h"
#include "loop.h"
#include "natives.h"

namespace gangway::bench {
namespace {

// The loop's own slots, after the caller's. A dropped result may take two.
enum OwnSlot {
  kCounterSlot = LoopBuilder::kSlotCount,
  kMethodSlot,
  kResultSlot,
  kEndSlot = kResultSlot + 2
};

constexpr int32_t kLine = 64;

// Running straight on into the next cache line costs a cycle. So a loop starts a line, unless
// it has a fragment whose call can end one, where control leaves anyway.
int32_t LeadOf(const Fragment& body) {
  if (body.calls.empty()) return 0;
  const auto call_end = static_cast<int32_t>(body.calls.front().safepoint.return_offset);
  return std::max(kLine - call_end, 0);
}

}  // namespace

Code InstallCode(std::span<const uint8_t> code) {
  static CodeCache cache =
      Must(CodeCache::Create({.near_address = reinterpret_cast<void*>(empty_none)}));
  auto write = [&](std::span<uint8_t> bytes, uintptr_t /*address*/) {
    std::ranges::copy(code, bytes.begin());
    return Status();
  };
  return Must(cache.Install({"loop", code.size(), kLine}, write));
}

[[gnu::noinline]] void GeneratedLoop::operator()(size_t count, void* thread, const void* method,
                                                 void* const* slots) const {
  // The loop saves only core registers, and a runtime's convention may keep no float register.
  __builtin_unwind_init();
  using Function = void (*)(size_t, void*, const void*, void* const*);
  reinterpret_cast<Function>(code.entry() + entry)(count, thread, method, slots);
  asm volatile("");  // The loop has to return here.
}

LoopBuilder::LoopBuilder(const std::variant<Register, Segment>& thread, RegisterSet preserved,
                         int32_t body_frame_size)
    : abi_(AbiOf(kHostTarget)),
      masm_(HostBackend()(abi_)),
      thread_(thread),
      body_frame_size_(AlignUp(body_frame_size, abi_.word())),
      saved_(abi_.callee_saved.core() | abi_.link_register()),
      frame_size_(AlignUp(Linkage().PushedSize(abi_, saved_.size()) + slot_offset(kEndSlot),
                          abi_.stack_alignment)),
      method_(InFrame(slot_offset(kMethodSlot))),
      counter_(InFrame(slot_offset(kCounterSlot))) {
  RegisterSet free = preserved.core() & abi_.callee_saved;
  if (const auto* reg = std::get_if<Register>(&thread)) free.Remove(*reg);
  if (free.size() >= 2) {
    method_ = Location::In(free.first());
    free.Remove(method_.reg);
  }
  if (!free.empty()) counter_ = Location::In(free.first());
}

RegisterSet LoopBuilder::free_registers() const {
  return abi_.callee_saved.core() - RegistersOf(kHostTarget, method_, abi_.word()) -
         RegistersOf(kHostTarget, counter_, abi_.word());
}

void LoopBuilder::EmitHead() {
  const int word = abi_.word();
  masm_->Restart(abi_.entry_frame_size(), true);
  masm_->LandingPad();
  masm_->PushFrame(std::nullopt, saved_);
  masm_->GrowFrameTo(frame_size_);

  Classifier parameters(abi_.c, word);
  const Location count = parameters.PlacePointer();
  const Location thread = parameters.PlacePointer();
  const Location method = parameters.PlacePointer();
  const Location slots = parameters.PlacePointer();
  masm_->SetScratch(abi_.caller_saved - RegistersOf(kHostTarget, count, word) -
                    RegistersOf(kHostTarget, thread, word) -
                    RegistersOf(kHostTarget, method, word) - RegistersOf(kHostTarget, slots, word));
  masm_->Copy(counter_, count, word);
  if (const auto* reg = std::get_if<Register>(&thread_))
    masm_->Copy(Location::In(*reg), thread, word);
  masm_->Copy(method_, method, word);
  masm_->Copy(Location::In(abi_.method), slots, word);
  masm_->SetScratch(abi_.caller_saved - RegisterSet{abi_.method});
  for (int i = 0; i < kSlotCount; ++i) {
    masm_->Copy(InFrame(slot_offset(i)), Location::At(abi_.method, i * word), word);
  }
  masm_->SetScratch(abi_.caller_saved);
  body_ = masm_->NewLabel();
  masm_->Bind(body_);
}

// Its one branch is aimed once the body's size is known.
void LoopBuilder::EmitTail() {
  const Location left = counter_.is_register() ? counter_ : Location::In(abi_.method);
  masm_->SetScratch(abi_.caller_saved - RegisterSet{left.reg});
  if (left != counter_) masm_->Copy(left, counter_, abi_.word());
  masm_->AddressOf(left.reg, Location::At(left.reg, -1));
  if (left != counter_) masm_->Copy(counter_, left, abi_.word());
  masm_->JumpIfAnyBit(left, abi_.word(), ~0U, masm_->NewLabel());
  masm_->RemoveFrameAndReturn();
  if (!masm_->Finish()) throw std::runtime_error("cannot assemble a loop around this call");
}

GeneratedLoop LoopBuilder::AroundFragment(const Fragment& fragment) {
  EmitHead();
  EmitTail();
  return Install(fragment, {});
}

GeneratedLoop LoopBuilder::AroundCall(std::vector<Move> moves, std::span<const uint8_t> stub,
                                      const Value& result) {
  EmitHead();
  // Stores go first, while every register is free for them to pass through.
  const auto loads =
      std::ranges::stable_partition(moves, [](const Move& move) { return move.to.is_memory(); });
  masm_->Moves(std::span(moves.begin(), loads.begin()));
  masm_->Moves(loads);
  stub.empty() ? masm_->Call(method_) : masm_->Call(masm_->NewLabel());
  if (!result.empty() && result.location().is_x87()) {
    masm_->Copy(InFrame(slot_offset(kResultSlot)), result.location(), result.front().size);
  }
  EmitTail();
  return Install({.target = kHostTarget}, stub);
}

// Padding, the head, the body's main part, the tail, the body's slow part, and the stub.
GeneratedLoop LoopBuilder::Install(const Fragment& body, std::span<const uint8_t> stub) {
  const auto head_size = static_cast<int32_t>(masm_->PositionOf(body_).value());
  const BranchSite call = masm_->branches().front();
  const BranchSite latch = masm_->branches().back();
  const std::vector<uint8_t> around = masm_->Collect().code;
  const size_t top = AlignUp(head_size, kLine) + LeadOf(body);
  const size_t entry = top - head_size;
  const size_t slow = entry + around.size() + body.main.size();
  const size_t callee = AlignUp(static_cast<int32_t>(slow + body.slow.size()), kLine);

  std::vector<uint8_t> code(callee);
  std::copy_n(around.begin(), head_size, &code[entry]);
  std::copy(around.begin() + head_size, around.end(), &code[top + body.main.size()]);
  code.insert(code.end(), stub.begin(), stub.end());
  auto aim = [&](const BranchSite& site, size_t target) {
    const size_t at = entry + site.offset + body.main.size();
    return PatchBranch(site.form, &code[at],
                       static_cast<int64_t>(target) - static_cast<int64_t>(at));
  };
  if (!body.CopyTo(std::span(code).subspan(top), std::span(code).subspan(slow), {top, slow}) ||
      !aim(latch, top) || (!stub.empty() && !aim(call, callee))) {
    throw std::runtime_error("the loop's branches do not reach");
  }
  return {InstallCode(code), entry};
}

}  // namespace gangway::bench
