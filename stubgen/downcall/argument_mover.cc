#include "argument_mover.h"

#include <algorithm>
#include <utility>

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

bool IsInPlace(const Value& to, const Value& from) {
  const Binding& only = to.front();
  return only.location.is_register() && only.extension == Extension::kNone && !only.is_widened &&
         to.bindings().size() == 1 && from.bindings().size() == 1 &&
         only.location == from.location();
}

}  // namespace

ArgumentMover::ArgumentMover(Workbench& bench, const StubContext& context, const CallFrame& frame,
                             const CallSides& sides)
    : FrameAssembler(bench, context, frame),
      call_(sides.call),
      caller_(sides.runtime),
      native_(sides.native),
      native_registers_(ArgumentRegisters(native_)),
      argument_registers_(RegistersOf(masm_.target(), caller_.arguments)),
      method_(caller_.method),
      sources_(std::span(caller_.arguments).subspan(call_.has_receiver() ? 1 : 0)) {
  if (caller_.result.is_address()) {
    argument_registers_ = argument_registers_ | Registers(caller_.result);
  }
}

// Calls visit(source, destination, root) for each reference parameter.
template <typename Visit>
void ArgumentMover::ForEachReference(Visit visit) const {
  if (!context_.stores_roots || call_.is_critical()) return;
  const std::span<const CType> types = call_.parameters();
  const int size = context_.layout.reference_size;
  int root = slots_.object == frame_.Root(0, size) ? 1 : 0;
  for (size_t i = 0; i < types.size(); ++i) {
    if (!types[i].is_reference()) continue;
    const Location home = caller_.home(size_t{call_.has_receiver()} + i);
    visit(SourceOf(i).location(), frame_.Outgoing(native_.parameters[i].location()),
          home.is_none() ? frame_.Root(root++, size) : home);
  }
}

RegisterSet ArgumentMover::CallerRegisters() const {
  return argument_registers_ | Registers(method_) | Registers(caller_.thread);
}

// On x86 even these arrive on the stack.
void ArgumentMover::FindMethodAndArray() {
  if (!method_.is_register() && !method_.is_none()) {
    method_ = Location::In(context_.abi.method);
    masm_.Copy(method_, caller_.method, word_);
  }
  if (caller_.array.is_stack() && argument_registers_.Contains(caller_.array_register)) {
    masm_.Copy(Location::In(caller_.array_register), caller_.array, word_);
  }
}

// A fragment's method slot is then written just before its neighbour, the first root. A method that
// has to be loaded is stored later, from the register that the call uses.
bool ArgumentMover::StoresMethodWithArguments() const {
  if (!frame_.is_inline || call_.is_critical()) return false;
  return frame_.calls_before || method_.is_register();
}

void ArgumentMover::PassArguments() {
  masm_.BeginPhase("move arguments");
  KeepResultAddress();
  BlockMover blocks(masm_);
  call_.is_method() ? CreateStackHandles() : CopyBlocks(blocks);
  if (frame_.pushes_parameters) PushParameters();

  moves_.clear();
  if (StoresMethodWithArguments()) moves_.push_back(Move::Copy(slots_.method, method_, word_));
  if (call_.has_receiver()) moves_.push_back(ReceiverMove());
  const RegisterSet in_place = frame_.pushes_parameters ? RegisterSet() : AddParameterMoves();
  blocks.AppendRegisterMoves(moves_);
  if (!frame_.calls_before) AddContextMoves(method_, caller_.thread);
  Keep(in_place);
  masm_.Moves(moves_);

  if (frame_.calls_before) {
    Keep(native_registers_);
    StoreClassRoot();
  } else {
    CompleteContext(caller_.thread);
  }
  blocks.PassFrameAddresses();
  CreateRegisterHandles();
}

Move ArgumentMover::ReceiverMove() const {
  const Location from = caller_.arguments[0].location();
  if (slots_.object.is_none()) return jni_.ReferenceMove(frame_.Outgoing(native_.object), from);
  return Move::Copy(slots_.object, from, context_.layout.reference_size);
}

void ArgumentMover::KeepResultAddress() {
  const Value& result = caller_.result;
  if (!result.is_address() || result.location() == frame_.result.address) return;
  Keep(CallerRegisters());
  masm_.Copy(frame_.result.address, result.location(), word_);
  argument_registers_ = RegistersOf(masm_.target(), caller_.arguments);
}

