#include "c_function_call.h"

#include <cerrno>
#include <cstdio>
#include <memory>
#include <vector>

#include <gangway/call.h>
#include <gangway/host_target.h>
#include <gangway/trace.h>

#include "call_values.h"
#include "library.h"
#include "text.h"

namespace gangway {
namespace {

// The libraries stay loaded, as one may have started a thread.
Result<void*> FindFunction(const std::string& name, std::span<const std::string> libraries) {
  void* function = nullptr;
  for (const std::string& path : libraries) {
    const Result<void*> library = os::OpenLibrary(path, /*is_global=*/true);
    if (!library) return ErrorIn("cannot load " + Quoted(path), library.error());
    if (!function) function = os::FindSymbol(*library, name.c_str());
  }
  if (function) return function;
  return Error{"no library has the function " + Quoted(name), ErrorCode::kNotFound};
}

// Returns the errno that the function has left.
int CallPrepared(const gangway_prepared& moves, void* native, std::deque<CValue>& arguments,
                 CValue& result) {
  std::vector<void*> pointers;
  pointers.reserve(arguments.size());
  for (CValue& argument : arguments) pointers.push_back(argument.data());
  errno = 0;
  gangway_call(&moves, reinterpret_cast<gangway_code>(native), result.data(), pointers.data());
  return errno;
}

}  // namespace

Result<std::deque<CValue>> ParseCArguments(const Method& function,
                                           std::span<const std::string> words) {
  if (function.modifiers.is_upcall) return Error{"an upcall is called by C, and not by `call`"};
  const Shape shape = *Shape::Of(function);
  if (shape.signature().thread_position) return Error{"`call` has no thread to pass a C function"};
  if (const Status known = shape.CheckOn(kHostTarget); !known) return known.error();
  const std::span<const CType> types = shape.arguments();
  if (Status status = CheckArgumentCount(function, types.size(), words.size()); !status) {
    return status.error();
  }
  std::deque<CValue> arguments;
  for (size_t i = 0; i < types.size(); ++i) {
    if (Status status = arguments.emplace_back(types[i]).Read(words[i]); !status) {
      return ErrorIn("argument " + std::to_string(i + 1), status.error());
    }
  }
  return arguments;
}

Status CallCFunction(const Method& function, std::deque<CValue>& arguments,
                     std::span<const std::string> libraries, TextWriter& out) {
  const Shape shape = *Shape::Of(function);
  const std::string signature =
      std::string(Name(function.modifiers.convention)) + function.descriptor;
  const std::unique_ptr<gangway_prepared, void (*)(gangway_prepared*)> moves(
      gangway_prepare(signature.c_str()), gangway_prepared_free);
  if (!moves) return Error{gangway_prepare_error()};
  const Result<void*> native = FindFunction(function.name, libraries);
  if (!native) return native.error();

  CValue result(shape.result());
  int error = 0;
  {
    const ScopedTrace slice(function.name);
    error = CallPrepared(*moves, *native, arguments, result);
  }
  std::fflush(stdout);  // What the function has printed comes before its result.
  if (!shape.result().is_void()) out << result.Text() << "\n";
  if (function.modifiers.captures_errno) PrintErrno(error);
  return {};
}

}  // namespace gangway
