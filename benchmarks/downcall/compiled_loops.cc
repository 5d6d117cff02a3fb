#include "compiled_loops.h"

#include <ffi.h>

#include <array>
#include <map>
#include <memory>
#include <vector>

#include "caller_outline_stubs.h"
#include "caller_roots_stubs.h"
#include "fence_stubs.h"
#include "outline_stubs.h"
#include "stub_stubs.h"

namespace gangway::bench {
namespace {

enum class Arguments { kNone, kInts, kRefs };

Arguments ArgumentsOf(const Shape& shape) {
  const std::span<const CType> types = shape.parameters();
  if (types.empty()) return Arguments::kNone;
  return types[0] == CScalar::kI32 ? Arguments::kInts : Arguments::kRefs;
}

// Calls function(first..., the case's arguments).
template <Arguments kArguments, typename Function, typename... First>
[[gnu::always_inline]] inline void Pass(Function function, void* const* refs, First... first) {
  if constexpr (kArguments == Arguments::kNone) {
    function(first...);
  } else if constexpr (kArguments == Arguments::kInts) {
    function(first..., 1, 2, 3, 4, 5, 6);
  } else {
    function(first..., refs[1], refs[2], refs[3], refs[4], refs[5], refs[6]);
  }
}

template <Arguments kArguments, typename... First>
[[gnu::noinline]] void CallDirectly(size_t count, gangway_code native, void* handle,
                                    First... first) {
  const std::array<void*, 1 + kArgumentCount> handles = {handle, handle, handle, handle,
                                                         handle, handle, handle};
  auto call = [native]<typename... Types>(Types... arguments) {
    reinterpret_cast<void (*)(Types...)>(native)(arguments...);
  };
  for (; count != 0; --count) Pass<kArguments>(call, handles.data(), first...);
}

// As a user calls it: through the generated header.
template <auto kStub, Arguments kArguments, bool kIsStatic>
[[gnu::noinline]] void CallStub(size_t count, void* thread, void* method, void* const* roots) {
  for (; count != 0; --count) {
    if constexpr (kIsStatic) {
      Pass<kArguments>(kStub, roots, thread, method);
    } else {
      Pass<kArguments>(kStub, roots, thread, method, roots[0]);
    }
  }
}

using StubCaller = void (*)(size_t, void*, void*, void* const*);
using StubCallers = std::map<std::string_view, StubCaller>;

#define CASE(prefix, name, arguments, is_static) \
  { #name, CallStub<prefix##_call_bench_Natives_##name, Arguments::arguments, is_static> }
#define CASES(prefix, name, is_static)                                           \
  CASE(prefix, name, kNone, is_static), CASE(prefix, name##6, kInts, is_static), \
      CASE(prefix, name##Refs6, kRefs, is_static)
#define ALL_CASES(prefix)                                                                    \
  CASES(prefix, StaticNormal, true), CASES(prefix, VirtualNormal, false),                    \
      CASES(prefix, StaticFast, true), CASES(prefix, VirtualFast, false),                    \
      CASE(prefix, StaticCritical, kNone, true), CASE(prefix, StaticCritical6, kInts, true), \
      CASE(prefix, StaticSynchronized, kNone, true),                                         \
      CASE(prefix, VirtualSynchronized, kNone, false)

Loop LoopOver(const StubCallers& callers, const Call& call, const host::MethodRecord& method) {
  return [caller = callers.at(method.method().name), call, &method](size_t count) {
    caller(count, &call.thread, const_cast<host::MethodRecord*>(&method),
           reinterpret_cast<void* const*>(call.roots));
  };
}

using ArrayStub = uint64_t (*)(host::Thread*, const host::MethodRecord*, const host::Value*);

[[gnu::noinline]] void CallWithArray(size_t count, ArrayStub stub, host::Thread* thread,
                                     const host::MethodRecord* method, const host::Value* values) {
  for (; count != 0; --count) stub(thread, method, values);
}

// The arguments as an interpreter has them. Nothing collects, so they need not be roots.
std::vector<host::Value> ValuesOf(const Call& call) {
  std::vector<host::Value> values;
  if (!call.shape().modifiers().is_static) values.push_back({.l = call.roots[0]});
  int32_t number = 0;
  for (const CType& parameter : call.shape().parameters()) {
    const Type type = JavaType(parameter);
    ++number;
    values.push_back(type == Type::kInt ? host::Value{.i = number}
                                        : host::Value{.l = call.roots[number]});
  }
  return values;
}

struct PreparedCall {
  ffi_cif interface;
  std::vector<ffi_type*> types;
  std::vector<void*> values;
  void* handle;
  std::array<int, kArgumentCount> ints = {1, 2, 3, 4, 5, 6};
};

}  // namespace

Loop DirectLoop(const Call& call) {
  return [call](size_t count) {
    using enum Arguments;
    void* env = call.thread.env();
    void* handle = const_cast<host::Object**>(call.roots);
    const bool is_critical = call.shape().modifiers().kind == Kind::kCritical;
    switch (ArgumentsOf(call.shape())) {
      case kNone:
        return is_critical ? CallDirectly<kNone>(count, call.native, handle)
                           : CallDirectly<kNone>(count, call.native, handle, env, handle);
      case kInts:
        return is_critical ? CallDirectly<kInts>(count, call.native, handle)
                           : CallDirectly<kInts>(count, call.native, handle, env, handle);
      case kRefs: return CallDirectly<kRefs>(count, call.native, handle, env, handle);
    }
  };
}

Loop StubLoop(const Call& call) { return LoopOver({ALL_CASES(stub)}, call, call.stub); }
Loop OutlineLoop(const Call& call) { return LoopOver({ALL_CASES(outline)}, call, call.outline); }
Loop FenceLoop(const Call& call) { return LoopOver({ALL_CASES(fence)}, call, call.stub); }

// The host runtime could not find these stubs' roots, but nothing collects.
Loop CallerRootsLoop(const Call& call) {
  if (caller_roots_table.fingerprint == stub_table.fingerprint) {
    throw std::runtime_error("the caller_roots stubs have the host's own policy");
  }
  return LoopOver({ALL_CASES(caller_roots)}, call, call.stub);
}

Loop CallerOutlineLoop(const Call& call) {
  return LoopOver({ALL_CASES(caller_outline)}, call, call.stub);
}

Loop ArrayLoop(const Call& call) {
  return [call, values = ValuesOf(call)](size_t count) {
    CallWithArray(count, reinterpret_cast<ArrayStub>(call.array.stub()), &call.thread, &call.array,
                  values.data());
  };
}

Loop LibffiLoop(const Call& call) {
  const auto prepared = std::make_shared<PreparedCall>();
  prepared->handle = const_cast<host::Object**>(call.roots);
  if (call.shape().modifiers().kind != Kind::kCritical) {
    prepared->types.assign(2, &ffi_type_pointer);
    prepared->values.assign(2, &prepared->handle);
  }
  int* next_int = prepared->ints.data();
  for (const CType& parameter : call.shape().parameters()) {
    const Type type = JavaType(parameter);
    const bool is_int = type == Type::kInt;
    prepared->types.push_back(is_int ? &ffi_type_sint : &ffi_type_pointer);
    prepared->values.push_back(is_int ? static_cast<void*>(next_int++) : &prepared->handle);
  }
  if (ffi_prep_cif(&prepared->interface, FFI_DEFAULT_ABI, prepared->types.size(), &ffi_type_void,
                   prepared->types.data()) != FFI_OK) {
    throw std::runtime_error("libffi refuses the signature");
  }
  return [prepared, native = call.native](size_t count) {
    for (; count != 0; --count) {
      ffi_call(&prepared->interface, native, nullptr, prepared->values.data());
    }
  };
}

}  // namespace gangway::bench
