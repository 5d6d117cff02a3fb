// How a profile names memory that is not simply at an offset, and what stubs do with it.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include <gangway/result.h>

namespace gangway {

// An address, spelt as in an assembler: `thread+16`, `[[method+8]+16]+4` or `0x7f00a000`.
// Brackets load a pointer.
struct FieldPath {
  enum class Start : uint8_t {
    kNone,
    kThread,
    kMethod,
    kNumber,
    // Only the value of a store can start at these.
    kFrame,           // The frame's method slot.
    kStackPointer,    // As it is at every call that the stub makes.
    kCaller,          // The caller's stack pointer before the call.
    kProgramCounter,  // An address in the stub, which gets a safepoint record.
  };
  static constexpr size_t kMostLoads = 6;

  static Result<FieldPath> Parse(std::string_view text);

  constexpr explicit operator bool() const { return start != Start::kNone; }
  constexpr bool IsOffsetIn(Start record) const {
    return start == record && loads == 0 && std::in_range<int32_t>(first);
  }
  // What is added last.
  constexpr int64_t last() const { return loads == 0 ? first : after_load.at(loads - 1U); }

  friend bool operator==(const FieldPath&, const FieldPath&) = default;

  Start start = Start::kNone;
  int64_t first = 0;  // Added to the start, or the number itself.
  uint8_t loads = 0;
  std::array<int32_t, kMostLoads> after_load{};
};

// A store or a poll that a runtime adds to its stubs.
struct StubStep {
  enum class Kind : uint8_t {
    kStore,     // `ADDRESS = VALUE` stores a pointer.
    kStore32,   // `u32 ADDRESS = NUMBER`
    kAnyBit,    // `ADDRESS & NUMBER` polls 32 bits, and hits if any of these is set.
    kNotEqual,  // `ADDRESS != NUMBER`
  };

  static Result<StubStep> Parse(std::string_view text);

  constexpr bool is_poll() const { return kind == Kind::kAnyBit || kind == Kind::kNotEqual; }

  friend bool operator==(const StubStep&, const StubStep&) = default;

  Kind kind = Kind::kStore;
  FieldPath address;
  FieldPath value;
};

// A list with a fixed capacity, so that a Layout can be a constant.
class StubSteps {
 public:
  static constexpr size_t kCapacity = 8;

  // Steps with semicolons between them.
  static Result<StubSteps> Parse(std::string_view text);

  Status Add(const StubStep& step);

  constexpr bool empty() const { return size_ == 0; }
  constexpr const StubStep* begin() const { return steps_.data(); }
  constexpr const StubStep* end() const { return steps_.data() + size_; }

  friend bool operator==(const StubSteps&, const StubSteps&) = default;

 private:
  std::array<StubStep, kCapacity> steps_{};
  size_t size_ = 0;
};

// The spellings that Parse reads.
std::string ToString(const FieldPath& path);
std::string ToString(const StubStep& step);
std::string ToString(const StubSteps& steps);

}  // namespace gangway
