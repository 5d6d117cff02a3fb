#include <algorithm>
#include <limits>
#include <map>
#include <type_traits>

#include <toml++/toml.h>

#include "errors.h"
#include "profile/profile_check.h"
#include "profile/profile_schema.h"
#include "profile_file.h"
#include "text.h"
#include "text_file.h"

namespace gangway {
namespace {

constexpr uint64_t kLargestFile = 1 << 20;
// toml++ recurses once for each part of a dotted key, and sets no limit of its own.
constexpr int kMostDots = 4096;

std::string Join(std::string_view path, std::string_view key) {
  return std::string(path).append(path.empty() ? "" : ".").append(key);
}

Error Expected(std::string_view wanted, const toml::node& found) {
  const std::string what = found.is_string()           ? "the text " + Quoted(**found.as_string())
                           : found.is_integer()        ? std::to_string(**found.as_integer())
                           : found.is_floating_point() ? "a number with a fraction"
                           : found.is_boolean()        ? (**found.as_boolean() ? "true" : "false")
                           : found.is_array()          ? "an array"
                           : found.is_table()          ? "a table"
                                                       : "a date or time";
  return {"write " + std::string(wanted) + ", not " + what};
}

template <typename From, typename To>
Status Store(Result<From> value, To* to) {
  if (!value) return value.error();
  *to = *std::move(value);
  return {};
}

// Stores one TOML value in a field of any type.
struct ValueReader {
  const toml::node& node;
  Target target;

  Status operator()(int32_t* number) const { return Store(Integer<int32_t>(), number); }
  Status operator()(uint32_t* word) const { return Store(Integer<uint32_t>(), word); }
  Status operator()(Offset* offset) const { return Store(Integer<int32_t>(), offset); }
  Status operator()(Register* reg) const { return Store(OneRegister(node), reg); }
  Status operator()(std::vector<Register>* list) const { return Store(Registers(), list); }

  Status operator()(std::string* text) const {
    if (!node.is_string()) return Expected("text in quotes", node);
    *text = **node.as_string();
    if (text->find('\0') != text->npos) return Expected("text with no zero character", node);
    return {};
  }

  Status operator()(bool* flag) const {
    if (!node.is_boolean()) return Expected("true or false, without quotes", node);
    *flag = **node.as_boolean();
    return {};
  }

  Status operator()(StubSteps* steps) const {
    if (!node.is_array()) return Expected("an array of steps, or [] for none", node);
    for (const toml::node& text : *node.as_array()) {
      if (!text.is_string()) return Expected("a step in quotes", text);
      const Result<StubStep> step = StubStep::Parse(**text.as_string());
      if (!step) return step.error();
      if (Status added = steps->Add(*step); !added) return added;
    }
    return {};
  }

  Status operator()(ThreadHome* home) const {
    for (const Segment segment : {Segment::kFs, Segment::kGs}) {
      if (Spells(Name(segment))) return Store(Result(segment), home);
    }
    return Store(OneRegister(node), home);
  }

  Status operator()(RegisterSet* set) const {
    const Result<std::vector<Register>> list = Registers();
    if (!list) return list.error();
    for (const Register reg : *list) {
      if (set->Contains(reg)) return Error{Name(target, reg) + " is there twice: name it once"};
      set->Add(reg);
    }
    return {};
  }

  template <typename Enum>
    requires std::is_enum_v<Enum>
  Status operator()(Enum* value) const {
    const std::vector<Enum> values = AllValues<Enum>();
    std::string choices;
    for (const Enum choice : values) {
      if (Spells(Name(choice))) return Store(Result(choice), value);
      choices.append(choices.empty() ? "\"" : choice == values.back() ? " or \"" : ", \"");
      choices.append(Name(choice)).append("\"");
    }
    return Expected(choices, node);
  }

  bool Spells(std::string_view name) const {
    return node.is_string() && LowerCase(**node.as_string()) == name;
  }

  template <typename T>
  Result<T> Integer() const {
    if (!node.is_integer()) return Expected("a whole number without quotes", node);
    const int64_t value = **node.as_integer();
    if (std::in_range<T>(value)) return static_cast<T>(value);
    return Expected("a number from " + std::to_string(std::numeric_limits<T>::min()) + " to " +
                        std::to_string(std::numeric_limits<T>::max()),
                    node);
  }

