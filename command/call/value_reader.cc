#include "value_reader.h"

#include <fmt/format.h>
#include <utf8cpp/utf8.h>

#include <algorithm>
#include <cstring>
#include <functional>
#include <utility>

#include "call_values.h"
#include "errors.h"
#include "text.h"
#include "value_syntax.h"

namespace gangway {
namespace {

constexpr std::string_view kByteArray = "[B";
constexpr std::string_view kObjectType = "Ljava/lang/Object;";
constexpr std::string_view kClassType = "Ljava/lang/Class;";
constexpr int kMaxNameDepth = 64;

bool IsTextType(std::string_view type) {
  return type == "Ljava/lang/String;" || type == "Ljava/lang/CharSequence;";
}

bool IsBufferType(std::string_view type) {
  return type == "Ljava/nio/ByteBuffer;" || type == "Ljava/nio/Buffer;";
}

bool TakePrefix(std::string_view& word, std::string_view prefix) {
  if (!word.starts_with(prefix)) return false;
  word.remove_prefix(prefix.size());
  return true;
}

Result<jvalue> AsJvalue(const Result<jobject>& object) {
  if (!object) return object.error();
  jvalue value = {.j = 0};
  value.l = *object;
  return value;
}

Result<jvalue> ReadPrimitive(std::string_view word, Type type) {
  const std::string name =
      (type == Type::kInt ? "an " : "a ") + JavaTypeOf(std::string{static_cast<char>(type)});
  jvalue value = {.j = 0};
  if (Status read = ReadScalar(CTypeOf(type).scalar(), word, name, &value); !read)
    return read.error();
  return value;
}

Error NotAValue(std::string_view word, std::string_view type) {
  const std::string start = Quoted(word) + " is not ";
  if (type.empty()) {
    return {start +
            "a value that shows its type, such as byte[16], 'int[]{1, 2}', @FILE, "
            "utf8:TEXT, string:TEXT, direct:byte[16], 'a.Class(ARG, ...)' or 'a.Class{}'"};
  }
  const std::string forms =
      type.starts_with('[') ? std::string(type.size() == 2 ? "@FILE, " : "") +
                                  (type == kByteArray ? "utf8:TEXT, " : "") +
                                  "its elements in [ ], " + JavaTypeOf(type.substr(1)) + "[LENGTH]"
                            : "{} for a blank one, '{FIELD=VALUE}', '(ARG, ...)'";
  return {start + "null or a value of type " + JavaTypeOf(type) + ": give " + forms + " or %NAME"};
}

}  // namespace

Status ValueReader::Declare(const std::string& name, std::optional<std::string> word) {
  if (names_.emplace(name, Named{std::move(word)}).second) return {};
  return Error{"the name " + Quoted(name) + " is given twice"};
}

bool ValueReader::UsesNames(std::string_view word) const {
  return !names_.empty() && word.find('%') != word.npos;
}

bool ValueReader::MustWait(std::string_view word) const {
  return UsesNames(word) || word.find('(') != word.npos;
}

Status ValueReader::CheckDeclared(std::string_view path) const {
  const std::string_view name = path.substr(0, path.find('.'));
  if (names_.contains(name)) return {};
  return Error{"no --let or --as gives the name " + Quoted(name), ErrorCode::kNotFound};
}

Result<Datum> ValueReader::ValueOf(std::string_view name) {
  if (Status declared = CheckDeclared(name); !declared) return declared.error();
  Named& named = names_.find(name)->second;
  if (named.datum) return *named.datum;
  if (!named.word) return Error{Quoted(name) + " is the result of a call that is still to come"};
  if (named.is_being_made) return Error{Quoted(name) + " is part of its own value"};
  if (depth_ == kMaxNameDepth) return Error{"names nest more than 64 deep"};
  named.is_being_made = true;
  ++depth_;
  const Result<jvalue> value = Read(*named.word, "");
  if (--depth_ == 0 && !value) return ErrorIn("--let " + std::string(name), value.error());
  if (!value) return value.error();
  return named.datum.emplace(Datum{Type::kReference, *value});
}

Result<Datum> ValueReader::Lookup(std::string_view path) {
  const size_t dot = std::min(path.find('.'), path.size());
  const Result<Datum> datum = ValueOf(path.substr(0, dot));
  return datum ? FollowFields(*datum, path.substr(dot)) : datum;
}

Result<Datum> ValueReader::FollowFields(Datum datum, std::string_view fields) {
  while (TakePrefix(fields, ".")) {
    const std::string_view name = fields.substr(0, fields.find('.'));
    fields.remove_prefix(name.size());
    if (datum.type != Type::kReference || !datum.value.l) {
      return Error{BriefText(objects_, datum) + " has no field " + Quoted(name)};
    }
    const host::Class& type = objects_.ClassOf(datum.value.l);
    const auto bytes = objects_.BytesOf(datum.value.l);
    if (name == "length" && type.name.starts_with('[')) {
      host::Thread& thread = objects_.thread();
      datum = {Type::kLong, {.j = thread.runtime().heap().Length(thread.Decode(datum.value.l))}};
    } else if (int32_t index = 0; type.name.starts_with('[') && ReadNumber(name, index, 10)) {
      Result<Datum> element = objects_.GetElement(datum.value.l, index);
      if (!element) return element;
      datum = *element;
    } else if (bytes && !type.name.starts_with('[') && (name == "address" || name == "capacity")) {
      const uint64_t address = reinterpret_cast<uintptr_t>(bytes->data());
      datum = {Type::kLong, {.j = static_cast<jlong>(name == "address" ? address : bytes->size())}};
    } else {
      const Result<Objects::Field> field = objects_.FindField(type, name);
      Result<Datum> value = field ? objects_.GetField(datum.value.l, *field) : field.error();
      if (!value) return value;
      datum = *value;
    }
  }
  return datum;
}

// A number goes wherever its text would.
Result<jvalue> ValueReader::Convert(const Datum& datum, std::string_view word,
                                    std::string_view type) {
  const Type wanted = type.empty() ? Type::kReference : TypeOf(type);
  if (wanted != datum.type) {
    if (wanted != Type::kReference && datum.type != Type::kReference) {
      return ReadPrimitive(BriefText(objects_, datum), wanted);
    }
    return Error{Quoted(word) + (wanted == Type::kReference ? " is no object" : " is an object")};
  }
  if (wanted != Type::kReference || !datum.value.l || type.empty()) return datum.value;
  const Result<const host::Class*> wanted_class = objects_.ClassFor(type);
  if (!wanted_class) return wanted_class.error();
  const host::Class& given = objects_.ClassOf(datum.value.l);
  if (given.IsSubtypeOf(**wanted_class)) return datum.value;
  return Error{Quoted(word) + " has the type " +
               JavaTypeOf(given.name.starts_with('[') ? given.name : "L" + given.name + ";") +
               ", not " + JavaTypeOf(type)};
}

Result<jvalue> ValueReader::ReadArgument(std::string_view word, std::string_view type) {
  const bool is_text = IsTextType(type) || (type == kObjectType && !word.starts_with('@'));
  if (!is_text || word == "null" || IsReference(word)) return Read(word, type);
  return AsJvalue(ReadText(word));
}

Result<jvalue> ValueReader::Read(std::string_view word, std::string_view type) {
  if (IsReference(word)) {
    const Result<Datum> datum = Lookup(word.substr(1));
    return datum ? Convert(*datum, word, type) : datum.error();
  }
  if (!type.empty() && TypeOf(type) != Type::kReference) return ReadPrimitive(word, TypeOf(type));
  if (word == "null") return jvalue{.j = 0};
  const Result<jvalue> value = AsJvalue(ReadObject(word, type));
  return value ? Convert({Type::kReference, *value}, word, type) : value;
}

Result<jobject> ValueReader::ReadObject(std::string_view word, std::string_view type) {
  if (IsTextType(type) || TakePrefix(word, "string:")) return ReadText(word);
  if (TakePrefix(word, "direct:") || IsBufferType(type)) return ReadBuffer(word);
  if (word.starts_with('@') || word.starts_with("utf8:")) return ReadBytes(word, type);
  if (type == kClassType) {
    const Result<std::string> descriptor = DescriptorOf(word);
    const Result<const host::Class*> named =
        descriptor ? NamedClass(*descriptor) : descriptor.error();
    return named ? objects_.Mirror(**named) : named.error();
  }
  if (word.ends_with(')') && word.find('(') == word.find_first_of("([{"))
    return ReadConstructed(word, type);
  if (word.find_first_of("[{") != word.npos) return ReadBracketed(word, type);
  if (type == kObjectType) return ReadText(word);
  return type.starts_with('L') ? ReadConstant(word, type) : NotAValue(word, type);
}

Result<jobject> ValueReader::ReadConstant(std::string_view word, std::string_view type) {
  const Result<const host::Class*> known = objects_.ClassFor(type);
  if (!known) return known.error();
  const host::Class* parent = (*known)->super_class;
  if (!parent || parent->name != "java/lang/Enum") return NotAValue(word, type);
  return objects_.GetConstant(**known, std::string(word));
}

Result<jobject> ValueReader::ReadText(std::string_view text) {
  if (!utf8::is_valid(text.begin(), text.end())) return Error{"the string is not UTF-8"};
  return objects_.NewString(text);
}

Result<jobject> ValueReader::ReadBytes(std::string_view word, std::string_view type) {
  const bool is_file = TakePrefix(word, "@");
  const Result<std::string> bytes =
      is_file ? ReadArgumentFile(std::string(word)) : std::string(word.substr(word.find(':') + 1));
  if (!bytes) return bytes.error();
  if (!is_file || type.size() != 2) type = kByteArray;
  const Result<const host::Class*> array_class = objects_.ClassFor(type);
  if (!array_class) return array_class.error();
  const size_t element_size = (*array_class)->element_size;
  if (bytes->size() % element_size != 0) {
    return Error{fmt::format("{} has {} bytes, and each element of {} takes {}", Quoted(word),
                             bytes->size(), JavaTypeOf(type), element_size)};
  }
  Result<jobject> array =
      objects_.NewArray(type, static_cast<int32_t>(bytes->size() / element_size));
  if (array) std::memcpy(objects_.BytesOf(*array)->data(), bytes->data(), bytes->size());
  return array;
}

Result<jobject> ValueReader::ReadBuffer(std::string_view word) {
  if (word.starts_with("direct:")) return NotAValue(word, kByteArray);
  Result<jobject> array = ReadObject(word, kByteArray);
  if (!array) return array;
  const auto bytes = objects_.BytesOf(*array);
  return bytes ? objects_.NewDirectBuffer(*bytes) : NotAValue(word, kByteArray);
}

// TYPE[LENGTH], TYPE[]{A, B} or CLASS{FIELD=A}, and where the type is known [A, B] or {FIELD=A}.
Result<jobject> ValueReader::ReadBracketed(std::string_view word, std::string_view type) {
  if (word.starts_with('[') || word.starts_with('{')) {
    if (type.starts_with('[')) return ReadElements(word, type);
    if (type.empty() || word.starts_with('[')) return NotAValue(word, type);
    const Result<const host::Class*> known = objects_.ClassFor(type);
    return known ? ReadFields(word, **known) : known.error();
  }
  const size_t open = word.ends_with(']') ? word.rfind('[') : word.find('{');
  if (open == word.npos) return NotAValue(word, type);
  const Result<std::string> named = DescriptorOf(Trimmed(word.substr(0, open)));
  if (!named) return named.error();
  const std::string_view items = word.substr(open);
  if (word.ends_with(']')) {
    int32_t length = 0;
    if (!ReadNumber(Trimmed(items.substr(1, items.size() - 2)), length, 10) || length < 0) {
      return Error{Quoted(word) + " is not TYPE[LENGTH], such as int[4], or 'int[]{1, 2}'"};
    }
    const Result<const host::Class*> known = NamedClass("[" + *named);
    return known ? objects_.NewArray("[" + *named, length) : known.error();
  }
  const Result<const host::Class*> known = NamedClass(*named);
  if (!known) return known.error();
  return named->starts_with('[') ? ReadElements(items, *named) : ReadFields(items, **known);
}

// CLASS(A, B) or CLASS(DESCRIPTOR)(A, B), and where the type is known either without CLASS.
Result<jobject> ValueReader::ReadConstructed(std::string_view word, std::string_view type) {
  const std::string_view name = Trimmed(word.substr(0, word.find('(')));
  if (name.empty() && !type.starts_with('L')) return NotAValue(word, type);
  const Result<std::string> named = name.empty() ? std::string(type) : DescriptorOf(name);
  const Result<const host::Class*> known = named ? NamedClass(*named) : named.error();
  if (!known) return known.error();
  std::string_view items = word.substr(word.find('('));
  std::string descriptor = std::string(items.substr(0, items.find(')') + 1)) + "V";
  const bool is_chosen = items.substr(descriptor.size() - 1).starts_with('(');
  if (is_chosen) items.remove_prefix(descriptor.size() - 1);
  const Result<std::vector<std::string_view>> words = SplitItems(items);
  if (!words) return words.error();
  const Result<std::string> chosen = is_chosen ? descriptor : ChooseConstructor(**known, *words);
  if (!chosen) return chosen.error();
  if (!Shape::Of({(*known)->name, "<init>", *chosen}) ||
      ParameterDescriptors(*chosen).size() != words->size()) {
    return Error{Quoted(word) + " is not CLASS(DESCRIPTOR)(ARG, ...), such as 'a.Point(II)(3, 4)'"};
  }
  std::vector<jvalue> arguments;
  for (const std::string_view parameter : ParameterDescriptors(*chosen)) {
    const Result<jvalue> value = Read((*words)[arguments.size()], parameter);
    if (!value)
      return ErrorIn("argument " + std::to_string(arguments.size() + 1) + " of " + (*known)->name,
                     value.error());
    arguments.push_back(*value);
  }
  return objects_.Construct(**known, *chosen, arguments);
}

// Whether a word looks like a value of the type. Nothing is made for it, unless it is a name.
bool ValueReader::MayBe(std::string_view word, std::string_view type) {
  if (IsReference(word) || TypeOf(type) != Type::kReference)
    return static_cast<bool>(Read(word, type));
  if (word == "null" || type == kObjectType || type == kClassType) return true;
  const bool is_made = word.find_first_of("([{") != word.npos || word.starts_with('@') ||
                       word.starts_with("utf8:") || word.starts_with("direct:");
  return IsTextType(type) != is_made;
}

Result<std::string> ValueReader::ChooseConstructor(const host::Class& type,
                                                   std::span<const std::string_view> words) {
  if (words.empty()) return std::string("()V");
  const Result<std::vector<std::string>> all = objects_.ConstructorsOf(type);
  if (!all) return all.error();
  std::vector<std::string> fitting = *all;
  std::erase_if(fitting, [&](const std::string& d) {
    return ParameterDescriptors(d).size() != words.size();
  });
  if (fitting.size() > 1) {
    std::erase_if(fitting, [&](const std::string& d) {
      return !std::ranges::equal(words, ParameterDescriptors(d),
                                 std::bind_front(&ValueReader::MayBe, this));
    });
  }
  if (fitting.size() == 1) return fitting.front();
  std::string choices;
  for (const std::string& descriptor : fitting.empty() ? *all : fitting) {
    choices += (choices.empty() ? ": it has " : ", ") +
               OneLine(descriptor.substr(0, descriptor.size() - 1));
  }
  return Error{Quoted(type.name) +
               (fitting.empty() ? " has no known constructor" : " has several constructors") +
               " for those arguments, so choose one as in 'a.Point(II)(3, 4)'" + choices};
}

// Unlike a parameter's class, one that the user has spelt may be misspelt, and so must be known.
Result<const host::Class*> ValueReader::NamedClass(std::string_view descriptor) {
  if (descriptor.size() == 1) {
    return Error{JavaTypeOf(descriptor) + " is no class: an array is " + JavaTypeOf(descriptor) +
                 "[]"};
  }
  if (descriptor.starts_with('L')) descriptor = descriptor.substr(1, descriptor.size() - 2);
  Result<const host::Class*> type = objects_.thread().runtime().FindClass(descriptor);
  if (type || type.error().code != ErrorCode::kNotFound) return type;
  return Error{type.error().message + " (is its jar or jmod in --classpath?)",
               ErrorCode::kNotFound};
}

Result<jobject> ValueReader::ReadElements(std::string_view items, std::string_view type) {
  const Result<std::vector<std::string_view>> words = SplitItems(items);
  if (!words) return words.error();
  const auto length = static_cast<int32_t>(words->size());
  Result<jobject> array = objects_.NewArray(type, length);
  for (int32_t i = 0; array && i < length; ++i) {
    const Result<jvalue> element = Read((*words)[i], type.substr(1));
    if (!element) return ErrorIn("element " + std::to_string(i + 1), element.error());
    objects_.SetElement(*array, i, *element);
  }
  return array;
}

Result<jobject> ValueReader::ReadFields(std::string_view items, const host::Class& type) {
  if (type.name == "java/lang/Class") return Error{"a Class cannot be blank"};
  const Result<std::vector<std::string_view>> words = SplitItems(items);
  Result<jobject> object = words ? objects_.NewBlank(type) : words.error();
  if (!object) return object;
  for (const std::string_view word : *words) {
    const size_t equals = word.find('=');
    if (equals == word.npos) return Error{Quoted(word) + " is not FIELD=VALUE"};
    const Result<Objects::Field> field = objects_.FindField(type, Trimmed(word.substr(0, equals)));
    if (!field) return field.error();
    const Result<jvalue> value = Read(Trimmed(word.substr(equals + 1)), field->descriptor);
    const Status set = value ? objects_.SetField(*object, *field, *value) : value.error();
    if (!set) return ErrorIn("field " + Quoted(field->name), set.error());
  }
  return object;
}

}  // namespace gangway
