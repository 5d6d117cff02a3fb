#include "call_sides.h"

namespace gangway {
namespace {

constexpr int64_t kFarthestOffset = (1 << 23) - 1;

class SiteReader {
 public:
  SiteReader(const StubContext& context, const CallSite& site, int32_t frame_size)
      : context_(context), abi_(context.abi), site_(site), frame_size_(frame_size) {}

  Result<RuntimeSide> Read(const Shape& call) {
    const std::span<const CType> types = call.arguments();
    if (site_.arguments.size() != types.size()) {
      return Error{"the call site has " + std::to_string(site_.arguments.size()) +
                   " arguments, but the method takes " + std::to_string(types.size()) +
                   " with any receiver"};
    }
    RuntimeSide caller{.thread_base = ThreadBase(site_.thread), .widens_result = abi_.word() == 8};
    CheckThread();
    caller.method = Input("the method", site_.method, CScalar::kPtr).location();
    for (size_t i = 0; i < types.size(); ++i) {
      const std::string what = "argument " + std::to_string(i);
      caller.arguments.push_back(Input(what, site_.arguments[i], types[i]));
    }
    caller.result = Output(call.result());
    CheckSpecialization(call);
    if (error_) return *error_;
    return caller;
  }

 private:
  void Require(bool holds, const std::string& what, const char* otherwise) {
    if (!holds && !error_) error_ = Error{"in the call site, " + what + ' ' + otherwise};
  }

  void CheckSparesFramePointer(const std::string& what, RegisterSet registers) {
    Require(!abi_.needs_frame_records || !registers.Contains(abi_.frame_pointer), what,
            "is in the frame pointer, which this target keeps for frame records");
  }

  void CheckThread() {
    if (const Register* reg = std::get_if<Register>(&site_.thread)) {
      Require(abi_.callee_saved.core().Contains(*reg), "the thread",
              "must be in a core register that C functions preserve");
      CheckSparesFramePointer("the thread", {*reg});
      return;
    }
    Require(abi_.isa().has_segments, "the thread", "can be behind a segment only on x86");
    Require(!abi_.system_owns_segments, "the thread", "cannot be behind a segment on this system");
    Require(context_.layout.thread.self.has_value(), "the thread",
            "is behind a segment, so the profile's thread needs a `self` field");
  }

  Value Input(const std::string& what, const Place& place, const CType& type) {
    Require(place.kind != Place::Kind::kNowhere, what, "has no place");
    if (GoesByAddress(type)) return Block(what, place);
    if (place.kind == Place::Kind::kConstant) return ConstantOf(context_, type, place.value);
    return Locate(what, place, RuntimeScalar(context_, type));
  }

  Value Block(const std::string& what, const Place& place) {
    if (place.kind == Place::Kind::kSlotAddress) return Value::Block(SlotOf(what, place), 0);
    return Value::Address(Input(what, place, CScalar::kPtr).location(), abi_.word());
  }

  Value Output(const CType& type) {
    const Place& place = site_.result;
    if (GoesByAddress(type)) return Block("the result's address", place);
    if (place.kind == Place::Kind::kNowhere) return {};
    Require(!type.is_void(), "the result", "has a place, but the method returns void");
    Require(place.kind != Place::Kind::kConstant, "the result", "cannot be a constant");
    const Value value = Locate("the result", place, RuntimeScalar(context_, type));
    const RegisterSet thread =
        RegistersOf(context_.target(), ThreadBase(site_.thread), abi_.word());
    Require((RegistersOf(context_.target(), value) & thread).empty(), "the result",
            "would overwrite the thread");
    CheckSparesFramePointer("the result", RegistersOf(context_.target(), value));
    Require(place.kind != Place::Kind::kPair || place.reg != place.high, "the result",
            "needs two different registers");
    return value;
  }

  Location SlotOf(const std::string& what, const Place& place) {
    Require(place.value >= frame_size_, what,
            "has a slot within the fragment's own frame space: see FragmentFrameSize");
    Require(place.value % 4 == 0 && place.value <= kFarthestOffset, what,
            "needs a slot that is a multiple of 4 and under 8 MB");
    return Location::Stack(place.value - frame_size_);
  }

  Value Locate(const std::string& what, const Place& place, Scalar scalar) {
    Require(place.kind != Place::Kind::kSlotAddress, what,
            "is a slot's address, which only a type that goes by address can be");
    if (place.kind == Place::Kind::kSlot) {
      return PlaceInMemory(context_.target(), SlotOf(what, place), scalar);
    }
    const bool is_wide = scalar.size > abi_.word();
    CheckRegister(what, place.reg);
    if (place.kind == Place::Kind::kPair) {
      CheckRegister(what, place.high);
      Require(
          is_wide && !place.reg.is_float() && !place.high.is_float(), what,
          "is in a pair, which is two core registers for a long or a double on a 32-bit target");
      return Value::Pair(Location::In(place.reg), Location::In(place.high));
    }
    Require(scalar.is_float || !place.reg.is_float(), what, "cannot be in a float register");
    Require(!is_wide || place.reg.is_float(), what, "needs a pair of core registers");
    Require(!is_wide || !abi_.isa().has_paired_floats || place.reg.number() % 2 == 0, what,
            "needs an even s register");
    return {Binding(Location::In(place.reg), 0, scalar.size, scalar.extension)};
  }

  void CheckRegister(const std::string& what, Register reg) {
    Require((abi_.caller_saved | abi_.callee_saved).Contains(reg) || reg == abi_.link, what,
            "is in a register that the target lacks or reserves");
  }

  void CheckSpecialization(const Shape& call) {
    const std::span<const CType> types = call.arguments();
    const Specialization& assumed = site_.specialization;
    const std::string what = "the specialization";
    Require(!call.is_method() || assumed.shared_stub != 0 ||
                (assumed.native == 0 && assumed.arguments.empty()),
            what, "needs a shared stub to fall back to");
    for (const Specialization::Argument& argument : assumed.arguments) {
      Require(argument.index < types.size() && !types[argument.index].is_reference() &&
                  !GoesByAddress(types[argument.index]),
              what, "can fold only a primitive argument of the method");
    }
    if (const auto& guard = assumed.receiver_class) {
      Require(call.has_receiver(), what, "guards a receiver, but the method is static");
      Require(guard->size == 4 || guard->size == abi_.word(), what,
              "needs a class of 4 bytes or a pointer's size");
      Require(guard->offset % 4 == 0 && guard->offset >= -kFarthestOffset &&
                  guard->offset <= kFarthestOffset,
              what, "needs a class offset that is a multiple of 4 and within 8 MB");
    }
  }

  const StubContext& context_;
  const NativeAbi& abi_;
  const CallSite& site_;
  const int32_t frame_size_;
  std::optional<Error> error_;
};

}  // namespace

Value ConstantOf(const StubContext& context, const CType& type, int64_t bits) {
  const Scalar scalar = RuntimeScalar(context, type);
  const int unused = 64 - 8 * scalar.size;
  const uint64_t top = static_cast<uint64_t>(bits) << unused;
  const int64_t value = scalar.extension == Extension::kSign ? static_cast<int64_t>(top) >> unused
                                                             : static_cast<int64_t>(top >> unused);
  return PlaceInMemory(context.target(), Location::Constant(value), scalar);
}

Result<RuntimeSide> LayOutSite(const StubContext& context, const Shape& call, const CallSite& site,
                               int32_t frame_size) {
  return SiteReader(context, site, frame_size).Read(call);
}

}  // namespace gangway
