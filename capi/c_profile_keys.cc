// A profile's values, by the dotted keys of a profile file: `layout64.thread.flags`.
#include <string>
#include <utility>

#include "c_objects.h"
#include "errors.h"
#include "profile/profile_schema.h"
#include "text.h"

namespace gangway {
namespace {

Error NoSuchKey(std::string_view key, const std::string& cause) {
  return ErrorIn(Quoted(key), {cause, ErrorCode::kNotFound});
}

// A key with any target under its own name.
struct CanonicalKey {
  static Result<CanonicalKey> Of(std::string_view key) {
    constexpr std::string_view kRegisters = "registers.";
    if (!key.starts_with(kRegisters)) return CanonicalKey{std::string(key)};
    const std::string_view rest = key.substr(kRegisters.size());
    const std::string_view name = rest.substr(0, rest.rfind('.'));
    const Result<Target> target = ParseRegistersKey(name);
    if (!target) return NoSuchKey(key, target.error().message);
    return CanonicalKey{DottedKey("registers", Name(*target)).append(rest.substr(name.size())),
                        *target};
  }

  // Gives the profile the layout or the convention that the key is in.
  void AddPartTo(Profile& profile) const {
    if (text.starts_with("layout32") && !profile.layout32) profile.layout32.emplace();
    if (text.starts_with("layout64") && !profile.layout64) profile.layout64.emplace();
    if (target) profile.registers[*target];
  }

  // False unless the key names a whole layout or convention.
  bool RemovePartFrom(Profile& profile) const {
    if (text == "layout32" || text == "layout64") {
      (text == "layout32" ? profile.layout32 : profile.layout64).reset();
      return true;
    }
    if (!target || text != DottedKey("registers", Name(*target))) return false;
    profile.registers.erase(*target);
    return true;
  }

  Result<Setting> FindIn(Profile& profile) const {
    const std::vector<ProfileSection> sections = SectionsOf(profile);
    if (text == "version" || text == "registers" ||
        (!text.empty() && FindSection(sections, text))) {
      return NoSuchKey(text, "it has no value");
    }
    const size_t dot = text.rfind('.');
    const std::string path = text.substr(0, dot == text.npos ? 0 : dot);
    const ProfileSection* const section = FindSection(sections, path);
    if (!section) return NoSuchKey(text, "the profile has no table " + Quoted(path));
    const std::string name = text.substr(dot + 1);
    if (const Setting* const setting = section->Find(name)) return *setting;
    return NoSuchKey(text, "unknown key: " + UnknownKeyRemedy(path, name));
  }

  std::string text;
  std::optional<Target> target;
};

bool SetKey(Profile& profile, const char* text, const ProfileValue& value) {
  const CanonicalKey key = *CanonicalKey::Of(text);
  Profile changed = profile;
  key.AddPartTo(changed);
  const Status set = key.FindIn(changed)->Set(value);
  if (!set) Fail(ErrorIn(Quoted(text), set.error()));
  profile = std::move(changed);
  return true;
}

// A number or text, as the setters take it.
ProfileValue GetKey(Profile profile, const char* text) {
  const Setting setting = *CanonicalKey::Of(text)->FindIn(profile);
  ProfileValue value = setting.Get();
  if (value == ProfileValue()) Fail(NoSuchKey(text, "it is left out"));
  if (const auto* flag = std::get_if<bool>(&value)) return int64_t{*flag};
  if (const auto* list = std::get_if<TextList>(&value)) return setting.Join(*list);
  return value;
}

bool UnsetKey(Profile& profile, const char* text) {
  const CanonicalKey key = *CanonicalKey::Of(text);
  if (key.RemovePartFrom(profile)) return true;
  Profile defaults = ProfileOfEveryPart();
  const Setting blank = *key.FindIn(defaults);
  if (const Result<Setting> setting = key.FindIn(profile)) {
    std::visit([&]<typename T>(T member) { *member = *std::get<T>(blank.member); },
               setting->member);
  }
  return true;
}

}  // namespace
}  // namespace gangway

using namespace gangway;

bool gangway_profile_set_number(gangway_profile* profile, const char* key, int64_t number) {
  return CallFromC([&] { return SetKey(Given(profile)->value, Given(key), number); });
}

bool gangway_profile_set_text(gangway_profile* profile, const char* key, const char* text) {
  return CallFromC(
      [&] { return SetKey(Given(profile)->value, Given(key), std::string(Given(text))); });
}

bool gangway_profile_get_number(const gangway_profile* profile, const char* key, int64_t* number) {
  return CallFromC([&] {
    const ProfileValue value = GetKey(Given(profile)->value, Given(key));
    if (!std::holds_alternative<int64_t>(value))
      Fail({Quoted(key) + ": it has text, not a number"});
    *Given(number) = std::get<int64_t>(value);
    return true;
  });
}

char* gangway_profile_get_text(const gangway_profile* profile, const char* key) {
  return CallFromC([&] {
    const ProfileValue value = GetKey(Given(profile)->value, Given(key));
    const auto* number = std::get_if<int64_t>(&value);
    return NewText(number ? std::to_string(*number) : std::get<std::string>(value));
  });
}

char* gangway_profile_keys(const gangway_profile* profile) {
  return CallFromC([&] {
    Profile copy = Given(profile)->value;
    std::string lines;
    for (const ProfileSection& section : SectionsOf(copy)) {
      for (const Setting& setting : section.settings) {
        if (setting.Get() == ProfileValue()) continue;
        lines.append(DottedKey(section.path, setting.key)).append("\n");
      }
    }
    return NewText(lines);
  });
}

bool gangway_profile_unset(gangway_profile* profile, const char* key) {
  return CallFromC([&] { return UnsetKey(Given(profile)->value, Given(key)); });
}
