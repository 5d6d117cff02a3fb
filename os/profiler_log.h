// Tells the system's sampling profiler about generated code.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

#include <gangway/result.h>

namespace gangway::os {

// The caller keeps calls apart with a lock. It keeps no file open.
class ProfilerLog {
 public:
  // Says why, if the log cannot be written.
  static Result<std::unique_ptr<ProfilerLog>> Create();
  virtual ~ProfilerLog() = default;

  // The addresses after a function that the profiler takes for its own, given the size of its
  // unwind rules. No other function may be put there.
  virtual size_t GapAfter(size_t rules_size) const = 0;

  // `rules` are as for CodeRange::SetRules. What cannot be written is lost.
  virtual void Add(std::string_view name, std::span<const uint8_t> code,
                   std::span<const uint8_t> rules) = 0;
};

}  // namespace gangway::os
