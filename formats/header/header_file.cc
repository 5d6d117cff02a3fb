#include "header_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include <gangway/method_table.h>

#include "c_declarations.h"
#include "convention.h"
#include "embedded_headers.h"
#include "method_names.h"
#include "plan/call_sides.h"
#include "platform.h"

namespace gangway {
namespace {

constexpr std::string_view kOpening = R"(/* Written by gangway gen. Do not edit.
 * Target {target}, profile {profile}, entry {entry}. */
#ifndef {prefix}_header_included
#define {prefix}_header_included

{table}
#if GANGWAY_TABLE_VERSION != {version}u
#error "These stubs and <gangway/method_table.h> come from different versions of Gangway"
#endif

#ifdef __cplusplus
extern "C" {{
#endif

extern const gangway_table {prefix}_table;
#define {prefix}_method_count {count}

)";

constexpr std::string_view kAttributes = R"(#ifdef __GNUC__
#define {prefix}_hidden __attribute__((__visibility__("hidden")))
#else
#define {prefix}_hidden
#endif
{convention}#define {prefix}_attributes {prefix}_hidden {prefix}_convention
)";

constexpr std::string_view kUsualConvention = "#define {prefix}_convention\n";

// A hard-float program may call soft-float stubs.
constexpr std::string_view kSoftFloatConvention = R"(#ifndef __ARM_PCS_VFP
#define {prefix}_convention
#elif defined(__GNUC__)
#define {prefix}_convention __attribute__((__pcs__("aapcs")))
#else
#error "This compiler cannot call soft-float stubs: generate them with --target arm"
#endif
)";

constexpr std::string_view kValueUnion = R"(
/* An element of a stub's argument array, laid out as a jvalue. */
typedef union {prefix}_value {{
  uint8_t z;
  int8_t b;
  uint16_t c;
  int16_t s;
  int32_t i;
  int64_t j;
  float f;
  double d;
  {reference} l;
  uint64_t bits;
  uint32_t halves[2];
}} {prefix}_value;
)";

constexpr std::string_view kClosing = R"(
#ifdef __cplusplus
}
#endif

#endif
)";

// Leaves only ASCII that cannot end or nest a comment, form a trigraph or join two lines.
std::string CommentText(std::string_view text) {
  std::string safe;
  for (const unsigned char c : text) {
    if (c < 0x20 || c >= 0x7f || c == '*' || c == '?' || c == '\\') {
      safe += fmt::format("\\x{:02x}", c);
    } else {
      safe += static_cast<char>(c);
    }
  }
  return safe;
}

struct TextSink {
  const std::function<void(std::string_view)>& write;

  const TextSink& operator<<(std::string_view text) const {
    write(text);
    return *this;
  }
};

class HeaderWriter {
 public:
  HeaderWriter(const StubSet& set, TextSink out)
      : set_(set), out_(out), c_(set), entry_(set.generator.profile().entry) {}

  void Write() {
    WriteOpening();
    out_ << (entry_ == Entry::kRegisters
                 ? "\n/* These take the profile's registers, so C can only take their addresses. "
                   "*/\n"
                 : "\n/* Each takes the thread, the method record, any receiver, and the "
                   "arguments. */\n");
    for (const StubSet::NamedShape& shape : set_.shapes) WriteShape(shape);
    const std::vector<std::string> names = HeaderNames(set_.methods);
    for (size_t i = 0; i < names.size(); ++i) WriteMethod(i, names[i]);
    out_ << kClosing;
  }

 private:
  std::string_view SpellingOf(Type type) const {
    switch (type) {
      case Type::kVoid: return "void";
      case Type::kBoolean: return "uint8_t";
      case Type::kByte: return "int8_t";
      case Type::kChar: return "uint16_t";
      case Type::kShort: return "int16_t";
      case Type::kInt: return "int32_t";
      case Type::kLong: return "int64_t";
      case Type::kFloat: return "float";
      case Type::kDouble: return "double";
      case Type::kReference: break;
    }
    const Generator& generator = set_.generator;
    const bool is_narrow = generator.layout().reference_size < PointerSize(generator.target());
    return is_narrow ? "uint32_t" : "void*";
  }

