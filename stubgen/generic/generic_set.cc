// Finds what a profile can serve, and makes a generic stub for each kind and convention.
#include <gangway/generator.h>

#include "generic_stubs.h"
#include "move_table.h"
#include "profile/call_needs.h"

namespace gangway {
namespace {

using namespace generic;

// A call is served if each of its abilities is, so one example of each settles it.
uint32_t AbilitiesOf(const StubContext& context, Modifiers modifiers) {
  uint32_t abilities = 0;
  const auto probe = [&](const Result<Shape>& call) {
    if (call && CheckStubNeeds(context, *call)) abilities |= AbilitiesFor(*call);
  };
  for (const bool captures_errno : {false, true}) {
    modifiers.captures_errno = captures_errno;
    probe(Shape::Of(CSignature(), modifiers));
    for (const char* descriptor : {"()V", "([I)V", "([J)V", "()[I"}) {
      for (const int choice : {0, 1, 2, 3}) {
        Modifiers method = modifiers;
        method.is_static = (choice & 1) != 0;
        method.is_synchronized = (choice & 2) != 0;
        probe(Shape::Of(descriptor, method));
      }
    }
  }
  return abilities;
}

// As for any stub, what does not fit is tried again.
Result<CodeBlob> AssembleGeneric(const StubContext& context, const GenericRequest& request) {
  using Fault = MacroAssembler::Fault;
  const SpareWorkbenches::Loan bench = context.BorrowWorkbench();
  MacroAssembler& masm = *bench->masm;
  const auto emit = request.modifiers.is_upcall ? EmitGenericUpcall : EmitGenericDowncall;
  masm.RecordPhases(true);
  masm.ForgetBranches();
  for (int borrowed = 0;;) {
    masm.Restart(context.abi.entry_frame_size(), false);
    const GenericAttempt blob = emit(*bench, context, request, borrowed);
    if (!blob || masm.fault() == Fault::kCannotEncode) return context.CannotEncode();
    if (*blob) return **blob;
    if (masm.fault() == Fault::kBranchTooShort) continue;
    masm.ForgetBranches();
    ++borrowed;
  }
}

Status AddStubs(const StubContext& context, CConvention convention, size_t row, GenericStubs& set) {
  for (const bool is_upcall : {false, true}) {
    for (const Kind kind : {Kind::kNormal, Kind::kFast, Kind::kCritical}) {
      const Modifiers modifiers = {.kind = kind, .is_upcall = is_upcall, .convention = convention};
      const Result<Shape> example = Shape::Of(CSignature(), modifiers);
      const size_t index = StubIndex(modifiers);
      uint32_t abilities = is_upcall ? 0 : AbilitiesOf(context, modifiers);
      if (!is_upcall && kind != Kind::kCritical && context.asks_nothing(*example)) {
        abilities = (abilities & ~kFunctions) | kFunctionsAreCritical;
      }
      if (!is_upcall && row == 0) set.table.abilities[index] = abilities;
      const bool is_served =
          is_upcall ? example && CheckStubNeeds(context, *example)
                    : (abilities & (kFunctions | kStaticMethods | kInstanceMethods)) != 0;
      if (!is_served) continue;
      Result<CodeBlob> stub = AssembleGeneric(context, {modifiers, abilities});
      if (!stub) return stub.error();
      set.stubs.at(row).at(index) = *std::move(stub);
    }
  }
  return {};
}

gangway_generic_table TableOf(const StubContext& context) {
  const Layout& layout = context.layout;
  const auto trait = [](bool holds, Trait bit) { return holds ? bit : 0U; };
  return {.version = GANGWAY_GENERIC_TABLE_VERSION,
          .target = static_cast<uint8_t>(context.target()),
          .entry = static_cast<uint8_t>(context.profile.entry),
          .reference_size = static_cast<uint8_t>(layout.reference_size),
          .array_slot_size = static_cast<int8_t>(layout.array_slot_size),
          .traits = trait(layout.array_wide_slots, kWideSlots) |
                    trait(layout.array_result_in_slots, kResultInSlots) |
                    trait(context.policy().class_root, kRootsClass) |
                    trait(context.stores_roots, kStoresRoots)};
}

}  // namespace

Result<GenericStubs> Generator::Generic() const {
  const StubContext& context = *context_;
  if (profile().entry != Entry::kArray && profile().entry != Entry::kPointers) {
    return context.Lacks("has no generic stubs: use the `array` or `pointers` entry");
  }
  if (!context.Has(LayoutField::kPrepared)) {
    return context.Lacks("has no generic stubs: give its method a `prepared` field");
  }
  GenericStubs set{TableOf(context)};
  const OtherConvention* const other = context.abi.other;
  if (Status added = AddStubs(context, CConvention::kDefault, 0, set); !added) return added.error();
  if (other) {
    if (Status added = AddStubs(context, other->c.name, 1, set); !added) return added.error();
  }
  if (!context.Has(LayoutField::kResolve)) return set;
  // By BinderIndex. One that keeps vectors suits any function.
  const std::string function = "(vector f32[4])";
  const std::array<std::string, 4> examples = {
      "c " + function, other ? "c " + std::string(Name(other->c.name)) + function : "",
      "static ()V", "()V"};
  for (size_t i = 0; i < examples.size(); ++i) {
    const Result<Shape> example = Shape::Parse(examples.at(i));
    if (Result<CodeBlob> binder = example ? Binder(*example) : example.error())
      set.binders.at(i) = *std::move(binder);
  }
  return set;
}

}  // namespace gangway
