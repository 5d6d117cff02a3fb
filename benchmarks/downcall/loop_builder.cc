#include "loop_builder.h"

#include "classifier.h"

#include <algorithm>
#include <stdexcept>

#include "call.h"
#include "natives.h"

namespace gangway::bench {
namespace {

constexpr int32_t kLine = 64;

// Running straight on into the next cache line costs a cycle. The compiled loops fit in one line.
// A fragment starts a line too, unless its call can end one, where control leaves anyway.
int32_t LeadOf(const Fragment& body) {
  if (body.calls.empty()) return 0;
  const auto call_end = static_cast<int32_t>(body.calls.front().safepoint.return_offset);
  return std::max(kLine - call_end, 0);
}

}  // namespace

LoopBuilder::LoopBuilder(const std::variant<Register, Segment>& thread, RegisterSet preserved,
                         int32_t body_frame_size)
    : abi_(AbiOf(kHostTarget)),
      masm_(BackendFor(kHostTarget)(abi_)),
      thread_(thread),
      body_frame_size_(AlignUp(body_frame_size, abi_.word())) {
  RegisterSet free = preserved.core() & abi_.callee_saved;
  if (const auto* reg = std::get_if<Register>(&thread)) free.Remove(*reg);
  method_ = free.first();
  free.Remove(method_);
  counter_ = free.first();
}

RegisterSet LoopBuilder::free_registers() const {
  return abi_.callee_saved.core() - RegisterSet{method_, counter_};
}

void LoopBuilder::EmitHead() {
  const int word = abi_.word();
  RegisterSet saved = abi_.callee_saved.core();
  if (abi_.link) saved.Add(*abi_.link);
  const int32_t pushed =
      abi_.entry_frame_size() + AlignUp(saved.size() * word, abi_.push_alignment);
  frame_size_ = AlignUp(pushed + slot_offset(kSlotCount), abi_.stack_alignment);
  masm_->Restart(abi_.entry_frame_size(), true);
  masm_->LandingPad();
  masm_->PushFrame(std::nullopt, saved);
  masm_->GrowFrameTo(frame_size_);

  Classifier parameters(abi_.c, word);
  masm_->Copy(Location::In(counter_), parameters.PlacePointer(), word);
  const Location thread = parameters.PlacePointer();
  if (const auto* reg = std::get_if<Register>(&thread_))
    masm_->Copy(Location::In(*reg), thread, word);
  masm_->Copy(Location::In(method_), parameters.PlacePointer(), word);
  masm_->Copy(Location::In(abi_.method), parameters.PlacePointer(), word);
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
  masm_->AddressOf(counter_, Location::At(counter_, -1));
  masm_->JumpIfAnyBit(Location::In(counter_), abi_.word(), ~0U, masm_->NewLabel());
  masm_->RemoveFrameAndReturn();
  if (!masm_->Finish()) throw std::runtime_error("no loop");
}

GeneratedLoop LoopBuilder::AroundFragment(const Fragment& fragment) {
  EmitHead();
  EmitTail();
  return Install(fragment);
}

GeneratedLoop LoopBuilder::AroundStub(const RuntimeSide& stub, std::span<const Place> arguments,
                                      int code_slot) {
  EmitHead();
  std::vector<Move> moves = {Move::Copy(stub.method, Location::In(method_), abi_.word())};
  for (size_t i = 0; i < arguments.size(); ++i) {
    const Location to = stub.arguments[i].location();
    const auto [kind, reg, high, value] = arguments[i];
    moves.push_back(
        Move::Copy(to.is_stack() ? InFrame(to.value) : to,
                   kind == Place::Kind::kSlot ? InFrame(value) : Location::Constant(value), 4));
  }
  masm_->Moves(moves);
  masm_->Call(InFrame(slot_offset(code_slot)));
  EmitTail();
  return Install({.target = kHostTarget});
}

// Padding, the head, the body's main part, the tail, and the body's slow part.
GeneratedLoop LoopBuilder::Install(const Fragment& body) {
  const auto head_size = static_cast<int32_t>(masm_->PositionOf(body_).value());
  const BranchSite latch = masm_->branches().back();
  const std::vector<uint8_t> around = masm_->Collect().code;
  const size_t top = AlignUp(head_size, kLine) + LeadOf(body);
  const size_t entry = top - head_size;
  const size_t slow = entry + around.size() + body.main.size();

  std::vector<uint8_t> code(slow + body.slow.size());
  std::copy_n(around.begin(), head_size, &code[entry]);
  std::copy(around.begin() + head_size, around.end(), &code[top + body.main.size()]);
  const size_t branch = entry + latch.offset + body.main.size();
  if (!body.CopyTo(std::span(code).subspan(top), std::span(code).subspan(slow), {top, slow}) ||
      !PatchBranch(latch.form, &code[branch], -static_cast<int64_t>(branch - top))) {
    throw std::runtime_error("the loop's branches do not reach");
  }
  static CodeCache cache =
      Must(CodeCache::Create({.near_address = reinterpret_cast<void*>(empty_none)}));
  auto write = [&](std::span<uint8_t> bytes, uintptr_t /*address*/) {
    std::ranges::copy(code, bytes.begin());
    return Status();
  };
  return {Must(cache.Install({"loop", code.size(), kLine}, write)), entry};
}

}  // namespace gangway::bench
