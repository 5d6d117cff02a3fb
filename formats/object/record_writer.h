// Lays out C records for a target, which need not be the machine that runs this.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <utility>
#include <vector>

#include "little_endian.h"
#include "object_model.h"

namespace gangway {

// It adds no padding.
class RecordWriter {
 public:
  explicit RecordWriter(Target target) : word_(PointerSize(target)) {}

  std::vector<uint8_t>& bytes() { return section_.data; }

  void AddNumber(uint64_t number, size_t size) { AppendLittleEndian(bytes(), number, size); }
  void Add32(std::initializer_list<int64_t> numbers) {
    for (const int64_t number : numbers) AddNumber(number, 4);
  }

  void AddNull() { AddNumber(0, word_); }
  void AddPointer(ObjectModel::SymbolId symbol, size_t addend = 0) {
    section_.relocations.push_back({static_cast<uint32_t>(bytes().size()),
                                    ObjectModel::Relocation::Kind::kPointer, symbol,
                                    static_cast<int32_t>(addend)});
    AddNull();
  }

  // Leaves this empty.
  ObjectModel::Section Take() {
    section_.alignment = word_;
    return std::exchange(section_, {});
  }

 private:
  uint32_t word_;
  ObjectModel::Section section_;
};

}  // namespace gangway
