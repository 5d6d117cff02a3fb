// They are a few fixed instructions, so they are encoded here and need no backend.
#include "trampolines.h"

#include <algorithm>
#include <initializer_list>
#include <utility>

#include "convention.h"
#include "platform.h"
#include "riscv64/instructions.h"

namespace gangway {
namespace {

void AppendUnits(int unit_size, std::initializer_list<uint32_t> units, std::vector<uint8_t>& code) {
  for (const uint32_t unit : units) {
    for (int i = 0; i < unit_size; ++i) code.push_back(unit >> 8 * i);
  }
}

// The last step of both kinds on RISC-V.
void AppendRiscvJump(uint32_t method, std::vector<uint8_t>& code) {
  riscv::Append({riscv::Op::kLd, {riscv::kTemporary, 0, method}}, code);
  riscv::Append({riscv::Op::kJr, {riscv::kTemporary}}, code);
}

class TrampolineWriter {
 public:
  explicit TrampolineWriter(Target target) : method_(AbiOf(target).method.number()) {
    out_.blob.target = target;
  }

  // x86 has no address relative to the instruction. A call of the next one gives that, and is the
  // one call that neither the return predictor nor the shadow stack records.
  void X86() {
    Emit(1, {0xf3, 0x0f, 0x1e, 0xfb});  // endbr32
    Emit(1, {0xe8, 0, 0, 0, 0});        // call 1f
    SetFrameSize(8);
    Emit(1, {0x58 | method_});  // 1: pop method
    SetFrameSize(4);
    Emit(1, {0x81, 0xc0 | method_});  // add method, record - 1b
    EmitField(3);
    Emit(1, {0xff, 0x20 | method_});  // jmp [method]
  }

  void X86_64() {
    const uint32_t high = method_ >> 3;
    const uint32_t low = method_ & 7;
    Emit(1, {0xf3, 0x0f, 0x1e, 0xfa});                   // endbr64
    Emit(1, {0x48 | high << 2, 0x8d, 0x05 | low << 3});  // lea method, [rip + record]
    EmitField(-4);
    Emit(1, {0x40 | high, 0xff, 0x20 | low});  // jmp [method]
  }

  void Thumb2() {
    Emit(2, {0xf8df, method_ << 12 | 8});                    // ldr.w method, 2f
    Emit(2, {0x4478 | (method_ & 8) << 4 | (method_ & 7)});  // 1: add method, pc
    Emit(2, {0xf8d0 | method_, 0xf000});                     // ldr.w pc, [method]
    Emit(2, {0xbf00});                                       // nop
    EmitField(4);                                            // 2: .word record - (1b + 4)
    out_.field_is_data = true;
  }

  // Only x16 and x17 may branch to the landing pad of a function.
  void Aarch64() {
    Emit(4, {0xd503245f});                           // bti c
    Emit(4, {0x100000a0 | method_});                 // adr method, 1f
    Emit(4, {0xb9800010 | method_ << 5});            // ldrsw x16, [method]
    Emit(4, {0x8b100000 | method_ << 5 | method_});  // add method, method, x16
    Emit(4, {0xf9400010 | method_ << 5});            // ldr x16, [method]
    Emit(4, {0xd61f0200});                           // br x16
    EmitField(0);                                    // 1: .word record - 1b
    out_.field_is_data = true;
  }

  void Riscv64() {
    using namespace riscv;
    constexpr int32_t kFieldOffset = 16;
    std::vector<uint8_t>& code = out_.blob.code;
    Append({Op::kAuipc, {method_}}, code);
    Append({Op::kLw, {kTemporary, kFieldOffset, method_}}, code);
    Append({Op::kAdd, {method_, method_, kTemporary}}, code);
    AppendRiscvJump(method_, code);
    EmitField(kFieldOffset);  // .word record - start
    out_.field_is_data = true;
  }

  RelativeTrampoline Finish() {
    out_.blob.slow_offset = offset();
    return out_;
  }

 private:
  uint32_t offset() const { return out_.blob.code.size(); }

  void Emit(int unit_size, std::initializer_list<uint32_t> units) {
    AppendUnits(unit_size, units, out_.blob.code);
  }

  void EmitField(int32_t addend) {
    out_.field = offset();
    out_.addend = addend;
    Emit(4, {0});
  }

  void SetFrameSize(int32_t size) {
    out_.blob.unwind.push_back({offset(), UnwindEvent::Kind::kFrameSize, {}, size});
  }

  const uint32_t method_;
  RelativeTrampoline out_;
};

class BatchWriter {
 public:
  explicit BatchWriter(const TrampolineBatch& batch)
      : batch_(batch), method_(AbiOf(batch.target).method.number()) {
    code_.reserve(batch.code_size());
  }

  std::vector<uint8_t> Write() && {
    const InstructionSet& isa = IsaOf(batch_.target);
    for (size_t i = 0; i < batch_.count; ++i) {
      const uint64_t record = batch_.records + i * batch_.record_size;
      switch (isa.id) {
        case Isa::kX86: X86(record); break;
        case Isa::kX86_64: X86_64(record); break;
        case Isa::kThumb2: Thumb2(record); break;
        case Isa::kAarch64: Aarch64(record, /*is_last=*/i + 1 == batch_.count); break;
        case Isa::kRiscv64: Riscv64(record); break;
      }
      code_.resize(std::max(code_.size(), (i + 1) * TrampolineBatch::kStride), isa.trap_byte);
    }
    code_.resize(batch_.first_call_offset(), isa.trap_byte);
    FirstCall(isa.id, batch_.record_size - PointerSize(batch_.target));
    code_.resize(batch_.code_size(), isa.trap_byte);
    return std::move(code_);
  }

