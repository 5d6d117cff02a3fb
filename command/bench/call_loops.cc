#include "call_loops.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <vector>

namespace gangway::bench {
namespace {

constexpr int kPointerSize = sizeof(void*);

// Collects the moves of one call.
class CallSetup {
 public:
  explicit CallSetup(const LoopBuilder& loop) : loop_(loop) {}

  // Every slot has the same object. A double may take two.
  Location Slot(int number) const {
    return loop_.InFrame(loop_.slot_offset(number % (LoopBuilder::kSlotCount - 1)));
  }

  void Pass(Location to, Location from, int size = kPointerSize) {
    if (to.is_none()) return;
    if (size > kPointerSize && to.is_memory()) {
      Pass(to, from);
      return Pass(to.Plus(kPointerSize), from.is_constant() ? Location::Constant(0) : from);
    }
    moves.push_back(Move::Copy(to.is_stack() ? loop_.InFrame(to.value) : to, from, size));
  }

  void PassArgument(const Value& value, bool is_reference, int number) {
    for (const Binding& part : value.bindings()) {
      const bool is_loaded = is_reference || part.location.is_float_register();
      Pass(part.location,
           is_loaded ? Slot(number) : Location::Constant(part.offset == 0 ? number : 0),
           std::max(part.size, 4));
    }
  }

  std::vector<Move> moves;

 private:
  const LoopBuilder& loop_;
};

int NumberOf(const Shape& shape, size_t argument) {
  return static_cast<int>(argument) + (shape.has_receiver() ? 0 : 1);
}

Location AddressConstant(const void* address) {
  return Location::Constant(reinterpret_cast<intptr_t>(address));
}

// What the `array` and `pointers` entries read, as an interpreter would have it ready.
class ArgumentArray {
 public:
  ArgumentArray(const RuntimeSide& side, const Shape& shape, void* object)
      : values_(side.arguments.size()), words_(4 * values_.size() + 4) {
    for (size_t i = 0; i < values_.size(); ++i) {
      const bool is_reference = shape.arguments()[i].is_reference();
      values_[i] = is_reference ? reinterpret_cast<uintptr_t>(object) : NumberOf(shape, i);
      const Binding& first = side.arguments[i].front();
      const void* const pointer = &values_[i];
      if (first.location.is_indirect()) {
        std::memcpy(start() + first.location.value, &pointer, kPointerSize);
      } else {
        std::memcpy(start() + first.location.value, pointer, first.size);
      }
    }
  }

  // In the middle, as slots may run either way.
  std::byte* start() { return reinterpret_cast<std::byte*>(&words_[words_.size() / 2]); }
  const void* result() const { return &result_; }

 private:
  std::vector<uint64_t> values_;
  std::vector<uint64_t> words_;
  uint64_t result_ = 0;
};

void PassArray(CallSetup& setup, const StubContext& context, const CallSides& sides,
               ArgumentArray& array) {
  const RuntimeSide& side = sides.runtime;
  setup.Pass(side.array, AddressConstant(array.start()));
  if (context.profile.entry == Entry::kPointers && !side.result.empty()) {
    setup.Pass(side.result.location(), AddressConstant(array.result()));
  }
  // The last call's result has taken its place, and a monitor needs a real object.
  if (side.has_result_in_array && sides.call.has_receiver()) {
    setup.Pass(Location::Through(AddressConstant(array.start())), setup.Slot(0),
               context.layout.reference_size);
  }
}

}  // namespace

Loop WithActors(const GeneratedLoop& loop, const Actors& actors) {
  std::array<void*, LoopBuilder::kSlotCount> slots;
  slots.fill(actors.object);
  return [=](size_t count) { loop(count, actors.thread, actors.method, slots.data()); };
}

// The thread's register has a pointer that will do as the JNIEnv and as each handle.
Loop DirectLoop(const Shape& shape, gangway_code native) {
  static void* root = &root;
  const NativeAbi& abi = AbiOf(kHostTarget);
  const Placement call = Placement::Of(shape, kHostTarget);
  const Location pointer = Location::In(abi.thread);
  LoopBuilder builder(abi.thread, abi.callee_saved, call.stack.size);
  CallSetup setup(builder);
  setup.Pass(call.env, pointer);
  setup.Pass(call.object, pointer);
  int number = 0;
  for (const Value& parameter : call.parameters) {
    ++number;
    if (parameter.empty()) continue;
    parameter.front().op == Binding::Op::kHandle ? setup.Pass(parameter.location(), pointer)
                                                 : setup.PassArgument(parameter, false, number);
  }
  return WithActors(builder.AroundCall(setup.moves, {}, call.result),
                    {&root, reinterpret_cast<const void*>(native), &root});
}

Loop StubLoop(const Generator& generator, const Shape& shape, const Actors& actors) {
  const CodeBlob stub = Must(generator.Stub(shape));
  const StubContext& context = generator.context();
  const Shape call = context.Describe(shape);
  const CallSides sides = LayOutStub(context, call);
  const RuntimeSide& side = sides.runtime;
  const RegisterConvention* const registers = context.registers;
  LoopBuilder builder(registers ? registers->thread : context.abi.thread, side.preserved,
                      (registers ? registers->stack_offset : 0) + side.stack.size);
  CallSetup setup(builder);
  setup.Pass(side.thread, Location::In(context.abi.thread));
  setup.Pass(side.method, builder.method());
  std::shared_ptr<ArgumentArray> array;
  if (side.array.is_none()) {
    for (size_t i = 0; i < side.arguments.size(); ++i) {
      setup.PassArgument(side.arguments[i], call.arguments()[i].is_reference(), NumberOf(call, i));
    }
  } else {
    array = std::make_shared<ArgumentArray>(side, call, actors.object);
    PassArray(setup, context, sides, *array);
  }
  const Loop loop = WithActors(builder.AroundCall(setup.moves, stub.code, side.result), actors);
  return [loop, array](size_t count) { loop(count); };
}

Loop StandInLoop(const std::shared_ptr<const StandIn>& runtime, const Shape& shape,
                 gangway_code native) {
  return [=, loop = StubLoop(runtime->generator(), shape, runtime->actors())](size_t count) {
    runtime->Enter(native, shape);
    loop(count);
  };
}

}  // namespace gangway::bench
