// Gives the values of one call their places under a convention. It serves both directions.
#pragma once

#include <algorithm>

#include <gangway/method.h>
#include "convention.h"

namespace gangway {

// A value that does not go by address, as a convention sees it.
struct Scalar {
  // `reference_size` is that of a raw reference, or of a handle on the native's side.
  static Scalar Of(const CType& parameter, Target target, int reference_size);

  int size = 0;  // 0 for void.
  bool is_float = false;
  Extension extension = Extension::kNone;
  bool is_widened = false;  // See Binding.
};

// Place the result first, since it may take a hidden argument, and then the arguments in order.
class Classifier {
 public:
  Classifier(const Convention& convention, int reference_size)
      : convention_(convention),
        reference_size_(reference_size),
        slot_size_(convention.stack_slot_size) {}

  Value PlaceResult(const CType& result);
  Value Place(const CType& argument);
  Value Place(Scalar scalar);
  Location PlacePointer();
  // The arguments from here on are those after the `...`.
  void BeginVariadic();

  StackArguments stack() const {
    return {std::max(stack_.size, convention_.shadow_space), stack_.alignment, stack_.popped};
  }
  int floats_used() const;

  // The rest is for the families' own rules.
  const Convention& convention() const { return convention_; }
  Target target() const { return convention_.target; }
  int word() const { return word_; }
  bool is_variadic() const { return is_variadic_; }
  bool packs_stack() const { return slot_size_ == 1; }
  int cores_left() const;
  int floats_left() const;

  Value PlaceResultAddress();
  Register TakeCore() { return convention_.core_arguments[next_core_++]; }
  void SkipOddCore();
  void ExhaustCores() { next_core_ = convention_.core_arguments.size(); }
  // Neighbouring registers for `count` floats of `size` bytes. If there are none, the value is
  // empty, and no later float gets a register.
  Value TakeFloats(int size, int count);
  std::optional<Register> TakeVector();
  Location TakeStack(int size, int alignment);

 private:
  Scalar ScalarOf(const CType& parameter) const;
  Value PlaceOnStack(Scalar scalar);
  void SkipOtherClass(bool took_core);
  // The first of the registers, or null if they have run out.
  const Register* TakeCoreRun(int size);
  const Register* TakeFloatRun(int size, int count);
  Location TakeStack(Scalar scalar);

  const Convention& convention_;
  const int word_ = PointerSize(target());
  const int reference_size_;
  int32_t slot_size_;
  bool is_variadic_ = false;
  uint8_t next_vector_ = 0;
  size_t next_core_ = 0;
  uint64_t used_floats_ = 0;  // By position in float_arguments.
  StackArguments stack_;
};

struct AbiFamily {
  Value (*place_argument)(Classifier& classifier, const CType& type);
  Value (*place_result)(Classifier& classifier, const CType& type);
  // False for a type that the target has, and for which this family gives no one rule.
  bool (*passes)(const CType& type, Target target);
};

inline bool PassesAll(const CType& /*type*/, Target /*target*/) { return true; }

Value PlaceResult(const Convention& convention, Scalar scalar);
Value PlaceInMemory(Target target, Location location, Scalar scalar);

}  // namespace gangway
