#include "parsed_header.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <string_view>

#include "text.h"

namespace gangway {
namespace {

// clang passes over these with a warning, where GCC changes a call or a layout.
bool NamesAnAttributeOfGccsAlone(std::string_view warning) {
  constexpr std::array<std::string_view, 3> kAttributes = {"scalar_storage_order", "sseregparm",
                                                           "callee_pop_aggregate_return"};
  return warning.starts_with("unknown attribute") &&
         std::ranges::any_of(kAttributes, [&](std::string_view attribute) {
           return warning.find(attribute) != warning.npos;
         });
}

}  // namespace

ParsedHeader::ParsedHeader(const Libclang& clang)
    : clang_(clang),
      index_(clang.createIndex(0, 0), clang.disposeIndex),
      unit_(nullptr, clang.disposeTranslationUnit) {}

Result<ParsedHeader> ParsedHeader::Parse(const Libclang& clang, const std::string& path,
                                         const std::vector<std::string>& arguments,
                                         const std::string* text) {
  std::vector<const char*> words(arguments.size());
  std::ranges::transform(arguments, words.begin(), &std::string::c_str);
  const std::string no_option = path.starts_with('-') || path.starts_with('@') ? "./" + path : path;
  CXUnsavedFile unsaved = {};
  if (text != nullptr) unsaved = {no_option.c_str(), text->data(), text->size()};

  ParsedHeader header(clang);
  CXTranslationUnit unit = nullptr;
  const CXErrorCode outcome = clang.parseTranslationUnit2(
      header.index_.get(), no_option.c_str(), words.data(), static_cast<int>(words.size()),
      &unsaved, text != nullptr ? 1 : 0, CXTranslationUnit_None, &unit);
  header.unit_.reset(unit);
  if (outcome != CXError_Success) {
    return Error{OneLine(path) + (outcome == CXError_Crashed
                                      ? ": libclang crashed on it"
                                      : ": libclang cannot parse it with these arguments")};
  }
  if (Status status = header.CheckDiagnostics(path); !status) return status.error();
  return header;
}

Status ParsedHeader::CheckDiagnostics(const std::string& path) const {
  for (unsigned i = 0, count = clang_.getNumDiagnostics(unit_.get()); i < count; ++i) {
    const std::unique_ptr<void, void (*)(CXDiagnostic)> diagnostic(
        clang_.getDiagnostic(unit_.get(), i), clang_.disposeDiagnostic);
    std::string text = OneLine(clang_.Take(clang_.getDiagnosticSpelling(diagnostic.get())));
    if (NamesAnAttributeOfGccsAlone(text)) {
      text += ", which would change a call";
    } else if (clang_.getDiagnosticSeverity(diagnostic.get()) < CXDiagnostic_Error) {
      continue;
    } else if (text.ends_with("file not found")) {
      text += ": name its folder with -I, or the target's root with --sysroot";
    }
    const Position at = PositionOf(clang_.getDiagnosticLocation(diagnostic.get()));
    if (at.file == nullptr) return Error{OneLine(path) + ": " + text};
    return Error{OneLine(clang_.Take(clang_.getFileName(at.file))) + ":" + std::to_string(at.line) +
                 ": " + text};
  }
  return {};
}

std::vector<CXCursor> ParsedHeader::ChildrenOf(CXCursor parent) const {
  std::vector<CXCursor> children;
  const auto add = [](CXCursor child, CXCursor, CXClientData list) {
    static_cast<std::vector<CXCursor>*>(list)->push_back(child);
    return CXChildVisit_Continue;
  };
  clang_.visitChildren(parent, add, &children);
  return children;
}

std::vector<CXCursor> ParsedHeader::Declarations() const {
  return ChildrenOf(clang_.getTranslationUnitCursor(unit_.get()));
}

std::vector<ParsedHeader::Inclusion> ParsedHeader::Inclusions() const {
  std::vector<Inclusion> inclusions;
  const auto add = [](CXFile file, CXSourceLocation*, unsigned depth, CXClientData list) {
    static_cast<std::vector<Inclusion>*>(list)->push_back({file, depth});
  };
  clang_.getInclusions(unit_.get(), add, &inclusions);
  return inclusions;
}

ParsedHeader::Position ParsedHeader::PositionOf(CXSourceLocation location) const {
  Position position;
  clang_.getExpansionLocation(location, &position.file, &position.line, nullptr, nullptr);
  return position;
}

std::string ParsedHeader::PathOf(CXFile file) const {
  const std::filesystem::path path = clang_.Take(clang_.getFileName(file));
  std::error_code error;
  const std::filesystem::path folder =
      std::filesystem::canonical(path.has_parent_path() ? path.parent_path() : ".", error);
  return (error ? path : folder / path.filename()).string();
}

}  // namespace gangway
