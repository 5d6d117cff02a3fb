// Runs the bytecode that natives call. docs/bytecode.md says what it can run, and what it cannot.
//
// What cannot run raises a *refusal*: a LinkageError that no bytecode can catch. A JVM would have
// raised nothing there, so a handler would turn this runtime's lack into a wrong result.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "threads/host_thread.h"

namespace gangway::host {

// In interpreter.cc. An exception is left pending, and never unwinds an interpreted frame.
bool IsInterpreted(const HostThread& thread, const HostMethod& method);
Value Interpret(HostThread& thread, HostMethod& method, std::span<const Value> arguments);

// In refusals.cc. For a method that has no body and is not interpreted. The arguments are roots.
Value SkipOrRefuse(HostThread& thread, HostMethod& method, std::span<Value> arguments);

// Safepoints. The class is one of java/lang.
void RaiseRefusal(HostThread& thread, std::string_view class_name, const std::string& message);
void RefuseMethod(HostThread& thread, const HostMethod& method, std::string_view class_name,
                  const std::string& cause);

bool IsRefusal(const HostThread& thread, Object* exception);
void MarkAsRefusal(const HostThread& thread, Object* linkage_error);
bool AJvmMayHave(const HostThread& thread, std::string_view missing_class);
// For one that a JVM may or may not have raised. It can be caught, and to clear it is a warning.
void MarkAsDoubtful(const HostThread& thread, Object* linkage_error);

// For a pending exception that a native is about to clear, so that no refusal goes unseen.
void ReportIfRefusal(HostThread& thread);

// In initializers.cc.
enum class Access : uint8_t { kRead, kWrite };
Value* AwaitedStaticSlot(HostThread& thread, Field& field, Access access);
bool BringIntoUse(HostThread& thread, HostClass& type);
void NoteFailedStep(const HostThread& thread, const HostMethod& initializer, size_t step);

// For a class whose code is running. It is a safepoint, and false if it leaves an exception.
inline bool NoteUse(HostThread& thread, const Class& type) {
  HostClass& used = HostClass::From(type);
  return used.initializer.is_in_use || BringIntoUse(thread, used);
}

// Where a static field's value is. It is a safepoint, as it may have to run the class's
// initialiser, and gives null with an exception pending if that fails.
inline Value* StaticSlot(HostThread& thread, Field& field, Access access) {
  if (field.start == Field::Start::kReady && !field.writers) [[likely]] {
    return &field.static_value;
  }
  return AwaitedStaticSlot(thread, field, access);
}

}  // namespace gangway::host
