// Finds which objects a method changes, itself or through its callees, without running it.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <variant>

#include "classes/class_table.h"
#include "program.h"

namespace gangway::host {

// Where an object came from: a parameter's slot or a static field. A part stands for the whole.
using Source = std::variant<std::monostate, uint32_t, Field*>;

struct Effects {
  const Program* program = nullptr;
  std::set<uint32_t> changed_parameters;
  std::multimap<size_t, Field*> changed_statics;  // By the index of the instruction.
  Source result;
};

class EffectFinder {
 public:
  EffectFinder(ClassTable& classes, const Class& owner) : classes_(classes), owner_(owner) {}

  // Null if its code cannot be read, or past the limit.
  const Effects* Of(HostMethod& method);
  bool is_past_limit() const { return bytes_ > kMaxBytes; }

  // The JDK's code reaches that of others only through their objects.
  bool IsFollowed(std::string_view class_name) const;

 private:
  using Slots = std::map<uint32_t, Source>;
  static constexpr size_t kMaxBytes = 64 << 20;  // Of decoded code: some 400,000 instructions.

  void Trace(const HostMethod& method, Effects& effects);
  Source StaticOf(const Instruction& i, const Class& user);
  Source TraceCall(size_t index, const Class& user, Slots& slots, Effects& effects);

  ClassTable& classes_;
  const Class& owner_;
  std::map<const HostMethod*, Effects> known_;
  size_t bytes_ = 0;
  int depth_ = 0;
};

}  // namespace gangway::host
