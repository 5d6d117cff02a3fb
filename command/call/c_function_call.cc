#include "c_function_call.h"

#include <cerrno>
#include <cstdio>
#include <vector>

#include <gangway/code_cache.h>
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

// A thread or a method of the `host` profile. No flag is ever raised and no exception is ever left,
// so the stub calls no entry point.
class BlankRecord {
 public:
  template <typename T>
  T& At(const Offset& offset) {
    return *reinterpret_cast<T*>(&bytes_[*offset]);
  }

 private:
  alignas(void*) std::byte bytes_[4096] = {};  // No profile has a larger offset.
};

// Returns the errno that the stub has captured.
int RunCStub(const Code& stub, const Layout& layout, void* native, std::deque<CValue>& arguments,
             CValue& result) {
  BlankRecord thread;
  BlankRecord method;
  thread.At<uint32_t>(layout.thread.state) = layout.runnable_state;
  thread.At<int*>(layout.thread.errno_address) = &errno;
  method.At<void*>(layout.method.native) = native;
  std::vector<void*> pointers;
  pointers.reserve(arguments.size());
  for (CValue& argument : arguments) pointers.push_back(argument.data());
  errno = 0;
  stub.As<void(void*, void*, void*, void* const*)>()(&thread, &method, result.data(),
                                                     pointers.data());
  return thread.At<int32_t>(layout.thread.saved_errno);
}

}  // namespace

Result<std::deque<CValue>> ParseCArguments(const Method& function,
                                           std::span<const std::string> words) {
  if (function.modifiers.is_upcall) return Error{"an upcall is called by C, and not by `call`"};
  const Shape shape = *Shape::Of(function);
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
  Profile profile = *BundledProfile("host");
  profile.entry = Entry::kPointers;
  const Result<Generator> generator = Generator::CreateForHost(profile);
  if (!generator) return generator.error();
  // With names for gdb, since a function that crashes is a common reason to be here.
  Result<CodeCache> cache = CodeCache::Create({.gdb = true});
  const Result<Code> stub = cache ? cache->Stub(*generator, shape) : cache.error();
  if (!stub) return stub.error();
  const Result<void*> native = FindFunction(function.name, libraries);
  if (!native) return native.error();

  CValue result(shape.result());
  int error = 0;
  {
    const ScopedTrace slice(function.name);
    error = RunCStub(*stub, generator->layout(), *native, arguments, result);
  }
  std::fflush(stdout);  // What the function has printed comes before its result.
  if (!shape.result().is_void()) out << result.Text() << "\n";
  if (function.modifiers.captures_errno) PrintErrno(error);
  return {};
}

}  // namespace gangway
