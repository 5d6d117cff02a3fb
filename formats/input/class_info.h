// What class files and dex files declare.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include <gangway/method.h>

#include "class_code.h"

namespace gangway {

// The access flags that the two formats share.
inline constexpr uint32_t kAccessPublic = 0x0001;
inline constexpr uint32_t kAccessPrivate = 0x0002;
inline constexpr uint32_t kAccessProtected = 0x0004;
inline constexpr uint32_t kAccessStatic = 0x0008;
inline constexpr uint32_t kAccessFinal = 0x0010;
inline constexpr uint32_t kAccessSynchronized = 0x0020;
inline constexpr uint32_t kAccessNative = 0x0100;
inline constexpr uint32_t kAccessInterface = 0x0200;
inline constexpr uint32_t kAccessAbstract = 0x0400;

// Text is UTF-8, as in Method.
struct MemberInfo {
  std::string name;
  std::string descriptor;
  uint32_t access_flags = 0;
  bool has_fast_native = false;      // @FastNative. Only read for native methods.
  bool has_critical_native = false;  // @CriticalNative, likewise.

  void NoteAnnotation(std::string_view type) {
    has_fast_native |= type == "Ldalvik/annotation/optimization/FastNative;";
    has_critical_native |= type == "Ldalvik/annotation/optimization/CriticalNative;";
  }

  friend bool operator==(const MemberInfo&, const MemberInfo&) = default;
};

// A primitive's bits, at the low end, or a string's text.
using ConstantValue = std::variant<uint64_t, std::string>;

struct ClassInfo {
  std::string name;        // With slashes: java/lang/String.
  std::string super_name;  // Empty for java/lang/Object and for module-info.
  std::vector<std::string> interfaces;
  uint32_t access_flags = 0;
  std::vector<MemberInfo> fields;
  std::vector<MemberInfo> methods;
  std::map<size_t, ConstantValue> constants;  // Of static fields, by their place in `fields`.
  std::shared_ptr<const ClassCode> code;      // Never of a dex file.
};

// An error ends the reading.
using ClassVisitor = std::function<Status(ClassInfo)>;

}  // namespace gangway
