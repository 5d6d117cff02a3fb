#include <algorithm>
#include <array>
#include <cstdio>
#include <type_traits>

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

// Spells a value, or gives nothing for one that is absent.
struct ValueWriter {
  Target target;
  bool is_mask;

  std::string operator()(const std::string* text) const { return BasicString(*text); }
  std::string operator()(const bool* flag) const { return *flag ? "true" : "false"; }
  std::string operator()(const int32_t* number) const { return std::to_string(*number); }
  std::string operator()(const Register* reg) const { return BasicString(Name(target, *reg)); }
  std::string operator()(const std::vector<Register>* list) const { return List(*list); }
  std::string operator()(const RegisterSet* set) const { return List(*set); }

  std::string operator()(const uint32_t* word) const {
    return Printf(is_mask || *word > 0xffff ? "0x%x" : "%u", *word);
  }

  std::string operator()(const Offset* offset) const {
    return *offset ? std::to_string(**offset) : "";
  }

  std::string operator()(const StubStep* step) const { return BasicString(ToString(*step)); }
  std::string operator()(const StubSteps* steps) const { return List(*steps); }

  std::string operator()(const ThreadHome* home) const {
    if (const auto* segment = std::get_if<Segment>(home)) return BasicString(Name(*segment));
    return (*this)(&std::get<Register>(*home));
  }

  template <typename Enum>
    requires std::is_enum_v<Enum>
  std::string operator()(const Enum* value) const {
    return BasicString(Name(*value));
  }

  template <typename Items>
  std::string List(const Items& items) const {
    std::string list;
    for (const auto& item : items) list += (list.empty() ? "" : ", ") + (*this)(&item);
    return "[" + list + "]";
  }
};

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
    for (const ProfileField& field : section.fields) {
      const std::string value =
          field.path() ? BasicString(ToString(field.path()))
                       : std::visit(ValueWriter{section.target, field.use == ProfileField::kMask},
                                    field.value);
      const std::string key(field.key);
      AppendLine(value.empty() ? "# " + key + " =" : (key + " = ").append(value), field.comment,
                 out);
    }
  }
  return out;
}

}  // namespace gangway
