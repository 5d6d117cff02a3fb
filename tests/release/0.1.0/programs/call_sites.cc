// Package gangway-host-jit, and the parts of gangway-host that take a JIT's code.
#include <gangway/host/jit.h>

#include <memory>

#include "check.h"
#include "thread_register.h"

using namespace gangway;
using namespace gangway::host;

namespace {

static_assert(AreBytesFromZero(Dispatch::kDirect, Dispatch::kVirtual));

jint Twice(JNIEnv*, jobject, jint number) { return 2 * number; }
jint Thrice(JNIEnv*, jobject, jint number) { return 3 * number; }

void Bind(Runtime& runtime, const MethodRecord& method, jint (*native)(JNIEnv*, jobject, jint)) {
  runtime.Bind(method, reinterpret_cast<gangway_code>(native));
}

void Sites(Jit& jit, Thread& thread) {
  const MethodRecord& method = *MUST(jit.DeclareNative(thread, {"a/Shape", "scale", "(I)I"}));
  Bind(jit.runtime(), method, Twice);
  ProfiledSite direct(jit, method);
  ProfiledSite site(jit, method, Dispatch::kVirtual);
  const int32_t space = site.FrameSize();
  CHECK(space >= jit.generator().FragmentFrameSize(method.shape()));
  const CallSite places = {.thread = kThreadRegister,
                           .arguments = {Place::Slot(space), Place::Slot(space + 8)},
                           .free_registers = kSpareRegisters};
  CHECK(!MUST(site.Specialize(places)) && MUST(direct.Specialize(places)));

  Value arguments[] = {{.l = thread.NewObject(method.owner())}, {.i = 21}};
  CHECK(site.Call(thread, arguments).i == 42);
  CHECK(MUST(site.Specialize(places)).value().assumed.receiver_class);
  const InlinedCall call = MUST(site.Specialize(places, Speculation())).value();
  CHECK(call.IsCurrent() && call.target->method() == method.method() && call.shared_stub);
  CHECK(!call.fragment.main.empty() && call.assumed.native && call.assumed.receiver_class);
  CHECK(call.assumed.arguments.at(0).bits == 21);

  const Speculation speculation = {true, false};
  CHECK(speculation.native && !speculation.arguments && Speculation().arguments);
  CHECK(MUST(site.Specialize(places, speculation)).value().assumed.arguments.empty());
  Bind(jit.runtime(), method, Thrice);
  CHECK(!InlinedCall{call.fragment, call.assumed, call.target, call.shared_stub}.IsCurrent());
}

void OwnStubs(Jit& jit, Thread& thread) {
  const Method method = {"a/Shape", "grow", "(I)I", {.is_static = true}};
  const Shape shape = MUST(Shape::Of(method));
  Profile profile = jit.generator().profile();
  profile.entry = Entry::kArray;
  const Generator arrays = MUST(Generator::Create(profile, kHostTarget));
  const auto code = std::make_shared<std::array<Code, 2>>(
      std::array{MUST(jit.cache().Binder(arrays, shape)), MUST(jit.cache().Stub(arrays, shape))});
  const gangway_code binder = (*code)[0].As<void()>();

  MethodRecord* record =
      MUST(jit.runtime().DeclareNative(thread, method, binder, (*code)[1].As<void()>(), code));
  CHECK(MUST(jit.runtime().DeclareNative(thread, method, binder))->method() == method);
  CHECK(record->binder() == binder && record->native() == binder && code.use_count() > 1);
  Bind(jit.runtime(), *record, Thrice);
  CHECK(thread.Call(*record, {{.i = 5}}).i == 15);
}

void Profiles(Runtime& runtime, Thread& thread) {
  const auto by_class = CreateClassProfile(runtime);
  const auto by_identity = CreateIdentityProfile(runtime);
  const auto by_text = CreateEqualityProfile(
      runtime, [&](Object* a, Object* b) { return runtime.Text(a) == runtime.Text(b); });
  const Rooted first(thread, thread.NewString("same"));
  const Rooted second(thread, thread.NewString("same"));
  for (const auto& profile : {by_class, by_identity, by_text}) {
    profile->RecordAddress(first.get());
    profile->RecordAddress(second.get());
  }
  MUST(runtime.heap().Collect(thread));
  CHECK(by_class->value() == reinterpret_cast<uintptr_t>(&runtime.heap().ClassOf(first.get())));
  CHECK(by_identity->state() == ValueProfile::State::kGeneric);
  CHECK(by_text->value() == reinterpret_cast<uintptr_t>(first.get()));
}

}  // namespace

int main() {
  const auto runtime = MUST(Runtime::Create());
  Thread& thread = *MUST(runtime->Attach());
  CHECK(!Jit::Create(*runtime, {.limit = 1}));
  const std::unique_ptr<Jit> jit = MUST(Jit::Create(*runtime));
  CHECK(&jit->runtime() == runtime.get());
  Sites(*jit, thread);
  OwnStubs(*jit, thread);
  Profiles(*runtime, thread);
}
