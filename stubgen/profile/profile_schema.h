// A profile as tables of keys, which is how profile files and the C API both see it.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include <gangway/profile.h>

namespace gangway {

using ThreadHome = decltype(RegisterConvention::thread);
using TextList = std::vector<std::string>;
// The first is for a key that is left out.
using ProfileValue = std::variant<std::monostate, bool, int64_t, std::string, TextList>;

struct LayoutKey;

// One key of one profile, into which it points.
struct Setting {
  struct Choice {
    uint8_t& operator*() const { return *value; }
    uint8_t* value;
    std::string_view (*spell)(uint8_t);
  };
  struct Field {
    FieldPath& operator*() const { return *path; }
    FieldPath* path;
    FieldPath::Start record;
  };
  using Member =
      std::variant<std::string*, bool*, int32_t*, uint32_t*, Offset*, Choice, Field, StubSteps*,
                   Register*, ThreadHome*, std::vector<Register>*, RegisterSet*>;

  ProfileValue Get() const;
  // A flag may be given as 0 or 1, and a list as one text. A failure changes nothing.
  Status Set(const ProfileValue& value) const;
  // Says what the key takes instead.
  Error Refuse(std::string_view found) const;
  // As Set takes it.
  std::string Join(const TextList& list) const;

  std::string_view key;
  Member member;
  std::variant<const char*, const LayoutKey*> comment;  // Or the row that has it.
  bool is_required = false;
  Target target = kUnsetTarget;  // Whose registers it names.
};

// One TOML table.
struct ProfileSection {
  const Setting* Find(std::string_view key) const;

  std::string path;  // Dotted, and empty for the top of the file.
  std::string_view comment;
  std::vector<Setting> settings;
};

// The sections of the parts that the profile has, in the order of a file.
std::vector<ProfileSection> SectionsOf(Profile& profile);
const ProfileSection* FindSection(const std::vector<ProfileSection>& all, std::string_view path);

// It has both layouts and every target's registers, and all its keys have their defaults.
Profile ProfileOfEveryPart();

// The TARGET of `registers.TARGET`.
Result<Target> ParseRegistersKey(std::string_view name);

std::string DottedKey(std::string_view path, std::string_view key);

// What to do about a key that the table at `path` does not have.
std::string UnknownKeyRemedy(std::string_view path, std::string_view key);

inline std::string_view Name(Segment segment) { return segment == Segment::kFs ? "fs" : "gs"; }

}  // namespace gangway
