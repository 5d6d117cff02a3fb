// What stands in for the code that the runtime cannot run.
#include <algorithm>
#include <string>

#include "host_runtime.h"
#include "threads/host_thread.h"

namespace gangway::host {
namespace {

// The message is the first String, and the cause the first Throwable. As in Throwable's own
// constructors, a cause that comes alone is also the message.
void KeepMessageAndCause(HostThread& thread, const HostMethod& constructor,
                         std::span<Value> arguments) {
  const CoreClasses& core = thread.host().core;
  Heap& heap = thread.heap();
  const std::vector<std::string_view> types = TypesIn(constructor.declaration.descriptor);
  Value* message = nullptr;
  Value* cause = nullptr;
  for (size_t i = arguments.size() - 1; i > 0; --i) {
    if (types[i - 1] == "Ljava/lang/String;") {
      message = &arguments[i];
    } else if (types[i - 1].starts_with('L') && arguments[i].l) {
      const Class& type = heap.ClassOf(arguments[i].l);
      if (type.IsSubtypeOf(*core.throwable)) cause = &arguments[i];
      if (&type == core.string && arguments.size() == 2) message = &arguments[i];
    }
  }
  Object* text = message ? message->l : nullptr;
  if (cause && arguments.size() == 2) text = thread.NewString(thread.host().Describe(cause->l));
  heap.StoreReference(arguments[0].l, core.message_offset, text);
  if (cause) heap.StoreReference(arguments[0].l, core.cause_offset, cause->l);
}

// An exception that overrides these keeps its message in a field of its own, where its constructor
// would have put it. Here Throwable has it.
const ManagedBody* BodyOfKeptValue(HostThread& thread, const HostMethod& method) {
  constexpr std::string_view kReaders[] = {"getCause", "getLocalizedMessage", "getMessage",
                                           "toString"};
  if (!method.is_virtual() || std::ranges::count(kReaders, method.declaration.name) == 0) {
    return nullptr;
  }
  const HostMethod* own =
      Declared(HostClass::From(*thread.host().core.throwable).methods, *method.selector);
  return own ? own->body.load() : nullptr;
}

}  // namespace

Value StandInForBytecode(HostThread& thread, HostMethod& method, std::span<Value> arguments) {
  const HostRuntime& host = thread.host();
  const bool is_of_throwable = method.holder.IsSubtypeOf(*host.core.throwable);
  if (is_of_throwable && method.declaration.name == "<init>" &&
      !method.declaration.modifiers.is_static) {
    KeepMessageAndCause(thread, method, arguments);
    return {};
  }
  const std::string name = ToString(method.declaration);
  if (const ManagedBody* body = is_of_throwable ? BodyOfKeptValue(thread, method) : nullptr) {
    if (!method.has_warned.exchange(true)) {
      host.Warn(name + " is bytecode, so Throwable's own runs in its place");
    }
    return body->function(thread, arguments);
  }
  if (host.options.bytecode == Bytecode::kLogAndReturnZero) {
    const bool is_void = JavaType(method.call_shape.result()) == Type::kVoid;
    host.Warn(name + " is bytecode, so it " + (is_void ? "does nothing" : "returns zero"));
    return {};
  }
  const std::string& remedy = host.options.bytecode_remedy;
  thread.Raise(
      "java/lang/AbstractMethodError",
      name + " has no body: this runtime runs no bytecode, so " +
          (remedy.empty() ? "give it one with DefineMethod, or set Options::bytecode" : remedy));
  return {};
}

}  // namespace gangway::host
