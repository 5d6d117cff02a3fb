#include "table_builder.h"

namespace gangway::generic {
namespace {

class DowncallTable : TableBuilder {
 public:
  using TableBuilder::TableBuilder;

  gangway_prepared* Build() {
    Has(call_.passes_env(), kNoEnv);
    Has(call_.passes_class(), kNoClass);
    Has(call_.modifiers().is_synchronized, kNoMonitor);
    Has(call_.modifiers().captures_errno, kNoErrno);
    flags_ |= native_.vector_count.value_or(0);
    alignment_ = native_.stack.alignment;
    image_at_ = AlignUp(std::max(native_.stack.size + kWordSize, area_size_), 16);
    area_size_ = image_at_ + kImageSize;
    stub_.root_count = call_.passes_class() && HasTrait(kRootsClass) ? 1 : 0;

    AimResult();
    if (call_.has_receiver()) PassInRoot(SourceOf(CScalar::kReference), native_.object);
    const Value* value = native_.parameters.data();
    for (const CType& type : call_.parameters()) Pass(type, *value++);
    if (call_.signature().thread_position) arguments_.Add(kThread, {}, OffsetOf(native_.env));
    TakeResult();
    return Finish(image_at_);
  }

 private:
  // Of the next argument.
  Source SourceOf(const CType& type) {
    if (!is_array_) return {kWordSize * pointers_++, Source::kThroughPointer};
    return {slots_.Take(type), GoesByAddress(type) ? Source::kThroughSlot : Source::kDirect};
  }

  void PassInRoot(Source from, const Location& to) {
    const auto root = static_cast<int32_t>(++stub_.root_count) * generic_.reference_size;
    arguments_.Add(kReference, from, OffsetOf(to), -root);
  }

  // On a packed stack the length's word may spoil the address, so that is written second.
  void PassArray(Source from, const Value& value) {
    arguments_.Add(kLength, from, OffsetOf(value.bindings()[0].location));
    arguments_.Add(kElements, from, OffsetOf(value.bindings()[1].location));
  }

  void Pass(const CType& type, const Value& value) {
    const Source from = SourceOf(type);
    if (type.is_reference() && call_.is_critical()) return PassArray(from, value);
    if (type.is_reference() && HasTrait(kStoresRoots)) return PassInRoot(from, value.location());
    if (type.is_reference()) {
      return arguments_.Extend(false, generic_.reference_size, from, OffsetOf(value.location()),
                               kWordSize);
    }
    if (value.is_address()) {
      const int32_t copy = Take(SizeOf(type), type.AlignmentOn(target_));
      arguments_.Copy(from, copy, SizeOf(type), SizeOf(type) + kWordSize);
      return arguments_.Add(kAreaAddress, {.offset = copy}, OffsetOf(value.location()));
    }
    NoteArgumentRegisters(value);
    Give(arguments_, type, value, from);
    for (const auto& [core, original] : native_.float_copies) {
      if (original.location != value.location()) continue;
      Give(arguments_, type, Binding(Location::In(core), 0, original.size), from);
    }
  }

  // A scalar waits in the result slot until the thread is runnable, as the caller's memory may be
  // slots that a collector reads.
  void AimResult() {
    const CType& type = call_.result();
    if (type.is_void() || type.is_reference()) {
      flags_ |= type.is_void() ? kReturnsVoid : kReturnsReference;
    } else if (GoesByAddress(type)) {
      result_size_ = SizeOf(type);
      if (is_array_) arguments_.AimResult(kResultAtSource, {slots_.Take(type)});
      if (!is_array_ && !call_.is_critical()) arguments_.AimResult(kResultAtGiven, {});
      if (native_.result.is_address())
        arguments_.Add(kResultAddress, {}, OffsetOf(native_.result.location()));
    } else {
      result_size_ = 8;
      if (!CopiesResultOut(is_array_, HasTrait(kResultInSlots), call_.is_critical())) return;
      const bool widens =
          !IsFloat(type) && kWordSize == 8 && (!is_array_ || generic_.array_slot_size == 8);
      Has(true, widens || SizeOf(type) == 8 ? kNoWholeResultStore : kNoLowResultStore);
    }
  }

  void TakeResult() {
    const CType& type = call_.result();
    const Value& value = native_.result;
    if (type.is_reference() || value.empty() || value.is_address()) return;
    NoteResultRegisters();
    const Source from = {OffsetOf(value.location())};
    if (!IsWordInteger(type, value)) {
      Gather(results_, value, 0);
    } else if (type.scalar() == CScalar::kBool) {
      results_.Add(kBoolean, from, 0);
    } else {
      results_.Extend(IsSigned(type), value.front().size, from, 0, kWordSize);
      if (is_array_ && kWordSize == 4 && IsSigned(type)) results_.Add(kSignBits, {}, 4);
    }
  }

  ArraySlots slots_ = Slots();
  int32_t pointers_ = 0;
};

}  // namespace

gangway_prepared* BuildDowncall(const gangway_generic_table& generic, const Shape& call,
                                const gangway_stub& stub) {
  return DowncallTable(generic, call, stub).Build();
}

}  // namespace gangway::generic
