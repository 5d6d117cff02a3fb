#include "linked_method.h"

#include "java_half.h"
#include "jvmti_support.h"
#include "native_lookup.h"
#include "transitions.h"

namespace gangway::hotspot {
namespace {

constexpr std::string_view kShuttingDown = "the VM is shutting down";

// Stands in for a native that was not found. The stub ignores its result, for the exception.
jlong NoNative() { return 0; }

// HotSpot ignores the upper half of an int result. A stub that takes it for a long has nothing to
// extend, and so a critical one can jump to its native.
Result<Shape> StubShape(std::string descriptor, Modifiers modifiers) {
  if (descriptor.ends_with(")I")) descriptor.back() = 'J';
  return Shape::Of(descriptor, modifiers);
}

}  // namespace

// A jmethodID points at the address of the method's newest version.
template <typename T>
T LinkedMethod::MethodField(int64_t offset) const {
  void* method = std::atomic_ref(FieldAt<void*>(id_, 0));
  return std::atomic_ref(FieldAt<T>(method, offset));
}

LinkedMethod::LinkedMethod(const Linker& linker, jmethodID id, const Choice& choice,
                           const void* class_slot)
    : linker_(linker),
      id_(id),
      method_(choice.method),
      wants_stub_(choice.why_left.empty()),
      record_{.class_slot = class_slot, .owner = this} {}

Result<CodeBlob> LinkedMethod::MakeJniAdapter() const {
  return linker_.stubs.JniAdapter(*Shape::Of(method_), record_);
}

const void* LinkedMethod::Bind(const void* function) {
  if (!is_critical() || function == jni_adapter_) return function;
  record_.critical_function = function;
  return jni_adapter_;
}

const void* LinkedMethod::FollowBinding() {
  const std::lock_guard lock(following_);
  const void* function = MethodField<const void*>(linker_.vm.method_native);
  const bool is_bound = function != linker_.vm.no_function;
  record_.jni_function = is_bound ? function : linker_.stubs.binder(method_.modifiers.is_static);
  return is_bound ? function : nullptr;
}

bool LinkedMethod::has_lost_its_stub() const {
  return installed_ != 0 && installed_ != MethodField<uintptr_t>(linker_.vm.method_code);
}

Status LinkedMethod::Refresh(JNIEnv* env) {
  if (!wants_stub_) return {};
  const bool is_bound = FollowBinding() != nullptr;
  if (installed_ != 0 && !has_lost_its_stub()) return {};

  // A lookup runs Java code, and needs a frame that a critical stub does not have.
  Modifiers modifiers = method_.modifiers;
  if (is_critical() && !is_bound) modifiers.kind = Kind::kFast;
  const Result<Shape> shape = StubShape(method_.descriptor, modifiers);
  if (!shape) return shape.error();
  const Result<MethodCode> code = linker_.stubs.CodeFor(*shape, record_);
  if (!code) return code.error();
  const Result<uintptr_t> installed = InstallCode(env, id_, *code);
  if (!installed) return installed.error();
  installed_ = *installed;
  return {};
}

bool LinkedMethod::Register(JNIEnv* env, jclass holder, const void* function) {
  JvmtiBuffer<char> name(linker_.jvmti);
  JvmtiBuffer<char> descriptor(linker_.jvmti);
  if (linker_.jvmti->GetMethodName(id_, name.out(), descriptor.out(), nullptr) !=
      JVMTI_ERROR_NONE) {
    ThrowUnsatisfiedLink(env, kShuttingDown);
    return false;
  }
  const JNINativeMethod binding{name.get(), descriptor.get(), const_cast<void*>(function)};
  return env->RegisterNatives(holder, &binding, 1) == JNI_OK;
}

Status LinkedMethod::AdoptEarlyBinding(JNIEnv* env, jclass holder) {
  const void* function = FollowBinding();
  if (!function || !is_critical() || Register(env, holder, Bind(function))) return {};
  env->ExceptionClear();
  return Error{"the VM will not bind it again"};
}

const void* LinkedMethod::LookUpAndRegister(JNIEnv* env) {
  const LocalFrame frame(env);
  jclass holder = nullptr;
  jobject loader = nullptr;
  if (linker_.jvmti->GetMethodDeclaringClass(id_, &holder) != JVMTI_ERROR_NONE ||
      linker_.jvmti->GetClassLoader(holder, &loader) != JVMTI_ERROR_NONE) {
    ThrowUnsatisfiedLink(env, kShuttingDown);
    return nullptr;
  }
  const void* function = LookUpNative(env, loader, method_);
  if (!function) return nullptr;
  function = Bind(function);
  return Register(env, holder, function) ? function : nullptr;
}

const void* LinkedMethod::Resolve(MethodRecord* record) {
  auto& self = *static_cast<LinkedMethod*>(record->owner);
  JNIEnv* env = nullptr;
  self.linker_.java_vm->GetEnv(reinterpret_cast<void**>(&env), JNI_VERSION_1_8);
  EnterNativeState(env);
  const void* function = self.FollowBinding();
  if (!function) function = self.LookUpAndRegister(env);
  if (!function) return reinterpret_cast<const void*>(&NoNative);
  // A fast stub takes the Java state to mean that there is nothing to tidy.
  if (self.method_.modifiers.kind != Kind::kNormal && !AreGuardPagesOpen(env)) EnterJavaState(env);
  return function;
}

}  // namespace gangway::hotspot
