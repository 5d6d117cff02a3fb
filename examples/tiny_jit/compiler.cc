// Compiles a loop in one pass, with every value in kValue or in a frame slot.
#include <algorithm>
#include <cstddef>

#include "assembler.h"
#include "program.h"

namespace tiny {
namespace {

using gangway::Place;
using gangway::Type;
using gangway::host::Thread;
using gangway::host::Value;
using Kind = Node::Kind;
using Label = Assembler::Label;

constexpr int32_t kSlotSize = sizeof(Value);

void Poll() { Thread::Current()->Poll(); }

uintptr_t CallThroughSite(const Node* call, Value* arguments) {
  return call->site->Call(*Thread::Current(), {arguments, call->children.size()}).bits;
}

int32_t FragmentSpace(const Node& node) {
  int32_t space = node.site ? node.site->FrameSize() : 16;
  for (const Node& child : node.children) space = std::max(space, FragmentSpace(child));
  return (space + 15) & ~15;
}

// From the stack pointer up, the frame holds the fragments' space, the address of the Variables,
// and the slots.
class Compiler {
 public:
  Compiler(const Node& loop, gangway::host::Jit& jit)
      : jit_(jit),
        fields_(jit.generator().layout().thread),
        variables_slot_(FragmentSpace(loop)),
        next_slot_(variables_slot_ + 16),
        frame_size_(next_slot_ + loop.height * kMaxArguments * kSlotSize) {}

  gangway::Result<CompiledLoop> Compile(const Node& loop) {
    code_.Enter(frame_size_);
    code_.Store(kValue, kStack, variables_slot_);
    Emit(loop);
    code_.JumpTo(exit_);
    for (const std::function<void()>& emit : out_of_line_) emit();
    code_.PlaceSlowPaths();
    code_.Bind(exit_);
    code_.Leave(frame_size_);
    if (error_) return *error_;
    gangway::Result<gangway::Code> installed = code_.Install(jit_.cache(), "tiny_loop");
    if (!installed) return installed.error();
    return CompiledLoop{*std::move(installed), std::move(calls_)};
  }

 private:
  void Emit(const Node& node) {
    switch (node.kind) {
      case Kind::kNumber: return code_.Constant(kValue, static_cast<uint32_t>(node.number));
      case Kind::kVariable: return code_.Load(kValue, kOther, Locate(node));
      case Kind::kOperation: return EmitOperation(node);
      case Kind::kCall: return EmitCall(node);
      case Kind::kAssign: Emit(node.children[0]); return code_.Store(kValue, kOther, Locate(node));
      case Kind::kLoop: return EmitLoop(node);
      case Kind::kBlock:
        for (const Node& statement : node.children) Emit(statement);
    }
  }

  // Returns a variable's offset from kOther.
  int32_t Locate(const Node& variable) {
    code_.Load(kOther, kStack, variables_slot_);
    const bool is_object = variable.type == Type::kReference;
    return (is_object ? offsetof(Variables, objects) : offsetof(Variables, integers)) +
           variable.number * sizeof(void*);
  }

  void EmitOperation(const Node& node) {
    Emit(node.children[0]);
    const int32_t slot = std::exchange(next_slot_, next_slot_ + kSlotSize);
    code_.Store(kValue, kStack, slot);
    Emit(node.children[1]);
    code_.Load(kOther, kStack, slot);
    code_.Compute(node.op);
    next_slot_ = slot;
  }

  void EmitLoop(const Node& loop) {
    const Label top = code_.NewLabel();
    const Label end = code_.NewLabel();
    code_.Bind(top);
    Emit(loop.children[0]);
    code_.JumpTo(end, When::kZero);
    Emit(loop.children[1]);
    // A loop need not call a native that polls, so it polls too.
    code_.Load32(kValue, kThread, *fields_.flags);
    code_.JumpTo(top, When::kZero);
    code_.Call(reinterpret_cast<uintptr_t>(&Poll));
    code_.JumpTo(top);
    code_.Bind(end);
  }

  void EmitCall(const Node& call) {
    const int32_t slots = std::exchange(next_slot_, next_slot_ + call.children.size() * kSlotSize);
    gangway::CallSite places = {.thread = kThread,
                                .arguments = EmitArguments(call, slots),
                                .result = call.type == Type::kVoid ? Place() : Place::In(kValue),
                                .free_registers = kFreeRegisters,
                                .has_exception_exit = true};
    next_slot_ = slots;
    // It acts on every profile, to show each guard at work.
    auto specialized = call.site->Specialize(std::move(places));
    if (!specialized) error_ = specialized.error();
    if (!specialized || !*specialized) return EmitCallThroughSite(call, slots);

    gangway::host::InlinedCall& inlined = calls_.emplace_back(**std::move(specialized));
    const Label dispatch = code_.NewLabel();
    const Label done = code_.NewLabel();
    if (inlined.assumed.receiver_class) {
      code_.Load(kValue, kStack, slots);
      code_.JumpTo(dispatch, When::kZero);
      out_of_line_.emplace_back([=, this, &call] {
        code_.Bind(dispatch);
        EmitCallThroughSite(call, slots);
        code_.JumpTo(done);
      });
    }
    code_.Inline(inlined.fragment, exit_, dispatch);
    code_.Bind(done);
  }

  // The slots are not roots, so objects go into them last, with no safepoint before the call.
  std::vector<Place> EmitArguments(const Node& call, int32_t slots) {
    std::vector<Place> places(call.children.size());
    for (const Type type : {Type::kInt, Type::kReference}) {
      for (size_t i = 0; i < places.size(); ++i) {
        const Node& argument = call.children[i];
        if (argument.type != type) continue;
        const int32_t slot = slots + i * kSlotSize;
        Emit(argument);
        code_.Store(kValue, kStack, slot);
        places[i] =
            argument.kind == Kind::kNumber ? Place::Constant(argument.number) : Place::Slot(slot);
      }
    }
    return places;
  }

  void EmitCallThroughSite(const Node& call, int32_t slots) {
    code_.Constant(kValue, reinterpret_cast<uintptr_t>(&call));
    code_.StackAddress(kOther, slots);
    code_.Call(reinterpret_cast<uintptr_t>(&CallThroughSite));
    code_.Store(kValue, kStack, 0);
    code_.Load(kValue, kThread, *fields_.exception);
    code_.JumpTo(exit_, When::kNotZero);
    code_.Load(kValue, kStack, 0);
  }

  gangway::host::Jit& jit_;
  const gangway::ThreadLayout& fields_;
  const int32_t variables_slot_;
  int32_t next_slot_;
  const int32_t frame_size_;
  Assembler code_;
  const Label exit_ = code_.NewLabel();
  std::vector<std::function<void()>> out_of_line_;
  std::vector<gangway::host::InlinedCall> calls_;
  std::optional<gangway::Error> error_;
};

}  // namespace

gangway::Result<CompiledLoop> Compile(const Node& loop, gangway::host::Jit& jit) {
  return Compiler(loop, jit).Compile(loop);
}

}  // namespace tiny
