// Follows every path through a method, with the kinds of its slots as a string.
#include <algorithm>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "program.h"

namespace gangway::host {
namespace {

constexpr uint32_t kMaxFrameSlots = 4096;
constexpr uint64_t kMaxVerifierWork = 1 << 26;  // In slots and handlers that are looked at.
constexpr char kNoKind = '?';

bool FallsThrough(Op op) {
  return op != Op::kGoto && op != Op::kSwitch && op != Op::kReturn && op != Op::kThrow;
}

class Verifier {
 public:
  Verifier(Program& program, const Shape& shape)
      : program_(program), shape_(shape), before_(program.instructions.size()) {}

  Status Verify() {
    if (program_.slots > kMaxFrameSlots) return Error{"its frame is past the limit of 4,096 slots"};
    std::string kinds;
    for (const CType& argument : shape_.arguments()) kinds += KindsOf(JavaType(argument));
    if (kinds.size() > program_.locals) return Error{"its arguments do not fit its locals"};
    kinds.resize(program_.locals, kNoKind);
    Reach(0, kinds);
    while (!waiting_.empty()) {
      const uint32_t index = waiting_.extract(waiting_.begin()).value();
      Follow(index);
      if (work_ > kMaxVerifierWork) fault_ = "it is too tangled to verify";
      if (fault_)
        return Error{"at offset " + std::to_string(program_.instructions[index].offset) + ", " +
                     fault_};
    }
    return {};
  }

 private:
  void Follow(uint32_t index) {
    Instruction& instruction = program_.instructions[index];
    std::string kinds = before_[index].value_or("");
    work_ += program_.handlers.size();
    for (const ExceptionHandler& handler : program_.handlers) {
      if (index < handler.begin || index >= handler.end) continue;
      Reach(handler.target, kinds.substr(0, program_.locals) + "L");
    }
    // What follows a lambda never runs, but an initialiser's writes are searched for there too.
    if (instruction.op == Op::kUnsupported && instruction.symbol->descriptor.empty()) return;
    if (const char* fault = Apply(instruction, kinds)) fault_ = fault;
    for (const Jump& jump : instruction.jumps) Reach(jump.target, kinds);
    if (FallsThrough(instruction.op)) Reach(index + 1, kinds);
  }

  // A local whose kind depends on the path has none.
  void Reach(uint32_t index, const std::string& kinds) {
    if (fault_) return;
    work_ += kinds.size() + 1;
    if (index == before_.size()) return void(fault_ = "it runs off the end of its code");
    if (kinds.size() > program_.slots) return void(fault_ = "its stack overflows");
    std::optional<std::string>& known = before_[index];
    if (!known) {
      known = kinds;
      waiting_.insert(index);
    } else if (known->compare(program_.locals, kinds.npos, kinds, program_.locals) != 0) {
      fault_ = "paths meet with different stacks";
    }
    for (uint32_t i = 0; i < program_.locals; ++i) {
      if ((*known)[i] == kinds[i] || (*known)[i] == kNoKind) continue;
      (*known)[i] = kNoKind;
      waiting_.insert(index);
    }
  }

  // Null if all is well.
  const char* Apply(Instruction& i, std::string& kinds) const {
    if (kinds.size() - program_.locals < i.takes.size()) return "its stack underflows";
    i.base = static_cast<uint32_t>(kinds.size() - i.takes.size());
    const std::string operands = kinds.substr(i.base);
    kinds.resize(i.base);
    if (i.op == Op::kShuffle) {
      for (const char index : i.gives) kinds += operands[index - '0'];
      const bool splits = operands[0] == '-' || (!i.gives.empty() && kinds[i.base] == '-');
      return splits ? "it splits a long or a double" : nullptr;
    }
    if (operands != i.takes) return "an operand has the wrong type";
    kinds += i.gives;
    if (i.op == Op::kReturn && i.takes != KindsOf(JavaType(shape_.result())))
      return "it returns the wrong type";
    if (i.op != Op::kLoad && i.op != Op::kStore && i.op != Op::kIncrement) return nullptr;
    const std::string_view local = KindsOf(i.type);
    if (i.local + local.size() > program_.locals) return "a local lies outside the frame";
    if (i.op != Op::kStore) {
      return kinds.compare(i.local, local.size(), local) == 0 ? nullptr
                                                              : "a local has the wrong type";
    }
    kinds.replace(i.local, local.size(), local);
    return nullptr;
  }

  Program& program_;
  const Shape& shape_;
  std::vector<std::optional<std::string>> before_;  // For each instruction that has been reached.
  std::set<uint32_t> waiting_;
  uint64_t work_ = 0;
  const char* fault_ = nullptr;
};

}  // namespace

Status VerifyProgram(Program& program, const Shape& shape) {
  return Verifier(program, shape).Verify();
}

}  // namespace gangway::host
