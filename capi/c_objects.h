// What the C API's pointers point to.
#pragma once

#include <cstdint>
#include <span>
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

namespace gangway {

// A subclass owns the code that the public fields point into.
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

 private:
  std::vector<gangway_safepoint> safepoints_;
};

// Checks the arguments that gangway_generate and gangway_compile share.
Result<Shape> RequestedShape(const gangway_generator* generator, const char* descriptor,
                             uint32_t kind, uint32_t flags);

template <typename Handle, typename T>
Result<Handle*> NewHandle(Result<T> result) {
  if (!result) return result.error();
  return new Handle{*std::move(result)};
}

}  // namespace gangway
