// Downcalls that are inlined into a JIT's own code.
#include <string>

#include "c_errors.h"
#include "c_objects.h"
#include "profile/profile_schema.h"

namespace gangway {
namespace {

gangway_place PlaceForC(Place::Kind kind, int64_t value, gangway_register reg = {},
                        gangway_register high = {}) {
  return {static_cast<uint8_t>(kind), reg, high, value};
}

Result<Place> PlaceFromC(const gangway_place& place) {
  const auto kind = static_cast<Place::Kind>(place.form);
  const Result<Register> reg = FromC(place.reg);
  const Result<Register> high = FromC(place.high);
  if (!reg || !high) return (reg ? high : reg).error();
  if (kind > Place::Kind::kSlotAddress) return Error{"a place must come from gangway_place_..."};
  return Place{kind, *reg, *high, place.value};
}

Result<ThreadHome> ThreadFromC(Target target, const char* name) {
  if (!name) return Error{"the call site names no thread register"};
  for (const Segment segment : {Segment::kFs, Segment::kGs}) {
    if (Name(segment) == name) return ThreadHome(segment);
  }
  const Result<Register> reg = ParseRegister(target, name);
  if (!reg) return reg.error();
  return ThreadHome(*reg);
}

Specialization AssumptionsOf(const gangway_call_site& site) {
  Specialization assumed{.native = site.native, .shared_stub = site.shared_stub};
  for (const auto& constant : std::span(site.constant_arguments, site.constant_argument_count)) {
    assumed.arguments.push_back({constant.index, constant.bits});
  }
  if (site.receiver_class_size != 0) {
    assumed.receiver_class = {site.receiver_class_offset, site.receiver_class_size,
                              site.receiver_class};
  }
  return assumed;
}

// A faulty register or place throws, and CallFromC reports its error.
CallSite SiteFromC(Target target, const gangway_call_site& from) {
  CallSite site{.thread = *ThreadFromC(target, from.thread),
                .method = *PlaceFromC(from.method),
                .result = *PlaceFromC(from.result),
                .has_exception_exit = from.has_exception_exit,
                .specialization = AssumptionsOf(from)};
  for (const gangway_place& place : std::span(from.arguments, from.argument_count)) {
    site.arguments.push_back(*PlaceFromC(place));
  }
  for (uint8_t index = 0; index < 64; ++index) {
    if ((from.free_registers >> index & 1) != 0) site.free_registers.Add(*FromC({index}));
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
    frame = {.root_count = value.frame.root_count,
             .result_offset = value.frame.result_offset,
             .caller_offset = value.frame.caller_offset,
             .return_offset = value.frame.return_offset,
             .spilled_registers = value.frame.spilled_registers,
             .spill_offset = value.frame.spill_offset};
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

Result<Register> FromC(gangway_register reg) {
  if (reg.index >= 64) return Error{"there is no register " + std::to_string(reg.index)};
  return reg.index < 32 ? Register::Core(reg.index) : Register::Float(reg.index - 32);
}

}  // namespace gangway

using gangway::CallFromC;
using gangway::NullArgumentError;
using gangway::Place;
using gangway::PlaceForC;
using gangway::Result;

bool gangway_register_parse(const gangway_generator* generator, const char* name,
                            gangway_register* reg) {
  return CallFromC<bool>([&]() -> Result<bool> {
    if (!generator || !name || !reg) return NullArgumentError();
    const auto parsed = gangway::ParseRegister(generator->value.target(), name);
    if (!parsed) return parsed.error();
    reg->index = parsed->index();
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
  return CallFromC<bool>([&]() -> Result<bool> {
    if (!generator || !shape || !size) return NullArgumentError();
    if (shape->value.is_upcall()) return gangway::Error{"an upcall has no fragment"};
    *size = generator->value.FragmentFrameSize(shape->value);
    return true;
  });
}

const gangway_fragment* gangway_fragment_new(const gangway_generator* generator,
                                             const gangway_shape* shape,
                                             const gangway_call_site* site) {
  return CallFromC<const gangway_fragment*>([&]() -> Result<const gangway_fragment*> {
    if (!generator || !shape || !site || (site->argument_count != 0 && !site->arguments) ||
        (site->constant_argument_count != 0 && !site->constant_arguments)) {
      return NullArgumentError();
    }
    const gangway::CallSite call = gangway::SiteFromC(generator->value.target(), *site);
    auto fragment = generator->value.Inline(shape->value, call);
    if (!fragment) return fragment.error();
    return new gangway::FragmentForC(*std::move(fragment));
  });
}

bool gangway_fragment_copy(const gangway_fragment* fragment, const gangway_fragment_home* home) {
  return CallFromC<bool>([&]() -> Result<bool> {
    if (!fragment || !home || !home->main_bytes ||
        (fragment->slow_size != 0 && !home->slow_bytes)) {
      return NullArgumentError();
    }
    const gangway::Status copied =
        static_cast<const gangway::FragmentForC*>(fragment)->value.CopyTo(
            {home->main_bytes, fragment->main_size}, {home->slow_bytes, fragment->slow_size},
            {home->main, home->slow, home->exception_exit, home->dispatch_exit});
    if (!copied) return copied.error();
    return true;
  });
}

void gangway_fragment_free(const gangway_fragment* fragment) {
  delete static_cast<const gangway::FragmentForC*>(fragment);
}
