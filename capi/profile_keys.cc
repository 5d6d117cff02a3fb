#include "profile_keys.h"

#include <algorithm>
#include <utility>

#include "errors.h"
#include "profile/profile_schema.h"
#include "text.h"

namespace gangway {
namespace {

Error OutOfRange(int64_t number) { return {std::to_string(number) + " is out of range"}; }

struct NumberSetter {
  int64_t number;

  Status operator()(auto* /*field*/) const { return Error{"it takes text, not a number"}; }
  Status operator()(int32_t* field) const { return Store<int32_t>(field); }
  Status operator()(uint32_t* field) const { return Store<uint32_t>(field); }
  Status operator()(Offset* field) const { return Store<int32_t>(field); }

  Status operator()(bool* field) const {
    if (number != 0 && number != 1) return Error{"give 0 or 1"};
    *field = number == 1;
    return {};
  }

  template <typename T>
  Status Store(auto* field) const {
    if (!std::in_range<T>(number)) return OutOfRange(number);
    *field = static_cast<T>(number);
    return {};
  }
};

struct TextSetter {
  std::string_view text;
  Target target;

  template <typename T>
  Status operator()(T* field) const {
    if constexpr (std::is_enum_v<T>) {
      std::string choices;
      for (const T choice : AllValues<T>()) {
        if (Spells(Name(choice))) return Store(Result(choice), field);
        choices.append(choices.empty() ? "" : ", ").append(Name(choice));
      }
      return Error{Quoted(text) + " is not one of " + choices};
    } else {
      return Error{"it takes a number, not text"};
    }
  }

  Status operator()(std::string* field) const { return Store(Result(text), field); }
  Status operator()(StubSteps* field) const { return Store(StubSteps::Parse(text), field); }
  Status operator()(Register* field) const { return Store(ParseRegister(target, text), field); }
  Status operator()(std::vector<Register>* field) const { return Store(Registers(), field); }

  Status operator()(ThreadHome* field) const {
    for (const Segment segment : {Segment::kFs, Segment::kGs}) {
      if (Spells(Name(segment))) return Store(Result(segment), field);
    }
    return Store(ParseRegister(target, text), field);
  }

  Status operator()(RegisterSet* field) const {
    const Result<std::vector<Register>> list = Registers();
    if (!list) return list.error();
    *field = {};
    for (const Register reg : *list) field->Add(reg);
    return {};
  }

  bool Spells(std::string_view name) const { return LowerCase(text) == name; }

  static Status Store(const auto& result, auto* field) {
    if (!result) return result.error();
    *field = *result;
    return {};
  }

  Result<std::vector<Register>> Registers() const {
    constexpr std::string_view kSeparators = " ,";
    std::vector<Register> list;
    for (size_t end = 0, at; (at = text.find_first_not_of(kSeparators, end)) != text.npos;) {
      end = text.find_first_of(kSeparators, at);
      const Result<Register> reg = ParseRegister(target, text.substr(at, end - at));
      if (!reg) return reg.error();
      list.push_back(*reg);
    }
    return list;
  }
};

// Gives the profile the layout or the convention that a table is in. Returns the table's path with
// any target under its own name.
Result<std::string> AddPart(Profile& profile, std::string_view path) {
  constexpr std::string_view kRegisters = "registers.";
  if (path.starts_with("layout32") && !profile.layout32) profile.layout32.emplace();
  if (path.starts_with("layout64") && !profile.layout64) profile.layout64.emplace();
  if (!path.starts_with(kRegisters)) return std::string(path);
  const Result<Target> target = ParseTarget(path.substr(kRegisters.size()));
  if (!target) return target.error();
  profile.registers[*target];
  return std::string(kRegisters).append(Name(*target));
}

// Whether a profile file has the key, but for a table or for the version of its own format.
bool HasNoValue(Profile profile, std::string_view key) {
  if (key == "version" || key == "registers") return true;
  const Result<std::string> path = AddPart(profile, key);
  if (key.empty() || !path) return false;
  return std::ranges::count(SectionsOf(profile), *path, &ProfileSection::path) != 0;
}

Status SetField(const ProfileField& field, Target target, const ProfileValue& value) {
  const auto* number = std::get_if<int64_t>(&value);
  if (!number && field.layout) return field.SetPath(std::get<std::string_view>(value));
  field.ClearPath();
  const Status set =
      number ? std::visit(NumberSetter{*number}, field.value)
             : std::visit(TextSetter{std::get<std::string_view>(value), target}, field.value);
  return set ? Status() : Error{set.error().message, ErrorCode::kBadProfile};
}

Status Set(Profile& profile, std::string_view key, const ProfileValue& value) {
  auto unknown = [&](const std::string& cause) {
    return Error{HasNoValue(profile, key) ? "it has no value to set" : cause, ErrorCode::kNotFound};
  };
  const size_t dot = key.rfind('.');
  const Result<std::string> path = AddPart(profile, dot == key.npos ? "" : key.substr(0, dot));
  if (!path) return unknown(path.error().message);
  const std::vector<ProfileSection> sections = SectionsOf(profile);
  const auto section = std::ranges::find(sections, *path, &ProfileSection::path);
  if (section == sections.end()) return unknown("a profile has no table " + Quoted(*path));

  const std::string_view name = key.substr(dot + 1);
  const auto field = std::ranges::find(section->fields, name, &ProfileField::key);
  if (field == section->fields.end()) {
    return unknown("unknown key: " + UnknownKeyRemedy(*path, name));
  }
  return SetField(*field, section->target, value);
}

}  // namespace

Status SetProfileKey(Profile& profile, std::string_view key, const ProfileValue& value) {
  Profile changed = profile;
  if (Status set = Set(changed, key, value); !set) return ErrorIn(Quoted(key), set.error());
  profile = std::move(changed);
  return {};
}

}  // namespace gangway
