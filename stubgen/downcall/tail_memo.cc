#include "tail_memo.h"

namespace gangway {
namespace {

// About 400 KB, and several times what a profile's methods need.
constexpr size_t kMostTails = 256;

// Appends what `from` has after its first `skipped` entries, with their offsets moved.
template <typename T>
void AppendMoved(const std::vector<T>& from, size_t skipped, uint32_t T::*offset, uint32_t by,
                 std::vector<T>& to) {
  const size_t first = to.size();
  to.insert(to.end(), from.begin() + static_cast<ptrdiff_t>(skipped), from.end());
  for (T& entry : std::span(to).subspan(first)) entry.*offset += by;
}

void Append(const CodeBlob& from, const TailMemo::HeadSize& skipped, CodeBlob& to) {
  const uint32_t by = static_cast<uint32_t>(to.code.size()) - skipped.code;
  to.slow_offset = from.slow_offset + by;
  to.code.insert(to.code.end(), from.code.begin() + skipped.code, from.code.end());
  AppendMoved(from.unwind, skipped.unwind, &UnwindEvent::code_offset, by, to.unwind);
  AppendMoved(from.safepoints, skipped.safepoints, &Safepoint::return_offset, by, to.safepoints);
}

}  // namespace

// What most often tells frames apart.
size_t TailMemo::Hash::operator()(const CallFrame& frame) const {
  const auto result = static_cast<size_t>(frame.result.scalar.scalar());
  const auto kind = static_cast<size_t>(frame.modifiers.kind);
  const auto slot = static_cast<size_t>(frame.slots.result.value);
  const size_t sizes = (static_cast<size_t>(frame.size) * 64 + frame.root_count) * 256 + slot;
  return (sizes * 32 + result) * 4 + kind;
}

const CodeBlob* TailMemo::Find(const CallFrame& frame) const {
  const auto found = tails_.find(frame);
  return found == tails_.end() ? nullptr : &found->second;
}

[[gnu::cold]] void TailMemo::Add(const CallFrame& frame, const CodeBlob& stub,
                                 const HeadSize& head) {
  if (tails_.size() == kMostTails) tails_.clear();
  CodeBlob tail;
  Append(stub, head, tail);
  tails_.emplace(frame, std::move(tail));
}

void TailMemo::Join(CodeBlob& head, const CodeBlob& tail) { Append(tail, {}, head); }

}  // namespace gangway
