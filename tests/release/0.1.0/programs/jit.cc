// Package gangway-jit.
#include <gangway/code_cache.h>
#include <gangway/value_profile.h>

#include <algorithm>
#include <memory>

#include "check.h"

using namespace gangway;

namespace {

using State = ValueProfile::State;
static_assert(AreBytesFromZero(State::kUninitialized, State::kSpecialized, State::kGeneric));

int Subtract(int a, int b) { return a - b; }

// A method record of the `host` profile.
struct Record {
  void* declaring_class = nullptr;
  int (*native)(int, int) = Subtract;
  int (*(*resolve)(Record*))(int, int) = [](Record*) { return Subtract; };
};

int Call(const Code& stub, Record record) {
  return stub.As<int(void*, Record*, int, int)>()(nullptr, &record, 50, 8);
}

void Fields() {
  const int place = 0;
  const CodeCacheOptions options = {8192, &place, true, false, true};
  CHECK(options.limit == 8192 && options.near == &place);
  CHECK(options.gdb && !options.perf_map && options.enforce_bti);
  CHECK(CodeCacheOptions{0, nullptr, false, false, true}.enforce_bti);
  const UnwindEvent events[2];
  const CodeDescription description = {"name", 1, 2, events};
  CHECK(description.name == "name" && description.size == 1 && description.alignment == 2);
  CHECK(description.unwind.size() == 2 && CodeDescription().alignment == 16);
  const CodeCacheStatistics s = {1, 2, 3, 4};
  CHECK(s.functions == 1 && s.code_bytes == 2 && s.committed_bytes == 3 && s.compilations == 4);
}

void Shares(const Code& stub) {
  Code copy = stub;
  Code moved = std::move(copy);
  copy = Code();
  CHECK(!copy && moved && moved.entry() == stub.entry());
  CHECK(stub.entry() == reinterpret_cast<uintptr_t>(stub.bytes().data()) + IsThumb(kHostTarget));
}

void Stubs(CodeCache& cache, const Generator& generator, const Shape& critical) {
  const Code stub = MUST(cache.Stub(generator, critical));
  CHECK(Call(stub, {}) == 42 && MUST(cache.Stub(generator, critical)).entry() == stub.entry());
  CHECK(cache.statistics().compilations == 1);
  Shares(stub);
  const Code binder = MUST(cache.Binder(generator, critical));
  CHECK(Call(stub, {.native = binder.As<int(int, int)>()}) == 42);

  const Shape normal = MUST(Shape::Of("(La;)V", {}));
  const CodeBlob blob = MUST(generator.Stub(normal));
  const Code code = MUST(cache.Stub(generator, normal));
  CHECK(std::ranges::equal(code.bytes(), blob.code) && code.frame() == blob.frame);
  CHECK(std::ranges::equal(code.safepoints(), blob.safepoints));
}

void OwnCode(CodeCache& cache, const CodeBlob& blob) {
  uintptr_t promised = 0;
  const CodeWriter write = [&](std::span<uint8_t> bytes, uintptr_t address) {
    std::ranges::copy(blob.code, bytes.begin());
    promised = address;
    return Status();
  };
  const Code code = MUST(cache.Install({"own", blob.code.size(), 64, blob.unwind}, write));
  CHECK(Call(code, {}) == 42 && code.entry() == promised + IsThumb(kHostTarget));
  const CodeCacheStatistics s = cache.statistics();
  CHECK(s.functions == 1 && s.code_bytes >= blob.code.size() && s.committed_bytes >= s.code_bytes);

  const Result<Code> refused = cache.Install(
      {"refused", 4}, [](std::span<uint8_t>, uintptr_t) { return Status(Error{"mine"}); });
  CHECK(!refused && refused.error().message == "mine");
}

void Caches() {
  CHECK(!CodeCache::Create({.limit = 1}));
  CodeCache first = MUST(CodeCache::Create());
  CodeCache cache = std::move(first);
  cache = MUST(CodeCache::Create({.limit = 1 << 20}));
  const Generator generator = MUST(Generator::Create(MUST(BundledProfile("host")), kHostTarget));
  const Shape critical = MUST(Shape::Of("(II)I", {Kind::kCritical, true}));
  Stubs(cache, generator, critical);
  CHECK(cache.Trim() == 3 && cache.statistics().functions == 0);
  OwnCode(cache, MUST(generator.Stub(critical)));
}

// It must stay specialised for `same`, and turn generic for `other`.
void Learns(const std::shared_ptr<ValueProfile>& profile, const void* first, const void* same,
            const void* other, const void* value) {
  CHECK(profile->state() == State::kUninitialized && !profile->value());
  profile->RecordAddress(first);
  profile->Record(reinterpret_cast<uintptr_t>(same));
  CHECK(profile->state() == State::kSpecialized);
  CHECK(profile->value() == reinterpret_cast<uintptr_t>(value));
  profile->RecordAddress(other);
  CHECK(profile->state() == State::kGeneric && !profile->value());
}

void ValueProfiles() {
  MUST(SetProfilingEnabled(true));
  CHECK(IsProfilingEnabled() && !SetProfilingEnabled(false));

  static const char kClasses[2] = {};
  const void* objects[] = {&kClasses[0], &kClasses[0], &kClasses[1]};
  const ValueProfile::ClassOf class_of = [](void* o) { return *static_cast<const void**>(o); };
  const ValueProfile::Equals equals = [&](void* a, void* b) { return class_of(a) == class_of(b); };
  const ValueProfile::NewRoot new_root = [](void* o) { return std::make_shared<void*>(o); };
  const auto* a = &objects[0];
  Learns(ValueProfile::CreateClassProfile(class_of), a, a + 1, a + 2, kClasses);
  Learns(ValueProfile::CreateIdentityProfile(), a, a, a + 1, a);
  Learns(ValueProfile::CreateIdentityProfile(new_root), a, a, a + 1, a);
  Learns(ValueProfile::CreateEqualityProfile(), a, a, a + 1, a);
  Learns(ValueProfile::CreateEqualityProfile(equals, new_root), a, a + 1, a + 2, a);
}

}  // namespace

int main() {
  Fields();
  Caches();
  ValueProfiles();
}
