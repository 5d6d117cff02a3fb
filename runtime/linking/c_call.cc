// Calls a `c` stub whose signature is known only at run time, with no generated code. Every
// supported convention fills core and floating-point registers independently and passes the rest
// in stack words, so one C++ call with enough of each can stand for any signature.
#include <bit>
#include <cstring>
#include <utility>

#include <gangway/host_target.h>

#include "threads/host_thread.h"

namespace gangway::host {
namespace {

constexpr bool kIsX86 = kHostTarget == Target::kX86;
constexpr bool kIsArm = IsThumb(kHostTarget);
constexpr bool kHasFloatRegisters = !kIsX86 && kHostTarget != Target::kArmSoftFp;
constexpr size_t kCoreRegisters = kIsX86 ? 0 : kIsArm ? 4 : kHostTarget == Target::kArm64 ? 8 : 6;
constexpr size_t kFewWords = 16;
// On ARM, each long may follow an int and a word of padding.
constexpr size_t kMaxWords = kCoreRegisters + 2 + kMaxArgumentSlots * (kIsArm ? 4 : 3) / 3 + 1;

template <size_t>
using Word = uintptr_t;

class CCall {
 public:
  void Add(Type type, Value value) {
    const size_t words = sizeof(uintptr_t) == 4 && SizeOf(type) == 8 ? 2 : 1;
    const bool is_float = kHasFloatRegisters && (type == Type::kFloat || type == Type::kDouble);
    if (is_float ? AddToFloatRegister(SizeOf(type), value) : AddToCoreRegisters(words, value)) {
      return;
    }
    if (kIsArm && words == 2) next_stack_ += next_stack_ % 2;
    std::memcpy(&words_[std::exchange(next_stack_, next_stack_ + words)], &value,
                words * sizeof(uintptr_t));
  }

  template <typename R>
  R Run(gangway_code code) const {
    return next_stack_ <= kFewWords ? Run<R>(code, std::make_index_sequence<kFewWords>())
                                    : Run<R>(code, std::make_index_sequence<kMaxWords>());
  }

 private:
  bool AddToCoreRegisters(size_t words, Value value) {
    if (words == 2) next_core_ += next_core_ % 2;
    if (kIsX86 || next_core_ + words > kCoreRegisters) return false;
    std::memcpy(&words_[std::exchange(next_core_, next_core_ + words)], &value,
                words * sizeof(uintptr_t));
    return true;
  }

  // In halves of a register. ARM's floats back-fill, until one has gone to the stack.
  bool AddToFloatRegister(size_t size, Value value) {
    const int halves = kIsArm && size == 4 ? 1 : 2;
    for (int half = 0; half < 16; half += halves) {
      const uint32_t mask = (halves == 1 ? 1U : 3U) << half;
      if (used_halves_ & mask) continue;
      used_halves_ |= mask;
      std::memcpy(reinterpret_cast<char*>(floats_.data()) + 4 * half, &value, size);
      return true;
    }
    used_halves_ = UINT32_MAX;
    return false;
  }

  template <typename R, size_t... kIndices>
  R Run(gangway_code code, std::index_sequence<kIndices...>) const {
    const uintptr_t* const words = words_;
    if constexpr (kHasFloatRegisters) {
      using D = double;
      const auto& f = floats_;
      return reinterpret_cast<R (*)(D, D, D, D, D, D, D, D, Word<kIndices>...)>(code)(
          f[0], f[1], f[2], f[3], f[4], f[5], f[6], f[7], words[kIndices]...);
    } else {
      return reinterpret_cast<R (*)(Word<kIndices>...)>(code)(words[kIndices]...);
    }
  }

  uintptr_t words_[kMaxWords] = {};  // The core registers, and then the stack.
  std::array<double, 8> floats_{};
  size_t next_core_ = 0;
  size_t next_stack_ = kCoreRegisters;
  uint32_t used_halves_ = 0;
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
  if (!method.declaration.modifiers.is_static) call.Add(Type::kReference, *argument++);
  const Signature& signature = method.call_shape.signature();
  for (const Type type : signature.parameters()) call.Add(type, Normalized(type, *argument++));

  const Type result = signature.result();
  if (result != Type::kFloat && result != Type::kDouble) {
    return {call.Run<uint64_t>(method.stub_code)};
  }
  // A float is the low half of a double's register, except on the x87 stack.
  const auto wide = call.Run<double>(method.stub_code);
  return kIsX86 && result == Type::kFloat ? Value{.f = static_cast<float>(wide)} : Value{.d = wide};
}

}  // namespace gangway::host
