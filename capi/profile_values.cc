#include "profile_values.h"

#include <optional>
#include <type_traits>

#include "profile/profile_schema.h"
#include "text.h"

namespace gangway {
namespace {

constexpr std::string_view kRegistersTable = "registers.";

struct ValueReader {
  using Value = std::optional<StoredValue>;

  template <typename T>
  Value operator()(const T* field) const {
    if constexpr (std::is_integral_v<T>) {
      return int64_t{*field};
    } else if constexpr (std::is_enum_v<T>) {
      return std::string(Name(*field));
    } else if constexpr (std::is_same_v<T, RegisterSet> ||
                         std::is_same_v<T, std::vector<Register>>) {
      std::string names;
      for (const Register reg : *field) names += (names.empty() ? "" : " ") + Name(target, reg);
      return names;
    } else {
      return ToString(*field);
    }
  }
  Value operator()(const std::string* field) const { return *field; }
  Value operator()(const Register* field) const { return Name(target, *field); }
  Value operator()(const Offset* field) const { return *field ? (*this)(&**field) : Value(); }
  Value operator()(const ThreadHome* field) const {
    return std::visit([&](const auto& home) { return (*this)(&home); }, *field);
  }

  Target target;
};

std::optional<StoredValue> ValueOf(const ProfileField& field, Target target) {
  if (field.path()) return ToString(field.path());
  const ValueReader read{target};
  return std::visit([&](const auto* value) { return read(value); }, field.value);
}

std::string KeyOf(const ProfileSection& section, const ProfileField& field) {
  return section.path + (section.path.empty() ? "" : ".") + std::string(field.key);
}

// With any target under its own name.
std::string CanonicalKey(std::string_view key) {
  if (!key.starts_with(kRegistersTable)) return std::string(key);
  const std::string_view rest = key.substr(kRegistersTable.size());
  const std::string_view name = rest.substr(0, rest.find('.'));
  const Result<Target> target = ParseTarget(name);
  if (!target) return std::string(key);
  return std::string(kRegistersTable).append(Name(*target)).append(rest.substr(name.size()));
}

struct FoundField {
  ProfileField field;
  Target target;
};

std::optional<FoundField> FindProfileField(Profile& profile, const std::string& key) {
  for (const ProfileSection& section : SectionsOf(profile)) {
    for (const ProfileField& field : section.fields) {
      if (KeyOf(section, field) == key) return FoundField{field, section.target};
    }
  }
  return std::nullopt;
}

bool RemovePart(Profile& profile, std::string_view key) {
  if (key == "layout32" || key == "layout64") {
    (key == "layout32" ? profile.layout32 : profile.layout64).reset();
    return true;
  }
  for (const Target target : kTargets) {
    if (key != std::string(kRegistersTable).append(Name(target))) continue;
    profile.registers.erase(target);
    return true;
  }
  return false;
}

// It has every part.
Profile ProfileOfDefaults() {
  Profile profile{.name = "unnamed", .layout32 = Layout(), .layout64 = Layout()};
  for (const Target target : kTargets) profile.registers[target];
  return profile;
}

}  // namespace

Result<StoredValue> GetProfileKey(Profile profile, std::string_view key) {
  const auto found = FindProfileField(profile, CanonicalKey(key));
  if (!found) return Error{Quoted(key) + ": the profile has no such key", ErrorCode::kNotFound};
  if (auto value = ValueOf(found->field, found->target)) return *std::move(value);
  return Error{Quoted(key) + ": it is left out", ErrorCode::kNotFound};
}

std::string ListProfileKeys(Profile profile) {
  std::string lines;
  for (const ProfileSection& section : SectionsOf(profile)) {
    for (const ProfileField& field : section.fields) {
      if (ValueOf(field, section.target)) lines += KeyOf(section, field) + '\n';
    }
  }
  return lines;
}

Status UnsetProfileKey(Profile& profile, std::string_view key) {
  const std::string canonical = CanonicalKey(key);
  if (RemovePart(profile, canonical)) return {};
  Profile defaults = ProfileOfDefaults();
  const auto blank = FindProfileField(defaults, canonical);
  if (!blank) return Error{Quoted(key) + ": a profile has no such key", ErrorCode::kNotFound};
  const auto found = FindProfileField(profile, canonical);
  if (!found) return {};
  found->field.ClearPath();
  std::visit([&]<typename T>(T* value) { *value = *std::get<T*>(blank->field.value); },
             found->field.value);
  return {};
}

}  // namespace gangway
