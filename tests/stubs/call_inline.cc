// Plays a JIT: puts the arguments in random places, copies a fragment into its code, and runs it.
#include <algorithm>
#include <utility>

#include "call_case.h"
#include "other_systems.h"

namespace gangway::test {
namespace {

constexpr uintptr_t kReceiverClass = ~uintptr_t{0} / 3;

class MockJit {
 public:
  // A roomy JIT keeps three free registers clear of inputs, which must always be enough.
  MockJit(const CallCase& call, MockRuntime& runtime, Random& random, bool roomy)
      : call_(call),
        generator_(call.generator),
        types_(AllArguments(call.shape)),
        runtime_(runtime),
        random_(random),
        machine_(random),
        frame_size_(generator_.FragmentFrameSize(call.shape)),
        next_slot_(frame_size_ + random.From(std::array{0, 0, 4, 1000, 36000})) {
    PlaceThread();
    RegisterSet spare = (CalleeSaved() & unused_).core();
    if (HasFrameRecords(generator_)) spare.Remove(kFramePointer);
    for (int count = roomy ? 3 : random.Below(3); count > 0; --count) {
      site_.free_registers.Add(random.TakeFrom(spare));
    }
    if (roomy) unused_ = unused_ - site_.free_registers;
    site_.method = Put(MockRuntime::method(), kWord, false, true);
    for (size_t i = 0; i < types_.size(); ++i) {
      const bool may_be_constant = types_[i] != Type::kReference || call.values.arguments[i] == 0;
      site_.arguments.push_back(
          Put(runtime.Argument(i), Size(types_[i]), IsFloat(types_[i]), may_be_constant));
    }
    PlaceResult();
    site_.has_exception_exit = random.OneIn(2);
  }

  // Assumes things, most of them true.
  void Specialize(const InstalledStub& shared) {
    Specialization& assumed = site_.specialization;
    assumed.shared_stub = shared.code.entry();
    const bool can_fall_back = !generator_.layout().Has(LayoutField::kExceptionExit);
    const bool can_guard_native =
        generator_.layout().method.native && !generator_.profile().policy.class_root;
    if (can_fall_back && can_guard_native && random_.OneIn(2))
      assumed.native = AddressOf(Trap::kNative);
    guards_hold_ = assumed.native == 0 || !call_.scenario.binds_lazily;
    const size_t index = types_.empty() ? 0 : random_.Below(types_.size());
    if (can_fall_back && !types_.empty() && types_[index] != Type::kReference) {
      const bool wrong = random_.OneIn(3);
      const uint64_t flip = uint64_t{wrong} << random_.Below(8 * SizeOf(types_[index], kWord));
      assumed.arguments.push_back(
          {static_cast<uint32_t>(index), static_cast<int64_t>(runtime_.Argument(index) ^ flip)});
      guards_hold_ = guards_hold_ && !wrong;
    }
    if (call_.shape.modifiers().is_static || random_.OneIn(2)) return;
    const int size = random_.OneIn(2) ? 4 : kWord;
    class_holds_ = !random_.OneIn(4);
    assumed.receiver_class = {MockHeap::kClassOffset, size, kReceiverClass};
    const uintptr_t flip = uintptr_t{!class_holds_} << random_.Below(8 * size);
    Poke(static_cast<uint32_t>(runtime_.Argument(0)) + MockHeap::kClassOffset,
         kReceiverClass ^ flip);
  }

  Result<Fragment> Generate() const { return generator_.Inline(call_.shape, site_); }

  void Run(const Fragment& fragment, const InstalledStub& shared) {
    CheckEqual(fragment.frame_size, frame_size_, "the frame size");
    const Layout at = LayOut(fragment);
    // Near the traps a direct call reaches the native. Elsewhere it may need its veneer.
    const uintptr_t nearby = (AddressOf(Trap::kNative) - (8 << 20)) & ~uintptr_t{0xffff};
    CodePages pages(at.size, random_.OneIn(2) ? nearby : 0);
    Install(fragment, at, pages);
    // The shared stub must make the calls just when a guard fails.
    if (guards_hold_) {
      runtime_.AddFragment(fragment, pages.address() + at.main, pages.address() + at.slow);
    } else {
      runtime_.AddSharedStub(shared.records);
    }

    const auto* slots = reinterpret_cast<const uint8_t*>(machine_.sp + frame_size_);
    const std::vector<uint8_t> before(slots, slots + (result_slot_ - frame_size_));
    Machine expected = machine_;
    const Trap exit = runtime_.Serve(machine_, pages.address() + at.main + kThumbBit, expected);
    Check(std::equal(before.begin(), before.end(), slots), "the JIT's slots are untouched");
    CheckEqual(machine_.X87Depth(), 0, "the x87 stack's depth after the fragment");
    CheckPreserved(machine_, expected, (CallerSaved() | CalleeSaved()) - fragment.clobbered);
    CheckClobbered(fragment);
    Check((exit == Trap::kDispatchExit) == !class_holds_, "only a wrong class needs dispatch");
    if (!class_holds_) return CheckPreserved(machine_, expected, inputs_);
    const uint64_t result = runtime_.Finish();
    Check((exit == Trap::kExceptionExit) == (runtime_.threw() && site_.has_exception_exit),
          "only an exception takes its exit");
    if (exit == Trap::kReturn) CheckResultPlace(result);
  }

