// What each convention's classifier says, as text that can be read against its specification.
#include "placement.h"

#include <gtest/gtest.h>

#include <cstdlib>
#include <fstream>
#include <sstream>

namespace gangway {
namespace {

std::string_view Verb(const Binding& binding) {
  switch (binding.op) {
    case Binding::Op::kCopy: return "copy";
    case Binding::Op::kAddress: return "address";
    case Binding::Op::kHandle: return "handle";
    case Binding::Op::kLength: return "length";
    case Binding::Op::kElements: return "elements";
    case Binding::Op::kMove: break;
  }
  if (binding.extension == Extension::kNone) return "move";
  return binding.extension == Extension::kSign ? "sign-extend" : "zero-extend";
}

bool IsPointer(const Binding& binding) {
  return binding.op == Binding::Op::kAddress || binding.op == Binding::Op::kHandle;
}

std::string TextOf(Target target, const Binding& binding) {
  std::string text = std::string(Verb(binding)) + ' ';
  if (!IsPointer(binding)) {
    text += std::to_string(binding.offset) + ".." + std::to_string(binding.offset + binding.size);
    text += ' ';
  }
  text += ToString(target, binding.location, binding.size);
  return binding.is_widened ? text + " (widened)" : text;
}

std::string BindingsLine(Target target, const std::string& what, const Value& value) {
  std::string line = "  " + what + ':';
  const char* separator = " ";
  for (const Binding& binding : value.bindings()) {
    line.append(std::exchange(separator, ", ")).append(TextOf(target, binding));
  }
  return value.empty() ? "" : line + '\n';
}

std::string TextOf(const Shape& call, const Placement& placement) {
  const Target target = placement.convention->target;
  const int word = PointerSize(target);
  std::string text;
  if (call.passes_env()) {
    text += BindingsLine(target, "JNIEnv", {Binding(placement.env, 0, word)});
    text +=
        BindingsLine(target, call.has_receiver() ? "this" : "class",
                     Binding(placement.object, 0, word, Extension::kNone, Binding::Op::kHandle));
  }
  for (size_t i = 0; i < placement.parameters.size(); ++i) {
    text += BindingsLine(target, Spelling(call, call.parameters()[i]), placement.parameters[i]);
  }
  text += BindingsLine(target, "result", placement.result);
  if (placement.vector_count) {
    text += "  vector registers: " + std::to_string(*placement.vector_count) + '\n';
  }
  for (const auto& [core, original] : placement.float_copies) {
    text += "  " + Name(target, core) + " copies " + Name(target, original.location.reg) + '\n';
  }
  if (placement.stack.size != 0) text += "  stack: " + std::to_string(placement.stack.size) + '\n';
  if (placement.stack.popped != 0) {
    text += "  the callee pops: " + std::to_string(placement.stack.popped) + '\n';
  }
  return text;
}

// A C signature, or a JVM descriptor.
Shape Described(const std::string& line) {
  const Result<Shape> function = Shape::Parse("c " + line);
  if (function) return *function;
  return *Shape::Of(line.substr(line.find('(')), {.is_static = line[0] == 's'});
}

std::string PlacementsOn(Target target) {
  std::ifstream calls(PLACEMENTS "/calls.list");
  std::string text;
  for (std::string line; std::getline(calls, line);) {
    const Shape& call = Described(line);
    text.append(text.empty() ? "" : "\n").append(line).append("\n");
    text += TextOf(call, Placement::Of(call, target));
  }
  return text;
}

TEST(Placement, IsAsExpectedOnEveryTarget) {
  for (const Target target : kTargets) {
    const std::string path = PLACEMENTS "/" + std::string(Name(target)) + ".txt";
    const std::string actual = PlacementsOn(target);
    ASSERT_FALSE(actual.empty());
    if (std::getenv("GANGWAY_UPDATE")) std::ofstream(path) << actual;
    std::ostringstream expected;
    expected << std::ifstream(path).rdbuf();
    EXPECT_EQ(actual, expected.str()) << "If that is meant, run scripts/update-listings.";
  }
}

}  // namespace
}  // namespace gangway
