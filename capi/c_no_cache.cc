// Takes the place of c_cache.cc on a system with no code cache, so that one binding links on all.
#include <gangway/c_api.h>

#include "c_errors.h"

namespace {

template <typename T>
T RefuseForLackOfCache() {
  return gangway::CallFromC<T>([] {
    return gangway::Error{"there is no code cache on this system: use gangway_shape_generate",
                          gangway::ErrorCode::kUnsupported};
  });
}

}  // namespace

gangway_cache* gangway_cache_new(size_t /*limit*/, uint32_t /*options*/) {
  return RefuseForLackOfCache<gangway_cache*>();
}

void gangway_cache_free(gangway_cache* /*cache*/) {}

gangway_cache* gangway_cache_new_near(const void* /*address*/, size_t /*limit*/,
                                      const char* /*options*/) {
  return RefuseForLackOfCache<gangway_cache*>();
}

size_t gangway_cache_trim(gangway_cache* /*cache*/) { return 0; }
size_t gangway_cache_trim_callbacks(gangway_cache* /*cache*/) { return 0; }

bool gangway_cache_get_statistics(const gangway_cache* /*cache*/,
                                  gangway_cache_statistics* /*statistics*/) {
  return RefuseForLackOfCache<bool>();
}

const gangway_compiled* gangway_shape_compile(gangway_cache* /*cache*/,
                                              const gangway_generator* /*generator*/,
                                              const gangway_shape* /*shape*/) {
  return RefuseForLackOfCache<const gangway_compiled*>();
}

const gangway_compiled* gangway_cache_install(gangway_cache* /*cache*/,
                                              const gangway_function* /*function*/,
                                              gangway_writer* /*write*/, void* /*data*/) {
  return RefuseForLackOfCache<const gangway_compiled*>();
}

gangway_cached_callback* gangway_callback_new(gangway_cache* /*cache*/) {
  return RefuseForLackOfCache<gangway_cached_callback*>();
}

bool gangway_callback_aim(gangway_cached_callback* /*callback*/, const gangway_compiled* /*stub*/,
                          const gangway_callback* /*target*/) {
  return RefuseForLackOfCache<bool>();
}

gangway_code gangway_callback_entry(const gangway_cached_callback* /*callback*/) { return nullptr; }

const gangway_callback* gangway_callback_record(const gangway_cached_callback* /*callback*/) {
  return nullptr;
}

void gangway_callback_free(gangway_cached_callback* /*callback*/) {}
