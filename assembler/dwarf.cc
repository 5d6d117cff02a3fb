// .eh_frame, by section 6.4 of DWARF 5 and the Linux Standard Base's exception frames.
#include <optional>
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
  kDefineCfa = 0x0c,
  kDefineCfaOffset = 0x0e,
  kToggleReturnSigned = 0x2d,  // DW_CFA_AARCH64_negate_ra_state
  kAdvance = 0x40,
  kOffset = 0x80,
  kRestore = 0xc0,
};

constexpr uint8_t kPcRelativePointer = 0x10;
constexpr uint8_t kPcRelativeSigned4 = 0x1b;
constexpr int kDataFactor = -4;

uint8_t DwarfNumber(Target target, Register reg) {
  const DwarfNumbers& numbers = IsaOf(target).dwarf;
  if (reg.is_float()) return numbers.first_float + reg.number();
  return reg.number() < 8 ? numbers.low_core[reg.number()] : reg.number();
}

constexpr size_t kMostHeaderBytes = 32;  // Of a CIE, or of an FDE with no events, with padding.
constexpr size_t kMostEventBytes = 12;

// Writes one CIE or FDE, into room that it makes at the start.
class Record {
 public:
  Record(Target target, size_t event_count, std::vector<uint8_t>& out)
      : target_(target), out_(out), start_(out.size()) {
    out.resize(start_ + kMostHeaderBytes + event_count * kMostEventBytes);
    next_ = &out[start_ + 4];
  }

  // Gives it its padding and its length.
  void Finish() {
    while ((offset() - start_) % PointerSize(target_) != 0) Bytes(kNop);
    out_.resize(offset());
    next_ = &out_[start_];
    Word(out_.size() - start_ - 4);
  }

  size_t offset() const { return next_ - out_.data(); }
  void Bytes(auto... bytes) { ((*next_++ = static_cast<uint8_t>(bytes)), ...); }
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
        std::exchange(has_base_, false) ? Bytes(kDefineCfa, IsaOf(target_).dwarf.stack_pointer)
                                        : Bytes(kDefineCfaOffset);
        Uleb(event.value);
        break;
      case UnwindEvent::Kind::kFrameBase:
        has_base_ = true;
        Bytes(kDefineCfa, DwarfNumber(target_, event.reg));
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

 private:
  const Target target_;
  std::vector<uint8_t>& out_;
  const size_t start_;
  uint8_t* next_;
  bool has_base_ = false;
};

struct Function {
  Target target;
  size_t size;
  std::span<const UnwindEvent> events;
  RegisterSet described;  // Other registers get no rules.
};

// With no `distance` from the section to the code, the address is left as zero.
size_t WriteFde(const Function& function, std::optional<int32_t> distance, int address_size,
                std::vector<uint8_t>& eh_frame) {
  Record fde(function.target, function.events.size(), eh_frame);
  fde.Word(fde.offset());
  const size_t address_field = fde.offset();
  for (const size_t value : {distance ? *distance - address_field : 0, function.size}) {
    fde.Word(value);
    if (address_size == 8) fde.Word(0);
  }
  fde.Bytes(0);  // No augmentation data.
  uint32_t position = 0;
  for (const UnwindEvent& event : function.events) {
    const bool is_for_register =
        event.kind == UnwindEvent::Kind::kSaved || event.kind == UnwindEvent::Kind::kRestored;
    if (is_for_register && !function.described.Contains(event.reg)) continue;
    fde.Advance(static_cast<int>(event.code_offset - position));
    position = event.code_offset;
    fde.Event(event);
  }
  fde.Finish();
  return address_field;
}

}  // namespace

void AppendCie(Target target, std::vector<uint8_t>& eh_frame, int address_size) {
  const DwarfNumbers& numbering = IsaOf(target).dwarf;
  const int pushed = AbiOf(target).entry_frame_size();
  Record cie(target, 0, eh_frame);
  cie.Word(0);                // This is a CIE...
  cie.Bytes(1, 'z', 'R', 0);  // ...of version 1, which says how FDEs encode addresses.
  cie.Bytes(1, kDataFactor & 0x7f, numbering.return_address);
  cie.Bytes(1, address_size == 4 ? kPcRelativeSigned4 : kPcRelativePointer);
  cie.Bytes(kDefineCfa, numbering.stack_pointer, pushed);
  if (pushed != 0) cie.Bytes(kOffset | numbering.return_address, -pushed / kDataFactor);
  cie.Finish();
}

size_t AppendFde(const CodeBlob& blob, std::vector<uint8_t>& eh_frame, int address_size,
                 RegisterSet described) {
  return WriteFde({blob.target, blob.code.size(), blob.unwind, described}, {}, address_size,
                  eh_frame);
}

// The cache calls this for every stub.
[[gnu::flatten]] std::vector<uint8_t> EhFrameTable(Target target, size_t code_size,
                                                   std::span<const UnwindEvent> events,
                                                   int32_t distance) {
  std::vector<uint8_t> table;
  table.reserve(3 * kMostHeaderBytes + events.size() * kMostEventBytes);
  AppendCie(target, table);
  // An unwinder keeps only the registers that C functions preserve, and may refuse any other's
  // rule.
  const NativeAbi& abi = AbiOf(target);
  WriteFde({target, code_size, events, abi.callee_saved | abi.link_register()}, distance, 4, table);
  table.resize(table.size() + PointerSize(target));
  return table;
}

}  // namespace gangway
