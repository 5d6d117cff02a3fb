#include "tail_memo.h"

namespace gangway {
namespace {

// About 400 KB, and several times what a profile's methods need.
constexpr size_t kMostTails = 256;

template <auto kOffset, typename T>
std::vector<T> Shifted(std::span<const T> first, std::span<const T> moved, uint32_t by) {
  std::vector<T> all;
  all.reserve(first.size() + moved.size());
  all.assign(first.begin(), first.end());
  for (T entry : moved) {
    entry.*kOffset += by;
    all.push_back(entry);
  }
  return all;
}

// All of `first`, and then what `from` has after `skipped`.
CodeBlob Splice(const CodeBlob& first, const CodeBlob& from, const TailMemo::HeadSize& skipped) {
  const uint32_t by = static_cast<uint32_t>(first.code.size()) - skipped.code;
  CodeBlob blob{.target = from.target, .slow_offset = from.slow_offset + by};
  blob.code.reserve(from.code.size() - skipped.code + first.code.size());
  blob.code.assign(first.code.begin(), first.code.end());
  blob.code.insert(blob.code.end(), from.code.begin() + skipped.code, from.code.end());
  blob.unwind = Shifted<&UnwindEvent::code_offset, UnwindEvent>(
      first.unwind, std::span(from.unwind).subspan(skipped.unwind), by);
  blob.safepoints = Shifted<&Safepoint::return_offset, Safepoint>(
      first.safepoints, std::span(from.safepoints).subspan(skipped.safepoints), by);
  return blob;
}

}  // namespace

// What most often tells frames apart.
size_t TailMemo::Hash::operator()(const CallFrame& frame) const {
  const auto result = static_cast<size_t>(frame.result.scalar.scalar());
  const auto kind = static_cast<size_t>(frame.modifiers.kind);
  const auto slot = static_cast<size_t>(frame.slots.result.value);
  return ((static_cast<size_t>(frame.size) * 256 + slot) * 32 + result) * 4 + kind;
}

const CodeBlob* TailMemo::Find(const CallFrame& frame) const {
  const auto found = tails_.find(frame);
  return found == tails_.end() ? nullptr : &found->second;
}

void TailMemo::Add(const CallFrame& frame, const CodeBlob& stub, const HeadSize& head) {
  if (tails_.size() == kMostTails) tails_.clear();
  tails_.emplace(frame, Splice({}, stub, head));
}

CodeBlob TailMemo::Join(const CodeBlob& head, const CodeBlob& tail) {
  return Splice(head, tail, {});
}

}  // namespace gangway
