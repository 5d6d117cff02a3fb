// Downcalls that are inlined into a JIT's own code.
#include <string>

#include "c_objects.h"
#include "profile/profile_schema.h"

namespace gangway {
namespace {

gangway_place PlaceForC(Place::Kind kind, int64_t value, gangway_register reg = {},
                        gangway_register high = {}) {
  return {static_cast<uint8_t>(kind), reg, high, value};
}

Place PlaceFromC(const gangway_place& place) {
  const auto kind = static_cast<Place::Kind>(place.form);
  if (kind > Place::Kind::kSlotAddress) Fail({"a place must come from gangway_place_..."});
  return {kind, FromC(place.reg), FromC(place.high), place.value};
}

ThreadHome ThreadFromC(Target target, const char* name) {
  if (!name) Fail({"the call site names no thread register"});
  for (const Segment segment : {Segment::kFs, Segment::kGs}) {
    if (Name(segment) == name) return segment;
  }
  return *ParseRegister(target, name);
}

Specialization AssumptionsOf(const gangway_call_site& site) {
  Specialization assumed{.native = site.native, .shared_stub = site.shared_stub};
  for (const auto& constant : Given(site.constant_arguments, site.constant_argument_count)) {
    assumed.arguments.push_back({constant.index, constant.bits});
  }
  if (site.receiver_class_size != 0) {
    assumed.receiver_class = {site.receiver_class_offset, site.receiver_class_size,
                              site.receiver_class};
  }
  return assumed;
}

CallSite SiteFromC(Target target, const gangway_call_site& from) {
  CallSite site{.thread = ThreadFromC(target, from.thread),
                .method = PlaceFromC(from.method),
                .result = PlaceFromC(from.result),
                .has_exception_exit = from.has_exception_exit,
                .specialization = AssumptionsOf(from)};
  for (const gangway_place& place : Given(from.arguments, from.argument_count)) {
    site.arguments.push_back(PlaceFromC(place));
  }
  for (uint8_t index = 0; index < 64; ++index) {
    if ((from.free_registers >> index & 1) != 0) site.free_registers.Add(FromC({index}));
  }
  return site;
}

class FragmentForC : public gangway_fragment {
 public:
  explicit FragmentForC(Fragment fragment) : gangway_fragment(), value(std::move(fragment)) {
    for (const auto& [part, call] : value.calls) {
      (part == Fragment::Part::kMain ? in_main_ : in_slow_)
          .push_back({call.return_offset, static_cast<uint32_t>(call.result)});
    }
    main_size = value.main.size();
    slow_size = value.slow.size();
    frame_size = value.frame_size;
    clobbered = value.clobbered.bits();
    method_slot = value.method_slot;
    frame = FrameForC(value.frame);
    main_calls = in_main_.data();
    main_call_count = in_main_.size();
    slow_calls = in_slow_.data();
    slow_call_count = in_slow_.size();
  }
  FragmentForC(const FragmentForC&) = delete;

  const Fragment value;

 private:
  std::vector<gangway_safepoint> in_main_;
  std::vector<gangway_safepoint> in_slow_;
};

}  // namespace

Register FromC(gangway_register reg) {
  if (reg.index >= 64) Fail({"there is no register " + std::to_string(reg.index)});
  return reg.index < 32 ? Register::Core(reg.index) : Register::Float(reg.index - 32);
}

}  // namespace gangway

using namespace gangway;

bool gangway_register_parse(const gangway_generator* generator, const char* name,
                            gangway_register* reg) {
  return CallFromC([&] {
    Given(reg)->index = ParseRegister(Given(generator)->value.target(), Given(name))->index();
    return true;
  });
}

gangway_place gangway_place_register(gangway_register reg) {
  return PlaceForC(Place::Kind::kRegister, 0, reg);
}

gangway_place gangway_place_pair(gangway_register low, gangway_register high) {
  return PlaceForC(Place::Kind::kPair, 0, low, high);
}

gangway_place gangway_place_slot(int32_t offset) { return PlaceForC(Place::Kind::kSlot, offset); }

gangway_place gangway_place_slot_address(int32_t offset) {
  return PlaceForC(Place::Kind::kSlotAddress, offset);
}

gangway_place gangway_place_constant(int64_t bits) {
  return PlaceForC(Place::Kind::kConstant, bits);
}

bool gangway_fragment_frame_size(const gangway_generator* generator, const gangway_shape* shape,
                                 int32_t* size) {
  return CallFromC([&] {
    if (Given(shape)->value.is_upcall()) Fail({"an upcall has no fragment"});
    *Given(size) = Given(generator)->value.FragmentFrameSize(shape->value);
    return true;
  });
}

const gangway_fragment* gangway_fragment_new(const gangway_generator* generator,
                                             const gangway_shape* shape,
                                             const gangway_call_site* site) {
  return CallFromC([&] {
    const CallSite call = SiteFromC(Given(generator)->value.target(), *Given(site));
    return new FragmentForC(*generator->value.Inline(Given(shape)->value, call));
  });
}

bool gangway_fragment_copy(const gangway_fragment* fragment, const gangway_fragment_home* home) {
  return CallFromC([&] {
    const Fragment& code = static_cast<const FragmentForC*>(Given(fragment))->value;
    const gangway_fragment_home& to = *Given(home);
    return OrFail(code.CopyTo(Given(to.main_bytes, code.main.size()),
                              Given(to.slow_bytes, code.slow.size()),
                              {to.main, to.slow, to.exception_exit, to.dispatch_exit}));
  });
}

void gangway_fragment_free(const gangway_fragment* fragment) {
  delete static_cast<const FragmentForC*>(fragment);
}
