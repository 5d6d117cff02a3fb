// What `gangway show` prints.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <gangway/code_blob.h>
#include <gangway/generator.h>

namespace gangway {

// Disassembly with phases, unwind rows and safepoints, ending with `fast path: N instructions`.
Result<std::string> Disassemble(const CodeBlob& blob);

// Where the method's arguments go, its stub's frame, and then the stub's disassembly.
Result<std::string> Listing(const Generator& generator, const Method& method);

// Machine code as text, through capstone. Version 4 has no RISC-V, so the encoder's own table
// reads that.
struct Instruction {
  uint32_t offset = 0;
  std::string mnemonic;
  std::string operands;
};

Result<std::vector<Instruction>> DecodeInstructions(const CodeBlob& blob);

}  // namespace gangway
