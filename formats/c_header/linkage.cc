#include "linkage.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <string_view>

#include "doubts.h"
#include "method_list.h"
#include "platform.h"

namespace gangway {
namespace {

// Compilers know these by name. The second return would be into a stub's frame that has gone.
constexpr std::array<std::string_view, 7> kReturnTwice = {
    "setjmp", "_setjmp", "_setjmpex", "sigsetjmp", "__sigsetjmp", "vfork", "getcontext"};

// In C, `inline` alone promises no external definition. gcc's older meaning does, unless the
// function is also `extern` and always inlined, as the compiler's own intrinsics are.
bool PromisesSymbol(const std::string& printed) {
  const std::vector<Attribute> attributes = AttributesIn(printed);
  const bool is_gnu = HasAttribute(attributes, "gnu_inline");
  if (printed.starts_with("inline ")) return is_gnu;
  return !printed.starts_with("extern inline ") || !is_gnu ||
         !HasAttribute(attributes, "always_inline");
}

std::string_view ConventionAttribute(CConvention convention) {
  switch (convention) {
    case CConvention::kMsAbi: return "__attribute__((__ms_abi__)) ";
    case CConvention::kSysvAbi: return "__attribute__((__sysv_abi__)) ";
    case CConvention::kAapcs: return "__attribute__((__pcs__(\"aapcs\"))) ";
    case CConvention::kDefault: break;
  }
  return "";
}

}  // namespace

Linkage::Linkage(const ParsedHeader& header, Target target)
    : clang_(header.clang()), target_(target) {
  for (const CXCursor cursor : header.declarations()) {
    if (cursor.kind != CXCursor_UnexposedDecl) continue;
    std::string text = clang_.Printed(cursor);
    for (size_t i = 0; i < text.size(); ++i) {
      const auto c = static_cast<unsigned char>(text[i]);
      if (c == '\\' && i + 1 < text.size()) text[i + 1] = ' ';
      if (std::isalnum(c) == 0 && c != '_' && c != '$') text[i] = ' ';
    }
    for (const std::string_view word : WordsOf(text)) assembler_words_.emplace(word);
  }
}

// A label is what the linker sees. Mach-O's has an underscore first, or else no name in C.
std::string Linkage::SymbolOf(CXCursor declaration) const {
  for (const CXCursor child : clang_.ChildrenOf(declaration)) {
    if (child.kind != CXCursor_AsmLabelAttr) continue;
    std::string label = clang_.NameOf(child);
    if (PlatformOf(target_).object_format != ObjectFormat::kMachO) return label;
    return label.starts_with('_') ? label.substr(1) : "";
  }
  return clang_.NameOf(declaration);
}

Status Linkage::Find(std::span<const CXCursor> declarations, HeaderFunction& function) const {
  const CXCursor last = declarations.back();  // It knows all that the earlier ones did.
  bool has_symbol = false;
  for (const CXCursor each : declarations) {
    const std::string printed = clang_.Printed(each);
    const std::vector<Attribute> attributes = AttributesIn(printed);
    if (HasAttribute(attributes, "returns_twice")) return Error{"it returns twice"};
    if (HasAttribute(attributes, "overloadable")) return Error{"a symbol that is no C identifier"};
    has_symbol |= clang_.getCursorLinkage(each) == CXLinkage_External && PromisesSymbol(printed);
  }
  if (!has_symbol) {
    const CXCursor definition = clang_.getCursorDefinition(last);
    if (definition.kind != CXCursor_FunctionDecl) return Error{"no symbol and no body"};
    if (Status wrappable = CheckWrappable(last); !wrappable) return wrappable;
    function.address = HeaderFunction::Address::kWrapper;
    WriteWrapper(definition, function);
    return {};
  }
  const std::string symbol = SymbolOf(last);
  if (std::ranges::count(kReturnTwice, symbol) != 0) return Error{"it returns twice"};
  if (!CheckNames({"", symbol, "()"})) return Error{"a symbol that is no C identifier"};
  function.symbol = symbol;
  const bool is_macho = PlatformOf(target_).object_format == ObjectFormat::kMachO;
  if (!assembler_words_.contains(is_macho ? "_" + symbol : symbol)) return {};
  return Error{"an asm statement, such as .symver, names its symbol"};
}

Status Linkage::CheckWrappable(CXCursor declaration) const {
  const CXType type = clang_.getCursorType(declaration);
  if (clang_.HasEllipsis(type)) return Error{"variadic, and with no symbol"};
  // Such a function exists only to check a macro's arguments, and often only for gcc.
  if (HasAttribute(AttributesIn(clang_.Printed(declaration)), "warning")) {
    return Error{"no symbol, and a warning against any call"};
  }
  for (int i = -1; i < clang_.getNumArgTypes(type); ++i) {
    std::vector<CXCursor> typedefs;
    const CXType each =
        clang_.Bare(i < 0 ? clang_.getResultType(type) : clang_.getArgType(type, i), &typedefs);
    if (each.kind == CXType_Record && typedefs.empty() &&
        clang_.Cursor_isAnonymous(clang_.getTypeDeclaration(each)) != 0) {
      return Error{"no symbol, and a result or a parameter whose type has no name"};
    }
  }
  return {};
}

// Every pointer is a `void*`, since C cannot spell some again. The sizes are checked, as the
// compiler may be given other options than clang was.
void Linkage::WriteWrapper(CXCursor definition, HeaderFunction& function) const {
  const CXType type = clang_.getCursorType(definition);
  const CXType canonical = clang_.getCanonicalType(type);
  std::set<std::string> checks;
  const auto spell = [&](CXType written, CXType passed) -> std::string {
    if (passed.kind == CXType_Void) return "void";
    if (passed.kind == CXType_Pointer) return "void*";
    if (passed.kind == CXType_Enum &&
        clang_.Cursor_isAnonymous(clang_.getTypeDeclaration(passed))) {
      written = clang_.getEnumDeclIntegerType(clang_.getTypeDeclaration(passed));
    }
    std::string name = clang_.Take(clang_.getTypeSpelling(written));
    if (name.starts_with("const ")) name.erase(0, 6);
    // gcc and clang have no name for it in common.
    if (name == "_Complex __float128") name = "__builtin_complex((__float128)0, (__float128)0)";
    if (name.starts_with("typeof")) name.replace(0, 6, "__typeof__");
    if (name.find('(') != name.npos) name = "__typeof__(" + name + ")";
    checks.insert("gangway_check_size(" + name + ", " +
                  std::to_string(clang_.Type_getSizeOf(passed)) + ");\n");
    return name;
  };

  const std::string result = spell(clang_.getResultType(type), clang_.getResultType(canonical));
  std::string parameters;
  std::string arguments;
  for (int i = 0; i < clang_.getNumArgTypes(canonical); ++i) {
    const std::string name = "gangway_" + std::to_string(i);
    parameters.append(i == 0 ? "" : ", ")
        .append(spell(clang_.getArgType(type, i), clang_.getArgType(canonical, i)))
        .append(" " + name);
    arguments.append(i == 0 ? "" : ", ").append(name);
  }

  const std::string& name = function.method.name;
  std::string& before = function.before_wrapper;
  for (const std::string& check : checks) before += check;
  const std::string printed = clang_.Printed(definition);
  // A compiler that does not inline the call needs a definition, which the library may have too.
  if (printed.starts_with("inline ") && clang_.getCursorLinkage(definition) == CXLinkage_External) {
    before += "#pragma weak " + name + "\nextern __typeof__(" + name + ") " + name + ";\n";
  }
  before.append("__extension__ ").append(ConventionAttribute(function.method.modifiers.convention));
  for (const Attribute& each : AttributesIn(printed)) {
    if (each.name == "target") before += "__attribute__((__target__(" + each.arguments + "))) ";
  }
  before += result + " ";
  const char* const opening = result == "void"    ? ""
                              : result == "void*" ? "return (void*)"
                                                  : "return ";
  function.after_wrapper = "(" + (parameters.empty() ? "void" : parameters) + ") {\n  " + opening +
                           "(" + name + ")(" + arguments + ");\n}\n";
}

}  // namespace gangway
