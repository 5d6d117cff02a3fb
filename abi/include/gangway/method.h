#pragma once

#include <algorithm>
#include <array>
#include <compare>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include <gangway/result.h>

namespace gangway {

// The values are the descriptor's letters. Arrays are references.
enum class Type : char {
  kVoid = 'V',
  kBoolean = 'Z',
  kByte = 'B',
  kChar = 'C',
  kShort = 'S',
  kInt = 'I',
  kLong = 'J',
  kFloat = 'F',
  kDouble = 'D',
  kReference = 'L',
};

// The JVM's limit. A long or a double takes two slots, and the receiver one.
inline constexpr int kMaxArgumentSlots = 255;

// A method descriptor without its class names. It never allocates.
class Signature {
 public:
  static Result<Signature> Parse(std::string_view descriptor);

  Type result() const { return result_; }
  std::span<const Type> parameters() const { return {parameters_.data(), count_}; }
  int slots() const { return slots_; }

  friend bool operator==(const Signature& a, const Signature& b) {
    return a.result_ == b.result_ && std::ranges::equal(a.parameters(), b.parameters());
  }

 private:
  Type result_ = Type::kVoid;
  uint8_t count_ = 0;
  uint8_t slots_ = 0;
  std::array<Type, kMaxArgumentSlots> parameters_{};
};

enum class Kind : uint8_t {
  kNormal = 0,    // The thread leaves the runnable state, so a collector need not wait for it.
  kFast = 1,      // The thread stays runnable, and checks for a suspend request afterwards.
  kCritical = 2,  // No JNIEnv, no references and no checks.
};

std::string_view Name(Kind kind);

struct Modifiers {
  Kind kind = Kind::kNormal;
  bool is_static = false;
  bool is_synchronized = false;
  bool captures_errno = false;  // Copy errno into the thread as soon as the native returns.
  bool is_upcall = false;       // C calls the runtime. Only for a CShape.

  friend auto operator<=>(const Modifiers&, const Modifiers&) = default;
};

// Text is UTF-8. A surrogate with no partner, which only class and dex files can hold, keeps its
// three-byte form.
struct Method {
  std::string class_name;  // With slashes: java/lang/String.
  std::string name;
  std::string descriptor;
  Modifiers modifiers;

  friend auto operator<=>(const Method&, const Method&) = default;
};

// The method's line in the canonical list format.
std::string ToString(const Method& method);

// The symbols that the JNI specification gives a native: without and with its parameter types.
// Empty if it gives none, as when a part of a name starts with a digit from 0 to 3.
std::string JniShortName(const Method& method);
std::string JniLongName(const Method& method);

// All that a stub depends on. Methods of one shape share a stub.
class Shape {
 public:
  // Refuses a malformed descriptor, too many arguments, and a critical method that breaks its
  // rules.
  static Result<Shape> Of(std::string_view descriptor, Modifiers modifiers);
  static Result<Shape> Of(const Method& method) { return Of(method.descriptor, method.modifiers); }

  const Signature& signature() const { return signature_; }
  const Modifiers& modifiers() const { return modifiers_; }

  // The number of references in the stub's frame: the receiver and the reference parameters.
  int root_count() const;

  friend bool operator==(const Shape&, const Shape&) = default;

 private:
  Shape(const Signature& signature, Modifiers modifiers)
      : signature_(signature), modifiers_(modifiers) {}

  Signature signature_;
  Modifiers modifiers_;
};

// A C identifier that no other shape has, such as `static_fast_V_IIL`: the result comes first.
std::string Name(const Shape& shape);

}  // namespace gangway
