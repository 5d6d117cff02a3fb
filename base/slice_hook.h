// How a layer records a slice in a trace without linking what writes traces.
#pragma once

#include <atomic>
#include <initializer_list>
#include <string_view>
#include <utility>

namespace gangway {

struct SliceHook {
  using Annotations = std::initializer_list<std::pair<std::string_view, std::string_view>>;

  void (*begin)(std::string_view name, Annotations annotations);
  void (*end)();  // The trace may have stopped since.
};

// Null unless a trace is running.
inline constinit std::atomic<const SliceHook*> slice_hook = nullptr;

}  // namespace gangway
