// The arguments and the result of `gangway call`, as text.
#pragma once

#include <span>
#include <string>
#include <variant>
#include <vector>

#include <gangway/host/runtime.h>

namespace gangway {

struct StringArgument {
  std::string text;
};
struct BytesArgument {
  std::string bytes;
};

// A primitive or null, or an object that is not yet on the heap.
using CallArgument = std::variant<host::Value, StringArgument, BytesArgument>;

// The FILE of an argument `@FILE`.
Result<std::string> ReadArgumentFile(const std::string& path);

Status CheckArgumentCount(const Method& method, size_t wanted, size_t given);

// Each word is read by its parameter's type. Shape::Of must accept the method.
Result<std::vector<CallArgument>> ParseCallArguments(const Method& method,
                                                     std::span<const std::string> words);

// For a string or bytes. A safepoint, which leaves an exception if the heap is full.
host::Object* NewObject(host::Thread& thread, const CallArgument& argument);

// On standard error.
void PrintErrno(int number);

// Not for void.
std::string ResultText(const host::Runtime& runtime, Type type, host::Value result);

}  // namespace gangway
