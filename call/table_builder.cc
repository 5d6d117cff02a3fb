// A stub's area, from its stack pointer up, has the callee's stack arguments or the handler's
// array, then a downcall's image of the registers, and then copies of values.
#include "table_builder.h"

#include <cstdlib>
#include <new>

#include <gangway/host_target.h>
#include <gangway/layout.h>

#include "array_slots.h"
#include "errors.h"

namespace gangway::generic {
namespace {

constexpr int32_t kHostWord = sizeof(void*);
static_assert(sizeof(gangway_prepared) <= kTableWords * sizeof(void*));

// Where a stub has C's registers and stack arguments, from the base of a list of moves.
struct NativePlaces {
  int32_t image = 0;
  int32_t stack = 0;
};

class TableBuilder {
 public:
  TableBuilder(const gangway_generic_table& generic, const Shape& call, const gangway_stub& stub)
      : generic_(generic),
        target_(static_cast<Target>(generic.target)),
        call_(call),
        stub_(stub),
        native_(Placement::Of(call, target_)),
        is_array_(generic.entry == static_cast<uint8_t>(Entry::kArray)) {}

  void BuildDowncall() {
    const Modifiers& modifiers = call_.modifiers();
    Has(call_.passes_env(), kNoEnv);
    Has(call_.passes_class(), kNoClass);
    Has(modifiers.is_synchronized, kNoMonitor);
    Has(modifiers.captures_errno, kNoErrno);
    flags_ |= native_.vector_count.value_or(0);
    alignment_ = native_.stack.alignment;
    area_size_ = std::max(native_.stack.size + kHostWord, kLeastStackArguments);
    places_.image = AlignUp(area_size_, 16);
    area_size_ = places_.image + kImageSize;
    ArraySlots slots = Slots();
    AimResult(slots);
    stub_.root_count = call_.passes_class() && HasTrait(kRootsClass) ? 1 : 0;
    for (size_t i = 0; i < call_.arguments().size(); ++i) PassArgument(i, slots);
    if (call_.signature().thread_position) arguments_.Add(kThread, {}, OffsetOf(native_.env));
    TakeResult();
  }

  void BuildUpcall() {
    places_.stack = stub_.caller_offset;
    Has(native_.stack.popped != 0, kNoPop);
    ArraySlots all = Slots();
    if (GoesByAddress(call_.result())) all.Take(call_.result());
    for (const CType& type : call_.arguments()) all.Take(type);
    const int32_t count = static_cast<int32_t>(call_.arguments().size());
    area_size_ = kLeastStackArguments;
    array_ = Take(is_array_ ? all.size() + kHostWord : count * kHostWord, kHostWord) -
             (is_array_ ? all.lowest() : 0);
    ArraySlots slots = Slots();
    OfferResult(slots);
    for (int32_t i = 0; i < count; ++i) {
      const CType& type = call_.arguments()[i];
      Receive(type, native_.parameters[i], array_ + (is_array_ ? slots.Take(type) : i * kHostWord));
    }
  }

  gangway_prepared* Finish() {
    const int32_t area = AlignUp(area_size_, std::max(alignment_, 16));
    Has(area > kLargestSmallArea || alignment_ > AbiOf(target_).callers_alignment, kSmallArea);
    constexpr size_t kHeader = kTableWords * sizeof(void*);
    void* const bytes =
        std::malloc(kHeader + (arguments_.size() + results_.size()) * sizeof(TableMove));
    if (!bytes) return nullptr;
    auto* const moves = reinterpret_cast<TableMove*>(static_cast<char*>(bytes) + kHeader);
    arguments_.WriteTo(moves);
    results_.WriteTo(moves + arguments_.size());
    const int32_t image = call_.is_upcall() ? array_ : places_.image;
    return new (bytes)
        gangway_prepared{flags_, -area, image, moves + arguments_.size(), result_size_, stub_};
  }

