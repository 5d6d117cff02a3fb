#include <algorithm>
#include <array>
#include <cstdio>

#include "key_table.h"
#include "profile/profile_schema.h"
#include "profile_file.h"

namespace gangway {
namespace {

constexpr size_t kCommentColumn = 32;

std::string Printf(const char* format, uint32_t value) {
  std::array<char, 16> text{};
  std::snprintf(text.data(), text.size(), format, value);
  return text.data();
}

std::string BasicString(std::string_view text) {
  std::string quoted = "\"";
  for (const unsigned char c : text) {
    if (c < 0x20 || c == 0x7f || c == '"' || c == '\\') {
      quoted += Printf("\\u%04X", c);
    } else {
      quoted += static_cast<char>(c);
    }
  }
  return quoted + '"';
}

// Gives nothing for a key that is left out.
std::string SpellSetting(const Setting& setting) {
  const ProfileValue value = setting.Get();
  if (const auto* flag = std::get_if<bool>(&value)) return *flag ? "true" : "false";
  if (const auto* text = std::get_if<std::string>(&value)) return BasicString(*text);
  if (const auto* number = std::get_if<int64_t>(&value)) {
    const bool is_bits = std::holds_alternative<uint32_t*>(setting.member) && *number > 9;
    return is_bits ? Printf("0x%x", *number) : std::to_string(*number);
  }
  const auto* list = std::get_if<TextList>(&value);
  if (!list) return "";
  std::string items;
  for (const std::string& item : *list)
    items.append(items.empty() ? "" : ", ") += BasicString(item);
  return "[" + items + "]";
}

struct KeyComment {
  LayoutKey::CountsIn fingerprint;
  uint8_t tag;
  const char* text;
};

#define VALUE(name, Type, initial, fingerprint, tag, text) {LayoutKey::fingerprint, tag, text},
#define FIELD(name, field, holds, fingerprint, tag, path_tag, text) \
  VALUE(, , , fingerprint, tag, text)
constexpr KeyComment kKeyComments[] = {GANGWAY_EVERY_KEY(VALUE, FIELD)};
#undef VALUE
#undef FIELD

std::string CommentOf(const Setting& setting) {
  if (const auto* text = std::get_if<const char*>(&setting.comment)) return *text;
  const LayoutKey& key = *std::get<const LayoutKey*>(setting.comment);
  const KeyComment* const comment = std::ranges::find_if(kKeyComments, [&](const KeyComment& one) {
    return one.fingerprint == key.fingerprint && one.tag == key.tag;
  });
  constexpr std::array kSizes = {"32 bits. ", "A pointer. ", "A reference. "};  // By Holds.
  return std::string(key.type == LayoutKey::kField ? kSizes.at(key.holds) : "") + comment->text;
}

// A comment goes beside its value if there is room, and otherwise above it.
void AppendLine(const std::string& setting, std::string_view comment, std::string& out) {
  if (setting.size() < kCommentColumn) {
    out.append(setting).append(kCommentColumn - setting.size(), ' ').append("# ").append(comment);
  } else {
    out.append("# ").append(comment).append("\n").append(setting);
  }
  out += '\n';
}

}  // namespace

std::string ToToml(const Profile& profile) {
  std::string out =
      "# A Gangway profile: all that stubs know about a runtime.\n"
      "# Use it with `gangway gen --profile FILE`. A key that is commented out is not set.\n\n";
  AppendLine("version = " + std::to_string(kProfileFormatVersion), "Of this file's format.", out);

  Profile copy = profile;
  for (const ProfileSection& section : SectionsOf(copy)) {
    if (!section.path.empty()) {
      out.append("\n# ").append(section.comment).append("\n[").append(section.path).append("]\n");
    }
    for (const Setting& setting : section.settings) {
      const std::string key(setting.key);
      const std::string value = SpellSetting(setting);
      AppendLine(value.empty() ? "# " + key + " =" : (key + " = ").append(value),
                 CommentOf(setting), out);
    }
  }
  return out;
}

}  // namespace gangway
