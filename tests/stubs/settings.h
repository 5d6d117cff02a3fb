// What the environment may set for a differential test: GANGWAY_SEED and GANGWAY_COUNT.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <string>

namespace gangway::test {

inline uint64_t Setting(const char* name, uint64_t otherwise) {
  const char* text = std::getenv(name);
  return text ? std::stoull(text) : otherwise;
}

}  // namespace gangway::test
