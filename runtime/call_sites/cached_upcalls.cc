// Upcalls that are made while the program runs.
#include <gangway/host/jit.h>

#include <algorithm>

#include <gangway/cached_callback.h>

#include "host_runtime.h"
#include "scalars.h"

namespace gangway::host {

// The members die from the last, so that nothing points to a record that has been freed.
struct UpcallState {
  CachedCallback callback;
  CallbackLink link;
};

Upcall::Upcall(std::unique_ptr<UpcallState> state) : state_(std::move(state)) {}
Upcall::Upcall(Upcall&& other) noexcept = default;
Upcall& Upcall::operator=(Upcall&& other) noexcept = default;
Upcall::~Upcall() = default;

gangway_code Upcall::function() const { return state_ ? state_->callback.As<void()>() : nullptr; }

Status upcall_internal::CheckOutlines(const Shape& shape, std::span<const Outline> outlines) {
  const CSignature& signature = shape.signature();
  auto fits = [](const CType& type, Outline outline) {
    return type.SizeOn(kHostTarget) == outline.size && IsFloat(type) == outline.is_float;
  };
  if (fits(signature.result, outlines.front()) &&
      std::ranges::equal(signature.arguments, outlines.subspan(1), fits)) {
    return {};
  }
  return Error{"the handler's C++ types are not those of " + ToString(signature)};
}

Result<Upcall> Jit::NewRawUpcall(const Shape& shape, gangway_code handler, void* data,
                                 std::shared_ptr<const void> owner) {
  return ConnectUpcall(c_entry_, shape, handler, data, std::move(owner));
}

Result<Upcall> Jit::ConnectUpcall(const Generator& generator, const Shape& shape,
                                  gangway_code handler, void* data,
                                  std::shared_ptr<const void> owner) {
  return ErrorIfNoMemory([&]() -> Result<Upcall> {
    if (!shape.modifiers().is_upcall || shape.modifiers().kind != Kind::kNormal) {
      return Error{"only a shape that has `is_upcall`, and is not critical, enters the runtime"};
    }
    if (!handler) return Error{"an upcall was given a null handler"};
    const Result<Code> stub = cache_.Stub(generator, shape);
    if (!stub) return stub.error();
    Result<CachedCallback> callback =
        CachedCallback::Create(cache_, *stub, {handler, data, CallbackList::Refuse});
    if (!callback) return callback.error();
    auto state = std::make_unique<UpcallState>();
    state->callback = *std::move(callback);
    state->link.owner = std::move(owner);
    auto& record = const_cast<gangway_callback&>(*state->callback.record());
    const Status connected =
        HostRuntime::From(runtime_).callbacks.Connect(state->link, record, handler, data);
    if (!connected) return connected.error();
    return Upcall(std::move(state));
  });
}

}  // namespace gangway::host
