// The keys of a profile file, described once for the reader and the writer.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include <gangway/profile.h>

namespace gangway {

using ThreadHome = decltype(RegisterConvention::thread);

struct ProfileField {
  enum Use : uint8_t { kOptional, kRequired, kMask };  // A mask is optional, and printed in hex.

  std::string_view key;
  std::variant<std::string*, bool*, int32_t*, uint32_t*, Offset*, Entry*, Transition*, Polls*,
               LocalFrames*, ReferenceForm*, RootHome*, StubSteps*, Register*, ThreadHome*,
               std::vector<Register>*, RegisterSet*>
      value;
  std::string_view comment;
  Use use = kOptional;
  // Set for an offset that may be a path instead, which is spelt as text.
  Layout* layout = nullptr;
  LayoutField layout_field{};

  // Empty unless the field has a path, and so no offset.
  FieldPath path() const {
    return layout ? layout->paths[static_cast<size_t>(layout_field)] : FieldPath();
  }
  Status SetPath(std::string_view text) const;
  // Before an offset is stored, and to leave the field out.
  void ClearPath() const {
    if (layout) layout->paths[static_cast<size_t>(layout_field)] = {};
  }
};

// One TOML table.
struct ProfileSection {
  std::string path;  // Dotted, and empty for the top of the file.
  std::string_view comment;
  std::vector<ProfileField> fields;
  Target target = kUnsetTarget;  // Whose registers the fields name.
};

// The sections of the parts that the profile has, in the order of a file. They point into it.
std::vector<ProfileSection> SectionsOf(Profile& profile);

// Every value of an enum that a profile spells by name.
template <typename Enum>
std::vector<Enum> AllValues() {
  std::vector<Enum> values;
  for (int i = 0; Name(static_cast<Enum>(i)) != "unknown"; ++i) {
    values.push_back(static_cast<Enum>(i));
  }
  return values;
}

inline std::string_view Name(Segment segment) { return segment == Segment::kFs ? "fs" : "gs"; }

// What to do about a key that the table at `path` does not have.
std::string UnknownKeyRemedy(std::string_view path, std::string_view key);

}  // namespace gangway
