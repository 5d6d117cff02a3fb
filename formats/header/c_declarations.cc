#include "c_declarations.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <utility>

#include <gangway/upcall_table.h>

#include "c_type_node.h"
#include "embedded_headers.h"
#include "method_names.h"
#include "platform.h"
#include "scalars.h"

namespace gangway {
namespace {

// Not <stdbool.h>, whose macros would clash with a library that has a `bool` of its own.
constexpr std::string_view kCOpening = R"(
#if defined(__GNUC__) || defined(__clang__)
#define {prefix}_copy __builtin_memcpy
#define {prefix}_extension __extension__
#else
#define {prefix}_extension
static inline void* {prefix}_copy(void* to, const void* from, uintptr_t size) {{
  while (size--) ((unsigned char*)to)[size] = ((const unsigned char*)from)[size];
  return to;
}}
#endif

/* {prefix}_cast(Type, value) gives a value's bytes as another type, which must be as large. */
#ifdef __cplusplus
typedef bool {prefix}_bool;
#define {prefix}_no_size char none[0];
#define {prefix}_of_no_size extern "C++" /* Or clang warns that it has one. */
extern "C++" {{
template <typename To, typename From>
inline To {prefix}_cast_to(const From& from) {{
  static_assert(sizeof(To) == sizeof(From), "the types differ in size");
  To to;
  {prefix}_copy(static_cast<void*>(&to), &from, sizeof to);
  return to;
}}
}}
#define {prefix}_cast(Type, ...) {prefix}_cast_to<Type>(__VA_ARGS__)
#define {prefix}_cast_from(From, Type, ...) {prefix}_cast(Type, __VA_ARGS__)
#else
typedef _Bool {prefix}_bool;
#define {prefix}_no_size
#define {prefix}_of_no_size
#define {prefix}_either(From, Type, size) \
  union {{ From from; Type to; char the_types_differ_in_size[sizeof(Type) == size ? 1 : -1]; }}
#define {prefix}_cast_from(From, Type, ...) \
  (({prefix}_either(From, Type, sizeof(From))){{__VA_ARGS__}}.to)
#ifdef __GNUC__
#define {prefix}_cast(Type, ...) \
  (__extension__ {prefix}_cast_from(__typeof__(__VA_ARGS__), Type, __VA_ARGS__))
#else /* C99 cannot name the value's type, so here it takes the value's address. */
#define {prefix}_cast(Type, ...) \
  (*(Type*){prefix}_copy(&({prefix}_either(char, Type, sizeof(__VA_ARGS__))){{0}}.to, \
                         &(__VA_ARGS__), sizeof(Type)))
#endif
#endif
)";

constexpr std::string_view kUpcallOpening = R"(
{callback}
{table}
#if GANGWAY_UPCALL_TABLE_VERSION != {version}u
#error "These stubs and <gangway/upcall_table.h> come from different versions of Gangway"
#endif

extern const gangway_upcall_table {prefix}_upcalls;
)";

std::string AttributeText(const std::string& attribute) {
  return attribute.empty() ? "" : " __attribute__((" + attribute + "))";
}

// It changes nothing in C, and in C++ it would take a byte.
bool IsNothing(const CType& member) {
  return member.form() != CType::Form::kScalar && member.given_alignment() <= 1 &&
         member.attributes().alignment <= 1 && (!member.has_elements() || member.count() != 0) &&
         std::ranges::all_of(member.members(), IsNothing);
}

// Whether ISO C allows its own members, whatever those are made of.
bool IsStandard(const CType& record) {
  return !std::ranges::all_of(record.members(), IsNothing) &&
         std::ranges::none_of(record.members(), [](const CType& member) {
           return member.is_bit_field() || HasPart(member, [](const CType& part) {
                    return part.has_elements() && part.count() == 0;
                  });
         });
}

// To stand before an upcall's type.
std::string ConventionText(CConvention convention) {
  if (convention == CConvention::kDefault) return "";
  return AttributeText(convention == CConvention::kAapcs ? "__pcs__(\"aapcs\")"
                                                         : fmt::format("__{}__", Name(convention)));
}

bool HasAggregate(const CSignature& signature) {
  return signature.result.is_aggregate() ||
         std::ranges::any_of(signature.arguments, &CType::is_aggregate);
}

}  // namespace

