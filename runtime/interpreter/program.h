// A method's bytecode, decoded and verified.
//
// A frame is a row of slots: the locals, and then the operand stack. The depth of the stack is
// known at each instruction, so each has the place of its operands, and there is no stack pointer.
// What a slot holds is its *kind*, a letter: I, F, L, or J or D with a `-` in the next slot.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <gangway/host/object.h>
#include <gangway/result.h>

#include "class_code.h"

namespace gangway::host {

struct MethodCode {
  std::shared_ptr<const ClassCode> file;  // Null for dex code.
  std::string_view attribute;
};

// A family of opcodes.
enum class Op : uint8_t {
  // These need only the frame.
  kNop,
  kConstant,
  kLoad,
  kStore,
  kIncrement,
  kShuffle,
  kCompute,
  kConvert,
  kCompare,
  // Control.
  kIf,
  kGoto,
  kSwitch,
  kReturn,
  kThrow,
  kUnsupported,
  // Objects.
  kString,
  kClass,
  kConcatenate,
  kNew,
  kNewArray,
  kLength,
  kGetElement,
  kPutElement,
  kGetStatic,
  kPutStatic,
  kGetField,
  kPutField,
  kCast,
  kInstanceOf,
  kEnter,
  kExit,
  // Calls.
  kCallVirtual,
  kCallSpecial,
  kCallStatic,
};

// What an instruction takes from the constant pool.
struct PoolSymbol {
  std::string owner;
  std::string name;
  std::string descriptor;
  std::vector<std::u16string> texts;  // A string, or what lies around the values to be joined.
  std::atomic<void*> resolved = nullptr;
};

struct Jump {
  int32_t key;
  uint32_t target;  // An index among the instructions.
};

struct Instruction {
  Op op;
  Type type;          // Of what it works on, as in the `i` of iadd.
  char variant;       // An operator, or the type to convert to.
  uint32_t offset;    // In the bytecode.
  uint32_t base = 0;  // The slot of its first operand, and of its result.
  uint32_t local = 0;
  Value constant;
  std::string takes;        // The kinds of its operands.
  std::string gives;        // Those of its result or, for a shuffle, the operands' indexes.
  std::vector<Jump> jumps;  // A switch's default comes first, and the rest are sorted.
  std::unique_ptr<PoolSymbol> symbol;
};

struct ExceptionHandler {
  uint32_t begin;
  uint32_t end;
  uint32_t target;
  std::string class_name;  // Empty if it catches everything.
};

struct Program {
  std::vector<Instruction> instructions;
  std::vector<ExceptionHandler> handlers;
  uint32_t locals = 0;
  uint32_t slots = 0;
  size_t bytes = 0;  // Roughly, of all this.
};

// The kinds of the slots that hold a value of this type.
inline std::string_view KindsOf(Type type) {
  switch (type) {
    case Type::kVoid: return "";
    case Type::kLong: return "J-";
    case Type::kDouble: return "D-";
    case Type::kFloat: return "F";
    case Type::kReference: return "L";
    default: return "I";
  }
}

// In decoder.cc.
Result<Program> DecodeProgram(const MethodCode& code);

// In verifier.cc. It gives each instruction its `base`. Then no instruction leaves the frame or the
// code, or finds the wrong kind in a slot. Objects' classes are checked as they are used.
Status VerifyProgram(Program& program, const Shape& shape);

}  // namespace gangway::host
