#include "stub_maker.h"

#include <algorithm>

#include <gangway/host_target.h>

namespace gangway::hotspot {
namespace {

constexpr size_t kJniCaller = 3;
constexpr size_t kJump = 4;
constexpr int32_t kWordSize = 8;

uint64_t AddressOf(const void* pointer) { return reinterpret_cast<uintptr_t>(pointer); }

Shape ShapeWithoutArguments(Kind kind) {
  return *Shape::Of("()V", {.kind = kind, .is_static = true});
}

void DescribeFrame(const CodeBlob& stub, MethodCode& code) {
  for (const UnwindEvent& event : stub.unwind) {
    if (event.kind != UnwindEvent::Kind::kFrameSize) continue;
    code.frame_size = std::max(code.frame_size, event.value);
  }
  code.anchor = static_cast<int32_t>(stub.safepoints.front().return_offset);
  int32_t slot = code.frame_size - stub.frame.caller_offset;
  while (code.roots.size() < stub.frame.root_count) code.roots.push_back(slot -= kWordSize);
}

}  // namespace

Result<StubMaker> StubMaker::Create(const VmLayout& vm, const EntryPoints& entry_points) {
  StubMaker maker;
  for (const Profile& profile :
       {JavaCallerProfile(vm, entry_points, Kind::kNormal),
        JavaCallerProfile(vm, entry_points, Kind::kFast),
        JavaCallerProfile(vm, entry_points, Kind::kCritical), JniCallerProfile(), JumpProfile()}) {
    Result<Generator> generator = Generator::CreateForHost(profile);
    if (!generator) return generator.error();
    maker.generators_.push_back(*std::move(generator));
  }

  // Every guess of the receiver's class counts as wrong. HotSpot then makes the call site dispatch
  // through the vtable, which enters the stub at its start.
  Result<CodeBlob> jump = maker.generators_[kJump].BoundStub(
      ShapeWithoutArguments(Kind::kCritical), AddressOf(&entry_points.inline_cache_miss));
  if (!jump) return jump.error();
  if (!jump->safepoints.empty() || !jump->unwind.empty()) {
    return Error{"the inline-cache entry is more than a jump", ErrorCode::kInternal};
  }
  maker.inline_cache_entry_ = jump->code;

  // That of a static method reads nothing of its caller's frame, so HotSpot can call it too.
  const Result<CodeBlob> binder = maker.generators_[0].Binder(ShapeWithoutArguments(Kind::kNormal));
  if (!binder) return binder.error();
  Result<CodePages> pages = CodePages::Holding({*binder});
  if (!pages) return pages.error();
  maker.binder_ = *std::move(pages);
  return maker;
}

Result<MethodCode> StubMaker::CodeFor(const Shape& shape, const MethodRecord& record) const {
  const Modifiers& modifiers = shape.modifiers();
  const Result<CodeBlob> stub =
      generators_[static_cast<size_t>(modifiers.kind)].BoundStub(shape, AddressOf(&record));
  if (!stub) return stub.error();
  MethodCode code{.bytes = stub->code};
  if (modifiers.kind != Kind::kCritical) DescribeFrame(*stub, code);
  if (!modifiers.is_static) {
    code.inline_cache_entry = static_cast<int32_t>(code.bytes.size());
    code.bytes.insert(code.bytes.end(), inline_cache_entry_.begin(), inline_cache_entry_.end());
  }
  return code;
}

Result<CodeBlob> StubMaker::JniAdapter(const Shape& shape, const MethodRecord& record) const {
  return generators_[kJniCaller].BoundStub(shape, AddressOf(&record));
}

}  // namespace gangway::hotspot
