// What happens in place of code that cannot run, or that the user has asked to skip.
#include <string>

#include "checked/reports.h"
#include "core/core_call.h"
#include "interpreter.h"
#include "resolution.h"

namespace gangway::host {
namespace {

constexpr std::byte kRefusal{1};
constexpr std::byte kDoubtful{2};

// Null unless it is a LinkageError.
std::byte* RefusalMark(const HostThread& thread, Object* error) {
  const Field* mark =
      thread.host().classes.FindField(thread.heap().ClassOf(error), "<refusal>", "Z");
  return mark ? thread.heap().Data(error) + mark->offset : nullptr;
}

bool IsLikeThrowablesConstructor(const HostRuntime& host, const HostMethod& method) {
  return method.is_initializer && method.call_shape.has_receiver() &&
         method.holder.IsSubtypeOf(*host.core.throwable) &&
         Declared(HostClass::From(*host.core.throwable).methods, *method.selector);
}

// A user knows the JDK's insides only by the call that led there.
std::string WayIntoJdk(HostThread& thread, std::string_view message) {
  const Method* callee = nullptr;
  std::string way;
  thread.Walk([&](const StackFrame& frame) {
    if (!frame.method) return true;
    const HostMethod& method = HostMethod::From(*frame.method);
    if (IsOfJdk(method.holder.name)) return callee = &method.declaration, true;
    if (callee && !message.starts_with(ToString(*callee)))
      way = " (" + ToString(method.declaration) + " called " + ToString(*callee) + ")";
    return false;
  });
  return way;
}

}  // namespace

bool IsRefusal(const HostThread& thread, Object* exception) {
  const std::byte* mark = RefusalMark(thread, exception);
  return mark && *mark == kRefusal;
}

void MarkAsRefusal(const HostThread& thread, Object* linkage_error) {
  if (std::byte* mark = RefusalMark(thread, linkage_error)) *mark = kRefusal;
}

bool AJvmMayHave(const HostThread& thread, std::string_view missing_class) {
  const bool has_jmod = HostClass::From(*thread.host().core.string->super_class).knows_parents;
  return missing_class.starts_with("java/") && !has_jmod;
}

void MarkAsDoubtful(const HostThread& thread, Object* linkage_error) {
  if (std::byte* mark = RefusalMark(thread, linkage_error)) *mark = kDoubtful;
}

void ReportIfRefusal(HostThread& thread) {
  const std::byte* mark = RefusalMark(thread, thread.exception());
  if (!mark || *mark == std::byte{0}) return;
  IfMemoryAllows([&, is_refusal = *mark == kRefusal] {
    HostRuntime& host = thread.host();
    std::string message = "a native cleared " + host.Describe(thread.exception());
    if (is_refusal)
      return thread.checked() ? ReportUnrunnable(thread, message) : host.Warn(message);
    message += "; if a JVM has that class, put the JDK's java.base.jmod on the class path";
    if (host.ledger.IsNewWarning(message)) host.Warn(message);
  });
}

void RaiseRefusal(HostThread& thread, std::string_view class_name, const std::string& message) {
  const std::string& remedy = thread.host().options.bytecode_remedy;
  thread.Raise(
      Qualified(class_name),
      message + WayIntoJdk(thread, message) + "; " +
          (remedy.empty() ? "give it a body with DefineMethod, or set Options::bytecode" : remedy));
  MarkAsRefusal(thread, thread.exception());
}

void RefuseMethod(HostThread& thread, const HostMethod& method, std::string_view class_name,
                  const std::string& cause) {
  RaiseRefusal(thread, class_name, ToString(method.declaration) + " cannot run: " + cause);
}

Value SkipOrRefuse(HostThread& thread, HostMethod& method, std::span<Value> arguments) {
  const HostRuntime& host = thread.host();
  const bool skips = host.options.bytecode == Bytecode::kLogAndReturnZero;
  // An exception that is only described, or is missing, has no code to differ from Throwable's.
  if ((skips || !method.code) && IsLikeThrowablesConstructor(host, method)) {
    return CoreCall(thread, arguments, &method.holder, method.selector).Run(ConstructThrowable);
  }
  const std::string name = ToString(method.declaration);
  if (skips) {
    const bool is_void = JavaType(method.call_shape.result()) == Type::kVoid;
    host.Warn(name + " is bytecode, so it " + (is_void ? "does nothing" : "returns zero"));
  } else if (method.code) {
    RefuseMethod(thread, method, "AbstractMethodError", "it is dex code");
  } else {
    RaiseRefusal(thread, "AbstractMethodError", name + " has no body");
  }
  return {};
}

}  // namespace gangway::host