 private:
  void Has(bool has, Flag lack) { flags_ &= has ? ~lack : ~0U; }
  bool HasTrait(Trait trait) const { return (generic_.traits & trait) != 0; }
  ArraySlots Slots() const {
    return {target_, generic_.reference_size, generic_.array_slot_size, HasTrait(kWideSlots)};
  }
  int32_t SizeOf(const CType& type) const { return static_cast<int32_t>(type.SizeOn(target_)); }

  // Room in the area, with a word after it.
  int32_t Take(int32_t size, size_t alignment) {
    alignment_ = std::max(alignment_, static_cast<int32_t>(alignment));
    const int32_t at = AlignUp(area_size_, std::max(static_cast<int32_t>(alignment), 8));
    area_size_ = at + size + kHostWord;
    return at;
  }

  int32_t OffsetOf(Location at) const {
    if (at.is_stack()) return places_.stack + static_cast<int32_t>(at.value);
    return places_.image +
           ImageOffset(target_, at.is_x87() ? Register::Float(static_cast<int>(at.value)) : at.reg);
  }

  // The bytes that a move may write for a binding.
  int32_t RoomOf(const Binding& binding) const {
    const bool is_packed = binding.location.is_stack() && native_.convention->stack_slot_size == 1;
    return is_packed ? binding.size : AlignUp(binding.size, kHostWord);
  }

  void NoteArgumentRegisters(const Value& value) {
    for (const Binding& binding : value.bindings()) {
      if (!binding.location.is_float_register()) continue;
      Has(true, kNoFloatArguments);
      Has(binding.size > 8, kNoWideArguments);
    }
  }

  void NoteResultRegisters() {
    const std::span<const Binding> bindings = native_.result.bindings();
    if (native_.result.is_address()) return;
    Has(bindings.size() > 2, kNoWideResult);
    for (const Binding& binding : bindings) {
      const bool is_x87 = binding.location.is_x87();
      Has(binding.location.is_float_register(), kNoFloatResult);
      Has(is_x87 || binding.size > 8 ||
              (binding.location.is_float_register() && native_.convention->float_arguments.empty()),
          kNoWideResult);
      if (!is_x87) continue;
      Has(true, binding.size == 4     ? kNoX87Single
                : binding.size == 8   ? kNoX87Double
                : binding.offset == 0 ? kNoX87Extended
                                      : kNoX87Pair);
    }
  }

  // From the runtime's memory to C's registers and stack.
  void Give(MoveList& moves, const CType& type, const Value& value, Source from) {
    const bool is_integer = !GoesByAddress(type) && !IsFloat(type) && SizeOf(type) <= kHostWord;
    for (const Binding& binding : value.bindings()) {
      const int32_t to = OffsetOf(binding.location);
      const bool is_boxed = binding.location.is_float_register() && binding.size < 8 &&
                            native_.convention->widens_integers;
      if (is_boxed) {
        moves.KeepInOrder();
        moves.Add(kOnes, {}, to);
      }
      if (is_integer) {
        const bool takes_sign = binding.is_widened && binding.size == 4;
        moves.Extend(takes_sign ? CScalar::kI32 : type, binding.size, from, to, RoomOf(binding));
      } else {
        moves.Copy(from.Plus(binding.offset), to, binding.size,
                   is_boxed ? binding.size : RoomOf(binding));
      }
    }
  }

  // The other way, writing no more than the value's own bytes.
  void Gather(MoveList& moves, const Value& value, int32_t to) const {
    for (const Binding& binding : value.bindings()) {
      moves.Copy({OffsetOf(binding.location)}, to + binding.offset, binding.size, binding.size);
    }
  }

