#include "listing.h"

#include <capstone.h>
#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "platform.h"
#include "riscv64/instructions.h"

namespace gangway {
namespace {

// An instruction set with no case must stop the build, whatever the warning flags.
#pragma GCC diagnostic push
#pragma GCC diagnostic error "-Wswitch"
cs_err OpenCapstone(Isa isa, csh* handle) {
  switch (isa) {
    case Isa::kX86: return cs_open(CS_ARCH_X86, CS_MODE_32, handle);
    case Isa::kX86_64: return cs_open(CS_ARCH_X86, CS_MODE_64, handle);
    case Isa::kAarch64: return cs_open(CS_ARCH_ARM64, CS_MODE_ARM, handle);
    case Isa::kRiscv64: break;
    case Isa::kThumb2: {
      const cs_err error = cs_open(CS_ARCH_ARM, CS_MODE_THUMB, handle);
      // Registers by their numbers, as profiles spell them: r12, not ip.
      if (error == CS_ERR_OK) cs_option(*handle, CS_OPT_SYNTAX, CS_OPT_SYNTAX_NOREGNAME);
      return error;
    }
  }
  return CS_ERR_ARCH;
}
#pragma GCC diagnostic pop

Instruction FromCapstone(const cs_insn& from) {
  const auto offset = static_cast<uint32_t>(from.address);
  // Capstone 4 is older than BTI and pointer authentication, whose instructions are hints.
  if (std::string_view(from.mnemonic) == "hint") {
    const std::string_view number = from.op_str;
    if (number == "#0x19") return {offset, "paciasp", ""};
    if (number == "#0x1d") return {offset, "autiasp", ""};
    if (number == "#0x1b") return {offset, "pacibsp", ""};
    if (number == "#0x1f") return {offset, "autibsp", ""};
    if (number == "#0x22") return {offset, "bti", "c"};
  }
  return {offset, from.mnemonic, from.op_str};
}

Error CannotDecode(size_t offset) {
  return {fmt::format("cannot disassemble the instruction at offset {:#x}", offset),
          ErrorCode::kInternal};
}

Result<std::vector<Instruction>> DecodeRiscv(std::span<const uint8_t> code) {
  std::vector<Instruction> instructions;
  for (uint32_t at = 0; at < code.size(); at += riscv::SizeOfInstruction(code[at])) {
    const std::optional<riscv::Instruction> decoded = riscv::Decode(code.subspan(at));
    if (!decoded) return CannotDecode(at);
    const std::string text = riscv::ToString(*decoded, at);
    const size_t space = std::min(text.find(' '), text.size());
    instructions.push_back(
        {at, text.substr(0, space), text.substr(std::min(space + 1, text.size()))});
  }
  return instructions;
}

}  // namespace

Result<std::vector<Instruction>> DecodeInstructions(const CodeBlob& blob) {
  if (IsaOf(blob.target).id == Isa::kRiscv64) return DecodeRiscv(blob.code);
  csh handle = 0;
  if (const cs_err error = OpenCapstone(IsaOf(blob.target).id, &handle); error != CS_ERR_OK) {
    return Error{std::string("cannot disassemble: ") + cs_strerror(error), ErrorCode::kUnsupported};
  }
  cs_insn* decoded = nullptr;
  const size_t count = cs_disasm(handle, blob.code.data(), blob.code.size(), 0, 0, &decoded);
  std::vector<Instruction> instructions;
  size_t end = 0;
  for (const cs_insn& instruction : std::span(decoded, count)) {
    instructions.push_back(FromCapstone(instruction));
    end += instruction.size;
  }
  cs_free(decoded, count);
  cs_close(&handle);
  if (end != blob.code.size()) return CannotDecode(end);
  return instructions;
}

}  // namespace gangway
