#include "c_header.h"

#include <algorithm>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string_view>
#include <utility>

#include "clang_arguments.h"
#include "clang_types.h"
#include "convention.h"
#include "declared_types.h"
#include "doubts.h"
#include "errors.h"
#include "linkage.h"
#include "macros.h"
#include "own_files.h"
#include "parsed_header.h"
#include "text.h"
#include "text_file.h"

namespace gangway {
namespace {

using Listing = HeaderFunction::Listing;

Status CheckHeaderName(const std::string& input) {
  if (IsCppHeader(input)) {
    return Error{OneLine(input) + ": it is named as a header of C++, and only C can be read"};
  }
  if (IsSearchedHeader(input)) {
    if (input.find_first_of(">\n\r") == input.size() - 1) return {};
    return Error{Quoted(input) + " is not a name that #include takes"};
  }
  // Opening a pipe would wait for ever.
  std::error_code ignored;
  const std::filesystem::file_status kind = std::filesystem::status(input, ignored);
  if (exists(kind) && !is_regular_file(kind)) {
    return Error{OneLine(input) + ": it is not a regular file"};
  }
  const Result<InputFile> file = InputFile::Open(input);
  return file ? Status() : ErrorIn(OneLine(input), file.error());
}

Result<ParsedHeader> ParseHeader(const Libclang& clang, const std::string& input,
                                 const Triple& triple, const HeaderOptions& options) {
  std::vector<std::string> as_gcc = ClangArguments(triple, options, /*as_gcc=*/true);
  Result<ParsedHeader> header = ParsedHeader::Parse(clang, input, as_gcc);
  if (header) return header;
  // What a header has for gcc may be more than clang can take.
  const std::vector<std::string> as_clang = ClangArguments(triple, options, /*as_gcc=*/false);
  if (as_clang != as_gcc) {
    if (Result<ParsedHeader> plain = ParsedHeader::Parse(clang, input, as_clang)) return plain;
  }
  // C23 gives `f()` another meaning, so only the user can choose it.
  as_gcc.emplace_back("-std=gnu2x");
  if (!ParsedHeader::Parse(clang, input, as_gcc)) return header;
  return Error{header.error().message + ": it can be read as C23, with --clang-arg=-std=gnu2x"};
}

Result<CConvention> ConventionOf(CXCallingConv convention, Target target) {
  const NativeAbi& abi = AbiOf(target);
  const bool is_hard_float = abi.IsOther(CConvention::kAapcs);
  if (convention == CXCallingConv_C || (convention == CXCallingConv_AAPCS_VFP && is_hard_float)) {
    return CConvention::kDefault;
  }
  const CConvention named = convention == CXCallingConv_X86_64SysV ? CConvention::kSysvAbi
                            : convention == CXCallingConv_Win64    ? CConvention::kMsAbi
                            : convention == CXCallingConv_AAPCS    ? CConvention::kAapcs
                                                                   : CConvention::kDefault;
  if (named != CConvention::kDefault && abi.c.name == named) return CConvention::kDefault;
  if (abi.IsOther(named)) return named;
  return Error{"a calling convention of its own"};
}

// The gravest cause stays, and of those the first.
void LeaveOut(HeaderFunction& function, const Error& cause, Listing listing) {
  if (!function.refusal.empty() && listing <= function.listing) return;
  function.refusal = cause.message;
  function.listing = listing;
}

class DeclarationReader {
 public:
  DeclarationReader(const ParsedHeader& header, const std::string& input, const Triple& triple,
                    const HeaderOptions& options)
      : clang_(header.clang()),
        header_(header),
        triple_(triple),
        options_(options),
        arguments_(CheckClangArguments(options.clang_arguments, triple.target)),
        own_files_(OwnFiles(header, IsSearchedHeader(input))),
        macros_(header),
        doubts_(header),
        linkage_(header, triple.target),
        translator_(
            header, doubts_, PackPragmas(header, macros_.Names()), triple.target,
            std::ranges::any_of(options.clang_arguments,
                                [](auto& each) { return each.starts_with("-fpack-struct"); })),
        contents_{.input = input, .target = triple.target, .macros = macros_.Names()} {
    std::set<std::string> files;
    for (const auto& [file, directives] : header.Inclusions()) {
      if (!directives.empty() || !IsSearchedHeader(input)) files.insert(header.PathOf(file));
    }
    contents_.files.assign(files.begin(), files.end());
  }

