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
#include "scalars.h"
#include "text.h"
#include "write_bytes.h"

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
/* A method's argument or result, as a jvalue. It fills a slot of 8 bytes. */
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

class HeaderWriter {
 public:
  HeaderWriter(const StubSet& set, int fd)
      : set_(set), out_(fd), c_(set), entry_(set.generator.profile().entry) {}

  Status Write() {
    WriteOpening();
    out_ << (entry_ == Entry::kRegisters
                 ? "\n/* These take the profile's registers, so C can only take their addresses. "
                   "*/\n"
                 : "\n/* Each takes the thread, the method record, any receiver, and the "
                   "arguments. */\n");
    for (const StubSet::NamedShape& shape : set_.shapes) WriteShape(shape);
    const std::vector<std::string> names = HeaderNames(set_.methods);
    for (size_t i = 0; i < names.size(); ++i) WriteMethod(i, names[i]);
    return (out_ << kClosing).Finish();
  }

 private:
  // An argument or the result of a method, as a jvalue has it.
  HeaderOperand JavaOperand(const CType& type) const {
    if (type.is_void()) return {};
    const ScalarRow& row = RowOf(type.scalar());
    const Generator& generator = set_.generator;
    const bool is_narrow = type.is_reference() && generator.layout().reference_size == 4 &&
                           PointerSize(generator.target()) == 8;
    const char* const spelling = type == CScalar::kBool ? "uint8_t" : row.c_name;
    return {is_narrow ? "uint32_t" : spelling, LowerCase({&row.letter, 1})};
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
    // With slots of 4 bytes the unions are no elements of the array, and only the rows need them.
    const bool has_wide_slots =
        entry_ == Entry::kPointers || std::abs(set_.generator.layout().array_slot_size) == 8;
    const auto is_method = [](const Method& row) { return row.form() == Form::kMethod; };
    if ((entry_ == Entry::kArray || entry_ == Entry::kPointers) &&
        (has_wide_slots || std::ranges::any_of(set_.methods, is_method))) {
      out_ << fmt::format(kValueUnion, prefix(),
                          fmt::arg("reference", JavaOperand(CScalar::kReference).type));
    }
    if (set_.generic) {
      out_ << fmt::format(
          "\n/* For gangway_prepare_for, in <gangway/call.h>. */\nextern const struct "
          "gangway_generic_table {};\n",
          set_.Symbol("generic"));
    }
    if (!std::ranges::all_of(set_.methods, is_method) || (set_.generic && has_wide_slots))
      out_ << c_.Opening();
  }

  void WriteShape(const StubSet::NamedShape& named) {
    const Shape shape = *Shape::Of(set_.methods[named.first_method]);
    out_ << c_.NewTypes(shape.signature());
    if (shape.is_upcall()) return;  // Only its trampolines enter an upcall's stub.
    const auto operand = [&](const CType& type) {
      return shape.is_method() ? JavaOperand(type) : c_.OperandOf(type);
    };
    StubPrototype stub = {set_.Symbol(named.name),
                          set_.Symbol(shape.is_method() ? "value" : "c_value"),
                          operand(shape.result())};
    const HeaderOperand any_pointer = {"const void*",
                                       "as_const_ptr"};  // All to data convert to it.
    for (const CType& type : shape.arguments()) {
      stub.arguments.push_back(type == CScalar::kPtr ? any_pointer : operand(type));
    }
    if (entry_ == Entry::kArray) PlaceInArray(shape, stub);
    out_ << set_.Symbol("attributes ") << StubDeclaration(stub, entry_);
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
    stub.has_result_in_array = side.has_result_in_array;
    stub.slot_size = std::abs(set_.generator.layout().array_slot_size);
  }

  void WriteMethod(size_t index, const std::string& name) {
    const Method& method = set_.methods[index];
    out_ << fmt::format("\n/* {} */\n#define {}_index_{} {}\n", CommentText(ToString(method)),
                        set_.prefix, name, index);
    if (method.modifiers.is_upcall) {
      out_ << c_.Upcall(*Shape::Of(method), name);
      return;
    }
    out_ << fmt::format("#define {0}_{1}_{2} {0}_{3}{4}\n", set_.prefix,
                        entry_ == Entry::kRegisters ? "code" : "call", name,
                        set_.shapes[set_.shape_of_method[index]].name, TypedSuffix(entry_));
    if (method.form() != Form::kMethod)
      out_ << c_.PassingMacro(*CSignature::Parse(method.descriptor), name);
  }

  const StubSet& set_;
  TextWriter out_;
  CDeclarations c_;
  Entry entry_;
};

}  // namespace

Status WriteHeader(const StubSet& set, int fd) { return HeaderWriter(set, fd).Write(); }

}  // namespace gangway
