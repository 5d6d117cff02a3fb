#include "c_header.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <map>
#include <string_view>
#include <utility>

#include "errors.h"
#include "method_list.h"
#include "parsed_header.h"
#include "platform.h"
#include "text.h"
#include "text_file.h"

namespace gangway {
namespace {

// Compilers know these by name. The second return would be into a stub's frame that has gone.
constexpr std::array<std::string_view, 7> kReturnTwice = {
    "setjmp", "_setjmp", "_setjmpex", "sigsetjmp", "__sigsetjmp", "vfork", "getcontext"};

std::vector<std::string> ClangArguments(const Triple& triple, const HeaderOptions& options) {
  // A builtin's type would replace the header's, and it has no typedefs.
  std::vector<std::string> arguments = {"-xc", "-fno-builtin", "--target=" + triple.for_clang};
  // Debian's libclang finds that folder by itself only for Linux.
  if (const std::string folder = Libclang::ResourceFolder(); !folder.empty()) {
    arguments.push_back("-resource-dir=" + folder);
  }
  if (!options.sysroot.empty()) {
    arguments.push_back("--sysroot=" + options.sysroot);
  } else if (triple.needs_sysroot) {
    arguments.emplace_back("-nostdlibinc");
  }
  for (const std::string& folder : options.include_folders) {
    arguments.insert(arguments.end(), {"-I", folder});
  }
  for (const std::string& macro : options.macros) arguments.insert(arguments.end(), {"-D", macro});
  arguments.insert(arguments.end(), options.clang_arguments.begin(), options.clang_arguments.end());
  return arguments;
}

Result<std::string> FindHeader(const Libclang& clang, const std::string& input,
                               const std::vector<std::string>& arguments) {
  if (!IsSearchedHeader(input)) {
    // Opening a pipe would wait for ever.
    std::error_code ignored;
    const std::filesystem::file_status kind = std::filesystem::status(input, ignored);
    if (exists(kind) && !is_regular_file(kind)) {
      return Error{OneLine(input) + ": it is not a regular file"};
    }
    const Result<InputFile> file = InputFile::Open(input);
    if (!file) return ErrorIn(OneLine(input), file.error());
    return input;
  }
  if (input.find_first_of(">\n\r") != input.size() - 1) {
    return Error{Quoted(input) + " is not a name that #include takes"};
  }
  const std::string text = "#include " + input + "\n";
  const Result<ParsedHeader> includer = ParsedHeader::Parse(clang, "#include", arguments, &text);
  if (!includer) return includer.error();
  std::string path;  // Those of -include come first.
  for (const auto& [file, depth] : includer->Inclusions()) {
    if (depth == 1) path = includer->PathOf(file);
  }
  return path;
}

class DeclarationReader {
 public:
  DeclarationReader(const Libclang& clang, const ParsedHeader& header, const Triple& triple)
      : clang_(clang), header_(header), triple_(triple) {
    for (const auto& [file, depth] : header.Inclusions()) {
      SourceFile& source = files_[file];
      if (source.path.empty()) contents_.files.push_back(source.path = header.PathOf(file));
      source.is_direct |= depth == 1;
      if (depth == 0) main_path_ = source.path;
    }
  }

  HeaderContents Read(bool owns_all) && {
    for (const CXCursor cursor : header_.Declarations()) {
      const bool is_function = cursor.kind == CXCursor_FunctionDecl;
      if (!is_function && cursor.kind != CXCursor_TypedefDecl) continue;
      const CXType type = is_function ? clang_.getCursorType(cursor) : FunctionBehind(cursor);
      if (type.kind == CXType_Invalid) continue;
      const CXSourceLocation location = clang_.getCursorLocation(cursor);
      const ParsedHeader::Position at = header_.PositionOf(location);
      const SourceFile& file = files_[at.file];
      HeaderFunction function = Describe(cursor, type);
      function.file = file.path;
      function.line = at.line;
      const bool is_system = clang_.Location_isInSystemHeader(location) != 0;
      function.is_own = owns_all || IsOfLibrary(file, is_system);
      Add(std::move(function));
    }
    RefuseRivals();
    return std::move(contents_);
  }

 private:
  struct SourceFile {
    std::string path;
    bool is_direct = false;  // The main header includes it itself.
  };

  // Tells the headers of the main one's library from those of the libraries that it uses.
  // `is_system` says that clang found it in the system's folders, and not beside its includer or by
  // -I.
  bool IsOfLibrary(const SourceFile& file, bool is_system) const {
    if (file.path == main_path_) return true;
    const std::filesystem::path path = file.path;
    // glibc keeps parts of a header there, as all the functions of <math.h>.
    if (file.is_direct && path.parent_path().filename() == "bits") return true;
    const std::filesystem::path main = main_path_;
    const std::filesystem::path below = path.lexically_relative(main.parent_path());
    if (below.empty() || *below.begin() == "..") return false;
    // Other libraries share a folder such as /usr/include.
    const std::string folder = main.parent_path().filename().string();
    const bool is_shared = folder == "include" || folder.find("-linux-") != folder.npos;
    return !is_shared || !is_system || *below.begin() == main.stem();
  }

