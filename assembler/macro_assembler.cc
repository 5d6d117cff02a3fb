// Labels, branches, phases and scratch registers.
#include "macro_assembler.h"

#include <algorithm>

namespace gangway {

MacroAssembler::Scratch::Scratch(MacroAssembler& masm, std::optional<Register> wanted)
    : masm_(masm) {
  const RegisterSet choices = wanted ? masm.scratch_ & RegisterSet{*wanted} : masm.scratch_.core();
  if (choices.empty()) {
    masm.Fail(Fault::kOutOfScratch);
    return;
  }
  reg_ = choices.first();
  held_ = {reg_};
  masm.scratch_.Remove(reg_);
}

void MacroAssembler::Restart(int32_t frame_size, bool all_long) {
  ClearCode();
  blob_.target = target();
  blob_.slow_offset = 0;
  blob_.unwind.clear();
  blob_.safepoints.clear();
  blob_.phases.clear();
  blob_.frame = {};
  fault_ = Fault::kNone;
  scratch_ = pushed_ = {};
  zero_.reset();
  labels_.clear();
  branches_.clear();
  all_branches_long_ = all_long;
  reachable_ = true;
  in_slow_paths_ = false;
  frame_ = {frame_size};
  linkage_ = {};
  pushed_size_ = frame_size;
  pushed_method_ = false;
}

bool MacroAssembler::Finish() {
  if (fault_ != Fault::kNone) return false;
  uint8_t* const bytes = code().data();
  for (size_t i = 0; i < branches_.size(); ++i) {
    const auto& [at, form, label] = branches_[i];
    const std::optional<uint32_t> position = PositionOf(label);
    if (!position && all_branches_long_) continue;
    if (position && PatchBranch(form, bytes + at, int64_t{*position} - at)) continue;
    long_branches_.resize(std::max(long_branches_.size(), branches_.size()));
    if (!position || all_branches_long_ || long_branches_[i] != 0) {
      fault_ = Fault::kCannotEncode;
      return false;
    }
    long_branches_[i] = 1;
    fault_ = Fault::kBranchTooShort;
  }
  return fault_ == Fault::kNone;
}

CodeBlob& MacroAssembler::SoFar() {
  const std::span<const uint8_t> bytes = code();
  blob_.code.assign(bytes.begin(), bytes.end());
  return blob_;
}

CodeBlob& MacroAssembler::Collect() {
  const size_t size = SoFar().code.size();
  auto drop_from_end = [&](auto& entries) {
    while (!entries.empty() && entries.back().code_offset == size) entries.pop_back();
  };
  drop_from_end(blob_.phases);
  drop_from_end(blob_.unwind);
  return blob_;
}

// The first fault is kept, because the later ones may only follow from it.
void MacroAssembler::Fail(Fault fault) {
  if (fault_ == Fault::kNone) fault_ = fault;
}

[[gnu::cold]] void MacroAssembler::NotePhase(std::string_view name) {
  std::vector<Phase>& phases = blob_.phases;
  const uint32_t here = offset();
  if (!phases.empty() && phases.back().code_offset == here) phases.pop_back();
  if (phases.empty() || phases.back().name != name) phases.push_back({here, name});
}

void MacroAssembler::BeginSlowPaths() {
  blob_.slow_offset = offset();
  in_slow_paths_ = true;
}

void MacroAssembler::ShareFrameWith(LabelState& label) {
  if (label.frame && *label.frame != frame_) Fail(Fault::kCannotEncode);
  label.frame = frame_;
}

void MacroAssembler::Bind(Label label) {
  LabelState& state = labels_[label.id];
  if (state.frame && !reachable_) AdoptFrame(*state.frame);
  if (state.position) Fail(Fault::kCannotEncode);
  ShareFrameWith(state);
  state.position = offset();
  state.is_slow = in_slow_paths_;
  reachable_ = true;
}

bool MacroAssembler::NextBranchIsLong() const {
  const size_t next = branches_.size();
  return all_branches_long_ || (next < long_branches_.size() && long_branches_[next] != 0);
}

void MacroAssembler::NoteBranch(BranchForm form, uint32_t at, Label label) {
  ShareFrameWith(labels_[label.id]);
  branches_.push_back({at, form, label});
}

}  // namespace gangway
