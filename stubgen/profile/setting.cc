// Reads and writes the value of a key.
#include <limits>
#include <utility>

#include "profile_schema.h"
#include "text.h"

namespace gangway {
namespace {

using Choice = Setting::Choice;

struct SettingGetter {
  ProfileValue operator()(const std::string* text) const { return *text; }
  ProfileValue operator()(const bool* flag) const { return *flag; }
  ProfileValue operator()(const int32_t* number) const { return int64_t{*number}; }
  ProfileValue operator()(const uint32_t* number) const { return int64_t{*number}; }
  ProfileValue operator()(const Offset* at) const { return *at ? (*this)(&**at) : ProfileValue(); }
  ProfileValue operator()(Choice choice) const { return std::string(choice.spell(*choice)); }
  ProfileValue operator()(const Register* reg) const { return Spell(*reg); }
  ProfileValue operator()(const StubSteps* steps) const { return List(*steps); }
  ProfileValue operator()(const std::vector<Register>* list) const { return List(*list); }
  ProfileValue operator()(const RegisterSet* set) const { return List(*set); }

  ProfileValue operator()(Setting::Field field) const {
    if (field.path->IsOffsetIn(field.record)) return field.path->first;
    return *field ? ToString(*field) : ProfileValue();
  }

  ProfileValue operator()(const ThreadHome* home) const {
    const auto* segment = std::get_if<Segment>(home);
    return segment ? std::string(Name(*segment)) : Spell(std::get<Register>(*home));
  }

  std::string Spell(Register reg) const { return Name(target, reg); }
  static std::string Spell(const StubStep& step) { return ToString(step); }

  ProfileValue List(const auto& items) const {
    TextList list;
    for (const auto& item : items) list.push_back(Spell(item));
    return list;
  }

  Target target;
};

// What a key takes, for a message.
struct SettingForm {
  std::string operator()(std::string* /*text*/) const { return "text with no zero character"; }
  std::string operator()(bool* /*flag*/) const { return "true or false, or a number, 0 or 1"; }
  std::string operator()(int32_t* /*number*/) const { return Range<int32_t>(); }
  std::string operator()(uint32_t* /*number*/) const { return Range<uint32_t>(); }
  std::string operator()(Offset* /*number*/) const { return Range<int32_t>(); }
  std::string operator()(Setting::Field /*field*/) const {
    return "an offset of 32 bits, or a path";
  }
  std::string operator()(StubSteps* /*steps*/) const { return "a list of steps, as text"; }
  std::string operator()(Register* /*reg*/) const { return "a register's name"; }
  std::string operator()(ThreadHome* /*home*/) const { return "a register's name, fs or gs"; }
  std::string operator()(std::vector<Register>* /*list*/) const { return kRegisterNames; }
  std::string operator()(RegisterSet* /*set*/) const { return kRegisterNames; }

  std::string operator()(Choice choice) const {
    std::string names = "text, one of ";
    for (uint8_t i = 0; choice.spell(i) != "unknown"; ++i) {
      names.append(i == 0 ? "" : ", ").append(choice.spell(i));
    }
    return names;
  }

  template <typename T>
  static std::string Range() {
    return "a number in the range " + std::to_string(std::numeric_limits<T>::min()) + " to " +
           std::to_string(std::numeric_limits<T>::max());
  }

  static constexpr const char* kRegisterNames = "a list of registers' names";
};

class SettingSetter {
 public:
  SettingSetter(const Setting& setting, const ProfileValue& value)
      : setting_(setting), value_(value), text_(std::get_if<std::string>(&value)) {}

  Status operator()(int32_t* number) const { return Store(Number<int32_t>(), number); }
  Status operator()(uint32_t* number) const { return Store(Number<uint32_t>(), number); }
  Status operator()(Offset* offset) const { return Store(Number<int32_t>(), offset); }
  Status operator()(Register* reg) const { return Store(OneRegister(), reg); }
  Status operator()(std::vector<Register>* list) const { return Store(Registers(), list); }

  Status operator()(std::string* text) const {
    if (!text_ || text_->find('\0') != text_->npos) return Refusal();
    return Store(Result(*text_), text);
  }

