// The arguments and the result of a C function, as text. An aggregate is written as in C's
// initialisers, and a union stands for its first member.
#pragma once

#include <cstddef>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include <gangway/c_function.h>

namespace gangway {

// The bytes of a value of this machine, and all that its pointers point to.
class CValue {
 public:
  // Zero. There is room for a word at least, which is how a stub stores a narrow result.
  explicit CValue(CType type);
  CValue(const CValue&) = delete;
  CValue(CValue&&) = default;  // NOLINT(performance-noexcept-move-constructor): a deque's throws.

  Status Read(std::string_view text);
  std::string Text() const;

  void* data() { return bytes_.data(); }

 private:
  struct alignas(kMaxCAlignment) Aligned {
    std::byte bytes[kMaxCAlignment];
  };

  CType type_;
  std::vector<Aligned> bytes_;
  std::deque<std::string> pointees_;
};

}  // namespace gangway
