#include "effects.h"

#include <array>
#include <optional>
#include <utility>

#include "resolution.h"

namespace gangway::host {
namespace {

constexpr int kMaxCallDepth = 32;

// The operand that a call changes, to judge by its name. That is all there is to go by for the
// JDK's methods, and for those with no code.
std::optional<uint32_t> ChangedByName(const Instruction& call) {
  if (!call.takes.starts_with('L')) return {};
  if (call.symbol->name == "arraycopy") return call.base + 2;
  for (const char* verb : {"add", "append", "clear", "compute", "fill", "insert", "merge", "offer",
                           "push", "put", "register", "remove", "set", "sort"}) {
    if (call.symbol->name.starts_with(verb)) return call.base;
  }
  return {};
}

void NoteChange(Effects& effects, size_t index, const Source& source) {
  if (const auto* parameter = std::get_if<uint32_t>(&source))
    effects.changed_parameters.insert(*parameter);
  if (Field* const* field = std::get_if<Field*>(&source))
    effects.changed_statics.emplace(index, *field);
}

}  // namespace

bool EffectFinder::IsFollowed(std::string_view class_name) const {
  return !IsOfJdk(class_name) || class_name.starts_with(owner_.name);
}

// A method that calls itself sees what has been found so far.
const Effects* EffectFinder::Of(HostMethod& method) {
  if (const auto found = known_.find(&method); found != known_.end()) return &found->second;
  if (!method.code || !method.code->file || depth_ == kMaxCallDepth || is_past_limit())
    return nullptr;
  const Result<const Program*> program = ProgramOf(method);
  if (!program) return nullptr;
  bytes_ += (*program)->bytes;
  Effects& effects = known_[&method] = {.program = *program};
  ++depth_;
  Trace(method, effects);
  --depth_;
  return &effects;
}

void EffectFinder::Trace(const HostMethod& method, Effects& effects) {
  Slots slots;
  uint32_t slot = 0;
  for (const auto& argument : method.call_shape.arguments()) {
    slots[slot] = slot;
    slot += KindsOf(JavaType(argument)).size();
  }
  for (size_t index = 0; index < effects.program->instructions.size(); ++index) {
    const Instruction& i = effects.program->instructions[index];
    switch (i.op) {
      case Op::kLoad: slots[i.base] = slots[i.local]; break;
      case Op::kStore: slots[i.local] = std::exchange(slots[i.base], {}); break;
      case Op::kShuffle: {
        std::array<Source, 4> taken;
        for (size_t n = 0; n < i.takes.size(); ++n) taken[n] = slots[i.base + n];
        for (size_t n = 0; n < i.gives.size(); ++n) slots[i.base + n] = taken[i.gives[n] - '0'];
        break;
      }
      case Op::kReturn:
        if (i.takes == "L" && slots[i.base] != Source{}) effects.result = slots[i.base];
        break;
      case Op::kCast:
      case Op::kGetElement:
      case Op::kGetField: break;
      case Op::kPutElement:
      case Op::kPutField: NoteChange(effects, index, slots[i.base]); break;
      case Op::kGetStatic: slots[i.base] = StaticOf(i, method.holder); break;
      case Op::kCallVirtual:
      case Op::kCallSpecial:
      case Op::kCallStatic: slots[i.base] = TraceCall(index, method.holder, slots, effects); break;
      default: slots[i.base] = {};
    }
  }
}

Source EffectFinder::StaticOf(const Instruction& i, const Class& user) {
  const bool can_change =
      i.type == Type::kReference && i.symbol->descriptor != "Ljava/lang/String;";
  if (!can_change || !IsFollowed(i.symbol->owner)) return {};
  const Result<Field*> field = ResolveField(classes_, i, user);
  return field ? Source{*field} : Source{};
}

// It gives the source of the call's result.
Source EffectFinder::TraceCall(size_t index, const Class& user, Slots& slots, Effects& effects) {
  const Instruction& call = effects.program->instructions[index];
  const Result<HostMethod*> method =
      IsFollowed(call.symbol->owner) ? ResolveMethod(classes_, call, user) : Error{};
  const Effects* callee = method && IsFollowed((*method)->holder.name) ? Of(**method) : nullptr;
  if (!callee) {
    if (const auto slot = ChangedByName(call)) NoteChange(effects, index, slots[*slot]);
    const bool is_getter = call.op == Op::kCallVirtual && call.symbol->name.starts_with("get");
    return is_getter ? slots[call.base] : Source{};
  }
  for (const uint32_t parameter : callee->changed_parameters) {
    NoteChange(effects, index, slots[call.base + parameter]);
  }
  const uint32_t* returned = std::get_if<uint32_t>(&callee->result);
  return returned ? slots[call.base + *returned] : callee->result;
}

}  // namespace gangway::host
