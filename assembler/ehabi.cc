// The frame unwinding instructions of the Exception Handling ABI for the Arm Architecture.
#include <algorithm>
#include <optional>

#include "unwind_tables.h"

namespace gangway {
namespace {

constexpr uint8_t kFinish = 0xb0;

struct Frame {
  int32_t size = 0;
  std::optional<Register> base;
  std::vector<UnwindEvent> saved;  // Lowest address first.
};

// The frame is complete at the first event that starts to take it down.
Frame CompleteFrame(std::span<const UnwindEvent> events) {
  Frame frame;
  for (const UnwindEvent& event : events) {
    if (event.kind == UnwindEvent::Kind::kSaved) {
      frame.saved.push_back(event);
    } else if (event.kind == UnwindEvent::Kind::kFrameBase) {
      frame.base = event.reg;
    } else if (event.kind == UnwindEvent::Kind::kFrameSize && event.value > frame.size) {
      frame.size = event.value;
    } else {
      break;
    }
  }
  std::ranges::sort(frame.saved, {}, &UnwindEvent::value);
  return frame;
}

class Instructions {
 public:
  explicit Instructions(const Frame& frame) : position_(-frame.size) {
    if (frame.base) bytes_.push_back(0x90 | frame.base->number());
  }

  void SkipTo(int32_t position) {
    int32_t gap = position - position_;
    if (gap == 0) return;
    FlushCore();
    position_ = position;
    if (gap > 0x200) {
      bytes_.push_back(0xb2);
      for (gap = (gap - 0x204) / 4; gap >= 0x80; gap >>= 7) bytes_.push_back(gap | 0x80);
      bytes_.push_back(gap);
      return;
    }
    for (; gap > 0; gap -= 0x100) bytes_.push_back(std::min(gap, 0x100) / 4 - 1);
  }

  void Pop(Register reg) {
    position_ += reg.is_float() ? 8 : 4;
    if (reg.is_float() || core_ >> reg.number() != 0) FlushCore();
    if (reg.is_float()) {
      Add(0xc900 | (reg.number() / 2) << 4);
    } else {
      core_ |= 1U << reg.number();
    }
  }

  std::vector<uint8_t> Finish() {
    SkipTo(0);
    FlushCore();
    return bytes_;
  }

 private:
  void Add(uint32_t two_bytes) {
    bytes_.push_back(two_bytes >> 8);
    bytes_.push_back(two_bytes);
  }

  void FlushCore() {
    if ((core_ & 0xf) != 0) Add(0xb100 | (core_ & 0xf));
    if (core_ >> 4 != 0) Add(0x8000 | core_ >> 4);
    core_ = 0;
  }

  std::vector<uint8_t> bytes_;
  int32_t position_;   // The virtual stack pointer, from the CFA.
  uint32_t core_ = 0;  // Neighbouring core registers that one instruction will pop.
};

}  // namespace

std::vector<uint32_t> EncodeEhabi(std::span<const UnwindEvent> events) {
  const Frame frame = CompleteFrame(events);
  Instructions instructions(frame);
  for (const UnwindEvent& saved : frame.saved) {
    instructions.SkipTo(saved.value);
    instructions.Pop(saved.reg);
  }
  std::vector<uint8_t> bytes = instructions.Finish();

  const bool is_short = bytes.size() <= 3;
  if (!is_short) bytes.insert(bytes.begin(), static_cast<uint8_t>((bytes.size() + 1) / 4));
  bytes.insert(bytes.begin(), is_short ? 0x80 : 0x81);
  while (bytes.size() % 4 != 0) bytes.push_back(kFinish);

  std::vector<uint32_t> words(bytes.size() / 4);
  for (size_t i = 0; i < bytes.size(); ++i) words[i / 4] = words[i / 4] << 8 | bytes[i];
  if (!is_short) words.push_back(0);  // The empty list of descriptors.
  return words;
}

}  // namespace gangway
