// .eh_frame, by section 6.4 of DWARF 5 and the Linux Standard Base's exception frames.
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

class Writer {
 public:
  Writer(Target target, std::vector<uint8_t>& out) : target_(target), out_(out) {}
  Writer(const Writer&) = delete;
  Writer& operator=(const Writer&) = delete;

  size_t size() const { return out_.size(); }
  void Bytes(auto... bytes) {
    for (const uint8_t& byte : {static_cast<uint8_t>(bytes)...}) out_.push_back(byte);
  }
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

// Writes one CIE or FDE.
class Record : public Writer {
 public:
  Record(Target target, std::vector<uint8_t>& out) : Writer(target, out), start_(size()) {
    Word(0);
  }

  // Gives it its padding and its length.
  void Finish() {
    while ((size() - start_) % PointerSize(target_) != 0) Bytes(kNop);
    const size_t length = size() - start_ - 4;
    for (int i = 0; i < 4; ++i) out_[start_ + i] = static_cast<uint8_t>(length >> (8 * i));
  }

 private:
  const size_t start_;
};

}  // namespace

void AppendCie(Target target, std::vector<uint8_t>& eh_frame, int address_size) {
  const DwarfNumbers& numbering = IsaOf(target).dwarf;
  const int pushed = AbiOf(target).entry_frame_size();
  Record cie(target, eh_frame);
  cie.Word(0);                // This is a CIE...
  cie.Bytes(1, 'z', 'R', 0);  // ...of version 1, which says how FDEs encode addresses.
  cie.Bytes(1, kDataFactor & 0x7f, numbering.return_address);
  cie.Bytes(1, address_size == 4 ? kPcRelativeSigned4 : kPcRelativePointer);
  cie.Bytes(kDefineCfa, numbering.stack_pointer, pushed);
  if (pushed != 0) cie.Bytes(kOffset | numbering.return_address, -pushed / kDataFactor);
  cie.Finish();
}

size_t AppendFde(const CodeBlob& blob, size_t cie_offset, std::vector<uint8_t>& eh_frame,
                 int address_size) {
  Record fde(blob.target, eh_frame);
  fde.Word(fde.size() - cie_offset);
  const size_t address_field = fde.size();
  for (const size_t value : {size_t{0}, blob.code.size()}) {
    fde.Word(value);
    if (address_size == 8) fde.Word(0);
  }
  fde.Bytes(0);  // No augmentation data.
  uint32_t position = 0;
  for (const UnwindEvent& event : blob.unwind) {
    fde.Advance(static_cast<int>(event.code_offset - position));
    position = event.code_offset;
    fde.Event(event);
  }
  fde.Finish();
  return address_field;
}

}  // namespace gangway
