// Takes the place of c_cache.cc on a system with no code cache, so that one binding links on all.
#include <gangway/c_api.h>

#include "c_errors.h"

constexpr const char* kNoCache =
    "there is no code cache on this system: use gangway_shape_generate";
using gangway::Unsupported;

gangway_cache* gangway_cache_new(size_t, uint32_t) { return Unsupported<gangway_cache*>(kNoCache); }

void gangway_cache_free(gangway_cache*) {}

gangway_cache* gangway_cache_new_near(const void*, size_t, const char*) {
  return Unsupported<gangway_cache*>(kNoCache);
}

size_t gangway_cache_trim(gangway_cache*) { return 0; }
size_t gangway_cache_trim_callbacks(gangway_cache*) { return 0; }

bool gangway_cache_get_statistics(const gangway_cache*, gangway_cache_statistics*) {
  return Unsupported<bool>(kNoCache);
}

const gangway_compiled* gangway_shape_compile(gangway_cache*, const gangway_generator*,
                                              const gangway_shape*) {
  return Unsupported<const gangway_compiled*>(kNoCache);
}

const gangway_compiled* gangway_shape_bind(gangway_cache*, const gangway_generator*,
                                           const gangway_shape*, const void*, gangway_code) {
  return Unsupported<const gangway_compiled*>(kNoCache);
}

const gangway_compiled* gangway_cache_install(gangway_cache*, const gangway_function*,
                                              gangway_writer*, void*) {
  return Unsupported<const gangway_compiled*>(kNoCache);
}

gangway_cached_callback* gangway_callback_new(gangway_cache*) {
  return Unsupported<gangway_cached_callback*>(kNoCache);
}

bool gangway_callback_aim(gangway_cached_callback*, const gangway_compiled*,
                          const gangway_callback*) {
  return Unsupported<bool>(kNoCache);
}

gangway_code gangway_callback_entry(const gangway_cached_callback*) { return nullptr; }

const gangway_callback* gangway_callback_record(const gangway_cached_callback*) { return nullptr; }

void gangway_callback_free(gangway_cached_callback*) {}