 private:
  struct Layout {
    size_t main, slow, exits, size;
  };

  int Size(Type type) const {
    return std::max(SizeOf(type, generator_.layout().reference_size), 4);
  }

  void PlaceThread() {
    RegisterSet choices = CalleeSaved().core() - KeptForRecords(generator_.target());
    // Only then has x86 three registers to free beside a frame record's.
    const bool is_cramped =
        kHostTarget == Target::kX86 && generator_.profile().policy.frame_records;
    const Register reg = is_cramped ? kFramePointer : random_.TakeFrom(choices);
    site_.thread = reg;
    if (MayUseSegments(generator_.target()) && generator_.layout().thread.self &&
        random_.OneIn(2)) {
      site_.thread = kWord == 8 ? Segment::kGs : Segment::kFs;
    } else {
      unused_.Remove(reg);
    }
    outputs_ = unused_ - KeptForRecords(generator_.target());
    PinThread(machine_, site_.thread, MockRuntime::thread());
  }

  std::optional<Place> TakeRegisters(RegisterSet& from, int size, bool is_float) {
    if (is_float && !random_.OneIn(4)) {
      const bool is_pair = IsThumb(kHostTarget) && size == 8;
      RegisterSet floats = from.floats();
      if (floats.empty()) return std::nullopt;
      const int number = random_.TakeFrom(floats).number() & (is_pair ? ~1 : ~0);
      const RegisterSet taken = {Register::Float(number), Register::Float(number + is_pair)};
      if (!(taken - from).empty()) return std::nullopt;
      from = from - taken;
      return Place::In(taken.first());
    }
    RegisterSet core = from.core();
    if (core.size() * kWord < size) return std::nullopt;
    const Register low = random_.TakeFrom(core);
    const Place place = size > kWord ? Place::Pair(low, random_.TakeFrom(core)) : Place::In(low);
    from = core | from.floats();
    return place;
  }

  Place Put(uint64_t bits, int size, bool is_float, bool may_be_constant) {
    // Equal values share a place.
    if (previous_ && previous_->bits == bits && previous_->size == size &&
        previous_->is_float == is_float &&
        (may_be_constant || previous_->place.kind != Place::Kind::kConstant)) {
      return previous_->place;
    }
    previous_ = {bits, size, is_float, PutAnew(bits, size, is_float, may_be_constant)};
    return previous_->place;
  }

  Place PutAnew(uint64_t bits, int size, bool is_float, bool may_be_constant) {
    if (may_be_constant && random_.OneIn(5)) return Place::Constant(static_cast<int64_t>(bits));
    const RegisterSet before = unused_;
    const auto place = random_.OneIn(4) ? std::nullopt : TakeRegisters(unused_, size, is_float);
    inputs_ = inputs_ | (before - unused_);
    if (!place) {
      Poke(machine_.sp + next_slot_, bits, size);
      return Place::Slot(std::exchange(next_slot_, next_slot_ + size));
    }
    machine_.Set(place->reg, bits, place->reg.is_float() ? size : kWord);
    if (place->kind == Place::Kind::kPair) machine_.Set(place->high, bits >> 32, kWord);
    return *place;
  }

  void PlaceResult() {
    const Type type = JavaType(call_.shape.result());
    result_slot_ = next_slot_;
    if (type == Type::kVoid || random_.OneIn(8)) return;
    const RegisterSet before = outputs_;
    const auto place =
        random_.OneIn(3) ? std::nullopt : TakeRegisters(outputs_, Size(type), IsFloat(type));
    outputs_ = before - outputs_;
    site_.result = place.value_or(Place::Slot(result_slot_));
  }

