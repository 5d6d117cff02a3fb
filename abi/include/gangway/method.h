// Methods and C functions, and their shapes.
#pragma once

#include <compare>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include <gangway/c_function.h>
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

// Of a type that a method's descriptor can have.
Type JavaType(const CType& type);
CType CTypeOf(Type type);

enum class Kind : uint8_t {
  kNormal = 0,    // The thread leaves the runnable state, so a collector need not wait for it.
  kFast = 1,      // The thread stays runnable, and checks for a suspend request afterwards.
  kCritical = 2,  // No JNIEnv and no checks. Its only references are arrays of primitives.
};

std::string_view Name(Kind kind);

// A C function's convention, if it is not its target's usual one. x86-64 has the first two on every
// system, and 32-bit ARM the last, which passes floats in core registers.
enum class CConvention : uint8_t { kDefault, kMsAbi, kSysvAbi, kAapcs };

// As a list spells it, and empty for the default.
std::string_view Name(CConvention convention);

struct Modifiers {
  Kind kind = Kind::kNormal;
  bool is_static = false;
  bool is_synchronized = false;
  bool captures_errno = false;  // Copy errno into the thread as soon as the native returns.
  bool is_upcall = false;       // C calls the runtime. Not for a method.
  CConvention convention = CConvention::kDefault;

  friend auto operator<=>(const Modifiers&, const Modifiers&) = default;
};

enum class Form : uint8_t { kMethod, kFunction, kUpcall };

// A row of a list. A C function or an upcall has no class, and a CSignature's text as its
// descriptor. Text is UTF-8. A surrogate with no partner, which only class and dex files can hold,
// keeps its three-byte form.
struct Method {
  Form form() const {
    if (!class_name.empty()) return Form::kMethod;
    return modifiers.is_upcall ? Form::kUpcall : Form::kFunction;
  }

  std::string class_name;  // With slashes: java/lang/String.
  std::string name;
  std::string descriptor;
  Modifiers modifiers;

  friend auto operator<=>(const Method&, const Method&) = default;
};

// The method's line in the canonical list format.
std::string ToString(const Method& method);

// The symbols that the JNI specification gives a native: without and with its parameter types.
// Empty if it gives none, as when a part of a name starts with a digit from 0 to 3. Those of a
// critical method with arrays start with `JavaCritical_`, as its `Java_` function takes handles.
std::string JniShortName(const Method& method);
std::string JniLongName(const Method& method);

// All that a stub depends on, so calls of one shape share a stub. Immutable and cheap to copy.
//
//   Shape method = *Shape::Parse("static fast (I[B)J");
//   Shape function = *Shape::Parse("c errno ({f64, f64}, ptr) -> i32");
//   Shape upcall = *Shape::Parse("upcall (ptr, ptr) -> i32");
class Shape {
 public:
  // A line of a list, without the name.
  static Result<Shape> Parse(std::string_view line);
  // A method's, from its descriptor.
  static Result<Shape> Of(std::string_view descriptor, Modifiers modifiers);
  // A C function's or an upcall's. `is_static` means nothing here, and is dropped.
  static Result<Shape> Of(CSignature signature, Modifiers modifiers = {});
  static Result<Shape> Of(const Method& method);

  Form form() const { return form_; }
  const Modifiers& modifiers() const { return modifiers_; }
  const CSignature& signature() const { return types_->signature; }
  const CType& result() const { return signature().result; }
  // The receiver, if there is one, and then the parameters.
  std::span<const CType> arguments() const { return signature().arguments; }
  std::span<const CType> parameters() const { return arguments().subspan(has_receiver() ? 1 : 0); }

  bool is_method() const { return form_ == Form::kMethod; }
  bool is_upcall() const { return form_ == Form::kUpcall; }
  bool is_normal() const { return modifiers_.kind == Kind::kNormal; }
  bool is_critical() const { return modifiers_.kind == Kind::kCritical; }
  bool has_receiver() const { return is_method() && !modifiers_.is_static; }
  // Whether the native gets a JNIEnv, and after it the receiver or else the class.
  bool passes_env() const { return is_method() && !is_critical(); }
  bool passes_class() const { return passes_env() && !has_receiver(); }
  // The same C function as a critical one.
  Shape AsCritical() const {
    Shape critical = *this;
    critical.modifiers_.kind = Kind::kCritical;
    return critical;
  }
  // The number of arguments that are references. A critical method's need no roots.
  int root_count() const;
  // A critical method's native gets each array as a length and the address of its elements.
  bool passes_arrays() const { return is_critical() && widest_element() != 0; }
  Type element_type(size_t parameter) const;  // Void unless it is such an array.
  int widest_element() const;                 // Of those arrays, in bytes, or 0.
  // Whether any value has a vector or an f128 in it, which may fill a whole vector register.
  bool has_vectors() const { return types_->has_vectors; }
  // Fails if the target lacks a type or the convention, or has no one way to pass a value.
  Status CheckOn(Target target) const;

  // The end of its name, which no other signature of its form has, and a hash of that.
  const std::string& type_words() const { return types_->words; }
  uint32_t type_hash() const { return types_->hash; }

  friend bool operator==(const Shape& a, const Shape& b) {
    return a.form_ == b.form_ && a.modifiers_ == b.modifiers_ && a.type_words() == b.type_words();
  }

 private:
  struct Types {
    Types(CSignature&& of, std::string&& named, uint32_t hashed, bool with_vectors)
        : signature(std::move(of)),
          words(std::move(named)),
          hash(hashed),
          has_vectors(with_vectors) {}

    CSignature signature;
    std::string words;
    uint32_t hash;
    bool has_vectors;
  };

  static bool HasVectors(const CSignature& signature);

  Shape(Form form, Modifiers modifiers, CSignature&& signature, std::string&& words);

  std::shared_ptr<const Types> types_;
  Modifiers modifiers_;
  Form form_;
};

// A C identifier that no other shape has, such as `static_fast_V_IIL` or `c_fast_i32_ptr_usize`.
// The result comes first, and a critical method's array is its element's letter in lower case.
std::string Name(const Shape& shape);

}  // namespace gangway
