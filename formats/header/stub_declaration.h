// Declares a stub in C, with a function that gives it the type that it has with the `c` entry.
#pragma once

#include <string>
#include <vector>

#include <gangway/layout.h>

namespace gangway {

// An argument or a result.
struct HeaderOperand {
  std::string type = "void";
  std::string member;          // Of the value union, for it or for its address.
  bool is_by_address = false;  // In every entry but `c`.
  // With the `array` entry: where it or its address is, from the pointer that the stub takes.
  int array_offset = 0;
  int array_size = 0;

  bool is_void() const { return type == "void"; }
};

struct StubPrototype {
  std::string symbol;
  std::string value_union;  // Of 8 bytes, with the members `bits` and `halves`.
  HeaderOperand result;
  std::vector<HeaderOperand> arguments;  // After the thread and the method.
  int slot_size = 8;
  bool has_result_in_array = false;
};

// What C calls is the symbol with this after it. With the `registers` entry it can call nothing.
inline const char* TypedSuffix(Entry entry) {
  return entry == Entry::kArray || entry == Entry::kPointers ? "_typed" : "";
}

std::string StubDeclaration(const StubPrototype& stub, Entry entry);

}  // namespace gangway