  void PassArgument(size_t index, ArraySlots& slots) {
    const CType& type = call_.arguments()[index];
    const Source from =
        is_array_
            ? Source{slots.Take(type), GoesByAddress(type) ? Source::kThroughSlot : Source::kDirect}
            : Source{static_cast<int32_t>(index) * kHostWord, Source::kThroughPointer};
    const bool is_receiver = index == 0 && call_.has_receiver();
    const Value value = is_receiver ? Value(Binding(native_.object, 0, kHostWord))
                                    : native_.parameters[index - (call_.has_receiver() ? 1 : 0)];
    NoteArgumentRegisters(value);
    if (type.is_reference() && !is_receiver && !HasTrait(kStoresRoots)) {
      return arguments_.Extend(CScalar::kU32, generic_.reference_size, from,
                               OffsetOf(value.location()), kHostWord);
    }
    if (type.is_reference()) {
      const auto root = static_cast<int32_t>(++stub_.root_count) * generic_.reference_size;
      return arguments_.Add(kReference, from, OffsetOf(value.location()), -root);
    }
    if (value.is_address()) {
      const int32_t copy = Take(SizeOf(type), type.AlignmentOn(target_));
      arguments_.Copy(from, copy, SizeOf(type), SizeOf(type) + kHostWord);
      return arguments_.Add(kAreaAddress, {.offset = copy}, OffsetOf(value.location()));
    }
    Give(arguments_, type, value, from);
    for (const auto& [core, original] : native_.float_copies) {
      if (original.location == value.location())
        Give(arguments_, type, Binding(Location::In(core), 0, original.size), from);
    }
  }

  // A scalar waits in the result slot until the thread is runnable, as the caller's memory may be
  // slots that a collector reads.
  void AimResult(ArraySlots& slots) {
    const CType& type = call_.result();
    if (type.is_void()) flags_ |= kReturnsVoid;
    if (type.is_reference()) flags_ |= kReturnsReference;
    if (type.is_void() || type.is_reference()) return;
    if (GoesByAddress(type)) {
      result_size_ = SizeOf(type);
      if (is_array_) arguments_.Add(kResultAtSource, {slots.Take(type)}, INT32_MIN);
      if (!is_array_ && !call_.is_critical()) arguments_.Add(kResultAtGiven, {}, INT32_MIN);
      if (native_.result.is_address())
        arguments_.Add(kResultAddress, {}, OffsetOf(native_.result.location()));
      return;
    }
    result_size_ = 8;
    if (is_array_ ? !HasTrait(kResultInSlots) : call_.is_critical()) return;
    const bool widens =
        !IsFloat(type) && kHostWord == 8 && (!is_array_ || generic_.array_slot_size == 8);
    Has(true, widens || SizeOf(type) == 8 ? kNoWholeResultStore : kNoLowResultStore);
  }

  void TakeResult() {
    const CType& type = call_.result();
    const Value& value = native_.result;
    if (type.is_reference() || value.empty() || value.is_address()) return;
    NoteResultRegisters();
    if (GoesByAddress(type) || IsFloat(type) || SizeOf(type) > kHostWord)
      return Gather(results_, value, 0);
    const Source from = {OffsetOf(value.location())};
    type == CScalar::kBool ? results_.Add(kBoolean, from, 0)
                           : results_.Extend(type, SizeOf(type), from, 0, kHostWord);
    if (is_array_ && kHostWord == 4 && IsSigned(type)) results_.Add(kSignBits, {}, 4);
  }

  // The handler's result goes where C wants it, or else in the area.
  void OfferResult(ArraySlots& slots) {
    const CType& type = call_.result();
    const Value& value = native_.result;
    const bool is_scalar = !GoesByAddress(type) && !type.is_void();
    const bool is_in_slots = is_array_ && is_scalar && HasTrait(kResultInSlots);
    Has(is_array_ && is_scalar && !is_in_slots, kNoResultInBits);
    result_size_ = SizeOf(type);
    if (value.is_address()) {
      arguments_.Add(kResultAtSource, {OffsetOf(value.location())}, INT32_MIN);
      const Convention& c = *native_.convention;
      if (c.result_address_use != ResultAddressUse::kForgets) {
        results_.Add(kResultAddress, {}, OffsetOf(Location::In(c.core_results[0])));
      }
    } else {
      const int32_t room =
          is_in_slots ? array_ : Take(std::max(SizeOf(type), 8), type.AlignmentOn(target_));
      arguments_.Add(kResultAtGiven, {.offset = room}, INT32_MIN);
      NoteResultRegisters();
      Give(results_, type, value, {});
    }
    if (is_array_ && GoesByAddress(type))
      arguments_.Add(kResultAddress, {}, array_ + slots.Take(type));
  }

