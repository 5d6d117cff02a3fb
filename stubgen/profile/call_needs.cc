#include "call_needs.h"

#include <algorithm>
#include <initializer_list>

#include "placement.h"

namespace gangway {
namespace {

bool HasAll(const StubContext& context, std::initializer_list<LayoutField> fields) {
  return std::ranges::all_of(fields, [&](LayoutField field) { return context.Has(field); });
}

bool FrameHoldsReferences(const StubContext& context, const Shape& call) {
  if (context.policy().spill_preserved || context.RootsClass(call)) return true;
  if (!call.is_method()) return false;
  return !context.passes_raw() || call.root_count() > 0 || call.result().is_reference();
}

bool KeepsErrno(const StubContext& context, const Shape& call) {
  if (context.Has(LayoutField::kSavedErrno)) return context.Has(LayoutField::kErrnoAddress);
  return context.Has(LayoutField::kErrnoLocation) ||
         (call.is_critical() && context.asks_nothing(call));
}

// These give what the profile cannot do and the remedy, or null.
const char* CollectorLack(const StubContext& context, const Shape& call) {
  using enum LayoutField;
  const Policy& policy = context.policy();
  const bool suspends = context.Has(kSuspend);
  const bool sets_state =
      call.is_normal() && policy.polls == Polls::kInline && !context.PassesToken(call);
  if (sets_state && suspends && !context.Has(kState)) {
    return "could not suspend a thread during a normal native: give its thread a `state` field, "
           "or declare the native fast";
  }
  if (sets_state && !suspends && context.Has(kState)) {
    return "would make a thread runnable in the middle of a pause: give its thread `flags` and "
           "its `entry_points` a `suspend`, or leave out `state`";
  }
  if (call.is_method() && !suspends && context.Has(kLeave) &&
      policy.local_frames == LocalFrames::kLazy) {
    return "would never call `leave` to close a local frame: give its thread `flags` and its "
           "`entry_points` a `suspend`";
  }
  if ((suspends || policy.class_root) && !context.publishes_frame &&
      FrameHoldsReferences(context, call)) {
    return "could not find a frame's roots: give its thread a `top_frame` field, or store the "
           "frame in `steps.enter`";
  }
  return nullptr;
}

// Where a runtime's elements start at an odd multiple of 4, it puts those of 8 bytes further on.
const char* ArrayLack(const StubContext& context, const Shape& call) {
  const int widest = call.widest_element();
  if (widest == 0) return nullptr;
  if (!context.layout.array_elements) {
    return "cannot pass an array to a critical native: give its layout `array_length` and "
           "`array_elements`";
  }
  if (*context.layout.array_elements % widest == 0) return nullptr;
  return "cannot pass a long[] or a double[] to a critical native, as `array_elements` is not a "
         "multiple of 8: declare the native fast";
}

const char* DowncallLack(const StubContext& context, const Shape& call) {
  using enum LayoutField;
  if (call.modifiers().captures_errno && !KeepsErrno(context, call)) {
    return "cannot capture errno: give its thread `errno_address` and `saved_errno`, or else its "
           "`entry_points` an `errno_location`";
  }
  if (call.passes_env() && !context.Has(kJniEnv)) {
    return "has no JNIEnv for a method: give its thread a `jni_env` field, or call C functions";
  }
  if (call.passes_class() && !context.Has(kDeclaringClass)) {
    return "has no class for a static method: give its method a `declaring_class` field";
  }
  if (call.modifiers().is_synchronized && !HasAll(context, {kLock, kUnlock})) {
    return "cannot take monitors: give its `entry_points` a `lock` and an `unlock`";
  }
  if (call.result().is_reference() && !context.passes_raw() && !context.Has(kException)) {
    return "would load through whatever a native returns after it throws: give its thread an "
           "`exception` field";
  }
  return call.is_critical() ? ArrayLack(context, call) : CollectorLack(context, call);
}

const char* UpcallLack(const StubContext& context, const Shape& call) {
  using enum LayoutField;
  const Layout& layout = context.layout;
  if (call.is_critical()) return nullptr;
  if (!context.Has(kTopUpcall)) {
    return "cannot be called back: give its `upcalls` a `top_upcall` field";
  }
  if (!HasAll(context, {kFlags, kState, kException, kTopFrame})) {
    return "cannot be called back: give its thread `flags`, `state`, `exception` and `top_frame`, "
           "or declare the upcall critical and enter the runtime in its handler";
  }
  if (context.PassesToken(call) || layout.returning_state || layout.steps != StepLayout()) {
    return "cannot be called back with a token, a returning state or steps: declare the upcall "
           "critical, and enter the runtime in its handler";
  }
  for (const LayoutField field : {kSuspend, kNativeStart, kNativeEnd}) {
    if (layout.Find(field).start != FieldPath::Start::kMethod) continue;
    return "cannot be called back, as an upcall has no method: start the paths of `suspend`, "
           "`native_start` and `native_end` at the thread or a number";
  }
  return nullptr;
}

const char* FragmentLack(const StubContext& context, const Shape& call,
                         const Specialization& assumed) {
  const Layout& layout = context.layout;
  if (assumed.native != 0 && (!layout.method.native || context.policy().class_root)) {
    return "cannot call a known native directly, as its `native` is a path or may move: leave "
           "`native` out of the specialization";
  }
  if (call.is_critical()) return nullptr;
  if (call.is_method() && context.policy().roots == RootHome::kCaller) {
    return "keeps roots in a caller's slots, which a fragment lacks: set `roots` to \"frame\"";
  }
  auto needs_caller = [](const StubStep& step) {
    return step.value.start == FieldPath::Start::kCaller;
  };
  if (std::ranges::any_of(layout.steps.enter, needs_caller) ||
      std::ranges::any_of(layout.steps.exit, needs_caller)) {
    return "has a step that starts at `caller`, which a fragment lacks: start at `frame` or `sp`";
  }
  const bool falls_back = call.is_method() && (assumed.native != 0 || !assumed.arguments.empty());
  if (falls_back && context.Has(LayoutField::kExceptionExit)) {
    return "has an `exception_exit`, so its shared stub may not return to a fragment: leave out "
           "the exit or the specialization";
  }
  return nullptr;
}

Status CheckOnTarget(const StubContext& context, const Shape& call,
                     const std::variant<Register, Segment>* thread, bool is_inline) {
  if (Status known = call.CheckOn(context.target()); !known) return known;
  const NativeAbi& abi = context.abi;
  const CConvention convention = call.modifiers().convention;
  const Register* const pinned = thread ? std::get_if<Register>(thread) : nullptr;
  if (pinned && (abi.ChangedBy(convention) - abi.caller_saved).Contains(*pinned)) {
    return Error{std::string(Name(convention)) + " passes an argument in the thread's register, " +
                     Name(context.target(), *pinned),
                 ErrorCode::kUnsupported};
  }
  const bool has_fixed_stack = is_inline || (abi.finds_epilogues_in_code && !call.is_upcall());
  if (has_fixed_stack &&
      Placement::Of(call, context.target()).stack.alignment > abi.stack_alignment) {
    return Error{std::string(is_inline ? "a fragment" : "a Windows stub") +
                     " cannot align the stack to more than 16 bytes for an argument",
                 ErrorCode::kUnsupported};
  }
  return {};
}

}  // namespace

Status CheckStubNeeds(const StubContext& context, const Shape& call) {
  if (!call.is_method()) {
    const auto* const thread = context.registers ? &context.registers->thread : nullptr;
    if (Status able = CheckOnTarget(context, call, thread, false); !able) return able;
  }
  const char* const lack =
      call.is_upcall() ? UpcallLack(context, call) : DowncallLack(context, call);
  return lack ? context.Lacks(lack) : Status();
}

Status CheckFragmentNeeds(const StubContext& context, const Shape& call, const CallSite& site) {
  if (Status able = CheckOnTarget(context, call, &site.thread, true); !able) return able;
  const char* lack = DowncallLack(context, call);
  if (!lack) lack = FragmentLack(context, call, site.specialization);
  return lack ? context.Lacks(lack) : Status();
}

}  // namespace gangway
