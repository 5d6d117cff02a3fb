#include "linked_method.h"

#include <atomic>
#include <utility>

#include "descriptor.h"
#include "java_half.h"
#include "native_lookup.h"
#include "reflection.h"
#include "report.h"

namespace gangway::hotspot {
namespace {

constexpr const char* kNeedsBoth =
    "with arrays, a library needs both a JavaCritical_ function and an ordinary Java_ one";

// HotSpot ignores the upper half of an int result. A stub that takes it for a long has nothing to
// extend, and so a critical one can jump to its native.
Result<Shape> StubShape(Method method, Kind kind) {
  if (method.descriptor.ends_with(")I")) method.descriptor.back() = 'J';
  method.modifiers.kind = kind;
  return Shape::Of(method);
}

}  // namespace

// A jmethodID points at the address of the method's newest version.
template <typename T>
T LinkedMethod::MethodField(int64_t offset) const {
  void* method = std::atomic_ref(FieldAt<void*>(id_, 0));
  return std::atomic_ref(FieldAt<T>(method, offset));
}

LinkedMethod::LinkedMethod(const Linker& linker, jmethodID id, Choice choice,
                           const void* class_slot)
    : linker_(linker), id_(id), choice_(std::move(choice)), record_{.class_slot = class_slot} {
  if (!passes_arrays_ || linker.vm.array_elements || !choice_.why_left.empty()) return;
  choice_.why_left = "with these options the VM does not give natives its arrays in place";
  choice_.is_fault = true;
}

Result<CodeBlob> LinkedMethod::MakeJniAdapter() const {
  return linker_.stubs.JniAdapter(*Shape::Of(choice_.method), record_);
}

void LinkedMethod::UseJniAdapter(const Result<const void*>& adapter) {
  if (adapter) {
    jni_twin_ = *adapter;
  } else {
    choice_ = Choice::Barred(choice_.method, adapter.error().message);
  }
}

// RegisterNatives can bind a method before its class is prepared, and so before Bind could see it.
// Until a critical method is bound, HotSpot has the binder, since its own lookup knows only Java_.
void LinkedMethod::Start(JNIEnv* env, jclass holder) {
  if (!choice_.why_left.empty()) Announce(choice_.why_left, choice_.is_fault);
  if (is_critical() || choice_.is_barred) {
    const void* function = FollowBinding();
    Register(env, holder, function ? Bind(function) : linker_.stubs.binder());
  } else {
    Refresh(env);
  }
}

const void* LinkedMethod::Bind(const void* function) {
  if (choice_.is_barred) return linker_.stubs.binder();
  if (!is_critical() || function == jni_twin_ || function == linker_.stubs.binder()) {
    return function;
  }
  if (passes_arrays_) return BindWithArrays(function);
  if (const void* twin = CriticalTwinOf(function, choice_.method)) return BindCritical(twin);
  return choice_.is_annotated ? BindCritical(function) : function;
}

const void* LinkedMethod::BindCritical(const void* function) {
  record_.critical_function = function;
  return jni_twin_;
}

// A function that may take no JNIEnv leaves the method unbound.
const void* LinkedMethod::BindWithArrays(const void* function) {
  const void* twin = CriticalTwinOf(function, choice_.method);
  if (twin == function || (!twin && choice_.is_annotated)) return linker_.stubs.binder();
  if (!twin) return function;
  record_.critical_function = twin;
  return jni_twin_ = function;
}

// HotSpot's own unbinding races with its interpreter, which may look the native up again after it
// has put the arguments in their registers, and so passes garbage. The binder keeps them.
void LinkedMethod::Unbind(JNIEnv* env, jclass holder) {
  if (FollowBinding()) Register(env, holder, linker_.stubs.binder());
}

const void* LinkedMethod::FollowBinding() {
  const std::lock_guard lock(mutex_);
  const void* function = MethodField<const void*>(linker_.vm.method_native);
  if (function == linker_.vm.no_function) function = linker_.stubs.binder();
  record_.jni_function = function;
  return function == linker_.stubs.binder() ? nullptr : function;
}

void LinkedMethod::Register(JNIEnv* env, jclass holder, const void* function) {
  JvmtiBuffer<char> name(linker_.jvmti);
  JvmtiBuffer<char> descriptor(linker_.jvmti);
  linker_.jvmti->GetMethodName(id_, name.out(), descriptor.out(), nullptr);
  const JNINativeMethod binding{name.get(), descriptor.get(), const_cast<void*>(function)};
  if (binding.name) linker_.original_jni.RegisterNatives(env, holder, &binding, 1);
  Refresh(env);
}

const void* LinkedMethod::LookUp(JNIEnv* env, jclass holder) {
  jobject loader = LoaderOf(linker_.jvmti, holder);
  if (const void* found = LookUpNative(env, loader, choice_.method, kJniPrefix)) {
    const void* bound = Bind(found);
    return bound == linker_.stubs.binder() ? nullptr : bound;
  }
  if (!needs_jni_adapter() || env->ExceptionCheck()) return nullptr;
  const void* found = LookUpNative(env, loader, choice_.method, kCriticalPrefix);
  return found ? BindCritical(found) : nullptr;
}

const void* LinkedMethod::Resolve(JNIEnv* env, jclass holder) {
  if (const void* bound = FollowBinding()) return bound;
  const void* function = choice_.is_barred ? nullptr : LookUp(env, holder);
  if (function) {
    Register(env, holder, function);
  } else if (!env->ExceptionCheck()) {
    const char* const hint = passes_arrays_ ? kNeedsBoth : "";
    ThrowUnsatisfiedLink(env, choice_.method, choice_.is_barred ? choice_.why_left : hint);
  }
  return function;
}

void LinkedMethod::Refresh(JNIEnv* env) {
  if (!choice_.why_left.empty()) return;
  const std::lock_guard lock(mutex_);
  const void* function = FollowBinding();
  // The binder and JNI functions need a frame, which a critical stub does not have.
  const bool needs_frame = is_critical() && (!function || function != jni_twin_);
  const Kind kind = needs_frame ? Kind::kNormal : choice_.method.modifiers.kind;
  const bool is_left = needs_frame && function;
  if (!has_stub()) stub_ = 0;
  const bool is_suited = stub_ != 0 ? kind == stub_kind_ : is_left;
  if (const Status status = is_suited ? Status() : Install(env, kind); !status) {
    Announce(status.error().message, true);
  } else if (is_left) {
    Announce("its native has no JavaCritical_ symbol", true);
  } else if (!needs_frame || choice_.is_annotated) {
    Announce("", false);
  }
}

bool LinkedMethod::has_stub() const {
  return stub_ != 0 && stub_ == MethodField<uintptr_t>(linker_.vm.method_code);
}

Status LinkedMethod::Install(JNIEnv* env, Kind kind) {
  const Result<Shape> shape = StubShape(choice_.method, kind);
  if (!shape) return shape.error();
  const Result<MethodCode> code = linker_.stubs.CodeFor(*shape, record_);
  if (!code) return code.error();
  const Result<uintptr_t> installed = InstallCode(env, id_, *code);
  if (!installed) return installed.error();
  stub_ = *installed;
  stub_kind_ = kind;
  return {};
}

// There is a line only for a change.
void LinkedMethod::Announce(const std::string& why_left, bool is_fault) {
  const std::lock_guard lock(mutex_);
  if (announced_ == why_left) return;
  announced_ = why_left;
  const std::string method = ToString(choice_.method);
  if (why_left.empty()) return Report("linked " + method);
  (is_fault ? Warn : Report)("left " + method + ": " + why_left);
}

// It does not wait for a thread that is installing one, which the VM's exit may have stopped.
void LinkedMethod::ReportLostStub() {
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock || stub_ == 0 || has_stub()) return;
  Report("lost " + ToString(choice_.method) + ": HotSpot discarded its stub");
}

}  // namespace gangway::hotspot
