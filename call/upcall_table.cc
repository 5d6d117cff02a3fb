#include <cstdlib>

#include "table_builder.h"

namespace gangway::generic {
namespace {

class UpcallTable : TableBuilder {
 public:
  using TableBuilder::TableBuilder;

  gangway_prepared* Build() {
    stack_at_ = stub_.caller_offset;
    Has(native_.stack.popped != 0, kNoPop);
    TakeArray();
    OfferResult();
    int32_t next = 0;
    for (const CType& type : call_.arguments()) {
      const int32_t element = array_ + (is_array_ ? slots_.Take(type) : next * kWordSize);
      Receive(type, native_.parameters[next++], element);
    }
    return Finish(array_, result_at_);
  }

 private:
  void TakeArray() {
    ArraySlots all = Slots();
    if (GoesByAddress(call_.result())) all.Take(call_.result());
    for (const CType& type : call_.arguments()) all.Take(type);
    const auto count = static_cast<int32_t>(call_.arguments().size());
    array_ = is_array_ ? Take(all.size() + kWordSize, kWordSize) - all.lowest()
                       : Take(count * kWordSize, kWordSize);
  }

  // The handler's result goes where C wants it, or else in the area.
  void OfferResult() {
    const CType& type = call_.result();
    const Value& value = native_.result;
    const bool is_scalar_of_array = is_array_ && !GoesByAddress(type) && !type.is_void();
    const bool is_in_slots = is_scalar_of_array && HasTrait(kResultInSlots);
    Has(is_scalar_of_array && !is_in_slots, kNoResultInBits);
    if (type.is_void()) flags_ |= kReturnsVoid;
    result_size_ = SizeOf(type);
    if (value.is_address()) {
      arguments_.AimResult(kResultAtSource, {OffsetOf(value.location())});
      const Convention& c = *native_.convention;
      if (c.result_address_use != ResultAddressUse::kForgets) {
        results_.Add(kResultAddress, {}, OffsetOf(Location::In(c.core_results[0])));
      }
    } else {
      result_at_ =
          is_in_slots ? array_ : Take(std::max(SizeOf(type), 8), type.AlignmentOn(target_));
      NoteResultRegisters();
      Give(results_, type, value, {});
    }
    if (is_array_ && GoesByAddress(type))
      arguments_.Add(kResultAddress, {}, array_ + slots_.Take(type));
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
      if (!IsWordInteger(type, value)) return Gather(arguments_, value, element);
      return arguments_.Extend(IsSigned(type), SizeOf(type), from, element,
                               std::abs(generic_.array_slot_size));
    }
    if (value.is_address()) return arguments_.Add(kWord, from, element);
    if (LiesWhole(type, value)) return arguments_.Add(kSourceAddress, from, element);
    const int32_t copy = Take(SizeOf(type), type.AlignmentOn(target_));
    Gather(arguments_, value, copy);
    arguments_.Add(kAreaAddress, {.offset = copy}, element);
  }

  ArraySlots slots_ = Slots();
  int32_t array_ = 0;
  int32_t result_at_ = 0;
};

}  // namespace

gangway_prepared* BuildUpcall(const gangway_generic_table& generic, const Shape& call,
                              const gangway_stub& stub) {
  return UpcallTable(generic, call, stub).Build();
}

}  // namespace gangway::generic
