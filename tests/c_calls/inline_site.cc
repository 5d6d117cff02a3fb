// Plays a JIT: puts a C call's values and addresses in random places, and runs its fragment.
#include <algorithm>
#include <utility>

#include "c_downcall.h"
#include "other_systems.h"

namespace gangway::test {
namespace {

class InlineSite {
 public:
  InlineSite(const CCase& call, CDowncall& runtime, Random& random)
      : call_(call),
        runtime_(runtime),
        random_(random),
        machine_(random),
        frame_size_(call.generator.FragmentFrameSize(call.shape)),
        next_slot_(frame_size_ + random.From(std::array{0, 0, 1024, 36000})) {
    // With frame records, a fragment never takes the frame pointer.
    RegisterSet preserved =
        CalleeSaved().core() - call.DisputedRegisters() - RegisterSet{kFramePointer};
    const Register thread = random.TakeFrom(preserved);
    site_.thread = thread;
    machine_.Set(thread, MockThread::thread(), kWord);
    site_.free_registers = preserved;
    while (site_.free_registers.size() > 3) random.TakeFrom(site_.free_registers);
    outputs_ = (CallerSaved() | CalleeSaved()) - RegisterSet{thread} -
               KeptForRecords(call.generator.target());
    unused_ = outputs_ - site_.free_registers;
    site_.method = Put(CScalar::kPtr, MockThread::method());
    for (const size_t i : call.Passed()) site_.arguments.push_back(PutArgument(i));
    PlaceResult();
    site_.has_exception_exit = random.OneIn(2);
    if (random.OneIn(2)) Specialize();
  }

  void Run() {
    const Result<Fragment> made = call_.generator.Inline(call_.shape, site_);
    if (!made && made.error().code == ErrorCode::kUnsupported && MayRealignStack(call_.signature()))
      return;
    const Fragment fragment = Must(made);
    Check(fragment.frame_size == frame_size_, "the frame's size does not depend on the site");
    const size_t part = (std::max(fragment.main.size(), fragment.slow.size()) + 64) & ~size_t{15};
    CodePages pages(2 * part + 64);
    const uintptr_t base = pages.address();
    Check(static_cast<bool>(fragment.CopyTo(pages.bytes(), pages.bytes().subspan(part),
                                            {base, base + part, base + 2 * part})),
          "the fragment can be placed");
    for (const auto& [trap, at] :
         {std::pair{Trap::kReturn, fragment.main.size()}, {Trap::kExceptionExit, 2 * part}}) {
      std::ranges::copy(JumpTo(trap, at), pages.bytes().begin() + at);
    }
    pages.Seal();
    runtime_.AddFragment(fragment, base, base + part);

    const auto* slots = reinterpret_cast<const uint8_t*>(machine_.sp + frame_size_);
    const Bytes slots_before(slots, slots + (result_slot_ - frame_size_));
    Machine expected = machine_;
    const Trap exit = runtime_.Serve(machine_, base + kThumbBit, expected);
    Check(machine_.X87Depth() == 0, "the x87 stack is empty after the fragment");
    Check(std::equal(slots_before.begin(), slots_before.end(), slots),
          "the JIT's slots are untouched");
    CheckPreserved(machine_, expected, (CallerSaved() | CalleeSaved()) - fragment.clobbered);
    runtime_.FinishCall();
    Check((exit == Trap::kExceptionExit) == (runtime_.threw() && site_.has_exception_exit),
          "only an exception takes its exit");
    if (exit == Trap::kReturn) CheckResult();
  }

 private:
  // Aligned for any type.
  int32_t TakeSlot(int size) {
    const int alignment = size > 16 ? kMaxCAlignment : 16;
    next_slot_ = (next_slot_ + alignment - 1) & -alignment;
    return std::exchange(next_slot_, next_slot_ + std::max(size, 8));
  }

  std::optional<Place> TakeRegister(RegisterSet& from, const CType& type) {
    RegisterSet choices = IsFloat(type) ? from.floats() : from.core();
    const bool is_wide = SizeOf(type) > kWord && (!IsFloat(type) || IsThumb(kHostTarget));
    if (choices.empty() || is_wide || random_.OneIn(4)) return std::nullopt;
    const Register reg = random_.TakeFrom(choices);
    from.Remove(reg);
    return Place::In(reg);
  }

  Place Put(const CType& type, uint64_t bits) {
    if (random_.OneIn(6)) return Place::Constant(static_cast<int64_t>(bits));
    if (const std::optional<Place> place = TakeRegister(unused_, type)) {
      machine_.Set(place->reg, bits, IsFloat(type) ? SizeOf(type) : kWord);
      return *place;
    }
    const int32_t slot = TakeSlot(8);
    Poke(machine_.sp + slot, bits, 8);
    return Place::Slot(slot);
  }

  Place PutArgument(size_t index) {
    const CType& type = call_.signature().arguments[index];
    if (!GoesByAddress(type) || random_.OneIn(2))
      return Put(PassedType(type), runtime_.ArgumentBits(index));
    const int32_t slot = TakeSlot(SizeOf(type));
    std::ranges::copy(call_.values.arguments[index],
                      reinterpret_cast<uint8_t*>(machine_.sp + slot));
    return Place::SlotAddress(slot);
  }

  void PlaceResult() {
    const CType& type = call_.signature().result;
    const bool is_elsewhere = GoesByAddress(type) && random_.OneIn(2);
    if (is_elsewhere) site_.result = Put(CScalar::kPtr, runtime_.ResultAddress(SizeOf(type)));
    result_slot_ = TakeSlot(SizeOf(type));
    if (type.is_void() || is_elsewhere) return;
    site_.result = GoesByAddress(type)
                       ? Place::SlotAddress(result_slot_)
                       : TakeRegister(outputs_, type).value_or(Place::Slot(result_slot_));
  }

  // Assumes things, most of them true.
  void Specialize() {
    if (call_.generator.layout().method.native && random_.OneIn(2))
      site_.specialization.native = AddressOf(Trap::kNative);
    const std::vector<size_t> passed = call_.Passed();
    if (passed.empty()) return;
    const auto index = static_cast<uint32_t>(random_.Below(passed.size()));
    if (GoesByAddress(call_.signature().arguments[passed[index]])) return;
    const uint64_t bits = runtime_.ArgumentBits(passed[index]) ^ (random_.OneIn(3) ? 1 : 0);
    site_.specialization.arguments.push_back({index, static_cast<int64_t>(bits)});
  }

  void CheckResult() const {
    const CType& type = call_.signature().result;
    const Place& place = site_.result;
    if (GoesByAddress(type) && place.kind != Place::Kind::kSlotAddress)
      return runtime_.CheckStoredResult();
    const bool in_register = place.kind == Place::Kind::kRegister;
    const uint64_t bits = in_register ? machine_.Get(place.reg, Machine::WidthOf(place.reg)) : 0;
    CheckValue(type, in_register ? AddressOf(&bits) : machine_.sp + result_slot_,
               runtime_.ExpectedBytes(), kTheResult, kWord);
  }

  const CCase& call_;
  CDowncall& runtime_;
  Random& random_;
  Machine machine_;
  const int32_t frame_size_;
  int32_t next_slot_;
  int32_t result_slot_ = 0;
  CallSite site_;
  RegisterSet unused_;
  RegisterSet outputs_;
};

}  // namespace

void CallCInline(const CCase& call, const Executable& binder, Random& random) {
  CDowncall runtime(call, binder, random);
  InlineSite(call, runtime, random).Run();
}

}  // namespace gangway::test
