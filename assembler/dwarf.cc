// .eh_frame, by section 6.4 of DWARF 5 and the Linux Standard Base's exception frames.
#include <algorithm>
#include <utility>

#include "convention.h"
#include "unwind_tables.h"

namespace gangway {
namespace {

enum Opcode : uint8_t {
  kNop = 0x00,
  kAdvance1 = 0x02,
  kAdvance2 = 0x03,
  kAdvance4 = 0x04,
  kOffsetExtended = 0x05,
  kRestoreExtended = 0x06,
  kUndefined = 0x07,
  kRememberState = 0x0a,
  kRestoreState = 0x0b,
  kDefineCfa = 0x0c,
  kDefineCfaOffset = 0x0e,
  kToggleReturnSigned = 0x2d,  // DW_CFA_AARCH64_negate_ra_state
  kAdvance = 0x40,
  kOffset = 0x80,
  kRestore = 0xc0,
};

constexpr uint8_t kPcRelativeSigned4 = 0x1b;
constexpr int kDataFactor = -4;

uint8_t DwarfNumber(Target target, Register reg) {
  const DwarfNumbers& numbers = IsaOf(target).dwarf;
  if (reg.is_float()) return numbers.first_float + reg.number();
  return reg.number() < 8 ? numbers.low_core[reg.number()] : reg.number();
}

class Writer {
 public:
  Writer(Target target, std::vector<uint8_t>& out) : target_(target), out_(out) {}
  Writer(const Writer&) = delete;
  Writer& operator=(const Writer&) = delete;

  size_t size() const { return out_.size(); }
  void Bytes(auto... bytes) { (out_.push_back(static_cast<uint8_t>(bytes)), ...); }
  void Word(size_t value) { Bytes(value, value >> 8, value >> 16, value >> 24); }
  void Uleb(int value) {
    for (; value >= 0x80; value >>= 7) Bytes(value | 0x80);
    Bytes(value);
  }

  void Advance(int bytes) {
    if (bytes >= 0x10000) {
      Bytes(kAdvance4);
      Word(bytes);
    } else if (bytes >= 0x100) {
      Bytes(kAdvance2, bytes, bytes >> 8);
    } else if (bytes >= 0x40) {
      Bytes(kAdvance1, bytes);
    } else if (bytes > 0) {
      Bytes(kAdvance | bytes);
    }
  }

  void RegisterRule(Opcode compact, Opcode extended, int number) {
    if (number < 0x40) {
      Bytes(compact | number);
    } else {
      Bytes(extended, number);
    }
  }

  void Event(const UnwindEvent& event) {
    switch (event.kind) {
      case UnwindEvent::Kind::kFrameSize:
        Bytes(kDefineCfaOffset);
        Uleb(event.value);
        break;
      case UnwindEvent::Kind::kSaved:
        RegisterRule(kOffset, kOffsetExtended, DwarfNumber(target_, event.reg));
        Uleb(event.value / kDataFactor);
        break;
      case UnwindEvent::Kind::kRestored:
        RegisterRule(kRestore, kRestoreExtended, DwarfNumber(target_, event.reg));
        break;
      case UnwindEvent::Kind::kReturnSigned: Bytes(kToggleReturnSigned); break;
    }
  }

 protected:
  const Target target_;
  std::vector<uint8_t>& out_;
};

// Writes one record, and gives it its length and padding when it goes out of scope.
class Record : public Writer {
 public:
  Record(Target target, std::vector<uint8_t>& out) : Writer(target, out), start_(size()) {
    Word(0);
  }
  ~Record() {
    while ((size() - start_) % PointerSize(target_) != 0) Bytes(kNop);
    const size_t length = size() - start_ - 4;
    for (int i = 0; i < 4; ++i) out_[start_ + i] = static_cast<uint8_t>(length >> (8 * i));
  }

 private:
  const size_t start_;
};

// The rules that `events` leave in force, without the steps that led to them.
void WriteState(std::span<const UnwindEvent> events, RegisterSet wanted, Writer& out) {
  bool wants_size = true;
  bool wants_signing = true;
  for (size_t i = events.size(); i-- > 0;) {
    const UnwindEvent& event = events[i];
    if (event.kind == UnwindEvent::Kind::kFrameSize) {
      if (std::exchange(wants_size, false)) out.Event(event);
    } else if (event.kind == UnwindEvent::Kind::kReturnSigned) {
      if (std::exchange(wants_signing, false) && event.value != 0) out.Event(event);
    } else if (wanted.Contains(event.reg)) {
      wanted.Remove(event.reg);
      if (event.kind == UnwindEvent::Kind::kSaved) out.Event(event);
    }
  }
}

}  // namespace

void AppendCie(Target target, std::vector<uint8_t>& eh_frame) {
  const DwarfNumbers& numbering = IsaOf(target).dwarf;
  const int pushed = AbiOf(target).entry_frame_size();
  Record cie(target, eh_frame);
  cie.Word(0);                // This is a CIE...
  cie.Bytes(1, 'z', 'R', 0);  // ...of version 1, which says how FDEs encode addresses.
  cie.Bytes(1, kDataFactor & 0x7f, numbering.return_address);
  cie.Bytes(1, kPcRelativeSigned4);
  cie.Bytes(kDefineCfa, numbering.stack_pointer, pushed);
  if (pushed != 0) cie.Bytes(kOffset | numbering.return_address, -pushed / kDataFactor);
}

size_t AppendFde(const CodeBlob& blob, size_t cie_offset, std::vector<uint8_t>& eh_frame) {
  Record fde(blob.target, eh_frame);
  fde.Word(fde.size() - cie_offset);
  const size_t address_field = fde.size();
  fde.Word(0);
  fde.Word(blob.code.size());
  fde.Bytes(0);  // No augmentation data.
  uint32_t position = 0;
  for (const UnwindEvent& event : blob.unwind) {
    fde.Advance(static_cast<int>(event.code_offset - position));
    position = event.code_offset;
    fde.Event(event);
  }
  return address_field;
}

void AppendCfi(Target target, std::span<const UnwindEvent> events, int32_t begin, int32_t end,
               std::vector<uint8_t>& instructions) {
  const NativeAbi& abi = AbiOf(target);
  RegisterSet preserved = abi.callee_saved;
  if (abi.link) preserved.Add(*abi.link);
  auto offset = [](const UnwindEvent& event) { return static_cast<int32_t>(event.code_offset); };
  const auto first = std::ranges::lower_bound(events, begin, {}, offset);

  Writer out(target, instructions);
  out.Bytes(kRememberState);
  if (events.empty()) out.Bytes(kUndefined, IsaOf(target).dwarf.return_address);
  WriteState({events.begin(), first}, preserved, out);
  int32_t position = begin;
  for (const UnwindEvent& event : std::span(first, events.end())) {
    if (offset(event) >= end) break;
    const bool names_register =
        event.kind == UnwindEvent::Kind::kSaved || event.kind == UnwindEvent::Kind::kRestored;
    if (names_register && !preserved.Contains(event.reg)) continue;
    out.Advance(offset(event) - std::exchange(position, offset(event)));
    out.Event(event);
  }
  out.Advance(end - position);
  out.Bytes(kRestoreState);
}

}  // namespace gangway
