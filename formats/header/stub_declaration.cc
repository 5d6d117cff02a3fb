#include "stub_declaration.h"

#include <fmt/core.h>

#include <algorithm>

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

// The address for a result that goes by address is an extra first argument.
std::string ArrayDeclaration(const StubPrototype& stub) {
  const HeaderOperand& result = stub.result;
  const size_t first = result.is_by_address ? 1 : 0;
  const size_t count = first + stub.arguments.size();
  std::string text = fmt::format("uint64_t {}(void*, const void*, const void*);\n", stub.symbol);
  text += WrapperOpening(stub);
  text += fmt::format("  {} v[{}];\n", stub.value_union, std::max<size_t>(count, 1));
  if (count == 0) text += "  v[0].bits = 0;\n";
  if (first == 1) text += fmt::format("  {} r;\n  v[0].{} = &r;\n", result.type, result.member);
  for (size_t i = 0; i < stub.arguments.size(); ++i) {
    const HeaderOperand& argument = stub.arguments[i];
    text += fmt::format("  v[{}].{} = {}a{};\n", first + i, argument.member,
                        argument.is_by_address ? "&" : "", i);
  }
  const std::string call = stub.symbol + "(thread, method, v);\n";
  if (result.is_void()) return text + "  " + call + "}\n";
  if (result.is_by_address) return text + "  " + call + "  return r;\n}\n";
  return text + fmt::format("  v[0].bits = {}  return v[0].{};\n}}\n", call, result.member);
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
  const std::string attributes = stub.attributes + " ";
  switch (entry) {
    case Entry::kC: return attributes + DirectDeclaration(stub);
    case Entry::kArray: return attributes + ArrayDeclaration(stub);
    case Entry::kPointers: return attributes + PointersDeclaration(stub);
    case Entry::kRegisters: break;
  }
  return attributes + "void " + stub.symbol + "(void);\n";
}

}  // namespace gangway