  // Either part may come first, and Thumb or RISC-V code need not start on a word.
  Layout LayOut(const Fragment& fragment) {
    const size_t skew = (IsThumb(kHostTarget) || kIsRiscv ? 2 : 0) * random_.Below(2);
    const size_t gap = (std::max(fragment.main.size(), fragment.slow.size()) + 64) & ~size_t{15};
    const bool slow_first = random_.OneIn(2);
    return {skew + (slow_first ? gap : 0), skew + (slow_first ? 0 : gap), 2 * gap, 2 * gap + 64};
  }

  static void Install(const Fragment& fragment, const Layout& at, CodePages& pages) {
    const std::span<uint8_t> bytes = pages.bytes();
    const uintptr_t base = pages.address();
    const Status copied =
        fragment.CopyTo(bytes.subspan(at.main), bytes.subspan(at.slow),
                        {base + at.main, base + at.slow, base + at.exits, base + at.exits + 32});
    Check(static_cast<bool>(copied), "the fragment can be placed");
    for (const auto& [trap, offset] : {std::pair{Trap::kReturn, at.main + fragment.main.size()},
                                       {Trap::kExceptionExit, at.exits},
                                       {Trap::kDispatchExit, at.exits + 32}}) {
      std::ranges::copy(JumpTo(trap, offset), bytes.begin() + offset);
    }
    pages.Seal();
  }

  void CheckClobbered(const Fragment& fragment) const {
    if (generator_.profile().policy.spill_preserved) return;
    const RegisterSet result =
        site_.result.kind == Place::Kind::kNowhere ? RegisterSet() : outputs_;
    Check(((fragment.clobbered & CalleeSaved()) - site_.free_registers - result).empty(),
          "a fragment takes only registers that are free");
  }

  void CheckResultPlace(uint64_t expected) const {
    const Place& place = site_.result;
    const Type type = JavaType(call_.shape.result());
    const bool is_integer = !IsFloat(type) && type != Type::kReference;
    const int size = is_integer ? std::max(Size(type), kWord) : Size(type);
    if (place.kind == Place::Kind::kSlot) {
      CheckResult(Peek(machine_.sp + place.value, size), expected, size);
    } else if (place.kind == Place::Kind::kPair) {
      CheckResult(machine_.Get(place.reg, 4) | machine_.Get(place.high, 4) << 32, expected, 8);
    } else if (place.kind == Place::Kind::kRegister) {
      const int width = type == Type::kReference ? kWord : size;
      CheckResult(machine_.Get(place.reg, width), expected, width);
    }
  }

  struct Placed {
    uint64_t bits;
    int size;
    bool is_float;
    Place place;
  };

  const CallCase& call_;
  const Generator& generator_;
  const std::vector<Type> types_;
  MockRuntime& runtime_;
  Random& random_;
  Machine machine_;
  const int32_t frame_size_;
  int32_t next_slot_;
  int32_t result_slot_ = 0;
  CallSite site_;
  RegisterSet unused_ = CallerSaved() | CalleeSaved();
  RegisterSet inputs_;
  RegisterSet outputs_;
  std::optional<Placed> previous_;
  bool guards_hold_ = true;
  bool class_holds_ = true;
};

bool NeedsCaller(const Generator& generator) {
  return generator.profile().policy.roots == RootHome::kCaller ||
         std::ranges::any_of(generator.layout().steps.enter, [](const StubStep& step) {
           return step.value.start == FieldPath::Start::kCaller;
         });
}

}  // namespace

void CallInline(const CallCase& call, const Generator& with_c_entry, const InstalledStub& stub,
                Random& random) {
  const bool specializes = random.OneIn(2);
  const InstalledStub shared = specializes ? Install(with_c_entry, call.shape) : InstalledStub();
  for (const bool roomy : {false, true}) {
    MockRuntime runtime(call.generator, call.shape, call.values, call.scenario,
                        {&call.code.exchange(), call.code.native(call.index), stub.binder.entry()},
                        random);
    MockJit jit(call, runtime, random, roomy);
    if (specializes) jit.Specialize(shared);
    Result<Fragment> fragment = jit.Generate();
    if (NeedsCaller(call.generator) && call.shape.modifiers().kind != Kind::kCritical) {
      return Check(
          !fragment && fragment.error().message.find("a fragment lacks") != std::string::npos,
          "a fragment that needs a caller's frame is refused");
    }
    if (!fragment && !roomy &&
        fragment.error().message.find("too few registers") != std::string::npos) {
      continue;
    }
    return jit.Run(Must(std::move(fragment)), shared);
  }
}

}  // namespace gangway::test