  Result<Register> OneRegister(const toml::node& name) const {
    if (!name.is_string()) return Expected("a register's name in quotes", name);
    return ParseRegister(target, **name.as_string());
  }

  Result<std::vector<Register>> Registers() const {
    if (!node.is_array()) return Expected("an array of register names, or [] for none", node);
    std::vector<Register> list;
    for (const toml::node& name : *node.as_array()) {
      const Result<Register> reg = OneRegister(name);
      if (!reg) return reg.error();
      list.push_back(*reg);
    }
    return list;
  }
};

class ProfileReader {
 public:
  ProfileReader(const toml::table& root, std::string_view file_name)
      : root_(root), file_name_(file_name) {}

  Result<Profile> Read() {
    if (Status status = CheckVersion(); !status) return status.error();
    if (Status status = AddParts(); !status) return status.error();
    sections_ = SectionsOf(profile_);
    if (Status status = ReadTable(root_, ""); !status) return status.error();
    if (Status status = CheckRequired(); !status) return status.error();
    if (const std::optional<ProfileFault> fault = FindFault(profile_)) {
      return AtKey(fault->key, fault->message);
    }
    return profile_;
  }

 private:
  Error AtLine(uint32_t line, const std::string& message) const {
    return {OneLine(file_name_) + ":" + std::to_string(line) + ": " + message};
  }

  // A key that is missing is reported at the nearest table that the file has.
  Error AtKey(const std::string& key, const std::string& message) const {
    std::string present = key;
    while (!present.empty() && !lines_.contains(present)) {
      const size_t dot = present.rfind('.');
      present.resize(dot == present.npos ? 0 : dot);
    }
    return AtLine(present.empty() ? 1 : lines_.at(present), key + ": " + message);
  }

  // It comes first, since a later format may have keys that this reader would call unknown.
  Status CheckVersion() const {
    const std::string ours = std::to_string(kProfileFormatVersion);
    const toml::node* const version = root_.get("version");
    if (!version) return AtLine(1, "version is missing: start the file with version = " + ours);
    const std::optional<int64_t> number = version->value_exact<int64_t>();
    if (number == kProfileFormatVersion) return {};
    return AtLine(version->source().begin.line,
                  number > kProfileFormatVersion
                      ? "version: this Gangway reads version " + ours + ", and " +
                            std::to_string(*number) + " needs a newer one"
                      : "version: " + Expected("the number " + ours, *version).message);
  }

  // The layouts and conventions that the file has decide which sections there are.
  Status AddParts() {
    if (root_.contains("layout32")) profile_.layout32.emplace();
    if (root_.contains("layout64")) profile_.layout64.emplace();
    const toml::table* const registers = root_.get_as<toml::table>("registers");
    if (!registers) return {};
    for (const auto& [key, node] : *registers) {
      const uint32_t line = key.source().begin.line;
      const Result<Target> target = ParseTarget(key.str());
      if (!target) return AtLine(line, "registers: " + target.error().message);
      if (!profile_.registers.try_emplace(*target).second) {
        return AtLine(line, "registers: two tables are for " + std::string(Name(*target)) +
                                ", one of them as " + Quoted(key.str()) + ": keep one");
      }
    }
    return {};
  }

  const ProfileSection* FindSection(std::string_view path) const {
    const auto found = std::ranges::find(sections_, path, &ProfileSection::path);
    return found == sections_.end() ? nullptr : &*found;
  }

  Status ReadTable(const toml::table& table, const std::string& path) {
    // In the order of the file, so that the first fault is the one reported.
    std::multimap<uint32_t, std::pair<std::string_view, const toml::node*>> by_line;
    for (const auto& [key, node] : table) {
      by_line.emplace(key.source().begin.line, std::pair(key.str(), &node));
    }
    for (const auto& [line, item] : by_line) {
      if (Status status = ReadKey(path, item.first, *item.second, line); !status) return status;
    }
    return {};
  }

