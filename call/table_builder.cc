#include "table_builder.h"

#include <cstdlib>
#include <new>
#include <utility>

#include <gangway/layout.h>

namespace gangway::generic {

TableBuilder::TableBuilder(const gangway_generic_table& generic, const Shape& call,
                           const gangway_stub& stub)
    : generic_(generic),
      target_(static_cast<Target>(generic.target)),
      call_(call),
      native_(Placement::Of(call, target_)),
      is_array_(generic.entry == static_cast<uint8_t>(Entry::kArray)),
      stub_(stub),
      arguments_(call.arguments().size() + 2),
      results_(2) {}

gangway_prepared* TableBuilder::Finish(int32_t image_offset, int32_t result_offset) {
  constexpr size_t kHeader = kTableWords * sizeof(void*);
  static_assert(sizeof(gangway_prepared) <= kHeader);
  const int32_t area = AlignUp(area_size_, std::max(alignment_, 16));
  Has(area > kLargestSmallArea || alignment_ > AbiOf(target_).stack_alignment, kSmallArea);
  for (const Shortcut& shortcut : kShortcuts) {
    if (Takes(shortcut)) flags_ |= shortcut.flag;
  }
  void* const bytes =
      std::malloc(kHeader + (arguments_.size() + results_.size()) * sizeof(TableMove));
  if (!bytes) return nullptr;
  auto* const moves = reinterpret_cast<TableMove*>(static_cast<char*>(bytes) + kHeader);
  TableMove* const result_moves = moves + arguments_.size();
  arguments_.WriteTo(moves);
  results_.WriteTo(result_moves);
  return new (bytes) gangway_prepared{flags_,       -area,         image_offset, result_moves,
                                      result_size_, result_offset, nullptr,      stub_};
}

bool TableBuilder::Takes(const Shortcut& shortcut) const {
  const std::span<const TableMove> moves = results_.moves();
  if (moves.size() != shortcut.count || !shortcut.Suits(kWordSize)) return false;
  for (int i = 0; i < shortcut.count; ++i) {
    const auto [in_image, in_memory] = call_.is_upcall() ? std::pair(moves[i].to, moves[i].source)
                                                         : std::pair(moves[i].source, moves[i].to);
    const Location reg = Location::In(shortcut.RegisterOf(*native_.convention, i));
    if (moves[i].op != shortcut.op || in_image != OffsetOf(reg) || in_memory != i * kWordSize)
      return false;
  }
  return true;
}

bool TableBuilder::IsWordInteger(const CType& type, const Value& value) const {
  return !GoesByAddress(type) && !IsFloat(type) && value.bindings().size() == 1 &&
         value.front().size <= kWordSize;
}

int32_t TableBuilder::Take(int32_t size, size_t alignment) {
  alignment_ = std::max(alignment_, static_cast<int32_t>(alignment));
  const int32_t at = AlignUp(area_size_, std::max(static_cast<int32_t>(alignment), 8));
  area_size_ = at + size + kWordSize;
  return at;
}

[[gnu::flatten]] int32_t TableBuilder::OffsetOf(const Location& at) const {
  const auto number = static_cast<int32_t>(at.value);
  if (at.is_stack()) return stack_at_ + number;
  return image_at_ + ImageOffset(target_, at.is_x87() ? Register::Float(number) : at.reg);
}

[[gnu::flatten]] void TableBuilder::NoteArgumentRegisters(const Value& value) {
  for (const Binding& binding : value.bindings()) {
    if (!binding.location.is_float_register()) continue;
    Has(true, kNoFloatArguments);
    Has(binding.size > 8, kNoWideArguments);
  }
}

void TableBuilder::NoteResultRegisters() {
  if (native_.result.is_address()) return;
  const bool has_only_vectors = native_.convention->float_arguments.empty();
  Has(native_.result.bindings().size() > 2, kNoWideResult);
  for (const Binding& binding : native_.result.bindings()) {
    const bool is_float = binding.location.is_float_register();
    const bool is_x87 = binding.location.is_x87();
    Has(is_float, kNoFloatResult);
    Has(is_x87 || binding.size > 8 || (is_float && has_only_vectors), kNoWideResult);
    Has(is_x87, binding.size == 4     ? kNoX87Single
                : binding.size == 8   ? kNoX87Double
                : binding.offset == 0 ? kNoX87Extended
                                      : kNoX87Pair);
  }
}

void TableBuilder::Give(MoveList& moves, const CType& type, const Value& value, Source from) const {
  const Convention& c = *native_.convention;
  const bool is_integer = IsWordInteger(type, value);
  for (const Binding& binding : value.bindings()) {
    const int32_t to = OffsetOf(binding.location);
    const bool is_packed = c.stack_slot_size == 1 && binding.location.is_stack();
    const bool is_boxed =
        c.widens_integers && binding.size < 8 && binding.location.is_float_register();
    const int32_t room = is_packed || is_boxed ? binding.size : AlignUp(binding.size, kWordSize);
    if (is_boxed) moves.FillWithOnes(to);
    if (is_integer) {
      const bool is_signed = IsSigned(type) || (binding.is_widened && binding.size == 4);
      moves.Extend(is_signed, binding.size, from, to, room);
    } else {
      moves.Copy(from.Plus(binding.offset), to, binding.size, room);
    }
  }
}

void TableBuilder::Gather(MoveList& moves, const Value& value, int32_t to) const {
  for (const Binding& binding : value.bindings()) {
    moves.Copy({OffsetOf(binding.location)}, to + binding.offset, binding.size, binding.size);
  }
}

}  // namespace gangway::generic
