// Calls a `c` stub whose signature is known only at run time, with no generated code. The
// classifier says where each argument goes. Core and floating-point registers fill independently,
// and the rest is stack words, so one C++ call with enough of each can stand for any signature.
#include "c_call.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstring>
#include <utility>

#include <gangway/host_target.h>

#include "classifier.h"
#include "threads/host_thread.h"
#include "threads/stub_calls.h"

namespace gangway::host {
namespace {

constexpr size_t kFewWords = 16;
// Eight registers, the thread and the method. Each long may follow an int and a word of padding.
constexpr size_t kMaxWords = 8 + 2 + kMaxArgumentSlots * 4 / 3 + 1;

// RISC-V wants this above a float, and an integer extended to a word. No other machine minds.
constexpr uint64_t kNanBox = 0xffffffff00000000;

template <size_t>
using Word = uintptr_t;

// What the call passes. It is read only as far as the plan has set it.
struct CArguments {
  std::array<double, 8> floats;
  std::array<uintptr_t, kMaxWords> words;  // The core registers, and then the stack.
};

size_t OffsetInArguments(const Convention& c, Location location) {
  const std::span<const Register> cores = c.core_arguments;
  constexpr size_t kWords = offsetof(CArguments, words);
  if (location.is_stack()) return kWords + cores.size() * sizeof(uintptr_t) + location.value;
  if (!location.reg.is_float()) {
    return kWords + (std::ranges::find(cores, location.reg) - cores.begin()) * sizeof(uintptr_t);
  }
  const size_t each = sizeof(CArguments::floats) / c.float_arguments.size();
  return each * (location.reg.number() - c.float_arguments.front().number());
}

template <typename R, size_t... kIndices>
R CallWithWords(gangway_code code, const CCallPlan& plan, const CArguments& arguments,
                std::index_sequence<kIndices...> /*unused*/) {
  const uintptr_t* const words = arguments.words.data();
  if (!plan.has_float_registers) {
    return reinterpret_cast<R (*)(Word<kIndices>...)>(code)(words[kIndices]...);
  }
  using D = double;
  const auto& f = arguments.floats;
  return reinterpret_cast<R (*)(D, D, D, D, D, D, D, D, Word<kIndices>...)>(code)(
      f[0], f[1], f[2], f[3], f[4], f[5], f[6], f[7], words[kIndices]...);
}

template <typename R>
R CallWith(gangway_code code, const CCallPlan& plan, const CArguments& arguments) {
  return plan.has_few_words
             ? CallWithWords<R>(code, plan, arguments, std::make_index_sequence<kFewWords>())
             : CallWithWords<R>(code, plan, arguments, std::make_index_sequence<kMaxWords>());
}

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

CCallPlan PlanCCall(const Shape& shape) {
  const Convention& c = AbiOf(kHostTarget).c;
  Classifier classifier(c, sizeof(void*));
  std::vector<CType> types(2, CScalar::kPtr);
  types.insert(types.end(), shape.arguments().begin(), shape.arguments().end());
  if (GoesByAddress(shape.result()) || std::ranges::any_of(types, GoesByAddress)) return {};
  CCallPlan plan;
  for (size_t i = 0; i < types.size(); ++i) {
    const gangway::Value place = classifier.Place(types[i]);
    for (const Binding& binding : place.bindings()) {
      plan.moves.push_back({.argument = static_cast<uint16_t>(i),
                            .to = static_cast<uint16_t>(OffsetInArguments(c, binding.location)),
                            .from = static_cast<uint8_t>(binding.offset),
                            .is_float32 = types[i] == CScalar::kF32,
                            .is_widened = binding.is_widened,
                            .is_wide = binding.size > 4 || sizeof(uintptr_t) == 8});
    }
  }
  const size_t words = c.core_arguments.size() + classifier.stack().size / sizeof(uintptr_t);
  if (words > kMaxWords) return {};
  plan.has_few_words = words <= kFewWords;
  plan.has_float_registers = !c.float_arguments.empty();
  return plan;
}

Value CallCStub(Thread& thread, HostMethod& method, std::span<const Value> arguments) {
  const CCallPlan& plan = method.c_plan;
  const std::span<const CType> types = method.call_shape.arguments();
  CArguments passed;
  passed.floats = {};
  std::fill_n(passed.words.begin(), kFewWords, 0);
  if (!plan.has_few_words) passed.words = {};
  const Value leading[] = {Address(&thread), Address(static_cast<MethodRecord*>(&method))};
  for (const CCallPlan::Move& move : plan.moves) {
    Value value = move.argument < 2
                      ? leading[move.argument]
                      : Normalized(types[move.argument - 2], arguments[move.argument - 2]);
    if (move.is_float32) value.bits |= kNanBox;
    if (move.is_widened) value.j = value.i;
    char* const to = reinterpret_cast<char*>(&passed) + move.to;
    if (move.is_wide) {
      std::memcpy(to, &value, 8);
    } else {
      std::memcpy(to, reinterpret_cast<const char*>(&value) + move.from, 4);
    }
  }
  const CType& result = method.call_shape.result();
  if (result == CScalar::kF32) return {.f = CallWith<float>(method.stub_code, plan, passed)};
  if (result == CScalar::kF64) return {.d = CallWith<double>(method.stub_code, plan, passed)};
  return {CallWith<uint64_t>(method.stub_code, plan, passed)};
}

}  // namespace gangway::host
