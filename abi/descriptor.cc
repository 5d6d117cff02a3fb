// Method descriptors, by sections 4.2 and 4.3 of the JVM specification.
#include "descriptor.h"

#include "scalars.h"
#include "text.h"

namespace gangway {
namespace {

constexpr size_t kMaxArrayDimensions = 255;

// Reads types from the front of a descriptor. A fault is a static string, so success is cheap.
class TypeReader {
 public:
  explicit TypeReader(std::string_view text) : rest_(text) {}

  const char* fault() const { return fault_; }
  std::string_view rest() const { return rest_; }

  bool Take(char c) {
    if (!rest_.starts_with(c)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  Type ReadFieldType() {
    size_t dimensions = 0;
    while (Take('[')) ++dimensions;
    if (dimensions > kMaxArrayDimensions) return Fail("an array has more than 255 dimensions");
    const Type element = ReadElementType();
    return dimensions == 0 ? element : Type::kReference;
  }

 private:
  Type ReadElementType() {
    if (rest_.empty()) return Fail("it ends where a type should be");
    const auto type = static_cast<Type>(rest_.front());
    switch (type) {
      case Type::kBoolean:
      case Type::kByte:
      case Type::kChar:
      case Type::kShort:
      case Type::kInt:
      case Type::kLong:
      case Type::kFloat:
      case Type::kDouble: rest_.remove_prefix(1); return type;
      case Type::kReference: return ReadClassName();
      case Type::kVoid: return Fail("V (void) can only be the result");
    }
    return Fail("expected a type: Z, B, C, S, I, J, F, D, Lclass; or [");
  }

  Type ReadClassName() {
    bool part_is_empty = true;
    for (size_t i = 1; i < rest_.size(); ++i) {
      const char c = rest_[i];
      if (c > '[') {  // Lower case, which is most of a name.
        part_is_empty = false;
        continue;
      }
      if (c == '.') return Fail("a class name has '.' in place of '/'");
      if (c == '[' || c == '\0') return Fail("a class name has '[' or a zero byte in it");
      if ((c == '/' || c == ';') && part_is_empty) return Fail("a class name has an empty part");
      if (c == ';') {
        rest_.remove_prefix(i + 1);
        return Type::kReference;
      }
      part_is_empty = c == '/';
    }
    return Fail("a class name has no closing ';'");
  }

  Type Fail(const char* fault) {
    fault_ = fault;
    return Type::kVoid;
  }

  std::string_view rest_;
  const char* fault_ = nullptr;
};

}  // namespace

Type JavaType(const CType& type) {
  return type.is_void() ? Type::kVoid : static_cast<Type>(RowOf(type.scalar()).letter);
}

CType CTypeOf(Type type) {
  static constexpr auto kByLetter = [] {
    std::array<CScalar, 128> scalars{};
    for (const ScalarRow& row : kScalarRows) scalars.at(row.letter) = row.scalar;
    return scalars;
  }();
  return type == Type::kVoid ? CType() : kByLetter[static_cast<size_t>(type)];
}

Result<CSignature> ParseDescriptor(std::string_view descriptor, bool has_receiver) {
  TypeReader reader(descriptor);
  auto malformed = [&](std::string_view cause) {
    const std::string where = reader.rest().empty() ? "" : " at " + Quoted(reader.rest());
    return Error{"malformed descriptor " + Quoted(descriptor) + where + ": " + std::string(cause)};
  };
  if (!reader.Take('(')) return malformed("it must start with '('");

  CSignature signature;
  signature.arguments.reserve(std::min<size_t>(descriptor.size(), 10));
  if (has_receiver) signature.arguments.emplace_back(CScalar::kReference);
  int slots = has_receiver ? 1 : 0;
  while (!reader.Take(')')) {
    if (reader.rest().empty()) return malformed("it has no ')'");
    const Type type = reader.ReadFieldType();
    if (reader.fault()) return malformed(reader.fault());
    slots += type == Type::kLong || type == Type::kDouble ? 2 : 1;
    if (slots > kMaxArgumentSlots) {
      return Error{"descriptor " + Quoted(descriptor) + " takes more than 255 argument slots" +
                   (has_receiver ? " with its receiver" : "")};
    }
    signature.arguments.push_back(CTypeOf(type));
  }
  if (reader.rest().empty()) return malformed("it has no result type (V for void)");
  if (!reader.Take('V')) signature.result = CTypeOf(reader.ReadFieldType());
  if (reader.fault()) return malformed(reader.fault());
  if (!reader.rest().empty()) return malformed("text follows the result type");
  return signature;
}

}  // namespace gangway
