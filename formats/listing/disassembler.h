// Machine code as text, through capstone. Version 4 has no RISC-V, so the encoder's own table
// reads that.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <gangway/code_blob.h>
#include <gangway/result.h>

namespace gangway {

struct Instruction {
  uint32_t offset = 0;
  std::string mnemonic;
  std::string operands;
};

Result<std::vector<Instruction>> DecodeInstructions(const CodeBlob& blob);

}  // namespace gangway
