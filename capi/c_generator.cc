// Profiles, generators and bytes: the part of the C API that asks nothing of the system.
#include <optional>
#include <string>

#include <gangway/host_target.h>

#include "c_errors.h"
#include "c_objects.h"
#include "profile_keys.h"

namespace gangway {
namespace {

class GeneratedBytes final : public CompiledForC {
 public:
  GeneratedBytes(CodeBlob stub_blob, std::optional<CodeBlob> binder_blob)
      : stub_(std::move(stub_blob)), binder_(std::move(binder_blob)) {
    SetStub(nullptr, stub_.code, stub_.safepoints, stub_.frame);
    if (binder_) SetBinder(nullptr, binder_->code);
  }

 private:
  CodeBlob stub_;
  std::optional<CodeBlob> binder_;
};

Result<const gangway_compiled*> GenerateBytes(const Generator& generator, const Shape& shape) {
  Result<CodeBlob> stub = generator.Stub(shape);
  if (!stub) return stub.error();
  if (!generator.layout().method.resolve) return new GeneratedBytes(*std::move(stub), std::nullopt);
  Result<CodeBlob> binder = generator.Binder(shape);
  if (!binder) return binder.error();
  return new GeneratedBytes(*std::move(stub), *std::move(binder));
}

Result<bool> SetKey(gangway_profile* profile, const char* key, const ProfileValue& value) {
  if (!profile) return Error{"the profile is null"};
  if (!key) return Error{"the key is null"};
  if (const Status set = SetProfileKey(profile->value, key, value); !set) return set.error();
  return true;
}

Result<Generator> NewGenerator(const gangway_profile* profile, const char* target_name) {
  if (!profile) return Error{"the profile is null"};
  const Result<Target> target = target_name ? ParseTarget(target_name) : kHostTarget;
  if (!target) return target.error();
  return Generator::Create(profile->value, *target);
}

}  // namespace

void CompiledForC::SetStub(gangway_code entry, std::span<const uint8_t> bytes,
                           std::span<const Safepoint> calls, const FrameMap& frame) {
  for (const Safepoint& call : calls) {
    safepoints_.push_back({call.return_offset, static_cast<uint32_t>(call.result)});
  }
  code_bytes = bytes.data();
  stub = {.code = entry,
          .safepoints = safepoints_.data(),
          .safepoint_count = static_cast<uint32_t>(safepoints_.size()),
          .code_size = static_cast<uint32_t>(bytes.size()),
          .root_count = frame.root_count,
          .result_offset = frame.result_offset,
          .caller_offset = frame.caller_offset,
          .return_offset = frame.return_offset,
          .spilled_registers = frame.spilled_registers,
          .spill_offset = frame.spill_offset};
}

void CompiledForC::SetBinder(gangway_code entry, std::span<const uint8_t> bytes) {
  stub.binder = entry;
  binder_bytes = bytes.data();
  binder_size = bytes.size();
}

Result<Shape> RequestedShape(const gangway_generator* generator, const char* descriptor,
                             uint32_t kind, uint32_t flags) {
  if (!generator) return Error{"the generator is null"};
  if (!descriptor) return Error{"the descriptor is null"};
  if (kind > GANGWAY_KIND_CRITICAL) return Error{"unknown kind " + std::to_string(kind)};
  if (flags & ~uint32_t{GANGWAY_STATIC | GANGWAY_SYNCHRONIZED | GANGWAY_CAPTURES_ERRNO}) {
    return Error{"unknown flags in " + std::to_string(flags)};
  }
  return Shape::Of(descriptor, {.kind = static_cast<Kind>(kind),
                                .is_static = (flags & GANGWAY_STATIC) != 0,
                                .is_synchronized = (flags & GANGWAY_SYNCHRONIZED) != 0,
                                .captures_errno = (flags & GANGWAY_CAPTURES_ERRNO) != 0});
}

}  // namespace gangway

using gangway::CallFromC;
using gangway::NewHandle;
using gangway::Result;

gangway_profile* gangway_profile_new(const char* bundled) {
  return CallFromC<gangway_profile*>([&] {
    return NewHandle<gangway_profile>(bundled ? gangway::BundledProfile(bundled)
                                              : gangway::Profile{.name = "unnamed"});
  });
}

void gangway_profile_free(gangway_profile* profile) { delete profile; }

bool gangway_profile_set_number(gangway_profile* profile, const char* key, int64_t number) {
  return CallFromC<bool>([&] { return gangway::SetKey(profile, key, number); });
}

bool gangway_profile_set_text(gangway_profile* profile, const char* key, const char* text) {
  return CallFromC<bool>([&]() -> Result<bool> {
    if (!text) return gangway::Error{"the text is null"};
    return gangway::SetKey(profile, key, text);
  });
}

gangway_generator* gangway_generator_new(const gangway_profile* profile, const char* target) {
  return CallFromC<gangway_generator*>(
      [&] { return NewHandle<gangway_generator>(gangway::NewGenerator(profile, target)); });
}

void gangway_generator_free(gangway_generator* generator) { delete generator; }

const gangway_compiled* gangway_generate(const gangway_generator* generator, const char* descriptor,
                                         uint32_t kind, uint32_t flags) {
  return CallFromC<const gangway_compiled*>([&]() -> Result<const gangway_compiled*> {
    const auto shape = gangway::RequestedShape(generator, descriptor, kind, flags);
    if (!shape) return shape.error();
    return gangway::GenerateBytes(generator->value, *shape);
  });
}

void gangway_compiled_free(const gangway_compiled* compiled) {
  delete static_cast<const gangway::CompiledForC*>(compiled);
}