  void WriteOpening() {
    const Platform& platform = PlatformOf(set_.generator.target());
    auto prefix = [this] { return fmt::arg("prefix", set_.prefix); };
    out_ << fmt::format(kOpening, prefix(), fmt::arg("target", platform.name),
                        fmt::arg("profile", CommentText(set_.generator.profile().name)),
                        fmt::arg("entry", Name(entry_)), fmt::arg("table", kMethodTableText),
                        fmt::arg("version", GANGWAY_TABLE_VERSION),
                        fmt::arg("count", set_.methods.size()));
    const std::string convention = platform.abi.c.floats == FloatArguments::kCoreRegisters
                                       ? fmt::format(kSoftFloatConvention, prefix())
                                       : fmt::format(kUsualConvention, prefix());
    out_ << fmt::format(kAttributes, prefix(), fmt::arg("convention", convention));
    if (entry_ == Entry::kArray || entry_ == Entry::kPointers) {
      out_ << fmt::format(kValueUnion, prefix(),
                          fmt::arg("reference", SpellingOf(Type::kReference)));
    }
    if (std::ranges::any_of(set_.methods,
                            [](const Method& m) { return m.form() != Form::kMethod; }))
      out_ << c_.Opening();
  }

  HeaderOperand OperandOf(Type type) const {
    const auto letter = static_cast<char>(static_cast<char>(type) - 'A' + 'a');
    return {std::string(SpellingOf(type)), {letter}};
  }

  StubPrototype PrototypeOf(const Shape& shape, const std::string& symbol) const {
    StubPrototype stub = {symbol, set_.Symbol("attributes"), set_.Symbol("value"),
                          OperandOf(JavaType(shape.result()))};
    for (const CType& type : shape.arguments()) stub.arguments.push_back(OperandOf(JavaType(type)));
    return stub;
  }

  void WriteShape(const StubSet::NamedShape& named) {
    const Shape shape = *Shape::Of(set_.methods[named.first_method]);
    const std::string symbol = set_.Symbol(named.name);
    if (!shape.is_method()) out_ << c_.NewTypes(shape.signature());
    if (shape.is_upcall()) return;  // Only its trampolines enter an upcall's stub.
    StubPrototype stub =
        shape.is_method() ? PrototypeOf(shape, symbol) : c_.PrototypeOf(shape.signature(), symbol);
    if (entry_ == Entry::kArray) PlaceInArray(shape, stub);
    out_ << StubDeclaration(stub, entry_);
  }

  // From the layout that the stub was made with, so that the two cannot disagree.
  void PlaceInArray(const Shape& shape, StubPrototype& stub) const {
    const RuntimeSide side = LayOutStub(set_.generator.context(), shape).runtime;
    const auto place = [](const Value& value, HeaderOperand& operand) {
      operand.array_offset = static_cast<int>(value.location().value);
      for (const Binding& part : value.bindings()) operand.array_size += part.size;
    };
    if (stub.result.is_by_address) place(side.result, stub.result);
    for (size_t i = 0; i < stub.arguments.size(); ++i) place(side.arguments[i], stub.arguments[i]);
    stub.slot_size = std::abs(set_.generator.layout().array_slot_size);
  }

  void WriteMethod(size_t index, const std::string& name) {
    const Method& method = set_.methods[index];
    out_ << fmt::format("\n/* {} */\n#define {}_index_{} {}\n", CommentText(ToString(method)),
                        set_.prefix, name, index);
    if (method.modifiers.is_upcall) {
      out_ << c_.Upcall(*CSignature::Parse(method.descriptor), name);
      return;
    }
    out_ << fmt::format("#define {0}_{1}_{2} {0}_{3}{4}\n", set_.prefix,
                        entry_ == Entry::kRegisters ? "code" : "call", name,
                        set_.shapes[set_.shape_of_method[index]].name, TypedSuffix(entry_));
    if (method.form() != Form::kMethod)
      out_ << c_.PassingMacro(*CSignature::Parse(method.descriptor), name);
  }

  const StubSet& set_;
  TextSink out_;
  CDeclarations c_;
  Entry entry_;
};

}  // namespace

void WriteHeader(const StubSet& set, const std::function<void(std::string_view)>& write) {
  HeaderWriter(set, {write}).Write();
}

}  // namespace gangway
