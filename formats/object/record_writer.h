// Lays out C records for a target, which need not be the machine that runs this.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <utility>
#include <vector>

#include "object_model.h"

namespace gangway {

// Stores numbers as every target does, whatever the machine that runs the generator.
inline void StoreLittleEndian(uint8_t* at, uint64_t value, size_t size = 4) {
  for (size_t i = 0; i < size; ++i) at[i] = static_cast<uint8_t>(value >> (8 * i));
}

inline void AppendLittleEndian(std::vector<uint8_t>& bytes, uint64_t value, size_t size = 4) {
  bytes.resize(bytes.size() + size);
  StoreLittleEndian(&bytes[bytes.size() - size], value, size);
}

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
