// The part of the C API that installs code.
#include <algorithm>
#include <string>

#include <gangway/cached_callback.h>
#include <gangway/code_cache.h>

#include "c_objects.h"
#include "text.h"

struct gangway_cache {
  gangway::CodeCache value;
};

struct gangway_cached_callback {
  gangway::CachedCallback value;
};

namespace gangway {
namespace {

class InstalledCode final : public CompiledForC {
 public:
  explicit InstalledCode(Code stub_code, Code binder_code = {})
      : stub_(std::move(stub_code)), binder_(std::move(binder_code)) {
    SetStub(stub_.As<void()>(), stub_.bytes(), stub_.safepoints(), stub_.frame());
    if (binder_) SetBinder(binder_.As<void()>(), binder_.bytes());
  }

  InstalledCode(Code code, CodeBlob blob)
      : stub_(std::move(code)), calls_(std::move(blob.safepoints)) {
    SetStub(stub_.As<void()>(), stub_.bytes(), calls_, blob.frame);
  }

  const Code& code() const { return stub_; }

 private:
  Code stub_;
  Code binder_;                   // Or empty.
  std::vector<Safepoint> calls_;  // If the cache does not know them.
};

gangway_cache* NewCache(const void* address, size_t limit, uint32_t options) {
  if (options & ~uint32_t{GANGWAY_CACHE_GDB | GANGWAY_CACHE_PERF_MAP | GANGWAY_CACHE_ENFORCE_BTI}) {
    Fail({"unknown options in " + std::to_string(options)});
  }
  CodeCacheOptions chosen = {.gdb = (options & GANGWAY_CACHE_GDB) != 0,
                             .perf_map = (options & GANGWAY_CACHE_PERF_MAP) != 0,
                             .enforce_bti = (options & GANGWAY_CACHE_ENFORCE_BTI) != 0};
  chosen.near_address = address;
  if (limit != 0) chosen.limit = limit;
  return new gangway_cache{*CodeCache::Create(chosen)};
}

uint32_t OptionNamed(std::string_view word) {
  if (word == "gdb") return GANGWAY_CACHE_GDB;
  if (word == "perf_map") return GANGWAY_CACHE_PERF_MAP;
  if (word == "enforce_bti") return GANGWAY_CACHE_ENFORCE_BTI;
  Fail({Quoted(word) + " is not one of gdb, perf_map, enforce_bti"});
}

}  // namespace
}  // namespace gangway

using namespace gangway;

gangway_cache* gangway_cache_new(size_t limit, uint32_t options) {
  return CallFromC([&] { return NewCache(nullptr, limit, options); });
}

gangway_cache* gangway_cache_new_near(const void* address, size_t limit, const char* options) {
  return CallFromC([&] {
    uint32_t bits = 0;
    for (const std::string_view word : WordsOf(options ? options : "")) bits |= OptionNamed(word);
    return NewCache(address, limit, bits);
  });
}

void gangway_cache_free(gangway_cache* cache) { delete cache; }

size_t gangway_cache_trim(gangway_cache* cache) {
  return CallFromC([&] { return cache ? cache->value.Trim() : 0; });
}

size_t gangway_cache_trim_callbacks(gangway_cache* cache) {
  return CallFromC([&] { return cache ? cache->value.TrimCallbacks() : 0; });
}

bool gangway_cache_get_statistics(const gangway_cache* cache,
                                  gangway_cache_statistics* statistics) {
  return CallFromC([&] {
    const CodeCacheStatistics now = Given(cache)->value.statistics();
    *Given(statistics) = {now.functions, now.code_bytes, now.committed_bytes, now.compilations};
    return true;
  });
}

const gangway_compiled* gangway_shape_compile(gangway_cache* cache,
                                              const gangway_generator* generator,
                                              const gangway_shape* shape) {
  return CallFromC([&] {
    Code stub = *Given(cache)->value.Stub(Given(generator)->value, Given(shape)->value);
    if (!HasBinder(generator->value, shape->value)) return new InstalledCode(std::move(stub));
    return new InstalledCode(std::move(stub), *cache->value.Binder(generator->value, shape->value));
  });
}

const gangway_compiled* gangway_shape_bind(gangway_cache* cache, const gangway_generator* generator,
                                           const gangway_shape* shape, const void* method,
                                           gangway_code native) {
  return CallFromC([&] {
    if (Given(generator)->value.target() != kHostTarget) {
      Fail({"a bound stub needs a generator for this process's target", ErrorCode::kUnsupported});
    }
    CodeBlob blob =
        *generator->value.BoundStub(Given(shape)->value, reinterpret_cast<uintptr_t>(method),
                                    reinterpret_cast<uintptr_t>(native));
    const auto copy = [&](std::span<uint8_t> to, uintptr_t /*address*/) {
      std::ranges::copy(blob.code, to.begin());
      return Status();
    };
    Code code = *Given(cache)->value.Install(
        {.name = "gangway_bound_stub", .size = blob.code.size(), .unwind = blob.unwind}, copy);
    return new InstalledCode(std::move(code), std::move(blob));
  });
}

const gangway_compiled* gangway_cache_install(gangway_cache* cache,
                                              const gangway_function* function,
                                              gangway_writer* write, void* data) {
  return CallFromC([&] {
    const gangway_function& given = *Given(function);
    const std::vector<UnwindEvent> events = FromC(given.unwind, given.unwind_count);
    CodeDescription description{given.name ? given.name : "", given.size};
    if (given.alignment != 0) description.alignment = given.alignment;
    description.unwind = events;
    auto fill = [writer = Given(write), data](std::span<uint8_t> bytes, uintptr_t address) {
      return writer(data, bytes.data(), address) ? Status() : Error{"the writer failed"};
    };
    return new InstalledCode(*Given(cache)->value.Install(description, fill));
  });
}

gangway_cached_callback* gangway_callback_new(gangway_cache* cache) {
  return CallFromC(
      [&] { return new gangway_cached_callback{*CachedCallback::Reserve(Given(cache)->value)}; });
}

bool gangway_callback_aim(gangway_cached_callback* callback, const gangway_compiled* stub,
                          const gangway_callback* target) {
  return CallFromC([&] {
    if (!Given(stub)->stub.code) Fail({"a callback's stub must be installed in the cache"});
    const gangway_callback& to = *Given(target);
    return OrFail(Given(callback)->value.Aim(static_cast<const InstalledCode*>(stub)->code(),
                                             {to.handler, to.data, to.attach, to.thread_offset}));
  });
}

gangway_code gangway_callback_entry(const gangway_cached_callback* callback) {
  return callback ? callback->value.As<void()>() : nullptr;
}

const gangway_callback* gangway_callback_record(const gangway_cached_callback* callback) {
  return callback ? callback->value.record() : nullptr;
}

void gangway_callback_free(gangway_cached_callback* callback) { delete callback; }