  Status operator()(bool* flag) const {
    const bool is_set = value_ == ProfileValue(true) || value_ == ProfileValue(int64_t{1});
    const bool is_clear = value_ == ProfileValue(false) || value_ == ProfileValue(int64_t{0});
    return is_set || is_clear ? Store(Result(is_set), flag) : Refusal();
  }

  Status operator()(Choice choice) const {
    for (uint8_t i = 0; choice.spell(i) != "unknown"; ++i) {
      if (Spells(choice.spell(i))) return Store(Result(i), choice.value);
    }
    return Refusal();
  }

  Status operator()(Setting::Field field) const {
    if (text_) return Store(Path(), field.path);
    const Result<int32_t> offset = Number<int32_t>();
    return offset ? Store(Result(FieldPath{field.record, *offset}), field.path) : Refusal();
  }

  Status operator()(StubSteps* steps) const {
    const Result<std::string> text = ListAsText();
    return text ? Store(StubSteps::Parse(*text), steps) : text.error();
  }

  Status operator()(ThreadHome* home) const {
    for (const Segment segment : {Segment::kFs, Segment::kGs}) {
      if (Spells(Name(segment))) return Store(Result(segment), home);
    }
    return Store(OneRegister(), home);
  }

  Status operator()(RegisterSet* set) const {
    const Result<std::vector<Register>> list = Registers();
    if (!list) return list.error();
    RegisterSet all;
    for (const Register reg : *list) {
      if (all.Contains(reg)) return Error{Name(setting_.target, reg) + " is there twice: keep one"};
      all.Add(reg);
    }
    return Store(Result(all), set);
  }

 private:
  static Status Store(const auto& result, auto* member) {
    if (!result) return result.error();
    *member = *result;
    return {};
  }

  Error Refusal() const {
    if (text_) return setting_.Refuse("the text " + Quoted(*text_));
    if (const auto* flag = std::get_if<bool>(&value_))
      return setting_.Refuse(*flag ? "true" : "false");
    const auto* number = std::get_if<int64_t>(&value_);
    return setting_.Refuse(number ? std::to_string(*number) : "a list");
  }

  bool Spells(std::string_view name) const { return text_ && LowerCase(*text_) == name; }

  template <typename T>
  Result<T> Number() const {
    const auto* number = std::get_if<int64_t>(&value_);
    if (!number || !std::in_range<T>(*number)) return Refusal();
    return static_cast<T>(*number);
  }

  // An offset that was put in quotes by mistake would otherwise pass for an address.
  Result<FieldPath> Path() const {
    constexpr uint64_t kLowestAddress = 1 << 16;
    Result<FieldPath> path = FieldPath::Parse(*text_);
    if (path && path->start == FieldPath::Start::kNumber &&
        static_cast<uint64_t>(path->first) < kLowestAddress) {
      return Error{Quoted(*text_) +
                   " starts too low for an address: give an offset as a number, not as text"};
    }
    return path;
  }

  Result<Register> OneRegister() const {
    return text_ ? ParseRegister(setting_.target, *text_) : Refusal();
  }

  Result<std::string> ListAsText() const {
    if (text_) return *text_;
    if (const auto* list = std::get_if<TextList>(&value_)) return setting_.Join(*list);
    return Refusal();
  }

  Result<std::vector<Register>> Registers() const {
    const Result<std::string> text = ListAsText();
    if (!text) return text.error();
    std::vector<Register> list;
    for (const std::string_view name : WordsOf(*text)) {
      const Result<Register> reg = ParseRegister(setting_.target, name);
      if (!reg) return reg.error();
      list.push_back(*reg);
    }
    return list;
  }

  const Setting& setting_;
  const ProfileValue& value_;
  const std::string* const text_;
};

}  // namespace

ProfileValue Setting::Get() const { return std::visit(SettingGetter{target}, member); }

Status Setting::Set(const ProfileValue& value) const {
  const Status set = std::visit(SettingSetter(*this, value), member);
  return set ? set : Error{set.error().message, ErrorCode::kBadProfile};
}

Error Setting::Refuse(std::string_view found) const {
  return {("it takes " + std::visit(SettingForm(), member)).append(", not ").append(found)};
}

std::string Setting::Join(const TextList& list) const {
  const char* const separator = std::holds_alternative<StubSteps*>(member) ? "; " : " ";
  std::string text;
  for (const std::string& item : list) text.append(text.empty() ? "" : separator).append(item);
  return text;
}

}  // namespace gangway
