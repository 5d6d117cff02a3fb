// Getting arguments to the native.
#include <algorithm>
#include <utility>

#include "recipe.h"

namespace gangway {

// Calls visit(source, destination, root) for each reference parameter.
template <typename Visit>
void Recipe::ForEachReference(Visit visit) const {
  const std::span<const Type> types = layout_.shape.signature().parameters();
  auto root = static_cast<int>(layout_.receiver_count());
  for (size_t i = 0; i < types.size(); ++i) {
    if (types[i] != Type::kReference) continue;
    visit(layout_.source_of(i).location(), plan_.Outgoing(layout_.native.parameters[i].location()),
          plan_.root(context_, root++));
  }
}

RegisterSet Recipe::CallerRegisters() const {
  return argument_registers_ | RegistersOf(masm_.target(), method_, word_) |
         RegistersOf(masm_.target(), layout_.caller.thread, word_);
}

// On x86 even these arrive on the stack.
void Recipe::FindMethodAndArray() {
  const CallerSide& caller = layout_.caller;
  if (!method_.is_register()) {
    method_ = Location::In(context_.abi.method);
    masm_.Copy(method_, caller.method, word_);
  }
  if (caller.array.is_stack() && !caller.arguments.empty()) {
    masm_.Copy(Location::In(caller.array_register), caller.array, word_);
  }
}

// A fragment's method slot is then written just before its neighbour, the first root. A method that
// has to be loaded is stored later, from the register that the call uses.
bool Recipe::StoresMethodWithArguments() const {
  if (!plan_.is_inline || layout_.is_critical()) return false;
  return plan_.calls_before || method_.is_register();
}

void Recipe::PassArguments() {
  masm_.BeginPhase("move arguments");
  CreateStackHandles();
  if (plan_.pushes_parameters) PushParameters();

  moves_.clear();
  if (StoresMethodWithArguments()) moves_.push_back(Move::Copy(plan_.frame.method, method_, word_));
  if (!modifiers_.is_static) {
    moves_.push_back(Move::Copy(plan_.root(context_, 0), layout_.caller.arguments[0].location(),
                                context_.layout.reference_size));
  }
  if (!plan_.pushes_parameters) AddParameterMoves();
  if (!plan_.calls_before) AddContextMoves(method_, layout_.caller.thread);
  Keep({});
  masm_.Moves(moves_);

  if (plan_.calls_before) {
    Keep(native_registers_);
  } else {
    CompleteContext(layout_.caller.thread);
  }
  CreateRegisterHandles();
}

// A reference that goes on the stack has its handle already.
void Recipe::AddParameterMoves() {
  const size_t first = moves_.size();
  const std::span<const Type> types = layout_.shape.signature().parameters();
  for (size_t i = 0; i < types.size(); ++i) {
    const Value& to = layout_.native.parameters[i];
    if (types[i] != Type::kReference) {
      AppendMoves(to, layout_.source_of(i), moves_);
    } else if (to.location().is_register()) {
      moves_.emplace_back() = masm_.ReferenceMove(to.location(), layout_.source_of(i).location());
    }
  }
  for (Move& move : std::span(moves_).subspan(first)) {
    if (move.to.is_stack()) move.to = plan_.Outgoing(move.to);
  }
}

void Recipe::PushParameters() {
  for (size_t i = layout_.native.parameters.size(); i-- > 0;) {
    const Value& from = layout_.source_of(i);
    if (from.pieces().size() == 2) {
      masm_.PushWord(from.pieces()[1].location);
    } else if (from.pieces()[0].size == 8) {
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
    for (const Move& store : stores) masm_.AddressOfUnlessNull(store.from.reg, store.to);
  }
}

void Recipe::PassContext() {
  if (!plan_.calls_before) return;
  masm_.BeginPhase("pass JNIEnv and object");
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
  if (!layout_.is_critical() && IsJniEnv(context_, thread)) {
    moves_.push_back(Move::Copy(plan_.Outgoing(native.env), thread, word_));
  }
}

// The receiver is never null, so its handle needs no test.
void Recipe::CompleteContext(Location thread) {
  const NativeSide& native = layout_.native;
  Keep(native_registers_ | RegisterSet{native.method} |
       RegistersOf(masm_.target(), native.env, word_) |
       RegistersOf(masm_.target(), native.object, word_));
  if (layout_.is_critical()) return;
  if (!IsJniEnv(context_, thread)) masm_.CopyJniEnv(plan_.Outgoing(native.env));
  const Location object = plan_.Outgoing(native.object);
  const int32_t class_offset = *context_.layout.method.declaring_class;
  if (!modifiers_.is_static) {
    masm_.CopyAddress(object, plan_.root(context_, 0));
  } else if (class_offset == 0) {
    masm_.Copy(object, Location::In(native.method), word_);
  } else {
    masm_.CopyAddress(object, Location::At(native.method, class_offset));
  }
}

// Handles stay valid however objects move, so only the registers need keeping. On x86 the
// runtime's own arguments overwrite the JNIEnv's and the object's, which are passed later.
void Recipe::AddArgumentSaves(bool restore) {
  moves_.clear();
  Location slot = plan_.frame.arguments;
  for (const Value& value : layout_.native.parameters) {
    for (const Piece& piece : value.pieces()) {
      if (!piece.location.is_register()) continue;
      const int size = piece.location.reg.is_float() ? piece.size : word_;
      moves_.push_back(restore ? Move::Copy(piece.location, slot, size)
                               : Move::Copy(slot, piece.location, size));
      slot = slot.Plus(std::max(size, word_));
    }
  }
}

void Recipe::SaveArguments() {
  AddArgumentSaves(false);
  Keep({});
  masm_.Moves(moves_);
}

void Recipe::RestoreArguments() {
  AddArgumentSaves(true);
  masm_.Moves(moves_);
  Keep(native_registers_);
}

// Always from its slot, as the collector may have moved it.
void Recipe::LoadMonitorObject(Register to) {
  Location slot = plan_.root(context_, 0);
  if (modifiers_.is_static) {
    masm_.Copy(Location::In(to), plan_.frame.method, word_);
    slot = Location::At(to, *context_.layout.method.declaring_class);
  }
  masm_.Copy(Location::In(to), slot, context_.layout.reference_size);
}

void Recipe::PassMonitorHandle() {
  const Location argument = RuntimeArgument(1);
  if (!modifiers_.is_static) return masm_.CopyAddress(argument, plan_.root(context_, 0));
  const int32_t class_offset = *context_.layout.method.declaring_class;
  if (class_offset == 0) return masm_.Copy(argument, plan_.frame.method, word_);
  const MacroAssembler::Scratch method(masm_);
  masm_.Copy(method.location(), plan_.frame.method, word_);
  masm_.CopyAddress(argument, Location::At(method, class_offset));
}

}  // namespace gangway
