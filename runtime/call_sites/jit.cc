#include <gangway/host/jit.h>

#include "failures.h"

namespace gangway::host {
namespace {

Result<Generator> HostGenerator(Entry entry, Transition transition) {
  Profile profile = *BundledProfile("host");
  profile.entry = entry;
  profile.policy.transition = transition;
  return Generator::CreateForHost(profile);
}

ValueProfile::NewRoot RootsIn(Runtime& runtime, GlobalRoot::Strength strength) {
  return [&runtime, strength](void* object) -> std::shared_ptr<void* const> {
    Result<GlobalRoot> root = GlobalRoot::Create(runtime, static_cast<Object*>(object), strength);
    if (!root) return nullptr;
    std::shared_ptr<GlobalRoot> owner;
    IfMemoryAllows([&] { owner = std::make_shared<GlobalRoot>(*std::move(root)); });
    if (!owner) return nullptr;
    return {owner, reinterpret_cast<void* const*>(owner->slot())};
  };
}

}  // namespace

Jit::Jit(Runtime& runtime, CodeCache cache, Generator c_entry, Generator array_entry)
    : runtime_(runtime),
      cache_(std::move(cache)),
      c_entry_(std::move(c_entry)),
      array_entry_(std::move(array_entry)) {}

Result<std::unique_ptr<Jit>> Jit::Create(Runtime& runtime, const CodeCacheOptions& options) {
  return ErrorIfNoMemory([&]() -> Result<std::unique_ptr<Jit>> {
    const Result<Generator> c_entry = HostGenerator(Entry::kC, runtime.transition());
    if (!c_entry) return c_entry.error();
    const Result<Generator> array_entry = HostGenerator(Entry::kArray, runtime.transition());
    if (!array_entry) return array_entry.error();
    Result<CodeCache> cache = CodeCache::Create(options);
    if (!cache) return cache.error();
    return std::unique_ptr<Jit>(new Jit(runtime, *std::move(cache), *c_entry, *array_entry));
  });
}

Result<const MethodRecord*> Jit::DeclareNative(Thread& thread, const Method& method) {
  return ErrorIfNoMemory([&]() -> Result<const MethodRecord*> {
    const Result<Shape> shape = Shape::Of(method);
    if (!shape) return shape.error();
    if (shape->is_upcall()) return Error{"an upcall is made with NewUpcall, not declared"};
    const Result<Code> binder = cache_.Binder(c_entry_, *shape);
    if (!binder) return binder.error();
    const Result<Code> stub = cache_.Stub(array_entry_, *shape);
    if (!stub) return stub.error();
    const Result<MethodRecord*> record =
        runtime_.DeclareNative(thread, method, binder->As<void()>(), stub->As<void()>(),
                               std::make_shared<std::pair<Code, Code>>(*binder, *stub));
    if (!record) return record.error();
    return *record;
  });
}

std::shared_ptr<ValueProfile> CreateClassProfile(Runtime& runtime) {
  return ValueProfile::CreateClassProfile([&heap = runtime.heap()](void* object) {
    return &heap.ClassOf(static_cast<Object*>(object));
  });
}

std::shared_ptr<ValueProfile> CreateIdentityProfile(Runtime& runtime) {
  return ValueProfile::CreateIdentityProfile(RootsIn(runtime, GlobalRoot::kWeak));
}

std::shared_ptr<ValueProfile> CreateEqualityProfile(Runtime& runtime,
                                                    std::function<bool(Object*, Object*)> equals) {
  return ValueProfile::CreateEqualityProfile(
      [equals = std::move(equals)](void* a, void* b) {
        return equals(static_cast<Object*>(a), static_cast<Object*>(b));
      },
      RootsIn(runtime, GlobalRoot::kStrong));
}

}  // namespace gangway::host