  HeaderContents Read() && {
    const auto is_own = std::bind_front(&DeclarationReader::IsOwn, this);
    std::vector<std::string> in_order;
    std::map<std::string, std::vector<CXCursor>> by_name;
    std::vector<CXCursor> others;
    for (const CXCursor cursor : header_.declarations()) {
      if (cursor.kind == CXCursor_FunctionDecl ||
          (cursor.kind == CXCursor_TypedefDecl && TypeOf(cursor).kind != CXType_Invalid)) {
        const auto [entry, is_new] = by_name.try_emplace(clang_.NameOf(cursor));
        entry->second.push_back(cursor);
        if (is_new) in_order.push_back(entry->first);
      } else if (cursor.kind >= CXCursor_StructDecl && cursor.kind <= CXCursor_TypedefDecl) {
        others.push_back(cursor);
      }
    }
    TypeDescriber describer(clang_, translator_, contents_, {in_order.begin(), in_order.end()},
                            is_own);
    for (const CXCursor cursor : others) describer.DescribeOther(cursor);
    for (const std::string& name : in_order) AddNamed(name, by_name[name], describer);
    while (const std::optional<FunctionType> unnamed = describer.TakeUnnamed()) {
      contents_.functions.push_back(Describe(*unnamed, {&unnamed->declaration, 1}, describer));
    }
    if (options_.describes_all) describer.AddDoubts();
    FollowMacros();
    OwnUsedTypedefs();
    RefuseRivals();
    if (options_.describes_all) contents_.constants = macros_.Constants(is_own);
    return std::move(contents_);
  }

 private:
  bool IsOwn(CXCursor cursor) const {
    const CXFile file = header_.PositionOf(cursor).file;
    return file != nullptr && (options_.owns_all || own_files_.contains(file));
  }

  CXType TypeOf(CXCursor declaration) const {
    return FunctionBehind(clang_, declaration.kind == CXCursor_TypedefDecl
                                      ? clang_.getTypedefDeclUnderlyingType(declaration)
                                      : clang_.getCursorType(declaration));
  }

  // A later declaration knows all that the earlier ones did, and may add a prototype or a label.
  void AddNamed(const std::string& name, const std::vector<CXCursor>& declarations,
                TypeDescriber& describer) {
    const CXCursor last = declarations.back();
    const bool is_own =
        std::ranges::any_of(declarations, [&](CXCursor each) { return IsOwn(each); });
    HeaderFunction function =
        Describe({name, "", TypeOf(last), last, is_own}, declarations, describer);
    if (last.kind == CXCursor_FunctionDecl) {
      function.method.modifiers.is_upcall = false;
      function.address = HeaderFunction::Address::kSymbol;
      const Status linked = linkage_.Find(declarations, function);
      if (!linked) LeaveOut(function, linked.error(), Listing::kRefused);
    } else {
      HeaderFunction call = function;
      call.symbol = call.method.name = describer.UniqueName(name + "__call");
      call.owner = name;
      call.method.modifiers.is_upcall = false;
      contents_.functions.push_back(std::move(call));
    }
    contents_.functions.push_back(std::move(function));
  }

  // As an upcall.
  HeaderFunction Describe(const FunctionType& of, std::span<const CXCursor> declarations,
                          TypeDescriber& describer) {
    const ParsedHeader::Position at = header_.PositionOf(of.declaration);
    HeaderFunction function = {.method = {"", of.name, "()", {.is_upcall = true}},
                               .symbol = of.name,
                               .owner = of.owner,
                               .address = HeaderFunction::Address::kFromRuntime,
                               .file = header_.PathOf(at.file),
                               .line = at.line,
                               .is_own = of.is_own};
    describer.DescribeFunction(of, function);
    if (const Status known = CheckDeclarations(of.type, declarations); !known) {
      LeaveOut(function, known.error(), Listing::kUnchecked);
    }
    const Result<CConvention> convention =
        ConventionOf(clang_.getFunctionTypeCallingConv(of.type), triple_.target);
    if (!convention) LeaveOut(function, convention.error(), Listing::kRefused);
    if (convention) function.method.modifiers.convention = *convention;
    const bool has_prototype = clang_.getCanonicalType(of.type).kind == CXType_FunctionProto;
    if (!has_prototype && !(of.owner.empty() && clang_.IsDefinedWithNoParameters(of.declaration))) {
      LeaveOut(function, {"no prototype"}, Listing::kUnchecked);
    } else if (const Status typed = AddSignature(of.type, function.method); !typed) {
      LeaveOut(function, typed.error(), Listing::kUnchecked);
    } else if (clang_.HasEllipsis(of.type)) {
      LeaveOut(function, {"variadic, with no call listed"}, Listing::kChecked);
    }
    return function;
  }

