// Gathers declarations from all inputs into one sorted list.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <gangway/method.h>

namespace gangway {

// A canonical C signature without the types of one call's variadic arguments.
std::string Prototype(std::string_view signature);

class MethodMerger {
 public:
  explicit MethodMerger(uint64_t memory_limit) : memory_limit_(memory_limit) {}

  // `line` is 0 outside a list.
  Status Add(Method method, const std::string& place, uint32_t line);

  // Add does this itself. A method that is remembered elsewhere counts against the limit too.
  Status CountMemory(const Method& method);

  // Fails if two declarations of one method differ in their modifiers, or of one C function in
  // their types.
  Result<std::vector<Method>> Merge() &&;

 private:
  struct Origin {
    uint32_t place;
    uint32_t line;
  };

  std::string Describe(uint32_t index) const;

  uint64_t memory_limit_;
  uint64_t memory_ = 0;
  std::vector<Method> methods_;
  std::vector<Origin> origins_;  // One a method.
  std::vector<std::string> places_;
};

}  // namespace gangway