 private:
  void X86(uint32_t record) {
    Emit(1, {0xf3, 0x0f, 0x1e, 0xfb});  // endbr32
    Emit(1, {0xb8 | method_});          // mov method, record
    Emit(4, {record});
    Emit(1, {0xff, 0x20 | method_});  // jmp [method]
  }

  void X86_64(uint64_t record) {
    const uint32_t high = method_ >> 3;
    const uint32_t low = method_ & 7;
    Emit(1, {0xf3, 0x0f, 0x1e, 0xfa});                   // endbr64
    Emit(1, {0x48 | high << 2, 0x8d, 0x05 | low << 3});  // lea method, [rip + record]
    Emit(4, {static_cast<uint32_t>(record - (here() + 4))});
    Emit(1, {0x40 | high, 0xff, 0x20 | low});  // jmp [method]
  }

  void Thumb2(uint32_t record) {
    Emit(2, {0xf8df, method_ << 12 | 4});  // ldr.w method, 1f
    Emit(2, {0xf8d0 | method_, 0xf000});   // ldr.w pc, [method]
    Emit(4, {record});                     // 1: .word record
  }

  // Five instructions would not fit, so all branch to the last one's final two.
  void Aarch64(uint64_t record, bool is_last) {
    const uint64_t shared_end = batch_.address + batch_.count * TrampolineBatch::kStride - 4;
    Emit(4, {0xd503245f});  // bti c
    const auto pages = static_cast<uint32_t>((record >> 12) - (here() >> 12));
    const auto within_page = static_cast<uint32_t>(record & 0xfff);
    Emit(4, {0x90000000 | (pages & 3) << 29 | (pages >> 2 & 0x7ffff) << 5 | method_});  // adrp
    Emit(4, {0x91000000 | within_page << 10 | method_ << 5 | method_});                 // add
    if (is_last) {
      Emit(4, {0xf9400010 | method_ << 5});  // ldr x16, [method]
      Emit(4, {0xd61f0200});                 // br x16
    } else {
      Emit(4, {0x14000000 | static_cast<uint32_t>((shared_end - here()) / 4)});  // b
    }
  }

  void Riscv64(uint64_t record) {
    using namespace riscv;
    const auto distance = static_cast<int64_t>(record - here());
    Append({Op::kAuipc, {method_, UpperPart(distance)}}, code_);
    Append({Op::kAddi, {method_, method_, LowerPart(distance)}}, code_);
    AppendRiscvJump(method_, code_);
  }

  void FirstCall(Isa isa, uint32_t last) {
    switch (isa) {
      case Isa::kX86:
        Emit(1, {0xf3, 0x0f, 0x1e, 0xfb});      // endbr32
        Emit(1, {0x8b, 0x40 | method_, last});  // mov eax, [method + last]
        Emit(1, {0x89, method_});               // mov [method], eax
        return Emit(1, {0xff, 0xe0});           // jmp eax
      case Isa::kX86_64:
        Emit(1, {0xf3, 0x0f, 0x1e, 0xfa});  // endbr64
        Emit(1,
             {0x4c | method_ >> 3, 0x8b, 0x50 | (method_ & 7), last});  // mov r10, [method + last]
        Emit(1, {0x4c | method_ >> 3, 0x89, 0x10 | (method_ & 7)});     // mov [method], r10
        return Emit(1, {0x41, 0xff, 0xe2});                             // jmp r10
      case Isa::kThumb2:
        Emit(2, {0xb401});                           // push {r0}
        Emit(2, {0xf8d0 | method_, last});           // ldr.w r0, [method, last]
        Emit(2, {0xf8c0 | method_, 0});              // str.w r0, [method]
        Emit(2, {0xbc01});                           // pop {r0}
        return Emit(2, {0xf8d0 | method_, 0xf000});  // ldr.w pc, [method]
      case Isa::kAarch64:
        Emit(4, {0xd503245f});                                  // bti c
        Emit(4, {0xf9400010 | last / 8 << 10 | method_ << 5});  // ldr x16, [method, last]
        Emit(4, {0xf9000010 | method_ << 5});                   // str x16, [method]
        return Emit(4, {0xd61f0200});                           // br x16
      case Isa::kRiscv64:
        riscv::Append({riscv::Op::kLd, {riscv::kTemporary, last, method_}}, code_);
        riscv::Append({riscv::Op::kSd, {riscv::kTemporary, 0, method_}}, code_);
        riscv::Append({riscv::Op::kJr, {riscv::kTemporary}}, code_);
    }
  }

  uint64_t here() const { return batch_.address + code_.size(); }
  void Emit(int unit_size, std::initializer_list<uint32_t> units) {
    AppendUnits(unit_size, units, code_);
  }

  const TrampolineBatch& batch_;
  const uint32_t method_;
  std::vector<uint8_t> code_;
};

}  // namespace

RelativeTrampoline MakeRelativeTrampoline(Target target) {
  TrampolineWriter writer(target);
  switch (IsaOf(target).id) {
    case Isa::kX86: writer.X86(); break;
    case Isa::kX86_64: writer.X86_64(); break;
    case Isa::kThumb2: writer.Thumb2(); break;
    case Isa::kAarch64: writer.Aarch64(); break;
    case Isa::kRiscv64: writer.Riscv64(); break;
  }
  return writer.Finish();
}

std::vector<uint8_t> MakeTrampolineBatch(const TrampolineBatch& batch) {
  return BatchWriter(batch).Write();
}

}  // namespace gangway
