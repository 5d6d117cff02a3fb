// The generator's own form of a call. A JVM Shape and a CShape both lower to it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include <gangway/c_function.h>
#include <gangway/method.h>

namespace gangway {

// An argument or a result.
struct Parameter {
  static Parameter Of(Type type);

  bool is_void() const { return type.is_void(); }
  bool goes_by_address() const { return GoesByAddress(type); }

  CType type;
  bool is_reference = false;  // A `ptr` to C, and to the runtime an object that may move.
};

enum class Direction : uint8_t { kDown, kUp };

enum class References : uint8_t {
  kNone,     // C gets its declared arguments and nothing else.
  kHandles,  // As in JNI: they become handles, after a JNIEnv and the class or the receiver.
};

struct CallDescription {
  static CallDescription Of(const Shape& shape);
  static CallDescription Of(const CShape& shape);

  bool is_critical() const { return kind == Kind::kCritical; }
  bool is_normal() const { return kind == Kind::kNormal; }
  bool is_jni() const { return references == References::kHandles; }
  bool passes_env() const { return is_jni() && !is_critical(); }
  bool passes_class() const { return passes_env() && !has_receiver; }
  size_t receiver_count() const { return has_receiver ? 1 : 0; }
  std::span<const Parameter> parameters() const {
    return std::span(arguments).subspan(receiver_count());
  }
  int root_count() const;

  Direction direction = Direction::kDown;
  References references = References::kNone;
  Kind kind = Kind::kNormal;
  bool has_receiver = false;
  bool is_synchronized = false;
  bool captures_errno = false;
  Parameter result;
  std::vector<Parameter> arguments;   // The receiver, and then the parameters.
  std::optional<size_t> fixed_count;  // Of a variadic function's parameters.
};

// A type as the call's own language spells it: `I` or `i32`.
std::string Spelling(const CallDescription& call, const Parameter& parameter);

}  // namespace gangway