std::string CDeclarations::Opening() const {
  auto prefix = [this] { return fmt::arg("prefix", set_.prefix); };
  std::string text = fmt::format(kCOpening, prefix());
  if (entry_ == Entry::kArray || entry_ == Entry::kPointers) {
    text += "\n/* A C function's argument or result. It fills a slot of 8 bytes. */\n";
    text += fmt::format("typedef union {}_c_value {{\n", set_.prefix);
    for (const ScalarRow& row : kCScalarRows) {
      const HeaderOperand scalar = OperandOf(row.scalar);
      if (!scalar.is_by_address) text += fmt::format("  {} {};\n", scalar.type, scalar.member);
    }
    text += "  const void* as_const_ptr;\n  uint64_t bits;\n  uint32_t halves[2];\n";
    text += fmt::format("}} {}_c_value;\n", set_.prefix);
  }
  if (!set_.has_upcalls()) return text;

  return text + fmt::format(kUpcallOpening, prefix(), fmt::arg("callback", kCallbackText),
                            fmt::arg("table", kUpcallTableText),
                            fmt::arg("version", GANGWAY_UPCALL_TABLE_VERSION));
}

std::string CDeclarations::NameOf(const CType& type) const {
  if (type.is_void()) return "void";
  // mingw's own long double is not the target's.
  const bool is_coff = PlatformOf(set_.generator.target()).object_format == ObjectFormat::kCoff;
  if (type.is_aggregate()) return set_.Symbol(TypeWords(type));
  if (is_coff && type.scalar() == CScalar::kLongDouble) return "double";
  const ScalarRow& row = RowOf(type.scalar());
  return row.c_name ? row.c_name : set_.Symbol(std::string(row.name));
}

// For a type that only GNU C has. Only on x86 is a long double not an f128.
std::string CDeclarations::GnuDefinition(const CType& type, const std::string& name) {
  const bool is_x86 = IsaOf(set_.generator.target()).has_segments;
  const bool is_complex = type.form() == CType::Form::kComplex;
  const CType& part = type.is_aggregate() ? type.members()[0] : type;
  std::string spelling;
  std::string attribute;
  switch (part.scalar()) {
    case CScalar::kI128: spelling = "__int128"; break;
    case CScalar::kU128: spelling = "unsigned __int128"; break;
    case CScalar::kF16: spelling = "_Float16"; break;
    case CScalar::kF128:
      spelling = is_x86 ? "float" : "long double";
      if (is_x86) attribute = is_complex ? "__mode__(__TC__)" : "__mode__(__TF__)";
      break;
    default: spelling = NameOf(part);
  }
  if (type.form() == CType::Form::kVector) {
    attribute = fmt::format("__vector_size__({})", type.SizeOn(set_.generator.target()));
  }
  return fmt::format("__extension__ typedef {}{} {}{};\n", is_complex ? "_Complex " : "", spelling,
                     name, AttributeText(attribute));
}

// Inner aggregates are numbered, as their names would grow with the square of the depth.
std::string CDeclarations::Member(const CType& member, size_t number, std::string& inner_types) {
  std::string suffix = member.is_bit_field() ? fmt::format(" : {}", member.bit_width()) : "";
  const CType* element = &member;
  for (; element->form() == CType::Form::kArray; element = element->members().data()) {
    suffix += fmt::format("[{}]", element->count());
  }
  if (member.given_alignment() != 0) {
    suffix += AttributeText(fmt::format("__packed__, __aligned__({})", member.given_alignment()));
  }
  const bool is_inner = GoesByAddress(*element) && element->scalar() != CScalar::kLongDouble;
  const std::string type =
      is_inner ? set_.Symbol(fmt::format("inner_{}", inner_count_++)) : NameOf(*element);
  if (is_inner) inner_types += Definition(*element, type);
  return fmt::format(" {} {}{};", type, member.is_unnamed() ? "" : fmt::format("m{}", number),
                     suffix);
}