  // Of a typedef of a function or of a pointer to one. Otherwise it is invalid.
  CXType FunctionBehind(CXCursor name) const {
    CXType type = clang_.getTypedefDeclUnderlyingType(name);
    if (clang_.getCanonicalType(type).kind == CXType_Pointer) {
      while (clang_.getTypeDeclaration(type).kind == CXCursor_TypedefDecl) {
        type = clang_.getTypedefDeclUnderlyingType(clang_.getTypeDeclaration(type));
      }
      type =
          clang_.getPointeeType(type.kind == CXType_Pointer ? type : clang_.getCanonicalType(type));
    }
    const CXTypeKind kind = clang_.getCanonicalType(type).kind;
    return kind == CXType_FunctionProto || kind == CXType_FunctionNoProto ? type : CXType{};
  }

  HeaderFunction Describe(CXCursor cursor, CXType type) const {
    HeaderFunction function = {{.descriptor = "()"}};
    function.symbol = function.method.name = clang_.Take(clang_.getCursorSpelling(cursor));
    function.method.modifiers.is_upcall = cursor.kind == CXCursor_TypedefDecl;
    if (cursor.kind == CXCursor_FunctionDecl) {
      for (const CXCursor child : header_.ChildrenOf(cursor)) {
        if (child.kind != CXCursor_AsmLabelAttr) continue;
        function.symbol = SymbolOfLabel(clang_.Take(clang_.getCursorSpelling(child)));
      }
      function.refusal = WhyNotCallable(cursor, function);
      if (!function.refusal.empty()) return function;
    }
    if (const Result<CSignature> signature = SignatureOf(clang_, type, triple_.target)) {
      function.method.descriptor = ToString(*signature);
      const Status served = triple_.CheckServes(function.method);
      if (!served) function.refusal = served.error().message;
    } else {
      function.refusal = signature.error().message;
    }
    return function;
  }

  // A label is what the linker sees. Mach-O's has an underscore first, or else no name in C.
  std::string SymbolOfLabel(const std::string& label) const {
    if (PlatformOf(triple_.target).object_format != ObjectFormat::kMachO) return label;
    return label.starts_with('_') ? label.substr(1) : "";
  }

  std::string WhyNotCallable(CXCursor cursor, const HeaderFunction& function) const {
    if (clang_.getCursorLinkage(cursor) != CXLinkage_External) return "static, with no symbol";
    // In C, `inline` alone promises no external definition. Any other declaration does.
    if (clang_.Cursor_isFunctionInlined(cursor) != 0 &&
        clang_.Cursor_getStorageClass(cursor) != CX_SC_Extern && !IsKnown(function.method.name)) {
      return "inline, and perhaps with no symbol";
    }
    const std::string text = clang_.Take(clang_.getCursorPrettyPrinted(cursor, nullptr));
    if (text.find("((returns_twice))") != text.npos ||
        std::ranges::count(kReturnTwice, function.symbol) != 0) {
      return "it returns twice";
    }
    if (text.find("((overloadable))") != text.npos || !CheckNames({"", function.symbol, "()"})) {
      return "a symbol that is no C identifier";
    }
    return "";
  }

  bool IsKnown(const std::string& name) const {
    const auto found = by_name_.find(name);
    return found != by_name_.end() && contents_.functions[found->second].refusal.empty();
  }

  // A later declaration knows all that the earlier ones did, and may add a prototype or a label.
  void Add(HeaderFunction function) {
    const auto [entry, is_new] = by_name_.emplace(function.method.name, by_name_.size());
    if (is_new) return contents_.functions.push_back(std::move(function));
    HeaderFunction& earlier = contents_.functions[entry->second];
    function.is_own |= earlier.is_own;
    earlier = std::move(function);
  }

  // A symbol has one row, so of two names for it with different types only the first can stay.
  void RefuseRivals() {
    std::map<std::string_view, const Method*> by_symbol;
    for (HeaderFunction& function : contents_.functions) {
      if (!function.refusal.empty()) continue;
      const Method& first = *by_symbol.emplace(function.symbol, &function.method).first->second;
      if (first.descriptor != function.method.descriptor) {
        function.refusal = "the symbol of another function";
      }
    }
  }

  const Libclang& clang_;
  const ParsedHeader& header_;
  const Triple& triple_;
  std::string main_path_;
  std::map<CXFile, SourceFile> files_;
  std::map<std::string, size_t> by_name_;
  HeaderContents contents_;
};

}  // namespace

Result<HeaderContents> ReadCHeader(const std::string& input, const Triple& triple,
                                   const HeaderOptions& options) {
  const Result<Libclang> clang = Libclang::Load();
  if (!clang) return ErrorIn(OneLine(input), clang.error());
  const std::vector<std::string> arguments = ClangArguments(triple, options);
  const Result<std::string> path = FindHeader(*clang, input, arguments);
  if (!path) return path.error();
  const Result<ParsedHeader> header = ParsedHeader::Parse(*clang, *path, arguments);
  if (!header) return header.error();
  return DeclarationReader(*clang, *header, triple).Read(options.owns_all);
}

}  // namespace gangway
