#include <gangway/host/jit.h>
#include <gangway/trace.h>

#include "host_runtime.h"

namespace gangway::host {
namespace {

uint64_t AddressOf(gangway_code code) { return reinterpret_cast<uintptr_t>(code); }

// The rest of a narrow Value may hold anything.
uint64_t SignificantBits(const CType& type, const Value& value) {
  return value.bits & ~uint64_t{0} >> (64 - 8 * type.SizeOn(kHostTarget));
}

}  // namespace

bool InlinedCall::IsCurrent() const {
  if (record && HostMethod::From(*record).is_overridden()) return false;
  return assumed.native == 0 || assumed.native == AddressOf(record->native());
}

ProfiledSite::ProfiledSite(Jit& jit, const MethodRecord& method, Dispatch dispatch,
                           Speculation speculation)
    : jit_(jit), method_(method) {
  if (speculation.native) native_ = ValueProfile::CreateIdentityProfile();
  if (dispatch == Dispatch::kVirtual && HostMethod::From(method).is_virtual()) {
    receiver_class_ = CreateClassProfile(jit.runtime());
  }
  // Only a method's arguments are folded, as a C function's may follow its result's address.
  if (!speculation.arguments || !method.shape().is_method()) return;
  for (const CType& type : method.shape().arguments()) {
    arguments_.push_back(type.is_reference() ? nullptr : ValueProfile::CreateEqualityProfile());
  }
}

// Thread::Call refuses the arguments that cannot be profiled here.
Value ProfiledSite::Call(Thread& thread, std::span<Value> arguments) {
  if (arguments.size() != method_.shape().arguments().size())
    return thread.Call(method_, arguments);
  const MethodRecord* target = &method_;
  if (receiver_class_) {
    const Object* receiver = arguments[0].l;
    target = receiver ? Override(jit_.runtime().heap().ClassOf(receiver)) : nullptr;
    if (!target) return thread.Call(method_, arguments);
    receiver_class_->RecordAddress(receiver);
  }
  RecordArguments(arguments);
  if (const MethodRecord* linked = native_ ? target->callable() : nullptr) RecordNative(*linked);
  return thread.Call(*target, arguments);
}

const MethodRecord* ProfiledSite::Override(const Class& receiver) const {
  if (!receiver.IsSubtypeOf(method_.owner())) return nullptr;
  return &ClassTable::Select(HostMethod::From(method_), receiver);
}

// The binder stands for "unbound" or "hooked", and is not a second target.
void ProfiledSite::RecordNative(const MethodRecord& target) {
  const gangway_code native = target.native();
  if (native != target.binder()) native_->Record(AddressOf(native));
}

void ProfiledSite::RecordArguments(std::span<const Value> arguments) {
  const std::span<const CType> types = method_.shape().arguments();
  for (size_t i = 0; i < arguments_.size(); ++i) {
    if (arguments_[i]) arguments_[i]->Record(SignificantBits(types[i], arguments[i]));
  }
}

// Leaves no record if the call cannot be inlined.
Status ProfiledSite::PredictTarget(InlinedCall& call) const {
  if (!receiver_class_) {
    call.target = call.record = method_.callable();
    // A critical fragment has no exception poll, with which to take its exit.
    if (call.target && call.target->shape().is_critical() &&
        !HostRuntime::From(jit_.runtime()).linker.LookUp(HostMethod::From(*call.target))) {
      call.record = nullptr;
    }
    return {};
  }
  const std::optional<uint64_t> seen = receiver_class_->value();
  const std::optional<int32_t> offset = jit_.runtime().heap().class_offset();
  if (!seen || !offset) return {};
  call.assumed.receiver_class = {.offset = *offset, .size = sizeof(void*), .value = *seen};
  const Class& receiver = *reinterpret_cast<const Class*>(static_cast<uintptr_t>(*seen));
  call.target = call.record = Override(receiver)->callable();
  if (!call.target || &call.target->owner() == &receiver) return {};
  const Result<const MethodRecord*> twin = jit_.RecordForHeir(*call.target, receiver);
  if (!twin) return twin.error();
  call.record = *twin;
  return {};
}

Result<std::optional<InlinedCall>> ProfiledSite::Specialize(CallSite places, Speculation allowed) {
  return ErrorIfNoMemory([&] { return Generate(places, allowed); });
}

Result<std::optional<InlinedCall>> ProfiledSite::Generate(CallSite& places, Speculation allowed) {
  const ScopedTrace trace("SpecializeCallSite", [&](TraceAnnotations& annotations) {
    annotations.Add("method", ToString(method_.method()));
  });
  InlinedCall call;
  Specialization& assumed = call.assumed;
  if (const Status predicted = PredictTarget(call); !predicted) return predicted.error();
  if (!call.record) return {std::nullopt};
  const Shape& shape = call.target->shape();

  // Compiled code feeds no profile, so this may be the first sight of a new binding.
  if (native_) RecordNative(*call.target);
  if (native_ && allowed.native && native_->value() == AddressOf(call.target->native())) {
    assumed.native = native_->value().value_or(0);
  }
  for (uint32_t i = 0; allowed.arguments && i < places.arguments.size() && i < arguments_.size();
       ++i) {
    if (!arguments_[i] || places.arguments[i].kind == Place::Kind::kConstant) continue;
    if (const std::optional<uint64_t> bits = arguments_[i]->value()) {
      assumed.arguments.push_back({i, static_cast<int64_t>(*bits)});
    }
  }
  if (assumed.native != 0 || !assumed.arguments.empty()) {
    Result<Code> shared = jit_.cache().Stub(jit_.generator(), shape);
    if (!shared) return shared.error();
    call.shared_stub = *std::move(shared);
    assumed.shared_stub = call.shared_stub.entry();
  }

  places.method = Place::Constant(static_cast<int64_t>(reinterpret_cast<uintptr_t>(call.record)));
  places.specialization = assumed;
  Result<Fragment> fragment = jit_.generator().Inline(shape, places);
  if (!fragment) return fragment.error();
  call.fragment = *std::move(fragment);
  trace.Annotate([&](TraceAnnotations& annotations) {
    annotations.Add("direct_call", assumed.native != 0);
    annotations.Add("class_guard", assumed.receiver_class.has_value());
    annotations.Add("folded_arguments", assumed.arguments.size());
  });
  return {std::move(call)};
}

int32_t ProfiledSite::FrameSize() const {
  const Method& named = method_.method();
  const int32_t own = jit_.generator().FragmentFrameSize(method_.shape());
  if (!receiver_class_) return own;
  // An override may be of another kind, or synchronized.
  const Modifiers largest = {.is_synchronized = true, .captures_errno = true};
  return std::max(own, jit_.generator().FragmentFrameSize(*Shape::Of(named.descriptor, largest)));
}

}  // namespace gangway::host
