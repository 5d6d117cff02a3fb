#include "location.h"

namespace gangway {
namespace {

std::string Bracketed(const std::string& base, int64_t offset) {
  return '[' + base + (offset < 0 ? "" : "+") + std::to_string(offset) + ']';
}

}  // namespace

std::string ToString(Target target, const Location& location, int size) {
  switch (location.kind) {
    case Location::Kind::kNone: break;
    case Location::Kind::kRegister:
      if (RegistersOf(target, location, size).size() == 1) return Name(target, location.reg);
      return (size == 8 ? 'd' : 'q') + std::to_string(location.reg.number() / (size / 4));
    case Location::Kind::kStack: return Bracketed("stack", location.value);
    case Location::Kind::kMemory: return Bracketed(Name(target, location.reg), location.value);
    case Location::Kind::kFs: return "fs:";
    case Location::Kind::kGs: return "gs:";
    case Location::Kind::kIndirect:
      return Bracketed(ToString(target, location.pointer(), 0), location.beyond_pointer);
    case Location::Kind::kConstant: return '#' + std::to_string(location.value);
    case Location::Kind::kX87: return "st" + std::to_string(location.value);
  }
  return "-";
}

std::string ToString(Target target, const Value& value) {
  if (value.empty()) return "-";
  if (value.front().op == Binding::Op::kLength) {
    return ToString(target, value.location(), 4) + " (length), " +
           ToString(target, value.bindings()[1].location, 4) + " (elements)";
  }
  std::string text;
  for (const Binding& binding : value.bindings()) {
    if (!text.empty()) text += ':';
    text += ToString(target, binding.location, binding.size);
    if (binding.location.is_memory()) break;  // The rest follows it.
  }
  if (value.front().op == Binding::Op::kHandle) return text + " (handle)";
  return value.is_address() ? text + " (address)" : text;
}

}  // namespace gangway