  // Whether the stub already has all its bytes together, and aligned.
  bool LiesWhole(const CType& type, const Value& value) const {
    const int32_t first = OffsetOf(value.location());
    const auto alignment = static_cast<int32_t>(type.AlignmentOn(target_));
    return !value.empty() && alignment <= AbiOf(target_).callers_alignment &&
           first % alignment == 0 &&
           std::ranges::all_of(value.bindings(), [&](const Binding& binding) {
             return OffsetOf(binding.location) == first + binding.offset;
           });
  }

  void Receive(const CType& type, const Value& value, int32_t element) {
    NoteArgumentRegisters(value);
    const Source from = {OffsetOf(value.location())};
    if (is_array_ && !GoesByAddress(type)) {
      if (IsFloat(type) || SizeOf(type) > kHostWord) return Gather(arguments_, value, element);
      return arguments_.Extend(type, SizeOf(type), from, element,
                               std::abs(generic_.array_slot_size));
    }
    if (value.is_address()) return arguments_.Add(kWord, from, element);
    if (LiesWhole(type, value)) return arguments_.Add(kSourceAddress, from, element);
    const int32_t copy = Take(SizeOf(type), type.AlignmentOn(target_));
    Gather(arguments_, value, copy);
    arguments_.Add(kAreaAddress, {.offset = copy}, element);
  }

  const gangway_generic_table& generic_;
  const Target target_;
  const Shape& call_;
  gangway_stub stub_;
  const Placement native_;
  const bool is_array_;
  NativePlaces places_;
  MoveList arguments_;
  MoveList results_;
  uint32_t flags_ = kAllLacks;
  int32_t area_size_ = 0;
  int32_t alignment_ = 1;
  int32_t array_ = 0;
  uintptr_t result_size_ = 0;
};

BinderIndex BinderOf(const Shape& call, bool is_other) {
  if (call.passes_env()) return call.has_receiver() ? kInstanceBinder : kStaticBinder;
  return is_other ? kOtherConventionBinder : kFunctionBinder;
}

}  // namespace

Result<gangway_prepared*> Prepare(const gangway_generic_table& generic, const Shape& shape) {
  const auto target = static_cast<Target>(generic.target);
  if (generic.version != GANGWAY_GENERIC_TABLE_VERSION || generic.target >= kTargets.size() ||
      IsaOf(target).id != IsaOf(kHostTarget).id) {
    return Error{"these generic stubs are of another version or processor: generate them again"};
  }
  if (const Status known = shape.CheckOn(target); !known) return known.error();
  const bool is_critical =
      shape.form() == Form::kFunction &&
      (generic.abilities[StubIndex(shape.modifiers())] & kFunctionsAreCritical) != 0;
  const Shape call = is_critical ? shape.AsCritical() : shape;
  const bool is_other = AbiOf(target).IsOther(call.modifiers().convention);
  const size_t index = StubIndex(call.modifiers());
  const gangway_stub* const shared = generic.stubs[is_other ? 1 : 0][index];
  if (!shared || (!call.is_upcall() && (AbilitiesFor(call) & ~generic.abilities[index]) != 0)) {
    return Error{
        "the profile of these generic stubs lacks what this call needs: `gangway show` says what"};
  }
  gangway_stub stub = *shared;
  if (!call.is_upcall()) stub.binder = generic.binders[BinderOf(call, is_other)];
  TableBuilder builder(generic, call, stub);
  call.is_upcall() ? builder.BuildUpcall() : builder.BuildDowncall();
  if (gangway_prepared* prepared = builder.Finish()) return prepared;
  return OutOfMemoryError();
}

}  // namespace gangway::generic
