#include "wrappers_file.h"

#include <filesystem>
#include <set>

#include "text.h"

namespace gangway {
namespace {

constexpr std::string_view kWrappersOpening = R"(/* Written by gangway gen. Do not edit.
 * Compile it with the -I and the other options that its headers need. */
)";

constexpr std::string_view kBeforeWrappers = R"(
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
#pragma GCC diagnostic ignored "-Wmissing-declarations"
#pragma GCC diagnostic ignored "-Wmissing-prototypes"
#pragma GCC diagnostic ignored "-Wredundant-decls"
#define gangway_check_size(Type, size) \
  __extension__ _Static_assert(sizeof(Type) == (size), "the stubs were made for other options")
)";

// Whether it would end its line, join the next one to it, or start a comment.
bool UpsetsALine(std::string_view text) {
  const std::string_view trimmed = text.substr(0, text.find_last_not_of(" \t\f\v") + 1);
  return text.find_first_of("\n\r") != text.npos || text.find("/*") != text.npos ||
         trimmed.ends_with('\\') || trimmed.ends_with("?\?/");
}

Result<std::string> DefineLines(const std::string& macro) {
  if (UpsetsALine(macro)) return Error{"-D " + Quoted(macro) + " cannot be written as a #define"};
  const size_t equals = macro.find('=');
  const std::string value = equals == macro.npos ? "1" : macro.substr(equals + 1);
  return "#undef " + macro.substr(0, macro.find_first_of("(=")) + "\n#define " +
         macro.substr(0, equals) + " " + value + "\n";
}

Result<std::string> IncludeLine(const std::string& input) {
  if (IsSearchedHeader(input)) return "#include " + input + "\n";
  std::error_code error;
  const std::string path = std::filesystem::absolute(input, error).string();
  if (error || path.find_first_of("\"\n\r") != path.npos) {
    return Error{Quoted(input) + " has a path that #include does not take"};
  }
  return "#include \"" + path + "\"\n";
}

}  // namespace

std::string WrapperSymbol(std::string_view prefix, std::string_view function) {
  return std::string(prefix).append("_wrapper_").append(function);
}

Result<std::string> WrappersText(const NativeMethods& natives, std::span<const std::string> macros,
                                 std::string_view prefix) {
  std::set<std::string> includes;
  for (const auto& header : natives.headers) {
    for (const HeaderFunction& function : header->functions) {
      const auto row = natives.declarations.find(function.symbol);
      if (function.address != HeaderFunction::Address::kWrapper ||
          row == natives.declarations.end() || row->second != &function) {
        continue;
      }
      const Result<std::string> line = IncludeLine(header->input);
      if (!line) return line.error();
      includes.insert(*line);
      break;
    }
  }
  std::string text(kWrappersOpening);
  // C has no empty files.
  if (includes.empty()) return text.append("typedef int ").append(prefix).append("_no_wrappers;\n");
  for (const std::string& macro : macros) {
    const Result<std::string> lines = DefineLines(macro);
    if (!lines) return lines.error();
    text += *lines;
  }
  for (const std::string& line : includes) text += line;
  text += kBeforeWrappers;
  for (const auto& [name, function] : natives.declarations) {
    if (function->address != HeaderFunction::Address::kWrapper) continue;
    text += "\n" + function->before_wrapper + WrapperSymbol(prefix, name) + function->after_wrapper;
  }
  return text;
}

}  // namespace gangway
