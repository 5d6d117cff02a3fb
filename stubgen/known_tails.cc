#include "known_tails.h"

#include "plan/stub_plan.h"

namespace gangway {
namespace {

constexpr size_t kMostTails = 1024;  // Under a megabyte.

// The slow paths of calls before the native save its arguments, and jump back into the head.
bool HasTailOfItsOwn(const StubPlan& plan) {
  return plan.calls_before || plan.layout.is_critical();
}

// Appends the records from offset `first` on, moved by `distance`.
template <typename Record>
void AppendMoved(const std::vector<Record>& from, uint32_t Record::*offset, uint32_t first,
                 uint32_t distance, std::vector<Record>& to) {
  auto begin = std::ranges::find_if(from, [&](const Record& r) { return r.*offset >= first; });
  for (auto moved = to.insert(to.end(), begin, from.end()); moved != to.end(); ++moved) {
    (*moved).*offset += distance;
  }
}

// The native call's own safepoint is at `first`, and belongs to the head.
void AppendFrom(const CodeBlob& from, uint32_t first, Phases phases, CodeBlob& to) {
  const uint32_t distance = to.code.size() - first;
  to.code.insert(to.code.end(), from.code.begin() + first, from.code.end());
  to.slow_offset = from.slow_offset + distance;
  AppendMoved(from.unwind, &UnwindEvent::code_offset, first, distance, to.unwind);
  AppendMoved(from.safepoints, &Safepoint::return_offset, first + 1, distance, to.safepoints);
  if (phases == Phases::kOptional) return;
  AppendMoved(from.phases, &Phase::code_offset, first, distance, to.phases);
}

}  // namespace

// All that the recipe reads of a plan after the native call.
KnownTails::Key KnownTails::KeyOf(const StubPlan& plan) {
  const Modifiers& modifiers = plan.layout.shape.modifiers();
  const int choices = static_cast<int>(plan.layout.result_type()) |
                      static_cast<int>(modifiers.kind) << 8 | modifiers.captures_errno << 10 |
                      plan.parks_result << 11;
  const FrameLayout& frame = plan.frame;
  auto word = [](int64_t value) { return static_cast<uint64_t>(value); };
  return {word(choices),
          word(frame.size),
          word(frame.method.value),
          word(frame.result.value),
          word(frame.cookie.value),
          word(frame.floats.value),
          word(plan.zero ? plan.zero->index() : -1),
          plan.saved.bits(),
          plan.saved_floats.bits(),
          plan.usable.bits()};
}

size_t KnownTails::Hash::operator()(const Key& key) const {
  uint64_t hash = 0;
  for (const uint64_t word : key) hash = hash * 1000003 + word;
  return static_cast<size_t>(hash ^ hash >> 32);
}

const CodeBlob* KnownTails::Find(const StubPlan& plan) const {
  if (HasTailOfItsOwn(plan)) return nullptr;
  const auto known = tails_.find(KeyOf(plan));
  return known == tails_.end() ? nullptr : &known->second;
}

void KnownTails::Remember(const StubPlan& plan, const CodeBlob& stub) {
  if (HasTailOfItsOwn(plan) || tails_.size() == kMostTails) return;
  CodeBlob tail;
  AppendFrom(stub, stub.safepoints.front().return_offset, Phases::kRecord, tail);
  tails_.emplace(KeyOf(plan), std::move(tail));
}

void AppendTail(const CodeBlob& tail, Phases phases, CodeBlob& head) {
  AppendFrom(tail, 0, phases, head);
}

}  // namespace gangway
