// What generic stubs and the code that prepares their moves agree on. Objects store the stubs, so a
// change to any of it needs a new GANGWAY_GENERIC_TABLE_VERSION.
#pragma once

#include <array>
#include <cstdint>

#include <gangway/method.h>
#include <gangway/register.h>

#include "convention.h"
#include "platform.h"

namespace gangway::generic {

// A move's source is in the caller's array, or behind a pointer there, or among the registers that
// a stub has stored. All but kFour and the kBytes write a whole word.
enum Op : uint32_t {
  // A stub may have a loop of its own for each of these, in this order.
  kWord = 1U << 0,
  kSigned32 = 1U << 1,
  kFour = 1U << 2,
  kSourceAddress = 1U << 3,
  kReference = 1U << 4,  // It goes in the root at `count` from the method slot, and gets a handle.
  kEnd = 1U << 5,

  kUnsigned32 = 1U << 6,
  kSigned16 = 1U << 7,
  kUnsigned16 = 1U << 8,
  kSigned8 = 1U << 9,
  kUnsigned8 = 1U << 10,
  kBoolean = 1U << 11,
  kSignBits = 1U << 12,  // Of the word before it.
  kOnes = 1U << 13,
  kBytes = 1U << 14,         // `count` of them.
  kBytesThrough = 1U << 15,  // The same, from behind a pointer where other sources are not.
  kAreaAddress = 1U << 16,   // Of what is `offset` from the same base.
  kThread = 1U << 17,
  kResultAddress = 1U << 18,
  // Of the array that the source refers to, or 0 for null.
  kLength = 1U << 19,
  kElements = 1U << 20,
  // These two write nothing, but say where the result goes.
  kResultAtSource = 1U << 21,
  kResultAtGiven = 1U << 22,
};

// Those that any list of scalars and aggregates can have.
inline constexpr uint32_t kValueOps = kWord | kSigned32 | kFour | kUnsigned32 | kSigned16 |
                                      kUnsigned16 | kSigned8 | kUnsigned8 | kBytes;

// Most say what a call lacks, so that one test skips the code for it. The low byte is the number of
// float registers in use, which is where a variadic function wants that.
enum Flag : uint32_t {
  kSmallArea = 1U << 8,  // It needs no probing and no more alignment.
  kNoFloatArguments = 1U << 9,
  kNoWideArguments = 1U << 10,
  kNoFloatResult = 1U << 11,
  kNoWideResult = 1U << 12,  // None is in a vector, on the x87 stack or beyond two registers.
  kNoX87Single = 1U << 13,
  kNoX87Double = 1U << 14,
  kNoX87Extended = 1U << 15,
  kNoX87Pair = 1U << 16,
  kNoEnv = 1U << 17,
  kNoClass = 1U << 18,
  kNoMonitor = 1U << 19,
  kNoErrno = 1U << 20,
  kNoLowResultStore = 1U << 21,  // Of four bytes, from the result slot to the caller's memory.
  kNoWholeResultStore = 1U << 22,
  kNoResultInBits = 1U << 23,  // A handler's result is not in what it returns.
  kNoPop = 1U << 24,
  kAllLacks = (kNoPop << 1) - kSmallArea,
  kReturnsVoid = 1U << 25,
  kReturnsReference = 1U << 26,
  kFirstShortcut = 1U << 27,
};

// Whether a scalar result goes from the result slot to the caller's memory, as two flags say.
constexpr bool CopiesResultOut(bool is_array, bool has_result_in_slots, bool is_critical) {
  return is_array ? has_result_in_slots : !is_critical;
}

// The commonest results, which go straight between memory and their registers. Each does
// as `count` moves of one op would.
struct Shortcut {
  bool Suits(int word) const { return word == 8 || (op == kWord && !is_float); }
  Register RegisterOf(const Convention& c, int index) const {
    return is_float ? Register::Float(c.float_result_register.number() + index)
                    : c.core_results[index];
  }

  uint32_t flag;
  Op op;
  bool is_float;
  uint8_t count;
};
inline constexpr std::array<Shortcut, 4> kShortcuts = {{
    {kFirstShortcut, kSigned32, false, 1},
    {kFirstShortcut << 1, kWord, false, 1},
    {kFirstShortcut << 2, kWord, true, 1},
    {kFirstShortcut << 3, kWord, true, 2},
}};

// The words of a table, and then those of each move.
enum TableField : uint8_t {
  kFlags,
  kAreaGrowth,   // Negative.
  kImageOffset,  // From the stack pointer. For an upcall, of the handler's array.
  kResultMoves,  // Their address. The arguments' follow these fields.
  kResultSize,
  kResultOffset,     // From the stack pointer, where an upcall's handler leaves it.
  kTableWords = 18,  // With a gangway_stub.
};
enum MoveField : uint8_t { kOp, kSource, kOffset, kTo, kCount, kMoveWords };

// Where a stub keeps the registers of a call: a word for each core register by its number, and then
// the floats. A result on the x87 stack is in the place of the first two.
inline constexpr int kImageRegisters = 18;
inline int32_t ImageOffset(Target target, Register reg) {
  const InstructionSet& isa = IsaOf(target);
  if (!reg.is_float()) return reg.number() * isa.word;
  return kImageRegisters * 8 + reg.number() * (isa.has_paired_floats ? 4 : 16);
}
inline constexpr int32_t kImageSize = kImageRegisters * (8 + 16);

// An area starts with room for the arguments of calls to the runtime.
inline constexpr int32_t kLeastStackArguments = 32;
inline constexpr int32_t kLargestSmallArea = 1536;

// Of a gangway_generic_table.
enum Trait : uint32_t {
  kWideSlots = 1,
  kResultInSlots = 2,
  kRootsClass = 4,
  kStoresRoots = 8,
};
enum Ability : uint32_t {
  kFunctions = 1,
  kStaticMethods = 2,
  kInstanceMethods = 4,
  kReferenceArguments = 8,
  kReferenceResults = 16,
  kMonitors = 32,
  kErrno = 64,
  kFunctionsAreCritical = 128,  // Under this profile, those of this kind need no more.
  kArrays = 256,
  kWideArrays = 512,
};
enum BinderIndex : uint8_t {
  kFunctionBinder,
  kOtherConventionBinder,
  kStaticBinder,
  kInstanceBinder
};

// Among the stubs of a convention: the three kinds of downcall, and then the two of upcall.
inline constexpr size_t kStubsOfConvention = 5;
constexpr size_t StubIndex(const Modifiers& modifiers) {
  if (!modifiers.is_upcall) return static_cast<size_t>(modifiers.kind);
  return modifiers.kind == Kind::kCritical ? 4 : 3;
}

// What a downcall asks of its generic stub.
inline uint32_t AbilitiesFor(const Shape& call) {
  const auto bit = [](bool holds, Ability ability) { return holds ? ability : 0U; };
  const int element = call.widest_element();
  return (!call.is_method()     ? kFunctions
          : call.has_receiver() ? kInstanceMethods
                                : kStaticMethods) |
         bit(call.root_count() > 0, kReferenceArguments) |
         bit(call.result().is_reference(), kReferenceResults) |
         bit(call.modifiers().is_synchronized, kMonitors) |
         bit(call.modifiers().captures_errno, kErrno) | bit(element != 0, kArrays) |
         bit(element == 8, kWideArrays);
}

}  // namespace gangway::generic
