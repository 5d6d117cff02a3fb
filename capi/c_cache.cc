// The part of the C API that installs code.
#include <optional>
#include <string>

#include <gangway/code_cache.h>

#include "c_errors.h"
#include "c_objects.h"

struct gangway_cache {
  gangway::CodeCache value;
};

namespace gangway {
namespace {

class InstalledCode final : public CompiledForC {
 public:
  InstalledCode(Code stub_code, std::optional<Code> binder_code)
      : stub_(std::move(stub_code)), binder_(std::move(binder_code)) {
    SetStub(stub_.As<void()>(), stub_.bytes(), stub_.safepoints(), stub_.frame());
    if (binder_) SetBinder(binder_->As<void()>(), binder_->bytes());
  }

 private:
  Code stub_;
  std::optional<Code> binder_;
};

Result<const gangway_compiled*> InstallCode(CodeCache& cache, const Generator& generator,
                                            const Shape& shape) {
  Result<Code> stub = cache.Stub(generator, shape);
  if (!stub) return stub.error();
  if (!generator.layout().method.resolve) return new InstalledCode(*std::move(stub), std::nullopt);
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

}  // namespace
}  // namespace gangway

using gangway::CallFromC;
using gangway::Result;

gangway_cache* gangway_cache_new(size_t limit, uint32_t options) {
  return CallFromC<gangway_cache*>(
      [&] { return gangway::NewHandle<gangway_cache>(gangway::NewCache(limit, options)); });
}

void gangway_cache_free(gangway_cache* cache) { delete cache; }

const gangway_compiled* gangway_compile(gangway_cache* cache, const gangway_generator* generator,
                                        const char* descriptor, uint32_t kind, uint32_t flags) {
  return CallFromC<const gangway_compiled*>([&]() -> Result<const gangway_compiled*> {
    if (!cache) return gangway::Error{"the cache is null"};
    const auto shape = gangway::RequestedShape(generator, descriptor, kind, flags);
    if (!shape) return shape.error();
    return gangway::InstallCode(cache->value, generator->value, *shape);
  });
}
