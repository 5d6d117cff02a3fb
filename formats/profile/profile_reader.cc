#include <algorithm>
#include <map>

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

std::string Describe(const toml::node& node) {
  return node.is_string()           ? "the text " + Quoted(**node.as_string())
         : node.is_integer()        ? std::to_string(**node.as_integer())
         : node.is_floating_point() ? "a number with a fraction"
         : node.is_boolean()        ? (**node.as_boolean() ? "true" : "false")
         : node.is_array()          ? "an array"
         : node.is_table()          ? "a table"
                                    : "a date or time";
}

Status ReadValue(const toml::node& node, const Setting& setting) {
  if (node.is_boolean()) return setting.Set(**node.as_boolean());
  if (node.is_integer()) return setting.Set(**node.as_integer());
  if (node.is_string()) return setting.Set(**node.as_string());
  if (!node.is_array()) return setting.Refuse(Describe(node));
  TextList list;
  for (const toml::node& item : *node.as_array()) {
    if (!item.is_string()) return setting.Refuse("a list with " + Describe(item));
    list.push_back(**item.as_string());
  }
  return setting.Set(list);
}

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
                      : "version: write the number " + ours + ", not " + Describe(*version));
  }

  // The layouts and conventions that the file has decide which sections there are.
  Status AddParts() {
    if (root_.contains("layout32")) profile_.layout32.emplace();
    if (root_.contains("layout64")) profile_.layout64.emplace();
    const toml::table* const registers = root_.get_as<toml::table>("registers");
    if (!registers) return {};
    for (const auto& [key, node] : *registers) {
      const uint32_t line = key.source().begin.line;
      const Result<Target> target = ParseRegistersKey(key.str());
      if (!target) return AtLine(line, "registers: " + target.error().message);
      if (!profile_.registers.try_emplace(*target).second) {
        return AtLine(line, "registers: two tables are for " + std::string(Name(*target)) +
                                ", one of them as " + Quoted(key.str()) + ": keep one");
      }
    }
    return {};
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
    if (path == "registers") key = Name(*ParseRegistersKey(key));
    const std::string full_key = DottedKey(path, key);
    lines_[full_key] = line;
    if (path.empty() && key == "version") return {};

    const bool is_plain = !key.empty() && key.find('.') == key.npos;
    if (is_plain && (full_key == "registers" || FindSection(sections_, full_key))) {
      if (node.is_table()) return ReadTable(*node.as_table(), full_key);
      return AtKey(full_key, "write the table [" + full_key + "], not " + Describe(node));
    }
    const Setting* const setting = FindSection(sections_, path)->Find(key);
    if (!setting) {
      return AtLine(line, "unknown key " + Quoted(key) +
                              (path.empty() ? "" : " in [" + path + "]") + ": " +
                              UnknownKeyRemedy(path, key));
    }
    const Status status = ReadValue(node, *setting);
    return status ? status : AtKey(full_key, status.error().message);
  }

  Status CheckRequired() const {
    for (const ProfileSection& section : sections_) {
      for (const Setting& setting : section.settings) {
        const std::string key = DottedKey(section.path, setting.key);
        if (setting.is_required && !lines_.contains(key)) {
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
  const Result<std::string> bytes = file->ReadRest(kLargestFile);
  return bytes ? ParseProfile(*bytes, name_or_path) : ErrorIn(OneLine(name_or_path), bytes.error());
}

}  // namespace gangway
