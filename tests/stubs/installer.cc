#include "installer.h"

#include <algorithm>

#include "../support/without_name.h"
#include "other_systems.h"

namespace gangway::test {
namespace {

// It is small, so that a campaign fills it, and later stubs run where earlier ones did.
CodeCache& Cache() {
  static CodeCache cache = Must(CodeCache::Create({.limit = 512 << 10}));
  return cache;
}

Code Copy(CodeCache& cache, const CodeBlob& blob) {
  const CodeDescription copy{.name = "copy", .size = blob.code.size(), .unwind = blob.unwind};
  return Must(cache.Install(copy, [&](std::span<uint8_t> to, uintptr_t) {
    std::ranges::copy(blob.code, to.begin());
    return Status();
  }));
}

CodeRecords RecordsOf(const Code& code, const CodeBlob& blob) {
  return {AddressOf(code.bytes().data()), blob.safepoints, blob.frame};
}

Generator GenericSibling(const Generator& like, Random& random) {
  Profile profile = like.profile();
  Layout& layout = kWord == 8 ? *profile.layout64 : *profile.layout32;
  if (profile.entry == Entry::kC || profile.entry == Entry::kRegisters) {
    profile.entry = random.OneIn(2) ? Entry::kArray : Entry::kPointers;
    DrawSlots(layout, random);
  }
  profile.policy.roots = RootHome::kFrame;
  layout.Set(LayoutField::kCriticalDetour, {});
  layout.Set(LayoutField::kPrepared,
             Must(FieldPath::Parse(random.OneIn(4) ? "[method+40]+8" : "method+40")));
  return Must(Generator::Create(profile, like.target()));
}

}  // namespace

Method RowOf(const Shape& shape, const std::string& name) {
  if (!shape.is_method()) return {"", name, ToString(shape.signature()), shape.modifiers()};
  const auto letter = [](const CType& type) {
    return type.is_reference() ? "[I" : std::string{static_cast<char>(JavaType(type))};
  };
  std::string descriptor = "(";
  for (size_t i = 0; i < shape.parameters().size(); ++i) {
    const auto element = static_cast<char>(shape.element_type(i));
    descriptor += element == 'V' ? letter(shape.parameters()[i]) : std::string{'[', element};
  }
  return {"a", name, descriptor + ')' + letter(shape.result()), shape.modifiers()};
}

InstalledStub FromTable(const gangway_stub& stub) {
  std::vector<Safepoint> safepoints;
  safepoints.reserve(stub.safepoint_count);
  for (const auto& [offset, result] : std::span(stub.safepoints, stub.safepoint_count)) {
    safepoints.push_back({offset, static_cast<ResultState>(result)});
  }
  const FrameMap frame = {stub.root_count,    stub.result_offset,     stub.caller_offset,
                          stub.return_offset, stub.spilled_registers, stub.spill_offset};
  return {
      {AddressOf(stub.code), safepoints, frame}, Executable(stub.code), Executable(stub.binder)};
}

InstalledStub Install(const Generator& generator, const Shape& shape, bool is_bound) {
  // A cache compiles only for its own process's target.
  if (generator.target() != kHostTarget || is_bound) {
    const uintptr_t native = shape.is_method() ? 0 : AddressOf(Trap::kNative);
    const CodeBlob blob = Must(is_bound ? generator.BoundStub(shape, MockRuntime::method(), native)
                                        : generator.Stub(shape));
    const Code stub = Copy(Cache(), blob);
    const Code binder = shape.is_upcall() ? Code() : Copy(Cache(), Must(generator.Binder(shape)));
    return {RecordsOf(stub, blob), stub, binder, is_bound};
  }
  const Code stub = Must(Cache().Stub(generator, shape));
  const std::span<const Safepoint> safepoints = stub.safepoints();
  return {{AddressOf(stub.bytes().data()), {safepoints.begin(), safepoints.end()}, stub.frame()},
          stub,
          shape.is_upcall() ? Code() : Must(Cache().Binder(generator, shape))};
}

void PassContext(Machine& machine, const InstalledStub& stub,
                 std::initializer_list<uintptr_t> rest) {
  int index = 0;
  machine.SetArgument(index++, MockRuntime::thread());
  if (!stub.is_bound) machine.SetArgument(index++, MockRuntime::method());
  for (const uintptr_t argument : rest) machine.SetArgument(index++, argument);
}

void DrawSlots(Layout& layout, Random& random) {
  layout.array_slot_size = random.From(std::array{8, 4, -8, -4});
  layout.array_wide_slots = random.OneIn(2);
  layout.array_result_in_slots = layout.array_slot_size > 0 && random.OneIn(2);
}

GenericStubsOf::GenericStubsOf(const Generator& like, Random& random)
    : generator_(GenericSibling(like, random)) {
  if (RunsFromObjects(generator_.target())) return;
  const GenericStubs made = Must(generator_.Generic());
  table_ = made.table;
  for (size_t row = 0; row < made.stubs.size(); ++row) {
    for (size_t i = 0; i < made.stubs[row].size(); ++i) {
      const std::optional<CodeBlob>& blob = made.stubs[row][i];
      if (!blob) continue;
      const gangway_code code = Add(*blob);
      table_.stubs[row][i] =
          &(stubs_[code] = {.code = code, .caller_offset = blob->frame.caller_offset});
    }
  }
  for (size_t i = 0; i < made.binders.size(); ++i) {
    if (const std::optional<CodeBlob>& binder = made.binders[i]) table_.binders[i] = Add(*binder);
  }
}

gangway_code GenericStubsOf::Add(const CodeBlob& blob) {
  static CodeCache cache = Must(CodeCache::Create({.limit = 64 << 20}));
  const Code code = Copy(cache, blob);
  return code_.try_emplace(code.As<void()>(), code, blob).first->first;
}

InstalledStub GenericStubsOf::Prepare(const Shape& shape) const {
  const std::shared_ptr<gangway_prepared> prepared(
      gangway_prepare_for(linked_ ? linked_ : &table_, WithoutName(RowOf(shape, "f")).c_str()),
      gangway_prepared_free);
  Check(prepared != nullptr, gangway_prepare_error());
  const gangway_stub& stub = *gangway_prepared_stub(prepared.get());
  if (linked_) {
    InstalledStub installed = FromTable(stub);
    installed.prepared = prepared;
    return installed;
  }
  const auto& [code, blob] = code_.at(stub.code);
  CodeRecords records = RecordsOf(code, blob);
  records.frame.root_count = stub.root_count;
  return {records, code, stub.binder ? code_.at(stub.binder).first : Code(), false, prepared};
}

}  // namespace gangway::test
