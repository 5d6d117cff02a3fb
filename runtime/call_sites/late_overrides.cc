// A fragment that calls an inherited native tests only its receiver's class, which may gain an
// override later. So it gets a record of its own, whose native the linker can replace with an
// upcall that dispatches again.
#include <gangway/host/jit.h>

#include "host_runtime.h"

namespace gangway::host {
namespace {

// The JNI function of the method, with its references as handles.
Result<Shape> UpcallLike(const Shape& method) {
  auto in_c = [](const CType& type) { return type.is_reference() ? CType(CScalar::kPtr) : type; };
  CSignature signature;
  signature.result = in_c(method.result());
  signature.arguments.emplace_back(CScalar::kPtr);
  for (const CType& type : method.arguments()) signature.arguments.push_back(in_c(type));
  return Shape::Of(std::move(signature), {.is_upcall = true});
}

// A handler of the `array` entry. The JNIEnv comes before the arguments.
uint64_t DispatchAgain(Thread* thread, void* data, Value* values) {
  HostMethod& method = *static_cast<HostMethod*>(data);
  const std::span<const CType> types = method.call_shape.arguments();
  const std::span arguments(values + 1, types.size());
  for (size_t i = 0; i < types.size(); ++i) {
    if (types[i].is_reference()) arguments[i].l = thread->Decode(jobject(arguments[i].p));
  }
  const Class& receiver = thread->runtime().heap().ClassOf(arguments[0].l);
  Value result = thread->Call(ClassTable::Select(method, receiver), arguments);
  if (method.call_shape.result().is_reference()) result.p = thread->NewLocal(result.l);
  return result.bits;
}

}  // namespace

Result<const MethodRecord*> Jit::RecordForHeir(const MethodRecord& inherited, const Class& heir) {
  HostMethod& method = HostMethod::From(inherited);
  const Result<Shape> shape = UpcallLike(method.call_shape);
  // The fragment of a synchronized one would hold the monitor around any override.
  if (!shape || method.declaration.modifiers.is_synchronized) return nullptr;
  Result<Upcall> upcall = ConnectUpcall(array_entry_, *shape,
                                        reinterpret_cast<gangway_code>(DispatchAgain), &method, {});
  if (!upcall) return upcall.error();
  const auto owner = std::make_shared<Upcall>(*std::move(upcall));
  return &HostRuntime::From(runtime_).linker.AddForHeir(method, heir, owner->function(), owner);
}

}  // namespace gangway::host
