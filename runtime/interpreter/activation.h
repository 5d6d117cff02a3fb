// One call of an interpreted method.
#pragma once

#include <atomic>
#include <list>
#include <span>
#include <string>
#include <string_view>

#include "host_runtime.h"
#include "interpreter.h"
#include "program.h"

namespace gangway::host {

// Each slot has a place for a number and a place for a reference. The second always holds null or
// an object, so all of those are roots, and the collector needs no map of the frame.
//
// A function that fails leaves an exception pending, and gives null or false if it has a result.
class Activation {
 public:
  Activation(HostThread& thread, HostMethod& method, const Program& program, Value* numbers,
             std::span<Object*> objects)
      : thread_(thread),
        method_(method),
        program_(program),
        numbers_(numbers),
        objects_(objects),
        frame_(thread, &method, objects) {
    HostThread::KeepPending(frame_);
  }

  Value Run(std::span<const Value> arguments);

 private:
  Value Get(size_t slot, Type type) const {
    return type == Type::kReference ? Value{.l = objects_[slot]} : numbers_[slot];
  }
  void Set(size_t slot, Type type, Value value) {
    if (type == Type::kVoid) return;
    numbers_[slot] = value;
    objects_[slot] = type == Type::kReference ? value.l : nullptr;
  }

  // In interpreter.cc.
  size_t Step(const Instruction& i, size_t next);  // Returns the instruction to run after it.
  Value Return(const Instruction& i);
  void Shuffle(const Instruction& i);
  void Compute(const Instruction& i);
  bool IsTaken(const Instruction& i) const;
  void Throw(Object* exception);
  const ExceptionHandler* FindHandler(size_t index);
  void Call(const Instruction& i);
  void Enter(Object* object);
  void Exit(Object* object);
  [[gnu::cold]] void RaiseOfMethod(const char* class_name, const char* fault);

  // In object_instructions.cc.
  void LoadString(const Instruction& i);
  void Concatenate(const Instruction& i);
  void UseClass(const Instruction& i);
  Object* NewArrays(const Class& type, std::span<const Value> lengths);
  void UseArray(const Instruction& i);
  void UseField(const Instruction& i);
  void UseStatic(const Instruction& i, Field& field);
  void Transfer(const Instruction& i, Type type, Object* holder, size_t offset);
  Object* NotNull(Object* object);
  Object* InstanceOf(const Class& type, Object* object);
  bool IsKnownNotToBe(const Class& actual, const std::string& wanted, bool is_interface);
  [[gnu::cold]] void RefuseClassOf(Object* object, std::string_view wanted);
  void RefuseLink(const Instruction& i, std::string_view error_class, const Error& cause);

  // What an instruction names, which only its first run has to look for.
  template <typename T>
  using Resolver = Result<T*>(ClassTable&, const Instruction&, const Class& user);
  template <typename T>
  T* Linked(Resolver<T>* resolve, const Instruction& i, const char* error_class) {
    void* const known = i.symbol->resolved.load(std::memory_order_acquire);
    return known ? static_cast<T*>(known) : Link(resolve, i, error_class);
  }
  template <typename T>
  [[gnu::cold, gnu::noinline]] T* Link(Resolver<T>* resolve, const Instruction& i,
                                       const char* error_class) {
    const Result<T*> found = resolve(thread_.host().classes, i, method_.holder);
    return found ? *found : (RefuseLink(i, error_class, found.error()), nullptr);
  }

  HostThread& thread_;
  HostMethod& method_;
  const Program& program_;
  Value* const numbers_;
  const std::span<Object*> objects_;
  Frame frame_;
  std::list<HeldMonitor> monitors_;  // The latest first.
  std::atomic<int> barrier_ = 0;
};

// An int as a narrower field, element or result keeps it.
inline Value Narrowed(Type type, Value value) {
  return type == Type::kBoolean ? Value{value.bits & 1} : value;
}

}  // namespace gangway::host
