#include "macros.h"

#include <algorithm>
#include <span>
#include <utility>

namespace gangway {
namespace {

bool CanUpsetWhatFollows(std::span<const ParsedHeader::Token> body) {
  int depth = 0;
  for (const ParsedHeader::Token& token : body) {
    const std::string& text = token.text;
    if (text == "{" || text == "}" || text == ";") return true;
    if (text == "(" || text == "[") ++depth;
    if ((text == ")" || text == "]") && --depth < 0) return true;
  }
  return depth != 0;
}

// `($0,$1)`
std::string MarkedArguments(size_t count) {
  std::string text;
  for (size_t i = 0; i < count; ++i) text += (i == 0 ? "$" : ",$") + std::to_string(i);
  return "(" + text + ")";
}

std::string WithoutBrackets(std::string text) {
  std::erase_if(text, [](char c) { return c == '(' || c == ')' || c == ' '; });
  return text;
}

// libclang evaluates a string only as it stands: not inside parentheses, nor through a variable.
std::optional<std::string> StringIn(std::string_view text) {
  const size_t begin = text.find_first_not_of("( ");
  const size_t end = text.find_last_not_of(") ");
  if (begin >= end || end == text.npos || text[begin] != '"' || text[end] != '"') return {};
  const std::string_view inner = text.substr(begin, end - begin + 1);
  bool is_quoted = false;
  for (size_t i = 0; i < inner.size(); i += inner[i] == '\\' ? 2 : 1) {
    if (inner[i] == '"') is_quoted = !is_quoted;
    if (!is_quoted && inner[i] == ')') return {};  // The outer parentheses may be no pair.
  }
  return std::string(inner);
}

std::optional<std::string> StringOfVariable(const Libclang& clang, CXCursor variable) {
  const CXType type = clang.getCanonicalType(clang.getCursorType(variable));
  const std::string printed = clang.Printed(variable);
  const size_t equals = printed.find(" = ");
  const CXTypeKind unit =
      (type.kind == CXType_Pointer ? clang.getPointeeType(type) : clang.getArrayElementType(type))
          .kind;
  const bool is_text = unit == CXType_Char_S || unit == CXType_Char_U;
  if (!is_text || clang.isConstQualifiedType(type) == 0 || equals == printed.npos) return {};
  return StringIn(std::string_view(printed).substr(equals + 3));
}

}  // namespace

Macros::Macros(const ParsedHeader& header) : header_(header) {
  const Libclang& clang = header.clang();
  std::multimap<std::string, std::string> users;
  std::vector<std::string> wild = {"_Pragma",       "__LINE__",      "__FILE__",
                                   "__COUNTER__",   "__DATE__",      "__TIME__",
                                   "__func__",      "__TIMESTAMP__", "__FUNCTION__",
                                   "__FILE_NAME__", "__BASE_FILE__", "__PRETTY_FUNCTION__"};
  for (const CXCursor cursor : header.declarations()) {
    if (cursor.kind != CXCursor_MacroDefinition) continue;
    const std::vector<ParsedHeader::Token> tokens = header.TokensOf(clang.getCursorExtent(cursor));
    if (tokens.empty()) continue;
    const std::string name = clang.NameOf(cursor);
    Macro& macro = macros_[name] = {cursor};
    auto body = std::span(tokens).subspan(1);
    // libclang's own test fails for a macro that is undefined later.
    const bool touches_bracket = !body.empty() && body[0].text == "(" &&
                                 header.PositionOf(body[0].location).offset ==
                                     header.PositionOf(tokens[0].location).offset + name.size();
    if (touches_bracket || clang.Cursor_isMacroFunctionLike(cursor) != 0) {
      const auto close = std::ranges::find(body, ")", &ParsedHeader::Token::text);
      macro.parameter_count = (close - body.begin()) / 2;
    }
    if (CanUpsetWhatFollows(body)) wild.push_back(name);
    for (const ParsedHeader::Token& token : body) {
      if (token.is_word) users.emplace(token.text, name);
      macro.has_words |= token.is_word;
    }
  }
  while (!wild.empty()) {
    const std::string name = std::move(wild.back());
    wild.pop_back();
    if (const auto macro = macros_.find(name); macro != macros_.end()) macro->second.is_wild = true;
    while (auto user = users.extract(name)) wild.push_back(std::move(user.mapped()));
  }
}

std::set<std::string> Macros::Names() const {
  std::set<std::string> names;
  for (const auto& [name, macro] : macros_) names.insert(name);
  return names;
}

// Only the preprocessor knows of an #undef, and what pasted words come to.
std::vector<std::string> Macros::Expansions(const std::vector<std::string>& uses) const {
  if (uses.empty()) return {};
  std::vector<std::string> probes = {
      "0\n#define gangway_quote(...) #__VA_ARGS__\n"
      "#define gangway_expand(...) gangway_quote(__VA_ARGS__)\n"};
  for (const std::string& use : uses) probes.push_back("gangway_expand(" + use + ")");
  std::vector<std::string> texts;
  for (const std::optional<DeclaredValue>& value : header_.Evaluate(probes)) {
    const std::string* const text = value ? std::get_if<std::string>(&*value) : nullptr;
    texts.push_back(text ? *text : "");
  }
  texts.erase(texts.begin());
  return texts;
}

std::map<std::string, std::string> Macros::Renamings(const std::set<std::string>& functions) const {
  std::map<std::string, std::string> renamings;
  std::vector<std::string> uses;
  for (const auto& [name, macro] : macros_) {
    if (macro.parameter_count) {
      if (!macro.is_wild) uses.push_back(name + MarkedArguments(*macro.parameter_count));
    } else if (macro.is_wild) {
      if (functions.contains(name)) renamings[name] = "";
    } else if (macro.has_words || functions.contains(name)) {
      uses.push_back(name);
    }
  }
  const std::vector<std::string> expansions = Expansions(uses);
  for (size_t i = 0; i < uses.size(); ++i) {
    const std::string name = uses[i].substr(0, uses[i].find('('));
    const bool takes_arguments = name != uses[i];
    const std::string arguments = WithoutBrackets(uses[i].substr(name.size()));
    std::string called = WithoutBrackets(expansions[i]);
    if (!called.ends_with(arguments)) continue;
    called.resize(called.size() - arguments.size());
    const size_t named = expansions[i].find(called);
    const bool is_call =
        named != std::string::npos && expansions[i].find('(', named) != std::string::npos;
    if (called == name) continue;
    if (functions.contains(called) && is_call == takes_arguments) {
      renamings[name] = called;
    } else if (functions.contains(name) && !takes_arguments) {
      renamings[name] = "";  // A macro with arguments is C's usual quick way to the same end.
    }
  }
  return renamings;
}

std::map<std::string, DeclaredValue> Macros::Constants(
    const std::function<bool(CXCursor)>& wanted) const {
  const Libclang& clang = header_.clang();
  std::vector<std::string> names;
  for (const auto& [name, macro] : macros_) {
    if (!macro.parameter_count && !macro.is_wild && wanted(macro.cursor)) names.push_back(name);
  }
  std::vector<std::string> probes = Expansions(names);
  std::vector<std::string> sized = names;
  for (size_t i = 0; i < names.size(); ++i) probes[i] = StringIn(probes[i]).value_or(names[i]);
  for (const CXCursor cursor : header_.declarations()) {
    if (cursor.kind != CXCursor_VarDecl || !wanted(cursor)) continue;
    const std::string name = clang.NameOf(cursor);
    if (macros_.contains(name)) continue;
    names.push_back(name);
    probes.push_back(StringOfVariable(clang, cursor).value_or(name));
    const bool is_pointer =
        clang.getCanonicalType(clang.getCursorType(cursor)).kind == CXType_Pointer;
    sized.push_back(is_pointer ? probes.back() : name);
  }
  for (const std::string& each : sized) probes.push_back("sizeof(" + each + ")");

  const std::vector<std::optional<DeclaredValue>> values = header_.Evaluate(probes);
  std::map<std::string, DeclaredValue> constants;
  for (size_t i = 0; i < names.size(); ++i) {
    if (!values[i]) continue;
    // libclang cuts a string at its first zero.
    const std::string* const text = std::get_if<std::string>(&*values[i]);
    if (text && values[names.size() + i] != DeclaredValue(uint64_t{text->size() + 1})) continue;
    constants.emplace(names[i], *values[i]);
  }
  return constants;
}

}  // namespace gangway