  Status CheckDeclarations(CXType type, std::span<const CXCursor> declarations) const {
    if (!arguments_) return arguments_;
    std::vector<CXCursor> all(declarations.begin(), declarations.end());
    for (size_t i = 0; i < all.size(); ++i) {
      if (const auto known = doubts_.Check(all[i]); !known) return known.error();
      // The typedefs that give it its type. libclang's types drop one that has parentheses.
      for (const CXCursor child : clang_.ChildrenOf(all[i])) {
        if (child.kind != CXCursor_TypeRef) continue;
        const CXCursor named = clang_.getCursorDefinition(child);
        if (named.kind == CXCursor_TypedefDecl && TypeOf(named).kind != CXType_Invalid) {
          all.push_back(named);
        }
      }
    }
    // libclang has no call for `regparm` and its like, but spells them with the type.
    return CheckAttributes(AttributesIn(clang_.Take(clang_.getTypeSpelling(type))));
  }

  Status AddSignature(CXType type, Method& method) {
    const Result<CSignature> signature = translator_.SignatureOf(type);
    if (!signature) return signature.error();
    const Result<Shape> shape = Shape::Of(*signature, method.modifiers);
    if (!shape) return Error{"a call past the limits (" + shape.error().message + ")"};
    if (Status passed = shape->CheckOn(triple_.target); !passed) return passed;
    const auto is_vector = [](const CType& each) { return each.form() == CType::Form::kVector; };
    if (CompilersOf(triple_.target).Has(CCompilers::kVectorsNeedSse) &&
        !contents_.macros.contains("__SSE2__") &&
        (is_vector(shape->result()) || std::ranges::any_of(shape->arguments(), is_vector))) {
      return Error{"a vector, which needs --clang-arg=-msse2 and a library that is built so"};
    }
    method.descriptor = ToString(*signature);
    return {};
  }

  // C calls what a macro of the function's name stands for.
  void FollowMacros() {
    std::map<std::string, HeaderFunction*> functions;
    std::set<std::string> names;
    for (HeaderFunction& each : contents_.functions) {
      if (each.address == HeaderFunction::Address::kFromRuntime) continue;
      functions[*names.insert(each.method.name).first] = &each;
    }
    for (const auto& [macro, called] : macros_.Renamings(names)) {
      const auto hidden = functions.find(macro);
      if (called.empty()) {
        LeaveOut(*hidden->second, {"a macro has its name"}, Listing::kChecked);
        continue;
      }
      functions[called]->macros.push_back(macro);
      if (hidden == functions.end()) continue;
      LeaveOut(*hidden->second, {"a macro makes it a call of another"}, Listing::kChecked);
      functions[called]->is_own |= hidden->second->is_own;
    }
    for (HeaderFunction& each : contents_.functions) {
      const auto owner = functions.find(each.owner);
      if (owner != functions.end()) each.macros = owner->second->macros;
    }
  }

  // A callback of the library's may have its typedef in another's header.
  void OwnUsedTypedefs() {
    std::set<std::string_view> used;
    const auto use = [&](const DeclaredType* type) {
      while (!type->inner.empty()) type = &type->inner.front();
      if (type->kind == DeclaredType::Kind::kFunction) used.insert(type->name);
    };
    for (const HeaderFunction& each : contents_.functions) {
      if (!each.is_own) continue;
      use(&each.result);
      for (const DeclaredPart& parameter : each.parameters) use(&parameter.type);
    }
    for (const auto& [name, record] : contents_.records) {
      for (const DeclaredPart& field : record.fields) {
        if (record.is_own) use(&field.type);
      }
    }
    for (HeaderFunction& each : contents_.functions) {
      each.is_own |= used.contains(each.method.name) || used.contains(each.owner);
    }
  }

  // A symbol has one row, so of two names for it with different types only the first can stay.
  void RefuseRivals() {
    std::map<std::string_view, const HeaderFunction*> by_symbol;
    for (HeaderFunction& function : contents_.functions) {
      if (!function.refusal.empty()) continue;
      const HeaderFunction& first = *by_symbol.emplace(function.symbol, &function).first->second;
      if (first.method.descriptor != function.method.descriptor ||
          first.method.modifiers != function.method.modifiers ||
          first.address != function.address) {
        LeaveOut(function, {"the symbol of another function"}, Listing::kChecked);
      }
    }
  }

  const Libclang& clang_;
  const ParsedHeader& header_;
  const Triple& triple_;
  const HeaderOptions& options_;
  const Status arguments_;
  const std::set<CXFile> own_files_;
  const Macros macros_;
  const Doubts doubts_;
  const Linkage linkage_;
  TypeTranslator translator_;
  HeaderContents contents_;
};

}  // namespace

Result<HeaderContents> ReadCHeader(const std::string& input, const Triple& triple,
                                   const HeaderOptions& options) {
  if (Status named = CheckHeaderName(input); !named) return named.error();
  const Result<Libclang> clang = Libclang::Load();
  if (!clang) return ErrorIn(OneLine(input), clang.error());
  const Result<ParsedHeader> header = ParseHeader(*clang, input, triple, options);
  if (!header) return header.error();
  return DeclarationReader(*header, input, triple, options).Read();
}

}  // namespace gangway
