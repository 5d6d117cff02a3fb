// Takes the place of c_cache.cc on a system with no code cache, so that one binding links on all.
#include <gangway/c_api.h>

#include "c_errors.h"

namespace {

template <typename T>
T RefuseForLackOfCache() {
  return gangway::CallFromC<T>([] {
    return gangway::Error{"there is no code cache on this system: use gangway_generate",
                          gangway::ErrorCode::kUnsupported};
  });
}

}  // namespace

gangway_cache* gangway_cache_new(size_t /*limit*/, uint32_t /*options*/) {
  return RefuseForLackOfCache<gangway_cache*>();
}

void gangway_cache_free(gangway_cache* /*cache*/) {}

const gangway_compiled* gangway_compile(gangway_cache* /*cache*/,
                                        const gangway_generator* /*generator*/,
                                        const char* /*descriptor*/, uint32_t /*kind*/,
                                        uint32_t /*flags*/) {
  return RefuseForLackOfCache<const gangway_compiled*>();
}
