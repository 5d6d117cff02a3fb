// Calls a `c` stub whose signature is known only at run time, with no generated code. The
// classifier says where each argument goes. Core and floating-point registers fill independently,
// and the rest is stack words, so one C++ call with enough of each can stand for any signature.
#include <algorithm>
#include <cstring>
#include <utility>

#include <gangway/host_target.h>

#include "classifier.h"
#include "threads/host_thread.h"

namespace gangway::host {
namespace {

constexpr size_t kFewWords = 16;
// Eight registers, the thread and the method. Each long may follow an int and a word of padding.
constexpr size_t kMaxWords = 8 + 2 + kMaxArgumentSlots * 4 / 3 + 1;

template <size_t>
using Word = uintptr_t;

class CCall {
 public:
  void Add(Type type, Value value) {
    const gangway::Value place = classifier_.Place(Parameter::Of(type));
    for (const Binding& binding : place.bindings()) {
      std::memcpy(StorageOf(binding.location), reinterpret_cast<char*>(&value) + binding.offset,
                  std::max(binding.size, 4));
    }
  }

  template <typename R>
  R Run(gangway_code code) const {
    const size_t words = c_.core_arguments.size() + classifier_.stack_size() / sizeof(uintptr_t);
    return words <= kFewWords ? Run<R>(code, std::make_index_sequence<kFewWords>())
                              : Run<R>(code, std::make_index_sequence<kMaxWords>());
  }

 private:
  char* StorageOf(Location location) {
    const std::span<const Register> cores = c_.core_arguments;
    if (location.is_stack()) return reinterpret_cast<char*>(&words_[cores.size()]) + location.value;
    if (!location.reg.is_float()) {
      return reinterpret_cast<char*>(
          &words_[std::ranges::find(cores, location.reg) - cores.begin()]);
    }
    const size_t each = sizeof floats_ / c_.float_arguments.size();
    return reinterpret_cast<char*>(floats_.data()) +
           each * (location.reg.number() - c_.float_arguments.front().number());
  }

  template <typename R, size_t... kIndices>
  R Run(gangway_code code, std::index_sequence<kIndices...> /*unused*/) const {
    const uintptr_t* const words = words_;
    if (c_.float_arguments.empty()) {
      return reinterpret_cast<R (*)(Word<kIndices>...)>(code)(words[kIndices]...);
    }
    using D = double;
    const auto& f = floats_;
    return reinterpret_cast<R (*)(D, D, D, D, D, D, D, D, Word<kIndices>...)>(code)(
        f[0], f[1], f[2], f[3], f[4], f[5], f[6], f[7], words[kIndices]...);
  }

  const Convention& c_ = AbiOf(kHostTarget).c;
  Classifier classifier_{c_, sizeof(void*)};
  uintptr_t words_[kMaxWords] = {};  // The core registers, and then the stack.
  std::array<double, 8> floats_{};
};

Value Address(const void* pointer) { return {reinterpret_cast<uintptr_t>(pointer)}; }

}  // namespace

Value Normalized(Type type, Value value) {
  switch (type) {
    case Type::kVoid: return {};
    case Type::kBoolean: return {value.z != 0 ? 1U : 0U};
    case Type::kByte: return {.j = value.b};
    case Type::kChar: return {value.c};
    case Type::kShort: return {.j = value.s};
    case Type::kInt: return {.j = value.i};
    case Type::kFloat: return {static_cast<uint32_t>(value.i)};
    case Type::kReference: return Address(value.l);
    case Type::kLong:
    case Type::kDouble: break;
  }
  return value;
}

Value CallCStub(Thread& thread, HostMethod& method, std::span<const Value> arguments) {
  CCall call;
  call.Add(Type::kReference, Address(&thread));
  call.Add(Type::kReference, Address(static_cast<MethodRecord*>(&method)));
  const Value* argument = arguments.data();
  if (!method.call_shape.modifiers().is_static) call.Add(Type::kReference, *argument++);
  const Signature& signature = method.call_shape.signature();
  for (const Type type : signature.parameters()) call.Add(type, Normalized(type, *argument++));

  const Type result = signature.result();
  if (result == Type::kFloat) return {.f = call.Run<float>(method.stub_code)};
  if (result == Type::kDouble) return {.d = call.Run<double>(method.stub_code)};
  return {call.Run<uint64_t>(method.stub_code)};
}

}  // namespace gangway::host
