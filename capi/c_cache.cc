// The part of the C API that installs code.
#include <string>

#include <gangway/cached_callback.h>
#include <gangway/code_cache.h>

#include "c_errors.h"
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

  const Code& code() const { return stub_; }

 private:
  Code stub_;
  Code binder_;  // Or empty.
};

Result<const gangway_compiled*> InstallCode(CodeCache& cache, const Generator& generator,
                                            const Shape& shape) {
  Result<Code> stub = cache.Stub(generator, shape);
  if (!stub) return stub.error();
  if (!HasBinder(generator, shape)) return new InstalledCode(*std::move(stub));
  Result<Code> binder = cache.Binder(generator, shape);
  if (!binder) return binder.error();
  return new InstalledCode(*std::move(stub), *std::move(binder));
}

Result<CodeCache> NewCache(size_t limit, uint32_t options) {
  if (options & ~uint32_t{GANGWAY_CACHE_GDB | GANGWAY_CACHE_PERF_MAP | GANGWAY_CACHE_ENFORCE_BTI}) {
    return Error{"unknown options in " + std::to_string(options)};
  }
  return CodeCache::Create({.limit = limit != 0 ? limit : CodeCacheOptions().limit,
                            .gdb = (options & GANGWAY_CACHE_GDB) != 0,
                            .perf_map = (options & GANGWAY_CACHE_PERF_MAP) != 0,
                            .enforce_bti = (options & GANGWAY_CACHE_ENFORCE_BTI) != 0});
}

Result<CodeCache> NewCacheNear(const void* address, size_t limit, std::string_view words) {
  CodeCacheOptions options{.near_address = address};
  if (limit != 0) options.limit = limit;
  for (const std::string_view word : WordsOf(words)) {
    if (word == "gdb") {
      options.gdb = true;
    } else if (word == "perf_map") {
      options.perf_map = true;
    } else if (word == "enforce_bti") {
      options.enforce_bti = true;
    } else {
      return Error{Quoted(word) + " is not one of gdb, perf_map, enforce_bti"};
    }
  }
  return CodeCache::Create(options);
}

Result<const gangway_compiled*> InstallFunction(CodeCache& cache, const gangway_function& function,
                                                gangway_writer* write, void* data) {
  const Result<std::vector<UnwindEvent>> events = FromC(function.unwind, function.unwind_count);
  if (!events) return events.error();
  CodeDescription description{function.name ? function.name : "", function.size};
  if (function.alignment != 0) description.alignment = function.alignment;
  description.unwind = *events;
  Result<Code> code =
      cache.Install(description, [&](std::span<uint8_t> bytes, uintptr_t address) -> Status {
        return write(data, bytes.data(), address) ? Status() : Error{"the writer failed"};
      });
  if (!code) return code.error();
  return new InstalledCode(*std::move(code));
}

Result<bool> AimCallback(gangway_cached_callback* callback, const gangway_compiled* stub,
                         const gangway_callback* target) {
  if (!callback || !stub || !target) return NullArgumentError();
  if (!stub->stub.code) return Error{"a callback's stub must be installed in the cache"};
  const Status aimed =
      callback->value.Aim(static_cast<const InstalledCode*>(stub)->code(),
                          {target->handler, target->data, target->attach, target->thread_offset});
  if (!aimed) return aimed.error();
  return true;
}

}  // namespace
}  // namespace gangway

using gangway::CallFromC;
using gangway::Result;

gangway_cache* gangway_cache_new(size_t limit, uint32_t options) {
  return CallFromC<gangway_cache*>(
      [&] { return gangway::NewHandle<gangway_cache>(gangway::NewCache(limit, options)); });
}

void gangway_cache_free(gangway_cache* cache) { delete cache; }

gangway_cache* gangway_cache_new_near(const void* address, size_t limit, const char* options) {
  return CallFromC<gangway_cache*>([&] {
    return gangway::NewHandle<gangway_cache>(
        gangway::NewCacheNear(address, limit, options ? options : ""));
  });
}

size_t gangway_cache_trim(gangway_cache* cache) {
  return CallFromC<size_t>([&] { return cache ? cache->value.Trim() : 0; });
}

size_t gangway_cache_trim_callbacks(gangway_cache* cache) {
  return CallFromC<size_t>([&] { return cache ? cache->value.TrimCallbacks() : 0; });
}

bool gangway_cache_get_statistics(const gangway_cache* cache,
                                  gangway_cache_statistics* statistics) {
  return CallFromC<bool>([&]() -> Result<bool> {
    if (!cache || !statistics) return gangway::NullArgumentError();
    const gangway::CodeCacheStatistics now = cache->value.statistics();
    *statistics = {now.functions, now.code_bytes, now.committed_bytes, now.compilations};
    return true;
  });
}

const gangway_compiled* gangway_shape_compile(gangway_cache* cache,
                                              const gangway_generator* generator,
                                              const gangway_shape* shape) {
  return CallFromC<const gangway_compiled*>([&]() -> Result<const gangway_compiled*> {
    if (!cache || !generator || !shape) return gangway::NullArgumentError();
    return gangway::InstallCode(cache->value, generator->value, shape->value);
  });
}

const gangway_compiled* gangway_cache_install(gangway_cache* cache,
                                              const gangway_function* function,
                                              gangway_writer* write, void* data) {
  return CallFromC<const gangway_compiled*>([&]() -> Result<const gangway_compiled*> {
    if (!cache || !function || !write) return gangway::NullArgumentError();
    return gangway::InstallFunction(cache->value, *function, write, data);
  });
}

gangway_cached_callback* gangway_callback_new(gangway_cache* cache) {
  return CallFromC<gangway_cached_callback*>([&]() -> Result<gangway_cached_callback*> {
    if (!cache) return gangway::NullArgumentError();
    return gangway::NewHandle<gangway_cached_callback>(
        gangway::CachedCallback::Reserve(cache->value));
  });
}

bool gangway_callback_aim(gangway_cached_callback* callback, const gangway_compiled* stub,
                          const gangway_callback* target) {
  return CallFromC<bool>([&] { return gangway::AimCallback(callback, stub, target); });
}

gangway_code gangway_callback_entry(const gangway_cached_callback* callback) {
  return callback ? callback->value.As<void()>() : nullptr;
}

const gangway_callback* gangway_callback_record(const gangway_cached_callback* callback) {
  return callback ? callback->value.record() : nullptr;
}

void gangway_callback_free(gangway_cached_callback* callback) { delete callback; }
