#include <gangway/c_api.h>

#include <memory>
#include <new>

#include <gangway/code_cache.h>

#include "profile_keys.h"

struct gangway_profile {
  gangway::Profile value;
};

struct gangway_generator {
  gangway::Generator value;
};

struct gangway_cache {
  gangway::CodeCache value;
};

namespace gangway {
namespace {

// What the public fields point into.
struct Compiled : gangway_compiled {
  std::vector<gangway_safepoint> safepoints;
  CodeBlob stub_blob;
  CodeBlob binder_blob;
  Code stub_code;
  Code binder_code;

  void SetStub(std::span<const uint8_t> bytes, std::span<const Safepoint> calls,
               const FrameMap& frame) {
    for (const Safepoint& call : calls) {
      safepoints.push_back({call.return_offset, static_cast<uint32_t>(call.result)});
    }
    code_bytes = bytes.data();
    stub = {.code = stub_code.As<void()>(),
            .safepoints = safepoints.data(),
            .safepoint_count = static_cast<uint32_t>(safepoints.size()),
            .code_size = static_cast<uint32_t>(bytes.size()),
            .root_count = frame.root_count,
            .result_offset = frame.result_offset,
            .caller_offset = frame.caller_offset,
            .return_offset = frame.return_offset,
            .spilled_registers = frame.spilled_registers,
            .spill_offset = frame.spill_offset};
  }

  void SetBinder(std::span<const uint8_t> bytes) {
    stub.binder = binder_code.As<void()>();
    binder_bytes = bytes.data();
    binder_size = bytes.size();
  }
};

thread_local std::string last_message;
thread_local const char* last_error = "no error";

// No C++ exception may reach a C caller.
template <typename T>
T Report(const auto& work) {
  try {
    const Result<T> result = work();
    if (result) return *result;
    last_message = result.error().message;
    last_error = last_message.c_str();
  } catch (const std::bad_alloc&) {
    last_error = "out of memory";
  }
  return {};
}

template <typename Handle, typename T>
Result<Handle*> Wrap(Result<T> result) {
  if (!result) return result.error();
  return new Handle{*std::move(result)};
}

template <typename T>
Status Store(Result<T> result, T& field) {
  if (!result) return result.error();
  field = *std::move(result);
  return {};
}

Result<bool> SetKey(gangway_profile* profile, const char* key, const ProfileValue& value) {
  if (!profile) return Error{"the profile is null"};
  if (!key) return Error{"the key is null"};
  if (const Status set = SetProfileKey(profile->value, key, value); !set) return set.error();
  return true;
}

Result<Shape> ShapeOf(const char* descriptor, uint32_t kind, uint32_t flags) {
  if (!descriptor) return Error{"the descriptor is null"};
  if (kind > GANGWAY_KIND_CRITICAL) return Error{"unknown kind " + std::to_string(kind)};
  if (flags & ~uint32_t{GANGWAY_STATIC | GANGWAY_SYNCHRONIZED | GANGWAY_CAPTURES_ERRNO}) {
    return Error{"unknown flags in " + std::to_string(flags)};
  }
  return Shape::Of(descriptor, {.kind = static_cast<Kind>(kind),
                                .is_static = (flags & GANGWAY_STATIC) != 0,
                                .is_synchronized = (flags & GANGWAY_SYNCHRONIZED) != 0,
                                .captures_errno = (flags & GANGWAY_CAPTURES_ERRNO) != 0});
}

Status Generate(const Generator& generator, const Shape& shape, Compiled& out) {
  if (Status made = Store(generator.Stub(shape), out.stub_blob); !made) return made;
  out.SetStub(out.stub_blob.code, out.stub_blob.safepoints, out.stub_blob.frame);
  if (!generator.layout().method.resolve) return {};
  if (Status made = Store(generator.Binder(shape), out.binder_blob); !made) return made;
  out.SetBinder(out.binder_blob.code);
  return {};
}

Status Install(CodeCache& cache, const Generator& generator, const Shape& shape, Compiled& out) {
  if (Status made = Store(cache.Stub(generator, shape), out.stub_code); !made) return made;
  out.SetStub(out.stub_code.bytes(), out.stub_code.safepoints(), out.stub_code.frame());
  if (!generator.layout().method.resolve) return {};
  if (Status made = Store(cache.Binder(generator, shape), out.binder_code); !made) return made;
  out.SetBinder(out.binder_code.bytes());
  return {};
}

// With no cache, it only generates.
Result<const gangway_compiled*> Compile(CodeCache* cache, const gangway_generator* generator,
                                        const Result<Shape>& shape) {
  if (!generator) return Error{"the generator is null"};
  if (!shape) return shape.error();
  auto compiled = std::make_unique<Compiled>();
  const Status made = cache ? Install(*cache, generator->value, *shape, *compiled)
                            : Generate(generator->value, *shape, *compiled);
  if (!made) return made.error();
  return compiled.release();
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

Result<Generator> NewGenerator(const gangway_profile* profile, const char* target_name) {
  if (!profile) return Error{"the profile is null"};
  const Result<Target> target = target_name ? ParseTarget(target_name) : kHostTarget;
  if (!target) return target.error();
  return Generator::Create(profile->value, *target);
}

}  // namespace
}  // namespace gangway

using gangway::Report;
using gangway::Result;
using gangway::Wrap;

const char* gangway_error() { return gangway::last_error; }

gangway_profile* gangway_profile_new(const char* bundled) {
  return Report<gangway_profile*>([&] {
    return Wrap<gangway_profile>(bundled ? gangway::BundledProfile(bundled)
                                         : gangway::Profile{.name = "unnamed"});
  });
}

void gangway_profile_free(gangway_profile* profile) { delete profile; }

bool gangway_profile_set_number(gangway_profile* profile, const char* key, int64_t number) {
  return Report<bool>([&] { return gangway::SetKey(profile, key, number); });
}

bool gangway_profile_set_text(gangway_profile* profile, const char* key, const char* text) {
  return Report<bool>([&]() -> Result<bool> {
    if (!text) return gangway::Error{"the text is null"};
    return gangway::SetKey(profile, key, text);
  });
}

gangway_generator* gangway_generator_new(const gangway_profile* profile, const char* target) {
  return Report<gangway_generator*>(
      [&] { return Wrap<gangway_generator>(gangway::NewGenerator(profile, target)); });
}

void gangway_generator_free(gangway_generator* generator) { delete generator; }

const gangway_compiled* gangway_generate(const gangway_generator* generator, const char* descriptor,
                                         uint32_t kind, uint32_t flags) {
  return Report<const gangway_compiled*>([&] {
    return gangway::Compile(nullptr, generator, gangway::ShapeOf(descriptor, kind, flags));
  });
}

gangway_cache* gangway_cache_new(size_t limit, uint32_t options) {
  return Report<gangway_cache*>(
      [&] { return Wrap<gangway_cache>(gangway::NewCache(limit, options)); });
}

void gangway_cache_free(gangway_cache* cache) { delete cache; }

const gangway_compiled* gangway_compile(gangway_cache* cache, const gangway_generator* generator,
                                        const char* descriptor, uint32_t kind, uint32_t flags) {
  return Report<const gangway_compiled*>([&]() -> Result<const gangway_compiled*> {
    if (!cache) return gangway::Error{"the cache is null"};
    return gangway::Compile(&cache->value, generator, gangway::ShapeOf(descriptor, kind, flags));
  });
}

void gangway_compiled_free(const gangway_compiled* compiled) {
  delete static_cast<const gangway::Compiled*>(compiled);
}