// Inner aggregates are defined first, as a pragma would pack them too. More compilers know the
// pragma than the attribute, which differs only for a member that is given an alignment.
std::string CDeclarations::Definition(const CType& type, const std::string& name) {
  if (!type.is_aggregate() || type.has_elements()) return GnuDefinition(type, name);
  std::string text;
  std::string members;
  for (size_t i = 0; i < type.count(); ++i) {
    if (!IsNothing(type.members()[i])) members += Member(type.members()[i], i, text);
  }
  const bool has_no_size = type.SizeOn(set_.generator.target()) == 0;
  if (has_no_size) members += " " + set_.Symbol("no_size");
  auto [is_packed, pack, alignment] = type.attributes();
  if (is_packed && pack == 0 && std::ranges::none_of(type.members(), &CType::given_alignment)) {
    pack = std::exchange(is_packed, false) ? 1 : 0;
  }
  const std::string attributes =
      AttributeText(is_packed ? "__packed__" : "") +
      AttributeText(alignment != 0 ? fmt::format("__aligned__({})", alignment) : "");
  if (pack != 0) text += fmt::format("#pragma pack(push, {})\n", pack);
  if (has_no_size) text += set_.Symbol("of_no_size ");
  text += fmt::format(
      "{}typedef {}{} {{{} }} {};\n", IsStandard(type) ? "" : set_.Symbol("extension "),
      type.form() == CType::Form::kUnion ? "union" : "struct", attributes, members, name);
  return pack != 0 ? text + "#pragma pack(pop)\n" : text;
}

// C99 has no static assertion, but refuses an array of a negative size.
std::string CDeclarations::NewTypes(const CSignature& signature) {
  std::string text;
  auto define = [&](const CType& type) {
    if (!GoesByAddress(type) || type == CScalar::kLongDouble) return;
    const auto [name, is_new] = defined_.insert(NameOf(type));
    if (!is_new) return;
    text += Definition(type, *name);
    text += fmt::format("typedef char {0}_has_its_size[sizeof({0}) == {1} ? 1 : -1];\n", *name,
                        type.SizeOn(set_.generator.target()));
  };
  define(signature.result);
  for (const CType& type : signature.arguments) define(type);
  return text;
}

HeaderOperand CDeclarations::OperandOf(const CType& type) const {
  if (type.is_void()) return {};
  if (GoesByAddress(type)) return {NameOf(type), "as_ptr", /*is_by_address=*/true};
  return {NameOf(type), "as_" + std::string(Name(type.scalar()))};
}

std::string CDeclarations::PassingMacro(const CSignature& signature,
                                        const std::string& name) const {
  if (entry_ == Entry::kRegisters || !HasAggregate(signature)) return "";
  const std::string cast = set_.Symbol("cast");
  std::string parameters = "thread, method";
  std::string call = set_.Symbol("call_" + name) + "(thread, method";
  for (size_t i = 0; i < signature.arguments.size(); ++i) {
    const CType& type = signature.arguments[i];
    parameters += fmt::format(", a{}", i);
    call += type.is_aggregate() ? fmt::format(", {}({}, a{})", cast, NameOf(type), i)
                                : fmt::format(", a{}", i);
  }
  const std::string macro = set_.Symbol("pass_" + name);
  return signature.result.is_aggregate()
             ? fmt::format("#define {}(Result, {}) {}_from({}, Result, {}))\n", macro, parameters,
                           cast, NameOf(signature.result), call)
             : fmt::format("#define {}({}) {})\n", macro, parameters, call);
}

std::string CDeclarations::Upcall(const Shape& shape, const std::string& name) const {
  const CSignature& signature = shape.signature();
  const std::string result = NameOf(signature.result);
  std::string parameters;  // Each has a comma before it.
  std::string declared;
  for (size_t i = 0; i <= signature.arguments.size(); ++i) {
    if (i == signature.fixed_count) declared = parameters + ", ...";
    if (i < signature.arguments.size()) parameters += ", " + NameOf(signature.arguments[i]);
  }
  if (!signature.fixed_count) declared = parameters.empty() ? ", void" : parameters;
  std::string text = fmt::format(
      "{0}_attributes{4} {1} {0}_upcall_{2}({3});\n"
      "extern {0}_hidden gangway_callback {0}_callback_{2};\n",
      set_.prefix, result, name, declared.substr(2), ConventionText(shape.modifiers().convention));
  auto handler = [&](const std::string& returns, const std::string& rest) {
    return fmt::format("typedef {0}_convention {1} {0}_handler_{2}(void*, void*{3});\n",
                       set_.prefix, returns, name, rest);
  };
  switch (entry_) {
    case Entry::kC: return text + handler(result, parameters);
    case Entry::kArray: {
      const Layout& layout = set_.generator.layout();
      const std::string slot =
          std::abs(layout.array_slot_size) == 4 ? "uint32_t" : set_.Symbol("c_value");
      return text +
             handler("uint64_t", (layout.array_result_in_slots ? ", " : ", const ") + slot + '*');
    }
    case Entry::kPointers: return text + handler("void", ", void*, void* const*");
    case Entry::kRegisters: break;
  }
  return text;
}

}  // namespace gangway
