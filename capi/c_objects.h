// What the C API's pointers point to.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include <gangway/c_api.h>
#include <gangway/generator.h>

#include "c_errors.h"

struct gangway_profile {
  gangway::Profile value;
};

struct gangway_generator {
  gangway::Generator value;
};

struct gangway_shape {
  gangway::Shape value;
};

namespace gangway {

// A subclass owns the code and the safepoints that the public fields point into.
class CompiledForC : public gangway_compiled {
 public:
  CompiledForC() : gangway_compiled() {}
  CompiledForC(const CompiledForC&) = delete;
  virtual ~CompiledForC() = default;

 protected:
  // `entry` is null for code that is not installed.
  void SetStub(gangway_code entry, std::span<const uint8_t> bytes, std::span<const Safepoint> calls,
               const FrameMap& frame);
  void SetBinder(gangway_code entry, std::span<const uint8_t> bytes);
};

bool HasBinder(const Generator& generator, const Shape& shape);

// Only the fields from `root_count` on.
gangway_stub FrameForC(const FrameMap& frame);

// For gangway_text_free.
char* NewText(std::string_view text);

Register FromC(gangway_register reg);
std::vector<UnwindEvent> FromC(const gangway_unwind_event* events, size_t count);

}  // namespace gangway
