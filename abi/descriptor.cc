// Method descriptors, by sections 4.2 and 4.3 of the JVM specification.
#include "descriptor.h"

#include "scalars.h"
#include "text.h"

namespace gangway {
namespace {

constexpr size_t kMaxArrayDimensions = 255;

// kPtr for any byte that is no type's letter.
constexpr auto kScalarsByLetter = [] {
  std::array<CScalar, 256> scalars{};
  scalars.fill(CScalar::kPtr);
  for (const ScalarRow& row : kScalarRows) {
    if (row.letter != 0) scalars.at(row.letter) = row.scalar;
  }
  return scalars;
}();

CScalar ScalarOf(Type type) { return kScalarsByLetter[static_cast<uint8_t>(type)]; }
bool IsPrimitive(Type type) { return ScalarOf(type) < CScalar::kPtr; }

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
    const auto first = static_cast<Type>(rest_.empty() ? '\0' : rest_.front());
    if (!IsPrimitive(first)) return ReadReferenceType();
    rest_.remove_prefix(1);
    return first;
  }

 private:
  Type ReadReferenceType() {
    size_t dimensions = 0;
    while (Take('[')) ++dimensions;
    if (dimensions > kMaxArrayDimensions) return Fail("an array has more than 255 dimensions");
    if (rest_.empty()) return Fail("it ends where a type should be");
    if (rest_.front() == 'L') return ReadClassName();
    if (rest_.front() == 'V') return Fail("V (void) can only be the result");
    if (!IsPrimitive(static_cast<Type>(rest_.front()))) {
      return Fail("expected a type: Z, B, C, S, I, J, F, D, Lclass; or [");
    }
    rest_.remove_prefix(1);
    return Type::kReference;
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

CType CTypeOf(Type type) { return type == Type::kVoid ? CType() : ScalarOf(type); }

Result<CSignature> ParseDescriptor(std::string_view descriptor, bool has_receiver) {
  TypeReader reader(descriptor);
  auto malformed = [&](const char* cause) __attribute__((cold, noinline))->Result<CSignature> {
    const std::string where = reader.rest().empty() ? "" : " at " + Quoted(reader.rest());
    return Error{"malformed descriptor " + Quoted(descriptor) + where + ": " + cause};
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
    signature.arguments.emplace_back(ScalarOf(type));
  }
  if (reader.rest().empty()) return malformed("it has no result type (V for void)");
  if (!reader.Take('V')) signature.result = CTypeOf(reader.ReadFieldType());
  if (reader.fault()) return malformed(reader.fault());
  if (!reader.rest().empty()) return malformed("text follows the result type");
  return signature;
}

}  // namespace gangway
