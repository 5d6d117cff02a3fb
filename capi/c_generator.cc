// Generators and bytes: the part of the C API that asks nothing of the system.
#include "c_objects.h"

namespace gangway {
namespace {

std::vector<gangway_unwind_event> EventsForC(const CodeBlob& blob) {
  std::vector<gangway_unwind_event> events;
  events.reserve(blob.unwind.size());
  for (const UnwindEvent& event : blob.unwind) {
    events.push_back({event.code_offset,
                      static_cast<uint32_t>(event.kind),
                      {static_cast<uint8_t>(event.reg.index())},
                      event.value});
  }
  return events;
}

class GeneratedBytes final : public CompiledForC {
 public:
  GeneratedBytes(const Generator& generator, const Shape& shape) : stub_(*generator.Stub(shape)) {
    SetStub(nullptr, stub_.code, stub_.safepoints, stub_.frame);
    slow_offset = stub_.slow_offset;
    stub_events_ = EventsForC(stub_);
    unwind = stub_events_.data();
    unwind_count = stub_events_.size();
    if (!HasBinder(generator, shape)) return;
    binder_ = *generator.Binder(shape);
    SetBinder(nullptr, binder_.code);
    binder_events_ = EventsForC(binder_);
    binder_unwind = binder_events_.data();
    binder_unwind_count = binder_events_.size();
  }

 private:
  CodeBlob stub_;
  CodeBlob binder_;
  std::vector<gangway_unwind_event> stub_events_;
  std::vector<gangway_unwind_event> binder_events_;
};

}  // namespace

char* NewText(std::string_view text) {
  char* const copy = new char[text.size() + 1];
  copy[text.copy(copy, text.size())] = '\0';
  return copy;
}

bool HasBinder(const Generator& generator, const Shape& shape) {
  return generator.layout().Has(LayoutField::kResolve) && !shape.is_upcall();
}

gangway_stub FrameForC(const FrameMap& frame) {
  return {.root_count = frame.root_count,
          .result_offset = frame.result_offset,
          .caller_offset = frame.caller_offset,
          .return_offset = frame.return_offset,
          .spilled_registers = frame.spilled_registers,
          .spill_offset = frame.spill_offset};
}

void CompiledForC::SetStub(gangway_code entry, std::span<const uint8_t> bytes,
                           std::span<const Safepoint> calls, const FrameMap& frame) {
  static_assert(sizeof(Safepoint) == sizeof(gangway_safepoint) &&
                sizeof(ResultState) == sizeof(gangway_safepoint::result));
  code_bytes = bytes.data();
  stub = FrameForC(frame);
  stub.code = entry;
  stub.safepoints = reinterpret_cast<const gangway_safepoint*>(calls.data());
  stub.safepoint_count = static_cast<uint32_t>(calls.size());
  stub.code_size = static_cast<uint32_t>(bytes.size());
}

void CompiledForC::SetBinder(gangway_code entry, std::span<const uint8_t> bytes) {
  stub.binder = entry;
  binder_bytes = bytes.data();
  binder_size = bytes.size();
}

}  // namespace gangway

using namespace gangway;

const char* gangway_version() { return GANGWAY_VERSION; }

void gangway_text_free(char* text) { delete[] text; }

gangway_generator* gangway_generator_new_host(const gangway_profile* profile) {
  return CallFromC(
      [&] { return new gangway_generator{*Generator::CreateForHost(Given(profile)->value)}; });
}

void gangway_generator_free(gangway_generator* generator) { delete generator; }

// The name is a literal.
const char* gangway_generator_target(const gangway_generator* generator) {
  return CallFromC([&] { return Name(Given(generator)->value.target()).data(); });
}

uint32_t gangway_generator_fingerprint(const gangway_generator* generator) {
  return generator ? Fingerprint(generator->value.layout(), generator->value.profile().policy) : 0;
}

uint32_t gangway_generator_array_fingerprint(const gangway_generator* generator) {
  if (!generator) return 0;
  return ArrayFingerprint(generator->value.layout(), generator->value.profile().policy);
}

uint32_t gangway_generator_upcall_fingerprint(const gangway_generator* generator) {
  if (!generator) return 0;
  return UpcallFingerprint(generator->value.layout(), generator->value.profile().policy);
}

const gangway_compiled* gangway_shape_generate(const gangway_generator* generator,
                                               const gangway_shape* shape) {
  return CallFromC(
      [&] { return new GeneratedBytes(Given(generator)->value, Given(shape)->value); });
}

void gangway_compiled_free(const gangway_compiled* compiled) {
  delete static_cast<const CompiledForC*>(compiled);
}
