#include "call_values.h"

#include <fmt/format.h>
#include <utf8cpp/utf8.h>

#include <cstring>

#include "errors.h"
#include "input_limits.h"
#include "number_text.h"
#include "subcommand.h"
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

template <typename T>
Result<CallArgument> AsArgument(const Result<T>& number) {
  if (!number) return number.error();
  Value value;
  if constexpr (std::is_same_v<T, float>) {
    value.f = *number;
  } else if constexpr (std::is_same_v<T, double>) {
    value.d = *number;
  } else {
    value.j = int64_t{*number};
  }
  return CallArgument{value};
}

Result<CallArgument> ParseReference(const std::string& word, std::string_view type) {
  if (word == "null") return CallArgument{Value()};
  if (word.starts_with('@') && (type == kByteArray || type == kObject)) {
    Result<std::string> bytes = ReadArgumentFile(word.substr(1));
    if (!bytes) return bytes.error();
    return CallArgument{BytesArgument{*std::move(bytes)}};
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
    case Type::kBoolean: return AsArgument(ParseBoolean(word));
    case Type::kByte: return AsArgument(ParseInteger<int8_t>(word, "a byte"));
    case Type::kChar: return AsArgument(ParseInteger<uint16_t>(word, "a char"));
    case Type::kShort: return AsArgument(ParseInteger<int16_t>(word, "a short"));
    case Type::kInt: return AsArgument(ParseInteger<int32_t>(word, "an int"));
    case Type::kLong: return AsArgument(ParseInteger<int64_t>(word, "a long"));
    case Type::kFloat: return AsArgument(ParseReal<float>(word, "a float"));
    case Type::kDouble: return AsArgument(ParseReal<double>(word, "a double"));
    default: return ParseReference(word, type);
  }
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

Result<std::string> ReadArgumentFile(const std::string& path) {
  std::string bytes;
  Result<InputFile> file = InputFile::Open(path);
  const Status read = file ? file->ReadRest(InputLimits().entry_size, bytes) : file.error();
  if (!read) return ErrorIn(Quoted(path), read.error());
  return bytes;
}

Status CheckArgumentCount(const Method& method, size_t wanted, size_t given) {
  if (given == wanted) return {};
  return Error{fmt::format("{} takes {} argument{}, not {}",
                           Quoted(method.name + method.descriptor), wanted, wanted == 1 ? "" : "s",
                           given)};
}

Result<std::vector<CallArgument>> ParseCallArguments(const Method& method,
                                                     std::span<const std::string> words) {
  const std::vector<std::string_view> types = ParameterDescriptors(method.descriptor);
  if (Status status = CheckArgumentCount(method, types.size(), words.size()); !status) {
    return status.error();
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

void PrintErrno(int number) {
  PrintMessage("errno " + std::to_string(number) + ": " + std::strerror(number));
}

std::string ResultText(const host::Runtime& runtime, Type type, Value result) {
  const bool is_array = type == Type::kReference && result.l &&
                        runtime.heap().ClassOf(result.l).name.starts_with('[');
  return is_array ? ArrayText(runtime, result.l) : ScalarText(runtime, type, result);
}

}  // namespace gangway
