// What the C API's pointers point to.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include <gangway/c_api.h>
#include <gangway/generator.h>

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

// For gangway_text_free.
char* NewText(std::string_view text);

Result<Register> FromC(gangway_register reg);
Result<std::vector<UnwindEvent>> FromC(const gangway_unwind_event* events, size_t count);

// The words of a text, between blanks or commas.
std::vector<std::string_view> WordsOf(std::string_view text);

inline Error NullArgumentError() { return {"an argument is null"}; }

template <typename Handle, typename T>
Result<Handle*> NewHandle(Result<T> result) {
  if (!result) return result.error();
  return new Handle{*std::move(result)};
}

}  // namespace gangway
