#include "header_file.h"

#include <fmt/core.h>

#include <gangway/method_table.h>

#include "method_names.h"
#include "method_table_text.h"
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

// For a convention that the compiler may not have by default.
constexpr std::string_view kConventionAttributes = R"(#ifdef {macro}
#define {prefix}_attributes __attribute__((__visibility__("hidden"), {convention}))
#else
#define {prefix}_attributes
#endif
)";

constexpr std::string_view kAttributes =
    R"(#define {prefix}_attributes __attribute__((__visibility__("hidden")))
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

char UnionMember(Type type) { return static_cast<char>(static_cast<char>(type) - 'A' + 'a'); }

// The receiver, and then the parameters.
std::vector<Type> ArgumentTypes(const Shape& shape) {
  std::vector<Type> types;
  if (!shape.modifiers().is_static) types.push_back(Type::kReference);
  for (const Type type : shape.signature().parameters()) types.push_back(type);
  return types;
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
      : set_(set), out_(out), entry_(set.generator.profile().entry) {}

  void Write() {
    WriteOpening();
    out_ << (entry_ == Entry::kRegisters
                 ? "\n/* These take the profile's registers, so C can only take their addresses. "
                   "*/\n"
                 : "\n/* Each takes the thread, the method record, any receiver, and the "
                   "arguments. */\n");
    for (const StubSet::NamedShape& shape : set_.shapes) WriteShape(shape);
    WriteMethods();
    out_ << kClosing;
  }

 private:
  std::string_view CType(Type type) const {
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
    out_ << (platform.convention_attribute.empty()
                 ? fmt::format(kAttributes, prefix())
                 : fmt::format(kConventionAttributes, prefix(),
                               fmt::arg("macro", platform.compiler_macro),
                               fmt::arg("convention", platform.convention_attribute)));
    if (entry_ == Entry::kArray) {
      out_ << fmt::format(kValueUnion, prefix(), fmt::arg("reference", CType(Type::kReference)));
    }
  }

  void WriteShape(const StubSet::NamedShape& named) {
    const Shape shape = *Shape::Of(set_.methods[named.first_method]);
    const std::string symbol = set_.Symbol(named.name);
    out_ << set_.Symbol("attributes ");
    if (entry_ == Entry::kRegisters) {
      out_ << "void " << symbol << "(void);\n";
    } else if (entry_ == Entry::kC) {
      out_ << CType(shape.signature().result()) << " " << symbol << "(void*, const void*";
      for (const Type type : ArgumentTypes(shape)) out_ << ", " << CType(type);
      out_ << ");\n";
    } else {
      out_ << "uint64_t " << symbol << "(void*, const void*, const void*);\n";
      WriteArrayWrapper(shape, symbol);
    }
  }

  // Gives a stub with the `array` entry the type that it would have with `c`.
  void WriteArrayWrapper(const Shape& shape, const std::string& symbol) {
    const std::vector<Type> types = ArgumentTypes(shape);
    const Type result = shape.signature().result();
    out_ << fmt::format("static inline {} {}_typed(void* thread, const void* method", CType(result),
                        symbol);
    for (size_t i = 0; i < types.size(); ++i) out_ << fmt::format(", {} a{}", CType(types[i]), i);
    out_ << fmt::format(") {{\n  {}_value v[{}];\n", set_.prefix,
                        std::max<size_t>(types.size(), 1));
    if (types.empty()) out_ << "  v[0].bits = 0;\n";
    for (size_t i = 0; i < types.size(); ++i) {
      out_ << fmt::format("  v[{0}].{1} = a{0};\n", i, UnionMember(types[i]));
    }
    if (result == Type::kVoid) {
      out_ << fmt::format("  {}(thread, method, v);\n}}\n", symbol);
    } else {
      out_ << fmt::format("  v[0].bits = {}(thread, method, v);\n  return v[0].{};\n}}\n", symbol,
                          UnionMember(result));
    }
  }

  void WriteMethods() {
    const std::vector<std::string> names = HeaderNames(set_.methods);
    const std::string_view verb = entry_ == Entry::kRegisters ? "code" : "call";
    const std::string_view suffix = entry_ == Entry::kArray ? "_typed" : "";
    for (size_t i = 0; i < names.size(); ++i) {
      out_ << fmt::format(
          "\n/* {0} */\n#define {1}_index_{2} {3}\n#define {1}_{4}_{2} {1}_{5}{6}\n",
          CommentText(ToString(set_.methods[i])), set_.prefix, names[i], i, verb,
          set_.shapes[set_.shape_of_method[i]].name, suffix);
    }
  }

  const StubSet& set_;
  TextSink out_;
  Entry entry_;
};

}  // namespace

void WriteHeader(const StubSet& set, const std::function<void(std::string_view)>& write) {
  HeaderWriter(set, {write}).Write();
}

}  // namespace gangway
