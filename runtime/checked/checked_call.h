// Checked mode has a table of its own, whose functions apply a rule and then go on to the plain
// ones. So those pay nothing for it.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "host_runtime.h"
#include "jni/inspection.h"
#include "reports.h"
#include "threads/host_thread.h"
#include "validity.h"

namespace gangway::host {

class CheckedCall;

// What a family of JNI functions asks of its callers.
struct JniRule {
  enum Allowance : uint8_t {
    kWithException = 1,  // "Exception Handling", in chapter 2 of the JNI specification.
    kInCritical = 2,     // It begins or ends a critical section.
  };

  // `#` stands for the name of a type, which is the function's type.
  std::string_view pattern;

  // A letter for each:
  //   o  an object         O  or null          w  or a weak reference that was cleared
  //   c  a class           C  or a primitive's
  //   s  a String          t  a Throwable      v  a value of the function's type
  //   a  an array          p  of primitives    #  of the function's type
  //   u  modified UTF-8    U  or null          *  a pointer that is not null
  //   n  a count           z  a boolean        r  a mode of release
  //   i  an ID             -  anything
  std::string_view parameters;

  void (*before)(CheckedCall&) = nullptr;
  void (*after)(CheckedCall&) = nullptr;  // If it throws std::bad_alloc, the result is dropped.
  uint8_t allowances = 0;
};

// In rules.cc.
std::span<const JniRule> JniRules();

// One call, on a runnable thread. Nothing here is a safepoint.
class CheckedCall {
 public:
  CheckedCall(HostThread& caller, JniFunction& function, std::span<const JniValue> values);

  // Returns whether the function may run. Both may throw std::bad_alloc.
  bool Begin();
  void End(const JniValue& value);

  // For rules. The first keeps the function from running, and after the others it goes on.
  [[noreturn]] void Refuse(const std::string& fault);
  void Misuse(const std::string& fault) { Report(thread, Severity::kMisuse, name, fault); }
  void Slip(const std::string& fault) { Report(thread, Severity::kSlip, name, fault); }
  void Suspect(const std::string& fault) { Report(thread, Severity::kSuspect, name, fault); }

  bool NameHas(std::string_view part) const {
    return std::string_view(name).find(part) != part.npos;
  }
  Object* ObjectAt(size_t index) const { return thread.Get(arguments[index].handle()); }
  const Class& TypeAt(size_t index) const { return thread.heap().ClassOf(ObjectAt(index)); }
  const Class& ClassAt(size_t index) const { return *host.ClassOfMirror(ObjectAt(index)); }
  template <typename T>
  const T& At(size_t index) const {
    return *static_cast<const T*>(arguments[index].pointer);
  }
  ThreadChecks::Native& native() const { return thread.checks.natives[thread.top_frame()]; }

  void CheckText(const char* text);
  void CheckValue(size_t index, Type wanted);
  void CheckSubtype(const Class& given, std::string_view wanted, auto describe_role) {
    if (MayBeSubtype(host.classes, given, wanted)) return;
    Refuse("was given " + given.name + ", which is no " + std::string(wanted) + ", " +
           describe_role());
  }

  HostThread& thread;
  HostRuntime& host;
  const char* const name;
  const std::span<const JniValue> arguments;
  Type type = Type::kVoid;
  JniValue result;

  // A program's own code has no return at which its references and its duties would end.
  bool is_from_native = true;

 private:
  struct Refused {};

  void CheckState();
  void CheckParameter(size_t index, char letter);
  void CheckObject(size_t index, char letter);
  void CountLocals();

  const JniRule* rule_;
};

}  // namespace gangway::host
