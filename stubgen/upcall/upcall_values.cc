// Getting C's arguments to the handler, and its result back: a downcall's bindings, read backwards.
#include "upcall_recipe.h"
#include "values/runtime_calls.h"

namespace gangway {

void UpcallRecipe::KeepArguments() {
  Keep(ArgumentRegisters(sides_.native) | RegisterSet{context_.abi.method});
}

void UpcallRecipe::ListArgumentSaves() {
  moves_ = {Move::Copy(plan_.frame.callback, Location::In(context_.abi.method), word_)};
  AppendArgumentSaves(sides_.native, plan_.frame.arguments, moves_);
}

void UpcallRecipe::SaveArguments() {
  ListArgumentSaves();
  KeepArguments();
  masm_.Moves(moves_);
}

void UpcallRecipe::RestoreArguments() {
  ListArgumentSaves();
  Reverse(moves_);
  Keep({});
  masm_.Moves(moves_);
  KeepArguments();
}

// The callback's record is not read after this call starts, so the handler may free it.
void UpcallRecipe::CallHandler() {
  const RuntimeSide& handler = sides_.runtime;
  masm_.BeginPhase("move arguments");
  BlockMover blocks(masm_);
  moves_.clear();
  for (size_t i = 0; i < handler.arguments.size(); ++i) {
    if (const auto block = plan_.BlockOf(i)) {
      blocks.Add(*block);
    } else {
      AppendMoves(plan_.ForHandler(handler.arguments[i]), sides_.native.parameters[i], moves_);
    }
  }
  if (handler.result.is_address()) {
    const Value place = sides_.native.result.is_address()
                            ? Value::Address(plan_.frame.result_address, word_)
                            : Value::Block(plan_.frame.result, 0);
    blocks.AddPlaceForResult(place, plan_.ForHandler(handler.result));
  }
  blocks.CopyToMemory(plan_.frame.staging);
  blocks.AppendRegisterMoves(moves_);
  const Location function = AddContextMoves();
  Keep(RegistersOf(masm_.target(), function, word_));
  masm_.Moves(moves_);

  Keep(HandlersRegisters() | RegistersOf(masm_.target(), function, word_));
  blocks.PassFrameAddresses();
  if (!handler.array.is_none()) {
    masm_.CopyAddress(Outgoing(handler.array, plan_.frame.size), plan_.frame.array);
  }
  masm_.BeginPhase("handler call");
  masm_.CallWithArguments(function, handler.stack);
  if (plan_.parks_result) ParkResult();
  KeepResult();
}

RegisterSet UpcallRecipe::HandlersRegisters() const {
  const RuntimeSide& handler = sides_.runtime;
  RegisterSet registers;
  auto add = [&](const Value& value) {
    registers = registers | RegistersOf(masm_.target(), plan_.ForHandler(value));
  };
  for (const Value& argument : handler.arguments) add(argument);
  for (const Location pointer : {handler.thread, handler.method, handler.array}) {
    add(Value::Address(pointer, word_));
  }
  if (handler.result.is_address()) add(handler.result);
  return registers;
}

// Passes the thread and the data, and returns where the handler's address will then be.
Location UpcallRecipe::AddContextMoves() {
  const RuntimeSide& handler = sides_.runtime;
  const Location base = handler.thread_base;
  const bool is_pinned = base.kind == Location::Kind::kMemory;
  const Location thread =
      sides_.call.is_critical() ? Location::Constant(0) : Location::In(base.reg);
  const Location to =
      handler.thread.is_none() && is_pinned ? Location::In(base.reg) : handler.thread;
  if (!to.is_none()) moves_.push_back(Move::Copy(Outgoing(to, plan_.frame.size), thread, word_));
  moves_.push_back(
      Move::Copy(Outgoing(handler.method, plan_.frame.size), CallbackField(Field::kData), word_));
  if (!HandlersRegisters().Contains(context_.abi.method)) return CallbackField(Field::kHandler);
  moves_.push_back(Move::Copy(plan_.frame.callback, CallbackField(Field::kHandler), word_));
  return plan_.frame.callback;
}

// The registers that the handler leaves the result's own bytes in, if any.
Value UpcallRecipe::HandlersResult() const {
  const Value& result = sides_.runtime.result;
  if (result.is_address() || result.empty() || sides_.call.result().is_void()) return {};
  if (context_.profile.entry != Entry::kArray) return result;
  return PlaceResult(context_.abi.c, {RuntimeScalar(context_, sides_.call.result()).size});
}

void UpcallRecipe::KeepResult() {
  Keep(plan_.parks_result ? RegisterSet() : RegistersOf(masm_.target(), HandlersResult()));
}

void UpcallRecipe::ParkResult() {
  Keep({});
  moves_.clear();
  AppendBlockStores(plan_.frame.result, HandlersResult(), true, moves_);
  masm_.Moves(moves_);
  if (!sides_.native.result.is_address()) return;
  masm_.CopyBytes(Location::Through(plan_.frame.result_address), plan_.frame.result,
                  static_cast<int32_t>(sides_.call.result().SizeOn(masm_.target())));
}

// C may rely on a small integer's being extended, which the handler need not have done.
void UpcallRecipe::LoadResult() {
  const Value& to = sides_.native.result;
  const CType& type = sides_.call.result();
  const Convention& c = context_.abi.c;
  Keep({});
  if (to.is_address()) {
    if (c.result_address_use == ResultAddressUse::kForgets) return;
    masm_.Copy(Location::In(c.core_results[0]), plan_.frame.result_address, word_);
  } else if (!GoesByAddress(type)) {
    const Value slot =
        PlaceInMemory(masm_.target(), plan_.frame.result, RuntimeScalar(context_, type));
    masm_.Copy(to, plan_.parks_result ? slot : HandlersResult());
  } else if (plan_.parks_result) {
    moves_.clear();
    AppendBlockLoads(to, plan_.frame.result, true, moves_);
    masm_.Moves(moves_);
  }
}

// Leaves it where the handler's would be.
void UpcallRecipe::ZeroResult() {
  const auto size = static_cast<int32_t>(sides_.call.result().SizeOn(masm_.target()));
  Keep({});
  if (sides_.native.result.is_address()) {
    return masm_.CopyBytes(Location::Through(plan_.frame.result_address), Location::Constant(0),
                           size);
  }
  masm_.CopyBytes(plan_.frame.result, Location::Constant(0), AlignUp(size, 8));
  if (plan_.parks_result) return;
  moves_.clear();
  AppendBlockLoads(HandlersResult(), plan_.frame.result, true, moves_);
  masm_.Moves(moves_);
}

}  // namespace gangway