// The place for a result in memory is passed as a block that needs no copy would be.
void ArgumentMover::CopyBlocks(BlockMover& blocks) {
  if (!slots_.freed.is_none() && caller_.thread.is_none()) FreeRegistersForLoop();
  const std::span<const CType> types = call_.parameters();
  for (size_t i = 0; i < types.size(); ++i) {
    if (!GoesByAddress(types[i])) continue;
    blocks.Add({&types[i], SourceOf(i), frame_.Outgoing(native_.parameters[i]), caller_.is_c});
  }
  if (native_.result.is_address()) {
    const Value place = caller_.result.is_address() ? Value::Address(frame_.result.address, word_)
                                                    : Value::Block(frame_.ResultBytes(), 0);
    blocks.AddPlaceForResult(place, frame_.Outgoing(native_.result));
  }
  Keep(CallerRegisters());
  blocks.CopyToMemory(slots_.staging);
}

// A runtime's own convention may fill nearly every register with arguments.
[[gnu::cold]] void ArgumentMover::FreeRegistersForLoop() {
  freed_sources_.assign(sources_.begin(), sources_.end());
  sources_ = freed_sources_;
  const RegisterSet others = Registers(method_);
  Keep(CallerRegisters());
  int count = 0;
  for (const Register reg : (argument_registers_ & frame_.saved.usable).core() - others) {
    if (count == kFreedRegisters) break;
    const Location slot = slots_.freed.Plus(word_ * count++);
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

// A reference that goes on the stack has its handle already. Returns the registers of the
// parameters that need no move, as most do not.
RegisterSet ArgumentMover::AddParameterMoves() {
  RegisterSet in_place;
  const size_t first = moves_.size();
  const std::span<const CType> types = call_.parameters();
  const bool fills_registers = context_.profile.entry == Entry::kPointers && !frame_.is_inline;
  for (size_t i = 0; i < types.size(); ++i) {
    const Value& to = native_.parameters[i];
    if (GoesByAddress(types[i])) continue;
    if (!types[i].is_reference() && IsInPlace(to, SourceOf(i))) {
      in_place = in_place | RegistersOf(masm_.target(), to.location(), to.front().size);
    } else if (!types[i].is_reference()) {
      AppendMoves(to, SourceOf(i), moves_);
      if (fills_registers) ExtendToRegister(types[i], word_, moves_.back());
    } else if (call_.is_critical()) {
      moves_.emplace_back() = jni_.ReferenceMove(to.bindings()[1].location, SourceOf(i).location());
    } else if (to.location().is_register() || !context_.stores_roots) {
      moves_.emplace_back() = jni_.ReferenceMove(to.location(), SourceOf(i).location());
    }
  }
  for (Move& move : std::span(moves_).subspan(first)) {
    if (move.to.is_stack()) move.to = frame_.Outgoing(move.to);
  }
  return in_place;
}

void ArgumentMover::PushParameters() {
  for (size_t i = native_.parameters.size(); i-- > 0;) {
    const Value& from = SourceOf(i);
    if (from.bindings().size() == 2) {
      masm_.PushWord(from.bindings()[1].location);
    } else if (from.bindings()[0].size == 8) {
      masm_.PushWord(from.location().Half(1));
    }
    masm_.PushWord(from.location());
  }
  masm_.GrowFrameTo(frame_.size);
}

// These go first, while their sources are whole.
void ArgumentMover::CreateStackHandles() {
  if (native_.stack.size == 0) return;
  Keep(CallerRegisters());
  std::optional<JniMacroAssembler::Handle> waiting;
  ForEachReference([&](Location from, Location to, Location root) {
    if (to.is_register()) return;
    if (waiting) {
      jni_.CreateHandles(*std::exchange(waiting, std::nullopt), {to, from, root});
    } else {
      waiting = {to, from, root};
    }
  });
  if (waiting) jni_.CreateHandle(*waiting);
}

// The references are in the native's registers already, and become handles in place.
void ArgumentMover::CreateRegisterHandles() {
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
    for (const Move& store : stores) jni_.MakeHandle(store.from.reg, store.to);
  }
}

// Each array has moved to the place of its elements' address. The caller's registers are free by
// now, so even x86 has two to work with.
void ArgumentMover::OpenArrays() {
  for (const Value& parameter : native_.parameters) {
    if (parameter.front().op != Binding::Op::kLength) continue;
    masm_.BeginPhase("open arrays");
    const Value both = frame_.Outgoing(parameter);
    OpenArray(both.front(), both.bindings()[1].location);
  }
}

[[gnu::cold]] void ArgumentMover::OpenArray(const Value& length, Location elements) {
  masm_.Copy(length, Binding(Location::Constant(0), 0, 4));
  std::optional<MacroAssembler::Scratch> held;
  const Register array = elements.is_register() ? elements.reg : held.emplace(masm_);
  const Label null = masm_.NewLabel();
  masm_.Copy(Location::In(array), elements, word_);
  masm_.JumpIfNull(array, null);
  masm_.Copy(length, Binding(jni_.LengthOf(array), 0, 4));
  masm_.AddressOf(array, jni_.ElementsOf(array));
  masm_.Copy(elements, Location::In(array), word_);
  masm_.Bind(null);
}

void ArgumentMover::PassContext() {
  if (!frame_.calls_before) return;
  masm_.BeginPhase(call_.is_method() ? "pass JNIEnv and object" : "load method");
  Keep(native_registers_);
  moves_.clear();
  AddContextMoves(slots_.method, {});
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

void ArgumentMover::AddContextMoves(Location method, Location thread) {
  if (!method.is_none()) moves_.push_back(Move::Copy(Location::In(native_.method), method, word_));
  if (call_.passes_env() ? IsJniEnv(context_, thread)
                         : !native_.env.is_none() && !thread.is_none()) {
    moves_.push_back(Move::Copy(frame_.Outgoing(native_.env), thread, word_));
  }
}

RegisterSet ArgumentMover::CallRegisters() const {
  return native_registers_ | RegisterSet{native_.method} | Registers(native_.env) |
         Registers(native_.object);
}

void ArgumentMover::CompleteContext(Location thread) {
  Keep(CallRegisters());
  jni_.SetMethod(Location::In(native_.method));
  if (!call_.passes_env()) {
    if (!native_.env.is_none() && thread.is_none()) jni_.CopyThread(frame_.Outgoing(native_.env));
    return;
  }
  if (!frame_.calls_before) StoreClassRoot();
  if (!IsJniEnv(context_, thread)) jni_.CopyJniEnv(frame_.Outgoing(native_.env));
  PassObject(frame_.Outgoing(native_.object));
}

void ArgumentMover::StoreClassRoot() {
  if (!context_.RootsClass(call_)) return;
  const int size = context_.layout.reference_size;
  const MacroAssembler::Scratch object(masm_);
  jni_.LoadField(object, LayoutField::kDeclaringClass, size);
  masm_.Copy(slots_.object, object.location(), size);
}

void ArgumentMover::PassObject(Location to) {
  if (!context_.passes_raw()) return PassObjectHandle(to);
  if (call_.has_receiver() && slots_.object.is_none()) return;  // It moved with the arguments.
  if (to.is_register()) return LoadObject(to.reg);
  const MacroAssembler::Scratch object(masm_);
  LoadObject(object);
  masm_.Copy(to, object.location(), word_);
}

[[gnu::cold]] void ArgumentMover::PrepareVariadicCall() {
  RegisterSet live = CallRegisters();
  for (const auto& [core, original] : native_.float_copies) {
    masm_.BeginPhase("copy floats to core registers");
    masm_.Copy(Location::In(core), original.location, original.size);
    live.Add(core);
    Keep(live);
  }
  if (const std::optional<int> count = native_.vector_count) {
    const Register counter = *native_.convention->vector_count;
    masm_.BeginPhase("count vector registers");
    masm_.Copy(Location::In(counter), Location::Constant(*count), 4);
    Keep(live | RegisterSet{counter});
  }
}

// Handles stay valid however objects move, so only the registers need keeping, and any stack
// arguments that the runtime's own would overwrite.
void ArgumentMover::ListArgumentSaves() {
  moves_.clear();
  const Location slot = AppendArgumentSaves(native_, slots_.arguments, moves_);
  const int32_t overlapped = OverlappedArgumentsSize(context_, call_, native_);
  for (int32_t at = 0; at < overlapped; at += word_) {
    moves_.push_back(Move::Copy(slot.Plus(at), frame_.Outgoing(Location::Stack(at)), word_));
  }
}

void ArgumentMover::SaveArguments() {
  ListArgumentSaves();
  Keep({});
  masm_.Moves(moves_);
}

void ArgumentMover::RestoreArguments() {
  ListArgumentSaves();
  Reverse(moves_);
  masm_.Moves(moves_);
  Keep(native_registers_);
}

}  // namespace gangway
