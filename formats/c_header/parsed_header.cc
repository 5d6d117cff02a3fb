#include "parsed_header.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <utility>

#include "text.h"

namespace gangway {
namespace {

// By these clang tells what it passes over, where gcc may change a call or a layout.
constexpr std::array<std::string_view, 4> kWarningsOfIgnoring = {
    "-Wunknown-attributes", "-Wignored-attributes", "-Wunknown-pragmas", "-Wignored-pragmas"};
constexpr std::array<std::string_view, 5> kGroupsOfThose = {"-Wattributes", "-Wpragmas", "-Wall",
                                                            "-Wmost", "-Weverything"};

bool TellsOfIgnoring(std::string_view option) {
  return std::ranges::count(kWarningsOfIgnoring, option) != 0;
}

}  // namespace

ParsedHeader::ParsedHeader(const Libclang& clang, std::string path,
                           std::vector<std::string> arguments)
    : clang_(&clang),
      path_(std::move(path)),
      arguments_(std::move(arguments)),
      index_(clang.createIndex(0, 0), clang.disposeIndex),
      unit_(nullptr, clang.disposeTranslationUnit) {}

Result<ParsedHeader> ParsedHeader::Parse(const Libclang& clang, const std::string& input,
                                         std::vector<std::string> arguments) {
  std::erase(arguments, "-w");
  arguments.insert(arguments.end(), kWarningsOfIgnoring.begin(), kWarningsOfIgnoring.end());
  arguments.insert(arguments.end(), {"-Wsystem-headers", "-ferror-limit=0", "-Wno-fatal-errors"});
  const bool looks_like_option = input.starts_with('-') || input.starts_with('@');
  ParsedHeader header(clang, looks_like_option ? "./" + input : input, std::move(arguments));
  Texts texts;
  if (IsSearchedHeader(input)) texts[header.path_ = "#include"] = "#include " + input + "\n";

  constexpr unsigned kOptions =
      CXTranslationUnit_DetailedPreprocessingRecord | CXTranslationUnit_VisitImplicitAttributes;
  Status loaded = header.Load(texts, kOptions);
  if (loaded) {
    for (const Inclusion& each : header.Inclusions()) {
      if (each.directives.empty()) header.text_ = header.TextOf(each.file);
    }
    if (Texts heard = header.WithWarningsHeard(); !heard.empty()) {
      heard.merge(texts);
      loaded = header.Load(heard, kOptions);
    }
  }
  if (!loaded) return Error{OneLine(input) + ": " + loaded.error().message};
  if (Status status = header.CheckDiagnostics(input); !status) return status.error();
  return header;
}

Status ParsedHeader::Load(const Texts& texts, unsigned options) {
  std::vector<const char*> words(arguments_.size());
  std::ranges::transform(arguments_, words.begin(), &std::string::c_str);
  std::vector<CXUnsavedFile> unsaved;
  for (const auto& [path, text] : texts)
    unsaved.push_back({path.c_str(), text.data(), text.size()});
  CXTranslationUnit unit = nullptr;
  const CXErrorCode outcome = clang_->parseTranslationUnit2(
      index_.get(), path_.c_str(), words.data(), static_cast<int>(words.size()), unsaved.data(),
      unsaved.size(), options, &unit);
  unit_.reset(unit);
  if (outcome == CXError_Crashed) return Error{"libclang crashed on it"};
  if (outcome != CXError_Success) return Error{"libclang cannot parse it with these arguments"};
  declarations_ = clang_->ChildrenOf(clang_->getTranslationUnitCursor(unit));
  return {};
}

// A header's own pragmas can turn those warnings off, and no argument overrules them. So this gives
// the files that name one, with the name misspelt.
ParsedHeader::Texts ParsedHeader::WithWarningsHeard() const {
  Texts texts;
  for (const Inclusion& each : Inclusions()) {
    const std::string_view text = TextOf(each.file);
    for (size_t at = text.find("\"-W"); at != text.npos; at = text.find("\"-W", at + 1)) {
      const std::string_view option =
          text.substr(at + 1, text.find_first_of("\"\\", at + 1) - at - 1);
      if (!TellsOfIgnoring(option) && std::ranges::count(kGroupsOfThose, option) == 0) continue;
      const std::string path = clang_->Take(clang_->getFileName(each.file));
      texts.try_emplace(path, text).first->second[at + 3] = '_';
    }
  }
  return texts;
}

std::vector<ParsedHeader::Diagnostic> ParsedHeader::Diagnostics() const {
  std::vector<Diagnostic> all;
  for (unsigned i = 0, count = clang_->getNumDiagnostics(unit_.get()); i < count; ++i) {
    const std::unique_ptr<void, void (*)(CXDiagnostic)> each(clang_->getDiagnostic(unit_.get(), i),
                                                             clang_->disposeDiagnostic);
    all.push_back({clang_->getDiagnosticSeverity(each.get()) >= CXDiagnostic_Error,
                   clang_->Take(clang_->getDiagnosticOption(each.get(), nullptr)),
                   clang_->Take(clang_->getDiagnosticSpelling(each.get())),
                   clang_->getDiagnosticLocation(each.get())});
  }
  return all;
}

Status ParsedHeader::CheckDiagnostics(const std::string& input) const {
  for (const Diagnostic& each : Diagnostics()) {
    if (!each.is_error || TellsOfIgnoring(each.option)) continue;
    // Only -Wsystem-headers has brought it out.
    if (each.option.starts_with("-W") && clang_->Location_isInSystemHeader(each.location)) continue;
    std::string text = OneLine(each.message);
    if (text.ends_with("file not found")) {
      text += ": name its folder with -I, or the target's root with --sysroot";
    }
    const Position at = PositionOf(each.location);
    const std::string file = clang_->Take(clang_->getFileName(at.file));
    if (file.empty() || file == "#include") return Error{OneLine(input) + ": " + text};
    return Error{OneLine(file) + ":" + std::to_string(at.line) + ": " + text};
  }
  return {};
}

std::vector<ParsedHeader::Ignored> ParsedHeader::AllIgnored() const {
  std::vector<Ignored> all;
  for (const Diagnostic& each : Diagnostics()) {
    if (!TellsOfIgnoring(each.option)) continue;
    all.push_back({each.option.ends_with("pragmas"), each.message, each.location});
  }
  return all;
}

std::vector<ParsedHeader::Inclusion> ParsedHeader::Inclusions() const {
  std::pair<const ParsedHeader*, std::vector<Inclusion>> found = {this, {}};
  const auto add = [](CXFile file, CXSourceLocation* stack, unsigned depth, CXClientData data) {
    auto& [header, all] = *static_cast<decltype(found)*>(data);
    all.push_back({file});
    while (depth-- != 0) all.back().directives.push_back(header->PositionOf(stack[depth]));
  };
  clang_->getInclusions(unit_.get(), add, &found);
  return std::move(found.second);
}

ParsedHeader::Position ParsedHeader::PositionOf(CXSourceLocation location) const {
  Position position;
  clang_->getExpansionLocation(location, &position.file, &position.line, nullptr, &position.offset);
  return position;
}

ParsedHeader::Position ParsedHeader::PositionOf(CXCursor cursor) const {
  return PositionOf(clang_->getCursorLocation(cursor));
}

CXSourceLocation ParsedHeader::LocationOf(CXFile file, uint32_t offset) const {
  return clang_->getLocationForOffset(unit_.get(), file, offset);
}

bool ParsedHeader::IsSkipped(CXFile file, uint32_t offset) const {
  const std::unique_ptr<CXSourceRangeList, void (*)(CXSourceRangeList*)> skipped(
      clang_->getSkippedRanges(unit_.get(), file), clang_->disposeSourceRangeList);
  return std::ranges::any_of(std::span(skipped->ranges, skipped->count), [&](CXSourceRange each) {
    return PositionOf(clang_->getRangeStart(each)).offset <= offset &&
           offset < PositionOf(clang_->getRangeEnd(each)).offset;
  });
}

const std::string& ParsedHeader::PathOf(CXFile file) const {
  const auto [known, is_new] = paths_.try_emplace(file);
  if (!is_new || file == nullptr) return known->second;
  const std::filesystem::path path = clang_->Take(clang_->getFileName(file));
  std::error_code error;
  const std::filesystem::path folder =
      std::filesystem::canonical(path.has_parent_path() ? path.parent_path() : ".", error);
  return known->second = (error ? path : folder / path.filename()).string();
}

std::string_view ParsedHeader::TextOf(CXFile file) const {
  size_t size = 0;
  const char* const text = file ? clang_->getFileContents(unit_.get(), file, &size) : nullptr;
  return {text, size};
}

std::vector<ParsedHeader::Token> ParsedHeader::TokensOf(CXSourceRange range) const {
  CXToken* raw = nullptr;
  unsigned count = 0;
  clang_->tokenize(unit_.get(), range, &raw, &count);
  const auto dispose = [&](CXToken* all) { clang_->disposeTokens(unit_.get(), all, count); };
  const std::unique_ptr<CXToken, decltype(dispose)> owner(raw, dispose);
  std::vector<Token> tokens;
  for (const CXToken token : std::span(raw, count)) {
    const CXTokenKind kind = clang_->getTokenKind(token);
    if (kind == CXToken_Comment) continue;
    tokens.push_back({clang_->Take(clang_->getTokenSpelling(unit_.get(), token)),
                      kind == CXToken_Identifier || kind == CXToken_Keyword,
                      clang_->getTokenLocation(unit_.get(), token)});
  }
  return tokens;
}

std::vector<std::optional<DeclaredValue>> ParsedHeader::Evaluate(
    std::span<const std::string> expressions) const {
  std::vector<std::optional<DeclaredValue>> values(expressions.size());
  std::string text = text_ + "\n\n";
  std::vector<size_t> starts;
  for (const std::string& expression : expressions) {
    text += "static __auto_type gangway_probe_" + std::to_string(starts.size());
    starts.push_back(text.size() - 1);
    text += " = " + expression + ";\n";
  }
  ParsedHeader probe(*clang_, path_, arguments_);
  probe.arguments_.emplace_back("-w");
  if (values.empty() || !probe.Load({{path_, text}}, CXTranslationUnit_SkipFunctionBodies)) {
    return values;
  }
  for (const CXCursor cursor : probe.declarations_) {
    const std::string name = cursor.kind == CXCursor_VarDecl ? clang_->NameOf(cursor) : "";
    const size_t index = std::strtoul(&name[name.rfind('_') + 1], nullptr, 10);
    if (name.starts_with("gangway_probe_") && index < values.size()) {
      values[index] = probe.ValueOf(cursor);
    }
  }
  // clang recovers from an error, with what may be a part of the expression.
  for (const Diagnostic& each : probe.Diagnostics()) {
    const Position at = probe.PositionOf(each.location);
    const size_t after = std::ranges::upper_bound(starts, at.offset) - starts.begin();
    if (each.is_error && after != 0 && clang_->Take(clang_->getFileName(at.file)) == path_) {
      values[after - 1].reset();
    }
  }
  return values;
}

std::optional<DeclaredValue> ParsedHeader::ValueOf(CXCursor variable) const {
  const CXType type = clang_->getCanonicalType(clang_->getCursorType(variable));
  const std::unique_ptr<void, void (*)(CXEvalResult)> result(clang_->Cursor_Evaluate(variable),
                                                             clang_->EvalResult_dispose);
  switch (clang_->EvalResult_getKind(result.get())) {
    case CXEval_Int:
      if (clang_->Type_getSizeOf(type) > 8) return std::nullopt;
      if (clang_->EvalResult_isUnsignedInt(result.get()) != 0) {
        return uint64_t{clang_->EvalResult_getAsUnsigned(result.get())};
      }
      return int64_t{clang_->EvalResult_getAsLongLong(result.get())};
    case CXEval_Float: return clang_->EvalResult_getAsDouble(result.get());
    case CXEval_StrLiteral:
      if (clang_->Type_getSizeOf(clang_->getPointeeType(type)) != 1) return std::nullopt;
      return std::string(clang_->EvalResult_getAsStr(result.get()));
    default: return std::nullopt;
  }
}

}  // namespace gangway
