// xbyak spends some 300 instructions on encoding one, as it first finds out what its operands are.
// Stubs use the same few hundred again and again, so their bytes are remembered.
#pragma once

#include <algorithm>
#include <array>
#include <span>
#include <vector>

#include "move_resolver.h"

namespace gangway {

class EncodingMemo {
 public:
  // All that an instruction's bytes depend on: what it does, and its operands' two numbers.
  struct Key {
    Key() = default;
    Key(uint8_t operation, const Move& move, int64_t to_number, int64_t from_number)
        : form(Bytes4(move.to.kind, move.to.reg.index(), move.from.kind, move.from.reg.index()) |
               Bytes4(move.size, move.width, move.extension, operation) << 32),
          to(to_number),
          from(from_number) {}

    friend bool operator==(const Key&, const Key&) = default;

    uint64_t form = 0;
    uint64_t to = 0;
    uint64_t from = 0;
  };

  struct Bytes {
    std::array<uint8_t, 15> code;
    uint8_t size;
  };

  const Bytes* Find(const Key& key) const {
    const uint16_t number = numbers_[IndexOf(key)];
    if (number == 0) return nullptr;
    const Slot& slot = slots_[number - 1];
    return slot.key == key ? &slot.bytes : nullptr;
  }

  // It may take another's place.
  void Add(const Key& key, std::span<const uint8_t> code) {
    Slot slot = {key, {.size = static_cast<uint8_t>(code.size())}};
    if (code.size() > slot.bytes.code.size()) return;
    std::ranges::copy(code, slot.bytes.code.begin());
    uint16_t& number = numbers_[IndexOf(slot.key)];
    if (number == 0) {
      slots_.emplace_back();
      number = static_cast<uint16_t>(slots_.size());
    }
    slots_[number - 1] = slot;
  }

 private:
  struct Slot {
    Key key;
    Bytes bytes;
  };
  static constexpr int kBits = 12;

  static uint64_t Bytes4(auto a, auto b, auto c, auto d) {
    return uint32_t{static_cast<uint8_t>(a)} | uint32_t{static_cast<uint8_t>(b)} << 8 |
           uint32_t{static_cast<uint8_t>(c)} << 16 | uint32_t{static_cast<uint8_t>(d)} << 24;
  }
  static size_t IndexOf(const Key& key) {
    constexpr uint64_t kOdd = 0x9e3779b97f4a7c15;
    return (key.form + (key.to << 3) + (key.from << 19)) * kOdd >> (64 - kBits);
  }

  // Slots are made as they are needed, so that a process's first stub touches little memory.
  std::array<uint16_t, 1 << kBits> numbers_{};
  std::vector<Slot> slots_;
};

}  // namespace gangway
