// The code that a list of methods needs, with everything that can be shared held once.
#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <gangway/generator.h>

#include "trampolines.h"

namespace gangway {

// Everything is in the order of the first method that needs it, so equal lists give equal sets.
struct StubSet {
  struct Function {
    std::string name;  // Without the prefix: `stub_` and its first shape, or `binder_0`.
    CodeBlob blob;
  };

  // A row of the method table. The fields index `functions`.
  struct Stub {
    uint32_t code = 0;
    std::optional<uint32_t> binder;
  };

  struct NamedShape {
    std::string name;  // Without the prefix: `stub_static_fast_V_IIL`.
    uint32_t stub = 0;
    uint32_t first_method = 0;
  };

  Generator generator;
  std::string prefix;
  std::span<const Method> methods;
  std::vector<uint32_t> shape_of_method;
  std::deque<NamedShape> shapes;
  std::vector<Stub> stubs;
  std::deque<Function> functions;
  std::optional<RelativeTrampoline> trampoline;  // If there are upcalls. Each gets a copy.
  // Of the C functions that do not go by their rows' names. An empty one is none.
  std::map<std::string, std::string> other_symbols;

  std::optional<GenericStubs> generic;
  uint32_t generic_trampolines = 0;

  std::string Symbol(std::string_view name) const { return prefix + "_" + std::string(name); }
  const std::string& SymbolOfFunction(const std::string& name) const {
    const auto other = other_symbols.find(name);
    return other == other_symbols.end() ? name : other->second;
  }
  bool has_upcalls() const {
    return std::ranges::any_of(methods, [](const Method& row) { return row.modifiers.is_upcall; });
  }
  uint32_t StubOf(size_t method) const { return shapes[shape_of_method[method]].stub; }
};

// Refuses a prefix that would not make identifiers in C and C++.
Status CheckPrefix(std::string_view prefix);

// The methods must be as ReadMethods gives them, and must outlive the result.
Result<StubSet> GenerateStubs(const Generator& generator, std::span<const Method> methods,
                              std::string_view prefix);
Status AddGenericStubs(StubSet& set, uint32_t trampolines);

}  // namespace gangway
