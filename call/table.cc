// Picks a shape's generic stub, and has its table built.
#include "table.h"

#include <gangway/host_target.h>

#include "errors.h"
#include "table_builder.h"

namespace gangway::generic {
namespace {

BinderIndex BinderOf(const Shape& call, bool is_other) {
  if (call.passes_env()) return call.has_receiver() ? kInstanceBinder : kStaticBinder;
  return is_other ? kOtherConventionBinder : kFunctionBinder;
}

Result<gangway_prepared*> PrepareAsItIs(const gangway_generic_table& generic, const Shape& call) {
  const bool is_other =
      AbiOf(static_cast<Target>(generic.target)).IsOther(call.modifiers().convention);
  const size_t index = StubIndex(call.modifiers());
  const gangway_stub* const shared = generic.stubs[is_other ? 1 : 0][index];
  if (!shared || (!call.is_upcall() && (AbilitiesFor(call) & ~generic.abilities[index]) != 0)) {
    return Error{
        "the profile of these generic stubs lacks what this call needs: give it a name, and "
        "`gangway show` says what"};
  }
  gangway_stub stub = *shared;
  if (!call.is_upcall()) stub.binder = generic.binders[BinderOf(call, is_other)];
  gangway_prepared* const prepared =
      (call.is_upcall() ? BuildUpcall : BuildDowncall)(generic, call, stub);
  if (!prepared) return OutOfMemoryError();
  return prepared;
}

}  // namespace

Result<gangway_prepared*> Prepare(const gangway_generic_table& generic, const Shape& shape) {
  const auto target = static_cast<Target>(generic.target);
  if (generic.version != GANGWAY_GENERIC_TABLE_VERSION || generic.target >= kTargets.size() ||
      IsaOf(target).id != IsaOf(kHostTarget).id) {
    return Error{"these generic stubs are of another version or processor: generate them again"};
  }
  if (const Status known = shape.CheckOn(target); !known) return known.error();
  const bool is_critical =
      shape.form() == Form::kFunction &&
      (generic.abilities[StubIndex(shape.modifiers())] & kFunctionsAreCritical) != 0;
  return is_critical ? PrepareAsItIs(generic, shape.AsCritical()) : PrepareAsItIs(generic, shape);
}

}  // namespace gangway::generic
