// Reads the constants that instructions name. A fault is left in the ParseState.
#pragma once

#include <memory>
#include <string>

#include "byte_reader.h"
#include "program.h"

namespace gangway::host {

class ConstantPool {
 public:
  ConstantPool(const ClassCode& file, ParseState& state) : file_(file), state_(state) {}

  ConstantTag TagAt(uint32_t index) const {
    return index < file_.constants.size() ? file_.constants[index].tag : ConstantTag::kUnusable;
  }
  uint64_t Bits(uint32_t index);  // Of a number.
  std::string ClassName(uint32_t index);
  std::u16string String(uint32_t index);
  void ReadMember(uint32_t index, bool is_field, PoolSymbol& symbol);

  // False, with the bootstrap method's class as the owner, unless it joins strings as javac does.
  bool ReadConcatenation(uint32_t index, PoolSymbol& symbol);

 private:
  ByteReader Body(uint32_t index, ConstantTag tag);
  std::string Text(uint32_t index);
  void ReadNameAndType(uint32_t index, PoolSymbol& symbol);

  const ClassCode& file_;
  ParseState& state_;
};

}  // namespace gangway::host
