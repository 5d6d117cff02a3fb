// The loop, and the instructions of control. A call recurses, and an exception returns through each
// frame, which looks only at its own handlers.
#include <alloca.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <tuple>
#include <utility>

#include "activation.h"
#include "arithmetic.h"
#include "host_runtime.h"
#include "resolution.h"

namespace gangway::host {
namespace {

uint32_t SwitchTarget(std::span<const Jump> jumps, int32_t key) {
  const std::span<const Jump> cases = jumps.subspan(1);
  const auto found = std::ranges::lower_bound(cases, key, {}, &Jump::key);
  return (found != cases.end() && found->key == key ? *found : jumps.front()).target;
}

[[gnu::cold]] const Program* ProgramOrRefusal(HostThread& thread, HostMethod& method) {
  const Result<const Program*> program = ProgramOf(method);
  if (!program) RefuseMethod(thread, method, "VerifyError", program.error().message);
  return program ? *program : nullptr;
}

// Every constructor ends in this one, which does nothing.
bool IsCoreObjectConstructor(const HostMethod& method) {
  if (!method.is_initializer || method.holder.super_class || method.callee) return false;
  const ManagedBody* body = method.body.load(std::memory_order_acquire);
  return body && body->is_core;
}

}  // namespace

bool IsInterpreted(const HostThread& thread, const HostMethod& method) {
  return method.code && method.code->file && !method.is_native &&
         thread.host().options.bytecode == Bytecode::kRaise;
}

// There is no safepoint until the arguments are in the frame.
Value Interpret(HostThread& thread, HostMethod& method, std::span<const Value> arguments) {
  const Program* program = method.program.load(std::memory_order_acquire);
  if (!program) program = ProgramOrRefusal(thread, method);
  if (!program) return {};
  const size_t slots = program->slots;
  const size_t size = (slots + 1) * (sizeof(Value) + sizeof(void*));
  if (!thread.CheckStackFor(size)) return {};
  auto* const numbers = static_cast<Value*>(std::memset(alloca(size), 0, size));
  auto** const objects = reinterpret_cast<Object**>(numbers + slots);
  return Activation(thread, method, *program, numbers, {objects, slots}).Run(arguments);
}

Value Activation::Run(std::span<const Value> arguments) {
  for (size_t slot = 0, n = 0; n < arguments.size(); ++n) {
    const Type type = JavaType(method_.call_shape.arguments()[n]);
    Set(slot, type, Normalized(type, arguments[n]));
    slot += KindsOf(type).size();
  }
  thread_.Poll();
  if (!thread_.RaiseIfNoMemory([&] { return NoteUse(thread_, method_.holder); })) return {};
  if (const Modifiers& modifiers = method_.declaration.modifiers; modifiers.is_synchronized) {
    Enter(modifiers.is_static ? thread_.Mirror(method_.holder) : objects_[0]);
  }
  for (size_t index = 0; !thread_.exception();) {
    const Instruction& instruction = program_.instructions[index];
    if (instruction.op == Op::kReturn) return Return(instruction);
    size_t next = thread_.RaiseIfNoMemory([&] { return Step(instruction, index + 1); });
    if (thread_.exception()) {
      ++thread_.visited_frames;
      const ExceptionHandler* handler = FindHandler(index);
      if (method_.declaration.name == "<clinit>") NoteFailedStep(thread_, method_, index);
      if (!handler) break;
      objects_[program_.locals] = thread_.exception();
      thread_.SetException(nullptr);
      next = handler->target;
    }
    if (next <= std::exchange(index, next)) thread_.Poll();
  }
  return {};
}

size_t Activation::Step(const Instruction& i, size_t next) {
  switch (i.op) {
    case Op::kNop:
    case Op::kReturn: break;
    case Op::kConstant: Set(i.base, i.type, i.constant); break;
    case Op::kLoad: Set(i.base, i.type, Get(i.local, i.type)); break;
    case Op::kStore: Set(i.local, i.type, Get(i.base, i.type)); break;
    case Op::kIncrement: numbers_[i.local].bits += i.constant.bits; break;
    case Op::kShuffle: Shuffle(i); break;
    case Op::kCompute: Compute(i); break;
    case Op::kConvert:
      numbers_[i.base] = Converted(i.type, static_cast<Type>(i.variant), numbers_[i.base]);
      break;
    case Op::kCompare:
      numbers_[i.base].j = Compared(i.type, numbers_[i.base], numbers_[i.base + i.takes.size() / 2],
                                    i.variant == 'g' ? 1 : -1);
      break;
    case Op::kIf: return IsTaken(i) ? i.jumps[0].target : next;
    case Op::kGoto: return i.jumps[0].target;
    case Op::kSwitch: return SwitchTarget(i.jumps, numbers_[i.base].i);
    case Op::kThrow: Throw(objects_[i.base]); break;
    case Op::kUnsupported:
      RefuseMethod(thread_, method_, "AbstractMethodError", "it uses " + i.symbol->name);
      break;
    case Op::kString: LoadString(i); break;
    case Op::kConcatenate: Concatenate(i); break;
    case Op::kClass:
    case Op::kNew:
    case Op::kNewArray:
    case Op::kCast:
    case Op::kInstanceOf: UseClass(i); break;
    case Op::kLength:
    case Op::kGetElement:
    case Op::kPutElement: UseArray(i); break;
    case Op::kGetStatic:
    case Op::kPutStatic:
    case Op::kGetField:
    case Op::kPutField: UseField(i); break;
    case Op::kEnter: Enter(NotNull(objects_[i.base])); break;
    case Op::kExit: Exit(NotNull(objects_[i.base])); break;
    case Op::kCallVirtual:
    case Op::kCallSpecial:
    case Op::kCallStatic: Call(i); break;
  }
  return next;
}

Value Activation::Return(const Instruction& i) {
  if (std::cmp_not_equal(monitors_.size(), method_.declaration.modifiers.is_synchronized ? 1 : 0)) {
    RaiseOfMethod("java/lang/IllegalMonitorStateException", " does not pair its monitors");
  }
  if (i.type == Type::kVoid) return {};
  return Narrowed(method_.result_type, Get(i.base, i.type));
}

void Activation::RaiseOfMethod(const char* class_name, const char* fault) {
  thread_.Raise(class_name, ToString(method_.declaration) + fault);
}

void Activation::Shuffle(const Instruction& i) {
  std::array<std::pair<Value, Object*>, 4> operands;
  for (size_t n = 0; n < i.takes.size(); ++n) {
    operands[n] = {numbers_[i.base + n], std::exchange(objects_[i.base + n], nullptr)};
  }
  for (size_t n = 0; n < i.gives.size(); ++n) {
    std::tie(numbers_[i.base + n], objects_[i.base + n]) = operands[i.gives[n] - '0'];
  }
}

void Activation::Compute(const Instruction& i) {
  const Value second = i.variant == 'n' ? Value{} : numbers_[i.base + i.gives.size()];
  const std::optional<Value> result = Computed(i.type, i.variant, numbers_[i.base], second);
  if (!result) return thread_.Raise("java/lang/ArithmeticException", "/ by zero");
  numbers_[i.base] = *result;
}

// With one operand, the other is zero or null.
bool Activation::IsTaken(const Instruction& i) const {
  const Value a = Get(i.base, i.type);
  const Value b = i.takes.size() == 2 ? Get(i.base + 1, i.type) : Value{};
  if (i.type == Type::kReference) return (a.l == b.l) == (i.variant == '=');
  switch (i.variant) {
    case '=': return a.i == b.i;
    case '!': return a.i != b.i;
    case '<': return a.i < b.i;
    case '>': return a.i > b.i;
    case 'l': return a.i <= b.i;
    default: return a.i >= b.i;
  }
}

void Activation::Throw(Object* exception) {
  if (InstanceOf(*thread_.host().core.throwable, exception)) thread_.SetException(exception);
}

// A class that has not been loaded has no instances, so nothing is loaded here.
const ExceptionHandler* Activation::FindHandler(size_t index) {
  const Class& thrown = thread_.heap().ClassOf(thread_.exception());
  for (const ExceptionHandler& handler : program_.handlers) {
    if (index < handler.begin || index >= handler.end) continue;
    const Class* caught = thread_.host().classes.FindLoaded(handler.class_name);
    if (handler.class_name.empty() || (caught && thrown.IsSubtypeOf(*caught))) {
      return IsRefusal(thread_, thread_.exception()) ? nullptr : &handler;
    }
    if (!IsKnownNotToBe(thrown, handler.class_name, /*is_interface=*/false)) break;
  }
  return nullptr;
}

// It is not inlined, so that the arguments' room on the stack ends with the call.
[[gnu::noinline]] void Activation::Call(const Instruction& i) {
  HostMethod* callee = Linked(ResolveMethod, i, "NoSuchMethodError");
  if (!callee || (i.op != Op::kCallStatic && !InstanceOf(callee->holder, objects_[i.base]))) return;
  if (IsCoreObjectConstructor(*callee)) return;
  if (i.op == Op::kCallVirtual)
    callee = &ClassTable::Select(*callee, thread_.heap().ClassOf(objects_[i.base]));

  auto* const arguments = static_cast<Value*>(alloca((i.takes.size() + 1) * sizeof(Value)));
  size_t count = 0;
  for (size_t n = 0; n < i.takes.size(); ++n) {
    if (i.takes[n] != '-') arguments[count++] = Get(i.base + n, static_cast<Type>(i.takes[n]));
  }
  std::ranges::fill(objects_.subspan(i.base + i.takes.size()), nullptr);  // They are dead.
  const Value result = thread_.Invoke(*callee, {arguments, count});
  if (Object* exception = thread_.exception()) {
    // In a JVM, the JDK's natives are always there.
    const bool is_missing =
        callee->is_native && IsOfJdk(callee->holder.name) &&
        thread_.heap().ClassOf(exception).name == "java/lang/UnsatisfiedLinkError";
    if (!is_missing || IsRefusal(thread_, exception)) return;
    Object* message = thread_.heap().LoadReference(exception, thread_.host().core.message_offset);
    RaiseRefusal(thread_, "UnsatisfiedLinkError", message ? thread_.host().Text(message) : "");
  } else if (callee->is_initializer && callee->holder.element_size != 0) {
    Object* const blank = objects_[i.base];  // String's constructor has made another in its place.
    std::ranges::replace(objects_, blank, arguments[0].l);
  } else {
    Set(i.base, i.type, result);
  }
}

void Activation::Enter(Object* object) {
  if (object && !monitors_.emplace_front(thread_, object)) monitors_.pop_front();
}

void Activation::Exit(Object* object) {
  if (!object) return;
  const auto held = std::ranges::find(monitors_, object, &HeldMonitor::object);
  if (held != monitors_.end()) return void(monitors_.erase(held));
  thread_.Raise("java/lang/IllegalMonitorStateException",
                "this method has not entered the monitor");
}

}  // namespace gangway::host