  Status ReadKey(const std::string& path, std::string_view key, const toml::node& node,
                 uint32_t line) {
    if (path == "registers") key = Name(*ParseTarget(key));
    const std::string full_key = Join(path, key);
    lines_[full_key] = line;
    if (path.empty() && key == "version") return {};

    const bool is_plain = !key.empty() && key.find('.') == key.npos;
    if (is_plain && (full_key == "registers" || FindSection(full_key))) {
      if (node.is_table()) return ReadTable(*node.as_table(), full_key);
      return AtKey(full_key, Expected("the table [" + full_key + "]", node).message);
    }
    const ProfileSection& section = *FindSection(path);
    const auto field = std::ranges::find(section.fields, key, &ProfileField::key);
    if (field == section.fields.end()) {
      return AtLine(line, "unknown key " + Quoted(key) +
                              (path.empty() ? "" : " in [" + path + "]") + ": " +
                              UnknownKeyRemedy(path, key));
    }
    const Status status = field->layout && node.is_string()
                              ? field->SetPath(**node.as_string())
                              : std::visit(ValueReader{node, section.target}, field->value);
    return status ? status : AtKey(full_key, status.error().message);
  }

  Status CheckRequired() const {
    for (const ProfileSection& section : sections_) {
      for (const ProfileField& field : section.fields) {
        const std::string key = Join(section.path, field.key);
        if (field.use == ProfileField::kRequired && !lines_.contains(key)) {
          return AtKey(key, "it is missing: add it, as `gangway profile host-jit` shows");
        }
      }
    }
    return {};
  }

  const toml::table& root_;
  std::string_view file_name_;
  Profile profile_;
  std::vector<ProfileSection> sections_;
  std::map<std::string, uint32_t> lines_;  // By dotted key, with targets under their own names.
};

std::string SyntaxRemedy(std::string_view description) {
  // Text that is copied from a web page has these.
  if (description.ends_with("'\\u00A0'")) return "that is a no-break space: type a plain one";
  return R"(give each key once, as key = 8, "text", true or ["a", "b"], in UTF-8)";
}

Error SyntaxError(const toml::parse_error& error, std::string_view file_name) {
  const toml::source_position& at = error.source().begin;
  return {OneLine(file_name) + ":" + std::to_string(at.line) + ": not valid TOML at column " +
          std::to_string(at.column) + " (" + OneLine(error.description()) +
          "): " + SyntaxRemedy(error.description())};
}

Result<Profile> ReadProfileText(std::string_view toml, std::string_view file_name) {
  std::string storage;
  const Result<std::string_view> text = DecodeText(toml, storage);
  if (!text) return Error{OneLine(file_name) + ": " + text.error().message};
  if (std::ranges::count(*text, '.') > kMostDots) {
    return Error{OneLine(file_name) +
                 ": it has more dots than the limit of 4,096: is it a profile?"};
  }
  try {
    return ProfileReader(toml::parse(*text), file_name).Read();
  } catch (const toml::parse_error& error) {
    return SyntaxError(error, file_name);
  }
}

}  // namespace

Result<Profile> ParseProfile(std::string_view toml, std::string_view file_name) {
  Result<Profile> profile = ReadProfileText(toml, file_name);
  if (!profile) return Error{profile.error().message, ErrorCode::kBadProfile};
  return profile;
}

bool IsBundledProfile(std::string_view name_or_path) {
  return std::ranges::count(BundledProfileNames(), name_or_path) != 0;
}

Result<Profile> LoadProfile(const std::string& name_or_path) {
  if (IsBundledProfile(name_or_path)) return BundledProfile(name_or_path);
  Result<InputFile> file = InputFile::Open(name_or_path);
  if (!file) {
    std::string names;
    for (const std::string_view name : BundledProfileNames()) names.append(name).append(", ");
    return Error{"profile " + Quoted(name_or_path) + ": " + file.error().message + "; use " +
                     names + "or the path of a TOML file",
                 file.error().code};
  }
  std::string bytes;
  if (Status status = file->ReadRest(kLargestFile, bytes); !status) {
    return ErrorIn(OneLine(name_or_path), status.error());
  }
  return ParseProfile(bytes, name_or_path);
}

}  // namespace gangway
