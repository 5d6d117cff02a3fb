#include "call_values.h"

#include <fmt/format.h>
#include <utf8cpp/utf8.h>

#include <charconv>
#include <cmath>
#include <cstring>
#include <limits>

#include "errors.h"
#include "input_limits.h"
#include "text.h"
#include "text_file.h"

namespace gangway {
namespace {

using host::Object;
using host::Value;

constexpr std::string_view kByteArray = "[B";
constexpr std::string_view kObject = "Ljava/lang/Object;";

// The descriptor is well formed.
std::vector<std::string_view> ParameterDescriptors(std::string_view descriptor) {
  std::vector<std::string_view> parameters;
  for (descriptor.remove_prefix(1); descriptor.front() != ')';) {
    size_t last = descriptor.find_first_not_of('[');
    if (descriptor[last] == 'L') last = descriptor.find(';');
    parameters.push_back(descriptor.substr(0, last + 1));
    descriptor.remove_prefix(last + 1);
  }
  return parameters;
}

bool TakePrefix(std::string_view& text, std::string_view prefix) {
  const bool found = text.starts_with(prefix);
  if (found) text.remove_prefix(prefix.size());
  return found;
}

// Whether the whole text is a number in range.
template <typename T>
bool ReadNumber(std::string_view text, T& number, auto... base) {
  const char* end = text.data() + text.size();
  const std::from_chars_result read = std::from_chars(text.data(), end, number, base...);
  return read.ec == std::errc() && read.ptr == end;
}

// As in Java, hexadecimal gives the bits, so 0xffffffff is the int -1.
template <typename T>
Result<CallArgument> ParseInteger(std::string_view word, std::string_view type) {
  T number = 0;
  std::make_unsigned_t<T> bits = 0;
  std::string_view digits = word;
  if (TakePrefix(digits, "0x") || TakePrefix(digits, "0X")) {
    if (ReadNumber(digits, bits, 16)) return CallArgument{Value{.j = static_cast<T>(bits)}};
  } else if (ReadNumber(digits, number, 10)) {
    return CallArgument{Value{.j = number}};
  }
  return Error{fmt::format("{} is not {}: give a whole number from {} to {}", Quoted(word), type,
                           +std::numeric_limits<T>::min(), +std::numeric_limits<T>::max())};
}

template <typename T>
Result<CallArgument> ParseReal(std::string_view word, T Value::*field, std::string_view type) {
  Value value;
  if (ReadNumber(word, value.*field)) return CallArgument{value};
  return Error{fmt::format("{} is not {}: give a number in its range, such as 1.5, -2e-3 or NaN",
                           Quoted(word), type)};
}

Result<CallArgument> ParseBoolean(std::string_view word) {
  const std::string lower = LowerCase(word);
  if (lower == "true" || lower == "false") return CallArgument{Value{lower == "true" ? 1U : 0U}};
  return Error{Quoted(word) + " is not a boolean: give true or false"};
}

Result<CallArgument> ReadBytes(const std::string& path) {
  std::string bytes;
  Result<InputFile> file = InputFile::Open(path);
  const Status read = file ? file->ReadRest(InputLimits().entry_size, bytes) : file.error();
  if (!read) return ErrorIn(Quoted(path), read.error());
  return CallArgument{BytesArgument{std::move(bytes)}};
}

Result<CallArgument> ParseReference(const std::string& word, std::string_view type) {
  if (word == "null") return CallArgument{Value()};
  if (word.starts_with('@') && (type == kByteArray || type == kObject)) {
    return ReadBytes(word.substr(1));
  }
  if (type == "Ljava/lang/String;" || type == "Ljava/lang/CharSequence;" || type == kObject) {
    if (!utf8::is_valid(word.begin(), word.end())) return Error{"the string is not UTF-8"};
    return CallArgument{StringArgument{word}};
  }
  if (type == kByteArray) return Error{Quoted(word) + " is not a byte array: give @FILE or null"};
  return Error{Quoted(word) + " is not null, the only value that can be given for " + Quoted(type)};
}

Result<CallArgument> Parse(const std::string& word, std::string_view type) {
  switch (static_cast<Type>(type.front())) {
    case Type::kBoolean: return ParseBoolean(word);
    case Type::kByte: return ParseInteger<int8_t>(word, "a byte");
    case Type::kChar: return ParseInteger<uint16_t>(word, "a char");
    case Type::kShort: return ParseInteger<int16_t>(word, "a short");
    case Type::kInt: return ParseInteger<int32_t>(word, "an int");
    case Type::kLong: return ParseInteger<int64_t>(word, "a long");
    case Type::kFloat: return ParseReal(word, &Value::f, "a float");
    case Type::kDouble: return ParseReal(word, &Value::d, "a double");
    default: return ParseReference(word, type);
  }
}

// The shortest text that reads back the same, with Java's names for what is not finite.
template <typename T>
std::string RealText(T number) {
  if (std::isnan(number)) return "NaN";
  if (std::isinf(number)) return number < 0 ? "-Infinity" : "Infinity";
  return fmt::format("{}", number);
}

std::string ScalarText(const host::Runtime& runtime, Type type, Value value) {
  switch (type) {
    case Type::kBoolean: return value.z != 0 ? "true" : "false";
    case Type::kByte: return std::to_string(value.b);
    case Type::kChar: return std::to_string(value.c);
    case Type::kShort: return std::to_string(value.s);
    case Type::kInt: return std::to_string(value.i);
    case Type::kFloat: return RealText(value.f);
    case Type::kDouble: return RealText(value.d);
    case Type::kReference: return runtime.Text(value.l);
    default: return std::to_string(value.j);
  }
}

std::string ArrayText(const host::Runtime& runtime, Object* array) {
  const host::Heap& heap = runtime.heap();
  const host::Class& type = heap.ClassOf(array);
  const std::byte* data = heap.Data(array);
  std::string text = "[";
  for (int32_t i = 0; i < heap.Length(array); ++i, data += type.element_size) {
    Value element;
    std::memcpy(&element.bits, data, type.element_size);
    text.append(i == 0 ? "" : ", ").append(ScalarText(runtime, type.element_type, element));
  }
  return text + "]";
}

}  // namespace

Result<std::vector<CallArgument>> ParseCallArguments(const Method& method,
                                                     std::span<const std::string> words) {
  const std::vector<std::string_view> types = ParameterDescriptors(method.descriptor);
  if (words.size() != types.size()) {
    return Error{fmt::format("{} takes {} argument{}, not {}",
                             Quoted(method.name + method.descriptor), types.size(),
                             types.size() == 1 ? "" : "s", words.size())};
  }
  std::vector<CallArgument> arguments;
  for (size_t i = 0; i < types.size(); ++i) {
    Result<CallArgument> argument = Parse(words[i], types[i]);
    if (!argument) return ErrorIn(fmt::format("argument {}", i + 1), argument.error());
    arguments.push_back(*std::move(argument));
  }
  return arguments;
}

Object* NewObject(host::Thread& thread, const CallArgument& argument) {
  if (const auto* string = std::get_if<StringArgument>(&argument)) {
    return thread.NewString(string->text);
  }
  const std::string& bytes = std::get<BytesArgument>(argument).bytes;
  Object* array =
      thread.NewArray(**thread.runtime().FindClass(kByteArray), static_cast<int32_t>(bytes.size()));
  if (array) std::memcpy(thread.runtime().heap().Data(array), bytes.data(), bytes.size());
  return array;
}

std::string ResultText(const host::Runtime& runtime, Type type, Value result) {
  const bool is_array = type == Type::kReference && result.l &&
                        runtime.heap().ClassOf(result.l).name.starts_with('[');
  return is_array ? ArrayText(runtime, result.l) : ScalarText(runtime, type, result);
}

}  // namespace gangway
