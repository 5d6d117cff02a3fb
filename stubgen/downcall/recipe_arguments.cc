// Getting arguments to the native.
#include <algorithm>
#include <utility>

#include "recipe.h"
#include "scalars.h"
#include "values/runtime_calls.h"

namespace gangway {
namespace {

// No convention asks for this, but libffi does it, and its clients pass an int for a long.
void ExtendToRegister(const CType& type, int word, Move& move) {
  const bool is_signed = IsSigned(type) && RowOf(type.scalar()).size <= ScalarRow::k4;
  if (!is_signed || !move.to.is_register() || move.width == word) return;
  move.width = word;
  move.extension = Extension::kSign;
}

}  // namespace

// Calls visit(source, destination, root) for each reference parameter.
template <typename Visit>
void Recipe::ForEachReference(Visit visit) const {
  const std::span<const CType> types = call_.parameters();
  int root = ObjectRoot() == plan_.root(context_, 0) ? 1 : 0;
  for (size_t i = 0; i < types.size(); ++i) {
    if (!types[i].is_reference()) continue;
    const Location home = plan_.home(size_t{call_.has_receiver()} + i);
    visit(SourceOf(i).location(), plan_.Outgoing(layout_.native.parameters[i].location()),
          home.is_none() ? plan_.root(context_, root++) : home);
  }
}

RegisterSet Recipe::CallerRegisters() const {
  return argument_registers_ | RegistersOf(masm_.target(), method_, word_) |
         RegistersOf(masm_.target(), layout_.runtime.thread, word_);
}

// On x86 even these arrive on the stack.
void Recipe::FindMethodAndArray() {
  const RuntimeSide& caller = layout_.runtime;
  if (!method_.is_register()) {
    method_ = Location::In(context_.abi.method);
    masm_.Copy(method_, caller.method, word_);
  }
  if (caller.array.is_stack() && argument_registers_.Contains(caller.array_register)) {
    masm_.Copy(Location::In(caller.array_register), caller.array, word_);
  }
}

// A fragment's method slot is then written just before its neighbour, the first root. A method that
// has to be loaded is stored later, from the register that the call uses.
bool Recipe::StoresMethodWithArguments() const {
  if (!plan_.is_inline || call_.is_critical()) return false;
  return plan_.calls_before || method_.is_register();
}

void Recipe::PassArguments() {
  masm_.BeginPhase("move arguments");
  KeepResultAddress();
  BlockMover blocks(masm_);
  CopyBlocks(blocks);
  CreateStackHandles();
  if (plan_.pushes_parameters) PushParameters();

  moves_.clear();
  if (StoresMethodWithArguments()) moves_.push_back(Move::Copy(plan_.frame.method, method_, word_));
  if (call_.has_receiver()) {
    moves_.push_back(Move::Copy(ObjectRoot(), layout_.runtime.arguments[0].location(),
                                context_.layout.reference_size));
  }
  if (!plan_.pushes_parameters) AddParameterMoves();
  blocks.AppendRegisterMoves(moves_);
  if (!plan_.calls_before) AddContextMoves(method_, layout_.runtime.thread);
  Keep({});
  masm_.Moves(moves_);

  if (plan_.calls_before) {
    Keep(native_registers_);
    masm_.SetMethod(plan_.frame.method);
    StoreClassRoot();
  } else {
    CompleteContext(layout_.runtime.thread);
  }
  blocks.PassFrameAddresses();
  CreateRegisterHandles();
}

void Recipe::KeepResultAddress() {
  const Value& result = layout_.runtime.result;
  if (!result.is_address() || result.location() == result_address_) return;
  Keep(CallerRegisters());
  masm_.Copy(result_address_, result.location(), word_);
  argument_registers_ = RegistersOf(masm_.target(), layout_.runtime.arguments);
}

// The place for a result in memory is passed as a block that needs no copy would be.
void Recipe::CopyBlocks(BlockMover& blocks) {
  if (!plan_.frame.freed.is_none() && layout_.runtime.thread.is_none()) FreeRegistersForLoop();
  const std::span<const CType> types = call_.parameters();
  for (size_t i = 0; i < types.size(); ++i) {
    if (!GoesByAddress(types[i])) continue;
    blocks.Add({&types[i], SourceOf(i), plan_.Outgoing(layout_.native.parameters[i]),
                layout_.runtime.is_c});
  }
  if (layout_.native.result.is_address()) {
    const Value place = layout_.runtime.result.is_address() ? Value::Address(result_address_, word_)
                                                            : Value::Block(ResultBytes(), 0);
    blocks.Add({&call_.result(), place, plan_.Outgoing(layout_.native.result), true});
  }
  Keep(CallerRegisters());
  blocks.CopyToMemory(plan_.frame.staging);
}

// A runtime's own convention may fill nearly every register with arguments.
void Recipe::FreeRegistersForLoop() {
  freed_sources_ = layout_.runtime.arguments;
  const RegisterSet others = RegistersOf(masm_.target(), method_, word_);
  Keep(CallerRegisters());
  int count = 0;
  for (const Register reg : (argument_registers_ & plan_.saved.usable).core() - others) {
    if (count == kFreedRegisters) break;
    const Location slot = plan_.frame.freed.Plus(word_ * count++);
    masm_.Copy(slot, Location::In(reg), word_);
    for (Value& source : freed_sources_) {
      for (Binding& binding : source.bindings()) {
        if (binding.location == Location::In(reg)) binding.location = slot;
      }
    }
    argument_registers_.Remove(reg);
    Keep(CallerRegisters());
  }
}

// A reference that goes on the stack has its handle already.
void Recipe::AddParameterMoves() {
  const size_t first = moves_.size();
  const std::span<const CType> types = call_.parameters();
  const bool fills_registers = context_.profile.entry == Entry::kPointers && !plan_.is_inline;
  for (size_t i = 0; i < types.size(); ++i) {
    const Value& to = layout_.native.parameters[i];
    if (GoesByAddress(types[i])) continue;
    if (!types[i].is_reference()) {
      AppendMoves(to, SourceOf(i), moves_);
      if (fills_registers) ExtendToRegister(types[i], word_, moves_.back());
    } else if (to.location().is_register()) {
      moves_.emplace_back() = masm_.ReferenceMove(to.location(), SourceOf(i).location());
    }
  }
  for (Move& move : std::span(moves_).subspan(first)) {
    if (move.to.is_stack()) move.to = plan_.Outgoing(move.to);
  }
}

void Recipe::PushParameters() {
  for (size_t i = layout_.native.parameters.size(); i-- > 0;) {
    const Value& from = SourceOf(i);
    if (from.bindings().size() == 2) {
      masm_.PushWord(from.bindings()[1].location);
    } else if (from.bindings()[0].size == 8) {
      masm_.PushWord(from.location().Half(1));
    }
    masm_.PushWord(from.location());
  }
  masm_.GrowFrameTo(plan_.frame.size);
}

// These go first, while their sources are whole.
void Recipe::CreateStackHandles() {
  Keep(CallerRegisters());
  std::optional<JniMacroAssembler::Handle> waiting;
  ForEachReference([&](Location from, Location to, Location root) {
    if (to.is_register()) return;
    if (waiting) {
      masm_.CreateHandles(*std::exchange(waiting, std::nullopt), {to, from, root});
    } else {
      waiting = {to, from, root};
    }
  });
  if (waiting) masm_.CreateHandle(*waiting);
}

// The references are in the native's registers already, and become handles in place.
void Recipe::CreateRegisterHandles() {
  moves_.clear();
  ForEachReference([&](Location /*from*/, Location to, Location root) {
    if (to.is_register()) moves_.push_back(Move::Copy(root, to, context_.layout.reference_size));
  });
  if (moves_.empty()) return;
  masm_.BeginPhase("create handles");
  // Two at a time, which ARM stores as a pair, and which spreads x86's branches out.
  for (size_t i = 0; i < moves_.size(); i += 2) {
    const std::span stores = std::span(moves_).subspan(i, std::min<size_t>(2, moves_.size() - i));
    masm_.Moves(stores);
    for (const Move& store : stores) masm_.MakeHandle(store.from.reg, store.to);
  }
}

void Recipe::PassContext() {
  if (!plan_.calls_before) return;
  masm_.BeginPhase(call_.is_method() ? "pass JNIEnv and object" : "load method");
  Keep(native_registers_);
  moves_.clear();
  AddContextMoves(plan_.frame.method, {});
  masm_.Moves(moves_);
  CompleteContext({});
}

namespace {

// With the JNIEnv first in the thread, a thread that came in a register need not be copied again.
bool IsJniEnv(const StubContext& context, Location thread) {
  const ThreadLayout& layout = context.layout.thread;
  return thread.is_register() && layout.jni_env == 0 && !layout.jni_env_is_pointer;
}

}  // namespace

void Recipe::AddContextMoves(Location method, Location thread) {
  const NativeSide& native = layout_.native;
  moves_.push_back(Move::Copy(Location::In(native.method), method, word_));
  if (call_.passes_env() && IsJniEnv(context_, thread)) {
    moves_.push_back(Move::Copy(plan_.Outgoing(native.env), thread, word_));
  }
}

RegisterSet Recipe::CallRegisters() const {
  const NativeSide& native = layout_.native;
  return native_registers_ | RegisterSet{native.method} |
         RegistersOf(masm_.target(), native.env, word_) |
         RegistersOf(masm_.target(), native.object, word_);
}

void Recipe::CompleteContext(Location thread) {
  const NativeSide& native = layout_.native;
  Keep(CallRegisters());
  masm_.SetMethod(Location::In(native.method));
  if (!call_.passes_env()) return;
  if (!plan_.calls_before) StoreClassRoot();
  if (!IsJniEnv(context_, thread)) masm_.CopyJniEnv(plan_.Outgoing(native.env));
  PassObject(plan_.Outgoing(native.object));
}

// Handles stay valid however objects move, so only the registers need keeping, and any stack
// arguments that the runtime's own would overwrite.
void Recipe::ListArgumentSaves() {
  moves_.clear();
  const Location slot = AppendArgumentSaves(layout_.native, plan_.frame.arguments, moves_);
  for (int32_t at = 0; at < OverlappedArgumentsSize(context_, layout_); at += word_) {
    moves_.push_back(Move::Copy(slot.Plus(at), plan_.Outgoing(Location::Stack(at)), word_));
  }
}

void Recipe::SaveArguments() {
  ListArgumentSaves();
  Keep({});
  masm_.Moves(moves_);
}

void Recipe::RestoreArguments() {
  ListArgumentSaves();
  Reverse(moves_);
  masm_.Moves(moves_);
  Keep(native_registers_);
}

}  // namespace gangway
