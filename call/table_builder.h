// What the tables of downcalls and of upcalls are both built with.
//
// A stub's area, from its stack pointer up, has the callee's stack arguments or the handler's
// array, then a downcall's image of the registers, and then copies of values.
#pragma once

#include "array_slots.h"
#include "table.h"

namespace gangway::generic {

// Null if there is no memory.
gangway_prepared* BuildDowncall(const gangway_generic_table& generic, const Shape& call,
                                const gangway_stub& stub);
gangway_prepared* BuildUpcall(const gangway_generic_table& generic, const Shape& call,
                              const gangway_stub& stub);

class TableBuilder {
 public:
  TableBuilder(const gangway_generic_table& generic, const Shape& call, const gangway_stub& stub);

 protected:
  gangway_prepared* Finish(int32_t image_offset, int32_t result_offset = 0);

  void Has(bool has, Flag lack) { flags_ &= has ? ~lack : ~0U; }
  bool HasTrait(Trait trait) const { return (generic_.traits & trait) != 0; }
  ArraySlots Slots() const {
    return {target_, generic_.reference_size, generic_.array_slot_size, HasTrait(kWideSlots)};
  }
  int32_t SizeOf(const CType& type) const { return static_cast<int32_t>(type.SizeOn(target_)); }
  bool IsWordInteger(const CType& type, const Value& value) const;

  // Room in the area, with a word after it.
  int32_t Take(int32_t size, size_t alignment);
  // Of one of C's places, from the base of a list of moves.
  int32_t OffsetOf(const Location& at) const;

  void NoteArgumentRegisters(const Value& value);
  void NoteResultRegisters();
  // From the runtime's memory to C's registers and stack.
  void Give(MoveList& moves, const CType& type, const Value& value, Source from) const;
  // The other way, writing no more than the value's own bytes.
  void Gather(MoveList& moves, const Value& value, int32_t to) const;

  const gangway_generic_table& generic_;
  const Target target_;
  const Shape& call_;
  const Placement native_;
  const bool is_array_;
  gangway_stub stub_;
  MoveList arguments_;
  MoveList results_;
  uint32_t flags_ = kAllLacks;
  int32_t image_at_ = 0;
  int32_t stack_at_ = 0;  // Where C's stack arguments start.
  int32_t area_size_ = kLeastStackArguments;
  int32_t alignment_ = 1;
  uintptr_t result_size_ = 0;

 private:
  bool Takes(const Shortcut& shortcut) const;
};

}  // namespace gangway::generic
