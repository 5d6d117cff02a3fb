// Calling conventions as data, and the classifier that reads them.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include <gangway/method.h>

#include "location.h"
#include "platform.h"

namespace gangway {

// A value as a convention sees it.
struct alignas(4) Scalar {
  // `reference_size` is that of a raw reference, or of a handle on the native's side.
  static Scalar Of(Type type, int reference_size);
  static Scalar Pointer(Target target) { return {static_cast<uint8_t>(PointerSize(target))}; }

  uint8_t size = 0;  // 0 for void.
  bool is_float = false;
  Extension extension = Extension::kNone;
};

enum class FloatResult : uint8_t { kRegister, kCore, kX87 };

struct Convention {
  Target target;
  std::span<const Register> core_arguments;
  std::span<const Register> float_arguments;
  std::array<Register, 2> core_results;
  FloatResult float_result = FloatResult::kRegister;
  int32_t stack_slot_size = 0;
  int32_t stack_offset = 0;
  bool floats_in_core = false;
  bool even_register_pairs = false;
  bool natural_stack_alignment = false;
  bool slot_for_each_argument = false;
};

// Places one call's arguments, first to last.
class Classifier {
 public:
  explicit Classifier(const Convention& convention) : convention_(convention) {}

  Value Place(Scalar scalar);
  Location PlacePointer();
  void PlaceAll(std::span<const Type> types, int reference_size, std::vector<Value>& values);
  int32_t stack_size() const { return stack_size_; }

 private:
  // The first of the registers, or null if they have run out.
  const Register* TakeCore();
  const Register* TakeCorePair();
  const Register* TakeFloat(Scalar scalar);
  Location TakeStack(Scalar scalar);

  const Convention& convention_;
  size_t next_core_ = 0;
  uint64_t used_floats_ = 0;  // By position in float_arguments.
  int32_t stack_size_ = 0;
};

Value PlaceResult(const Convention& convention, Scalar scalar);
Value PlaceInMemory(Target target, Location location, Scalar scalar);

// A platform's C ABI, and the registers that stubs give a role in it.
struct NativeAbi {
  Convention c;
  int32_t stack_alignment;
  int32_t push_alignment;  // What the stack pointer must be a multiple of at all times.
  RegisterSet caller_saved;
  RegisterSet callee_saved;
  RegisterSet reserved;          // Natives may change these, and nobody else should use them.
  std::optional<Register> link;  // Without one, a call pushes its return address.
  Register frame_pointer;        // Profilers follow it, so it is the last resort for scratch.
  Register thread;               // Keeps the thread across the native, for the `c` entry.
  Register method;               // Holds the method for the call. Never a native argument.

  int32_t word() const { return PointerSize(c.target); }
  int32_t entry_frame_size() const { return link ? 0 : word(); }
};

}  // namespace gangway
