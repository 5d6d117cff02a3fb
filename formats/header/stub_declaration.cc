#include "stub_declaration.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace gangway {
namespace {

std::string DirectDeclaration(const StubPrototype& stub) {
  std::string text = fmt::format("{} {}(void*, const void*", stub.result.type, stub.symbol);
  for (const HeaderOperand& argument : stub.arguments) text += ", " + argument.type;
  return text + ");\n";
}

std::string WrapperOpening(const StubPrototype& stub) {
  std::string text = fmt::format("static inline {} {}_typed(void* thread, const void* method",
                                 stub.result.type, stub.symbol);
  for (size_t i = 0; i < stub.arguments.size(); ++i) {
    text += fmt::format(", {} a{}", stub.arguments[i].type, i);
  }
  return text + ") {\n";
}

// Declares and fills `v`, and gives in `origin` the index that the stub's pointer is to have.
// Slots of 4 bytes are filled through the union `r`, as a value may take two and be misaligned.
std::string ArrayFilling(const StubPrototype& stub, int& origin) {
  std::vector<std::pair<const HeaderOperand*, std::string>> values;
  if (stub.result.is_by_address) values.emplace_back(&stub.result, "&result");
  for (size_t i = 0; i < stub.arguments.size(); ++i) {
    const HeaderOperand& argument = stub.arguments[i];
    values.emplace_back(&argument, fmt::format("{}a{}", argument.is_by_address ? "&" : "", i));
  }
  origin = 0;
  for (const auto& [operand, value] : values) {
    origin = std::max(origin, -operand->array_offset / stub.slot_size);
  }
  const bool has_halves = stub.slot_size == 4;
  std::string stores;
  int count = origin + (stub.has_result_in_array && has_halves ? 2 : 1);
  for (const auto& [operand, value] : values) {
    int index = origin + operand->array_offset / stub.slot_size;
    if (has_halves) {
      stores +=
          fmt::format("  r.{} = {};\n  v[{}] = r.halves[0];\n", operand->member, value, index);
      if (operand->array_size > 4) stores += fmt::format("  v[{}] = r.halves[1];\n", ++index);
    } else {
      stores += fmt::format("  v[{}].{} = {};\n", index, operand->member, value);
    }
    count = std::max(count, index + 1);
  }
  return fmt::format(
      "  {} v[{}]{};\n{}", has_halves ? "uint32_t" : stub.value_union, count,
      values.empty() || stub.has_result_in_array ? (has_halves ? " = {0}" : " = {{0}}") : "",
      stores);
}

// The address for a result that goes by address is an extra first argument.
std::string ArrayDeclaration(const StubPrototype& stub) {
  const HeaderOperand& result = stub.result;
  std::string text = fmt::format("uint64_t {}(void*, const void*, {}void*);\n", stub.symbol,
                                 stub.has_result_in_array ? "" : "const ");
  text += WrapperOpening(stub) + fmt::format("  {} r = {{0}};\n", stub.value_union);
  if (result.is_by_address) text += fmt::format("  {} result;\n", result.type);
  int origin = 0;
  text += ArrayFilling(stub, origin);
  text += fmt::format("  r.bits = {}(thread, method, &v[{}]);\n", stub.symbol, origin);
  if (stub.has_result_in_array) {
    text +=
        stub.slot_size == 4 ? "  r.halves[0] = v[0];\n  r.halves[1] = v[1];\n" : "  r = v[0];\n";
  }
  if (result.is_by_address) return text + "  (void)r;\n  return result;\n}\n";
  return text + (result.is_void() ? "  (void)r;\n}\n" : "  return r." + result.member + ";\n}\n");
}

// A scalar result goes into the union, because a narrow one is stored as a whole word.
std::string PointersDeclaration(const StubPrototype& stub) {
  const HeaderOperand& result = stub.result;
  std::string text =
      fmt::format("void {}(void*, const void*, void*, void* const*);\n", stub.symbol);
  text += WrapperOpening(stub);
  text += fmt::format("  void* v[{}];\n  {} r;\n", std::max<size_t>(stub.arguments.size(), 1),
                      result.is_by_address ? result.type : stub.value_union);
  if (stub.arguments.empty()) text += "  v[0] = thread;\n";
  for (size_t i = 0; i < stub.arguments.size(); ++i) text += fmt::format("  v[{0}] = &a{0};\n", i);
  text += fmt::format("  {}(thread, method, &r, v);\n", stub.symbol);
  if (result.is_void()) return text + "}\n";
  return text + fmt::format("  return r{};\n}}\n", result.is_by_address ? "" : "." + result.member);
}

}  // namespace

std::string StubDeclaration(const StubPrototype& stub, Entry entry) {
  switch (entry) {
    case Entry::kC: return DirectDeclaration(stub);
    case Entry::kArray: return ArrayDeclaration(stub);
    case Entry::kPointers: return PointersDeclaration(stub);
    case Entry::kRegisters: break;
  }
  return "void " + stub.symbol + "(void);\n";
}

}  // namespace gangway
