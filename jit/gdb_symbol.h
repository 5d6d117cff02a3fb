#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include <gangway/code_blob.h>

namespace gangway::jit_internal {

// The list that gdb reads, as "JIT Compilation Interface" in its manual lays it out.
struct GdbEntry {
  GdbEntry* next;
  GdbEntry* previous;
  const uint8_t* object;
  uint64_t object_size;
};

// Tells gdb one function's name and unwind rules, for as long as this lives.
class GdbSymbol {
 public:
  GdbSymbol(std::string_view name, std::span<const uint8_t> code,
            std::span<const UnwindEvent> unwind);
  GdbSymbol(GdbSymbol&&) = delete;
  ~GdbSymbol();

 private:
  const std::vector<uint8_t> object_;
  GdbEntry entry_;
};

// An ELF file that tells a debugger the name and the unwind rules of one function, which is
// in memory already. The cache links no ELF library, so it has this small writer of its own.
[[gnu::cold]] std::vector<uint8_t> WriteSymbolFile(std::string_view name,
                                                   std::span<const uint8_t> code,
                                                   std::span<const UnwindEvent> unwind);

}  // namespace gangway::jit_internal
