// Encodes unwind events as Microsoft's "ARM64 exception handling" has them.
//
// The codes of a prologue or an epilogue stand for one instruction each, and most pushes have no
// code: a pair must be of neighbouring registers. So each state of the frame is a "function
// fragment" of its own, which has neither, and whose codes undo the whole frame.
#include <algorithm>
#include <map>
#include <optional>

#include "convention.h"
#include "windows_unwind.h"

namespace gangway {
namespace {

class Arm64Frame {
 public:
  void Apply(const UnwindEvent& event) {
    using enum UnwindEvent::Kind;
    const NativeAbi& abi = AbiOf(Target::kArm64Windows);
    if (event.kind == kReturnSigned) {
      is_signed_ = event.value != 0;
    } else if (event.kind == kFrameBase) {
      base_ = event.reg;
      size_ = event.value;
    } else if (event.kind == kFrameSize) {
      // What has left the frame has been restored, whether or not an event says so.
      std::erase_if(saved_, [&](auto each) { return -each.first > event.value && Holds(each); });
      base_.reset();
      size_ = event.value;
    } else if ((abi.callee_saved | abi.link_register()).Contains(event.reg)) {
      // The unwinder keeps no others.
      std::erase_if(saved_, [&](auto each) { return each.second == event.reg; });
      if (event.kind == kSaved) saved_[event.value] = event.reg;
    }
  }

  // The record in .xdata for `length` bytes of code. Empty if there can be none.
  std::vector<uint8_t> Record(uint32_t length) const {
    constexpr size_t kHeaderSize = 4, kMostCodeWords = 31;
    std::vector<uint8_t> record(kHeaderSize);
    if (length % 4 != 0 || !AppendCodes(record)) return {};
    record.resize(AlignUp(record.size(), 4), kNop);
    const size_t words = (record.size() - kHeaderSize) / 4;
    if (words > kMostCodeWords) return {};
    for (size_t i = 0; i < kHeaderSize; ++i) record[i] = (length / 4 | words << 27) >> 8 * i;
    return record;
  }

 private:
  enum Code : uint32_t {
    kAllocateSmall = 0x00,
    kAllocateLarge = 0xe0000000,
    kSaveCore = 0xd000,
    kSaveFloat = 0xdc00,
    kBelowFramePointer = 0xe200,
    kNop = 0xe3,
    kEnd = 0xe4,
    kEndOfPrologue = 0xe5,  // end_c. What follows it has been done before this code runs.
    kSignReturn = 0xfc,
  };

  bool Holds(std::pair<int32_t, Register> slot) const { return base_ || -slot.first <= size_; }

  static void Append(uint32_t code, std::vector<uint8_t>& out) {
    for (int i = code > 0xffff ? 4 : code > 0xff ? 2 : 1; i-- > 0;) out.push_back(code >> 8 * i);
  }

  static void Release(int32_t bytes, std::vector<uint8_t>& out) {
    if (bytes != 0) Append((bytes < 512 ? kAllocateSmall : kAllocateLarge) | bytes / 16, out);
  }

  // The unwinder's stack pointer climbs from the bottom of the frame, and stays within reach of
  // each saved register in turn.
  bool AppendCodes(std::vector<uint8_t>& out) const {
    constexpr int32_t kReach = 512, kMostBelowFramePointer = 255 * 8, kLargestFrame = 1 << 28;
    Append(kEndOfPrologue, out);
    int32_t left = size_;
    if (left >= kLargestFrame) return false;
    if (base_) {
      if (!saved_.empty()) left = std::max(left, -std::max(saved_.begin()->first, -kLargestFrame));
      left = AlignUp(left, 16);
      const int32_t below = left - size_;
      if (base_ != Register::Core(29) || below % 8 != 0 || below > kMostBelowFramePointer) {
        return false;
      }
      Append(kBelowFramePointer | below / 8, out);
    }
    if (left % 16 != 0) return false;
    for (const auto& [slot, reg] : saved_) {
      if (slot < -left || slot % 8 != 0) return false;
      if (left + slot >= kReach) {
        Release(left - AlignUp(-slot, 16), out);
        left = AlignUp(-slot, 16);
      }
      const uint32_t code = reg.is_float() ? kSaveFloat | (reg.number() - 8) << 6
                                           : kSaveCore | (reg.number() - 19) << 6;
      Append(code | (left + slot) / 8, out);
    }
    Release(left, out);
    if (is_signed_) Append(kSignReturn, out);
    Append(kEnd, out);
    return true;
  }

  int32_t size_ = 0;  // From the base, or else from the stack pointer, to the CFA.
  std::optional<Register> base_;
  std::map<int32_t, Register> saved_;  // By their distance from the CFA.
  bool is_signed_ = false;
};

}  // namespace

Result<std::vector<WindowsUnwindRange>> EncodeWindowsArm64Unwind(
    size_t code_size, std::span<const UnwindEvent> events) {
  constexpr size_t kLongestRange = (1 << 20) - 4;
  std::vector<WindowsUnwindRange> ranges;
  Arm64Frame frame;
  for (uint32_t begin = 0; begin < code_size; begin = ranges.back().end) {
    for (; !events.empty() && events.front().code_offset <= begin; events = events.subspan(1)) {
      frame.Apply(events.front());
    }
    const auto end = static_cast<uint32_t>(std::min<size_t>(
        events.empty() ? code_size : events.front().code_offset, begin + kLongestRange));
    ranges.push_back({begin, end, frame.Record(end - begin)});
    if (ranges.back().info.empty()) {
      return Error{
          "on Windows a frame changes between instructions, its size is a multiple of 16, its base "
          "is x29, and registers are saved within it at multiples of 8"};
    }
  }
  return ranges;
}

}  // namespace gangway
