#include "profile_schema.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "key_table.h"
#include "platform.h"
#include "text.h"

namespace gangway {
namespace {

constexpr bool kRequired = true;

ProfileSection TopSection(Profile& p) {
  const Setting::Choice entry = {reinterpret_cast<uint8_t*>(&p.entry), SpellChoice<Entry>};
  return {"",
          "",
          {{"name", &p.name, "Method tables record it.", kRequired},
           {"entry", entry, R"(How stubs are called: "c", "registers", "array" or "pointers".)"}}};
}

Setting::Member MemberOf(void* whole, const KeyTable& table, const LayoutKey& key) {
  switch (key.type) {
    case LayoutKey::kFlag: return &table.At<bool>(whole, key);
    case LayoutKey::kChoice: return Setting::Choice{&table.At<uint8_t>(whole, key), key.spell};
    case LayoutKey::kSigned: return &table.At<int32_t>(whole, key);
    case LayoutKey::kUnsigned: return &table.At<uint32_t>(whole, key);
    case LayoutKey::kOptional: return &table.At<Offset>(whole, key);
    case LayoutKey::kSteps: return &table.At<StubSteps>(whole, key);
    case LayoutKey::kField: break;
  }
  return Setting::Field{&table.At<FieldPath>(whole, key), table.record};
}

ProfileSection TableSection(std::string_view part, void* whole, const KeyTable& table) {
  ProfileSection section{*table.name ? DottedKey(part, table.name) : std::string(part),
                         table.comment};
  for (const LayoutKey& key : table.keys) {
    section.settings.push_back({key.name, MemberOf(whole, table, key), &key});
  }
  return section;
}

ProfileSection RegisterSection(Target target, RegisterConvention& c) {
  ProfileSection section = {
      DottedKey("registers", Name(target)),
      "How the runtime calls stubs on this target, if entry is \"registers\".",
      {
          {"thread", &c.thread, "A register, or where there are segments \"fs\" or \"gs\".",
           kRequired},
          {"method", &c.method, "The register that holds the method record.", kRequired},
          {"core_arguments", &c.core_arguments, "In order. The receiver is the first argument.",
           kRequired},
          {"float_arguments", &c.float_arguments, "In order. On 32-bit ARM, s registers.",
           kRequired},
          {"preserved", &c.preserved, "What a stub must keep for its caller.", kRequired},
          {"stack_slot_size", &c.stack_slot_size, "4 or 8. A wider value takes two slots.",
           kRequired},
          {"stack_offset", &c.stack_offset, "Of the first slot, from the caller's stack pointer."},
          {"slot_for_each_argument", &c.slot_for_each_argument,
           "Arguments in registers have a slot too."},
          {"even_register_pairs", &c.even_register_pairs,
           "A long starts in an even-numbered register."},
      }};
  for (Setting& setting : section.settings) setting.target = target;
  return section;
}

// Levenshtein's.
size_t EditDistance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char c : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j <= b.size(); ++j) {
      const size_t best = std::min({row[j] + 1, row[j - 1] + 1, diagonal + (c != b[j - 1])});
      diagonal = std::exchange(row[j], best);
    }
  }
  return row.back();
}

std::string_view Root(std::string_view path) { return path.substr(0, path.find('.')); }

struct KnownKey {
  std::string table;
  std::string key;
};

// Every key and table that a file can have.
std::vector<KnownKey> AllKeys() {
  Profile full = ProfileOfEveryPart();
  std::vector<KnownKey> keys = {{"", "version"}, {"", "registers"}};
  for (const ProfileSection& section : SectionsOf(full)) {
    const std::string& path = section.path;
    const size_t dot = path.rfind('.');
    if (!path.empty()) {
      keys.push_back({dot == path.npos ? "" : path.substr(0, dot), path.substr(dot + 1)});
    }
    for (const Setting& setting : section.settings)
      keys.push_back({path, std::string(setting.key)});
  }
  return keys;
}

}  // namespace

const Setting* ProfileSection::Find(std::string_view key) const {
  const auto found = std::ranges::find(settings, key, &Setting::key);
  return found == settings.end() ? nullptr : &*found;
}

const ProfileSection* FindSection(const std::vector<ProfileSection>& all, std::string_view path) {
  const auto found = std::ranges::find(all, path, &ProfileSection::path);
  return found == all.end() ? nullptr : &*found;
}

std::vector<ProfileSection> SectionsOf(Profile& profile) {
  std::vector<ProfileSection> sections = {TopSection(profile),
                                          TableSection("", &profile.policy, kPolicyTable)};
  for (const auto& [part, layout] :
       {std::pair{"layout32", &profile.layout32}, {"layout64", &profile.layout64}}) {
    for (const KeyTable& table : kLayoutTables) {
      if (*layout) sections.push_back(TableSection(part, &**layout, table));
    }
  }
  for (auto& [target, convention] : profile.registers) {
    sections.push_back(RegisterSection(target, convention));
  }
  return sections;
}

Profile ProfileOfEveryPart() {
  Profile profile{.name = "unnamed", .layout32 = Layout(), .layout64 = Layout()};
  for (const Target target : kTargets) profile.registers[RegistersKey(target)];
  return profile;
}

Result<Target> ParseRegistersKey(std::string_view name) {
  const Result<Target> target = ParseTarget(name);
  return target ? Result<Target>(RegistersKey(*target)) : target;
}

std::string DottedKey(std::string_view path, std::string_view key) {
  return std::string(path).append(path.empty() ? "" : ".").append(key);
}

std::string UnknownKeyRemedy(std::string_view path, std::string_view key) {
  const std::string lower = LowerCase(key.substr(0, 64));
  const std::vector<KnownKey> keys = AllKeys();
  std::vector<std::string_view> siblings;
  const KnownKey* elsewhere = nullptr;
  for (const KnownKey& known : keys) {
    if (known.table == path) {
      siblings.push_back(known.key);
    } else if (known.key == lower && (!elsewhere || Root(known.table) == Root(path))) {
      elsewhere = &known;
    }
  }
  const std::string_view nearest = *std::ranges::min_element(
      siblings, {}, [&](std::string_view known) { return EditDistance(lower, known); });
  const size_t distance = EditDistance(lower, nearest);

  // In TOML a key belongs to the nearest header above it, which is easy to overlook.
  if (elsewhere && distance > 1) {
    return elsewhere->table.empty() ? "it belongs at the top level, above the first [table]"
                                    : "it belongs in [" + elsewhere->table + "]";
  }
  if (distance <= std::max<size_t>(2, nearest.size() / 3)) {
    return "did you mean " + Quoted(nearest) + "?";
  }
  std::string remedy = "the nearest is " + Quoted(nearest) + "; use one of ";
  for (const std::string_view& known : siblings) {
    remedy.append(known).append(&known == &siblings.back() ? "" : ", ");
  }
  return remedy;
}

}  // namespace gangway
