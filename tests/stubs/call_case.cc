#include "call_case.h"

#include <algorithm>
#include <utility>

namespace gangway::test {
namespace {

constexpr std::array<uint64_t, 12> kEdges = {0,          1,     2,          0x80,
                                             0xff,       0x100, 0x8000,     0x7fffffff,
                                             0x80000000, ~0ULL, 1ULL << 63, 0x7ff8000000000001};

// The x87 unit makes a signalling NaN quiet, in compiled code too.
uint64_t Quiet(Type type, uint64_t bits) {
  if (kHostTarget != Target::kX86) return bits;
  if (type == Type::kFloat && (~bits & 0x7f800000) == 0) return bits | 1 << 22;
  if (type == Type::kDouble && (~bits & 0x7ffULL << 52) == 0) return bits | 1ULL << 51;
  return bits;
}

uint64_t DrawPrimitive(Type type, Random& random) {
  return Quiet(type, random.OneIn(4) ? random.From(kEdges) : random.Bits());
}

// It is small, so that a campaign fills it, and later stubs run where earlier ones did.
CodeCache& Cache() {
  static CodeCache cache = Must(CodeCache::Create({.limit = 256 << 10}));
  return cache;
}

Code Copy(const CodeBlob& blob) {
  const CodeDescription copy{.name = "copy", .size = blob.code.size(), .unwind = blob.unwind};
  return Must(Cache().Install(copy, [&](std::span<uint8_t> to, uintptr_t) {
    std::ranges::copy(blob.code, to.begin());
    return Status();
  }));
}

InstalledStub InstallWith(const Generator& generator, const Shape& shape, bool is_bound) {
  // A cache compiles only for its own process's float convention.
  if (generator.target() != kHostTarget || is_bound) {
    const CodeBlob blob =
        Must(is_bound ? generator.BoundStub(shape, MockRuntime::method()) : generator.Stub(shape));
    const Code stub = Copy(blob);
    return {{AddressOf(stub.bytes().data()), blob.safepoints, blob.frame},
            stub,
            Copy(Must(generator.Binder(shape))),
            is_bound};
  }
  const Code stub = Must(Cache().Stub(generator, shape));
  const std::span<const Safepoint> safepoints = stub.safepoints();
  return {{AddressOf(stub.bytes().data()), {safepoints.begin(), safepoints.end()}, stub.frame()},
          stub,
          Must(Cache().Binder(generator, shape))};
}

Profile WithCEntry(Profile profile) {
  profile.entry = Entry::kC;
  profile.policy.roots = RootHome::kFrame;
  (kWord == 8 ? profile.layout64 : profile.layout32)->Set(LayoutField::kCriticalDetour, {});
  return profile;
}

}  // namespace

Installer::Installer(const Profile& profile, Target target)
    : generator_(Must(Generator::Create(profile, target))),
      shared_(Must(Generator::Create(WithCEntry(profile), target))) {}

InstalledStub Installer::Install(const Shape& shape, bool is_bound) {
  return InstallWith(generator_, shape, is_bound);
}
InstalledStub Installer::InstallShared(const Shape& shape) {
  return InstallWith(shared_, shape, false);
}

CallValues DrawValues(const Shape& shape, Random& random) {
  CallValues values;
  Type previous = Type::kVoid;
  for (const Type type : AllArguments(shape)) {
    const size_t index = values.arguments.size();
    const bool is_receiver = index == 0 && !shape.modifiers().is_static;
    const uint64_t object = !is_receiver && random.OneIn(4) ? 0 : MockHeap::kFirstArgument + index;
    const uint64_t value = type == Type::kReference ? object : DrawPrimitive(type, random);
    const bool repeats = type == std::exchange(previous, type) && random.OneIn(8);
    values.arguments.push_back(repeats ? values.arguments.back() : value);
  }
  const Type result = JavaType(shape.result());
  values.result =
      result == Type::kReference
          ? random.From(std::array{0, MockHeap::kClass, MockHeap::kResult, MockHeap::kResult})
          : DrawPrimitive(result, random);
  return values;
}

void CheckResult(uint64_t actual, uint64_t expected, int size) {
  const uint64_t mask = size == 8 ? ~uint64_t{0} : (uint64_t{1} << (8 * size)) - 1;
  CheckEqual(actual & mask, expected & mask, "the result");
}

}  // namespace gangway::test
