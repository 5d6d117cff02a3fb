#include "c_declarations.h"

#include <fmt/core.h>

#include <algorithm>

#include <gangway/upcall_table.h>

#include "embedded_headers.h"
#include "method_names.h"
#include "platform.h"
#include "scalars.h"

namespace gangway {
namespace {

// Not <stdbool.h>, whose macros would clash with a library that has a `bool` of its own.
constexpr std::string_view kCOpening = R"(
#ifdef __GNUC__
#define {prefix}_copy __builtin_memcpy
#else
static inline void* {prefix}_copy(void* to, const void* from, uintptr_t size) {{
  while (size--) ((unsigned char*)to)[size] = ((const unsigned char*)from)[size];
  return to;
}}
#endif

/* {prefix}_cast(Type, value) gives a value's bytes as another type, which must be as large. */
#ifdef __cplusplus
typedef bool {prefix}_bool;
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

bool HasAggregate(const CSignature& signature) {
  return signature.result.is_aggregate() ||
         std::ranges::any_of(signature.arguments, &CType::is_aggregate);
}

}  // namespace

std::string CDeclarations::Opening() const {
  auto prefix = [this] { return fmt::arg("prefix", set_.prefix); };
  std::string text = fmt::format(kCOpening, prefix());
  if (entry_ == Entry::kArray || entry_ == Entry::kPointers) {
    text += "\n/* A C function's argument or result, as an element of an array. */\n";
    text += fmt::format("typedef union {}_c_value {{\n", set_.prefix);
    for (const ScalarRow& row : kCScalarRows) {
      const HeaderOperand scalar = OperandOf(row.scalar);
      if (!scalar.is_by_address) text += fmt::format("  {} {};\n", scalar.type, scalar.member);
    }
    text += "  const void* as_const_ptr;\n  uint64_t bits;\n  uint32_t halves[2];\n";
    text += fmt::format("}} {}_c_value;\n", set_.prefix);
  }
  if (!set_.trampoline) return text;

  return text + fmt::format(kUpcallOpening, prefix(), fmt::arg("callback", kCallbackText),
                            fmt::arg("table", kUpcallTableText),
                            fmt::arg("version", GANGWAY_UPCALL_TABLE_VERSION));
}

std::string CDeclarations::NameOf(const CType& type) const {
  if (type.is_void()) return "void";
  // mingw's own long double is not the target's.
  const bool is_coff = PlatformOf(set_.generator.target()).object_format == ObjectFormat::kCoff;
  if (is_coff && type == CScalar::kLongDouble) return "double";
  const bool is_defined_here = type.is_aggregate() || type == CScalar::kBool;
  return is_defined_here ? set_.Symbol(TypeWords(type)) : RowOf(type.scalar()).c_name;
}

// Inner aggregates are defined first, as a pragma would pack them too. They are numbered, as their
// names would grow with the square of the depth.
std::string CDeclarations::Definition(const CType& aggregate, const std::string& name) {
  std::string inner_types;
  std::string members;
  size_t number = 0;
  for (const CType& member : aggregate.members()) {
    std::string counts;
    const CType* element = &member;
    for (; element->form() == CType::Form::kArray; element = element->members().data()) {
      counts += fmt::format("[{}]", element->count());
    }
    const std::string type = element->is_aggregate()
                                 ? set_.Symbol(fmt::format("inner_{}", inner_count_++))
                                 : NameOf(*element);
    if (element->is_aggregate()) inner_types += Definition(*element, type);
    members += fmt::format(" {} m{}{};", type, number++, counts);
  }
  const char* const keyword = aggregate.form() == CType::Form::kUnion ? "union" : "struct";
  const std::string text = fmt::format("typedef {} {{{} }} {};\n", keyword, members, name);
  if (aggregate.form() != CType::Form::kPacked) return inner_types + text;
  return inner_types + "#pragma pack(push, 1)\n" + text + "#pragma pack(pop)\n";
}

// C99 has no static assertion, but refuses an array of a negative size.
std::string CDeclarations::NewTypes(const CSignature& signature) {
  std::string text;
  auto define = [&](const CType& type) {
    if (!type.is_aggregate()) return;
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

std::string CDeclarations::Upcall(const CSignature& signature, const std::string& name) const {
  const std::string result = NameOf(signature.result);
  std::string parameters;  // Each has a comma before it.
  for (const CType& type : signature.arguments) parameters += ", " + NameOf(type);
  std::string text = fmt::format(
      "{0}_attributes {1} {0}_upcall_{2}({3});\n"
      "extern {0}_hidden gangway_callback {0}_callback_{2};\n",
      set_.prefix, result, name, parameters.empty() ? "void" : parameters.substr(2));
  auto handler = [&](const std::string& returns, const std::string& rest) {
    return fmt::format("typedef {0}_convention {1} {0}_handler_{2}(void*, void*{3});\n",
                       set_.prefix, returns, name, rest);
  };
  switch (entry_) {
    case Entry::kC: return text + handler(result, parameters);
    case Entry::kArray: return text + handler("uint64_t", ", const " + set_.Symbol("c_value*"));
    case Entry::kPointers: return text + handler("void", ", void*, void* const*");
    case Entry::kRegisters: break;
  }
  return text;
}

}  // namespace gangway
