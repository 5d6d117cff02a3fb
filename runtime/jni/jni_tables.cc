// JNI's classes, exceptions, references, monitors and registration, and the JavaVM.
#include <cstdio>

#include "classes/java_text.h"
#include "jni_entry.h"

namespace gangway::host {
namespace {

#if defined(JNI_VERSION_24)
constexpr jint kJniVersion = JNI_VERSION_24;
#elif defined(JNI_VERSION_21)
constexpr jint kJniVersion = JNI_VERSION_21;
#else
constexpr jint kJniVersion = JNI_VERSION_10;
#endif

jint GetVersion(HostThread&) { return kJniVersion; }

template <JniName kName, typename R, typename... Args>
R NeedsJvm(HostThread& thread, Args...) {
  thread.Raise("java/lang/UnsupportedOperationException",
               std::string(kName.text) +
                   " needs a real JVM: this runtime has no bytecode, reflection or modules");
  return nullptr;
}

jclass FindClass(HostThread& thread, const char* name) {
  const Result<const Class*> type = thread.host().classes.Find(FromJniName(name));
  if (type) return thread.AddLocal<jclass>(thread.Mirror(**type));
  thread.Raise("java/lang/NoClassDefFoundError", type.error().message);
  return nullptr;
}

jclass GetSuperclass(HostThread& thread, jclass handle) {
  const Class* type = RequireClass(thread, handle);
  if (!type || type->is_interface || !type->super_class) return nullptr;
  return thread.AddLocal<jclass>(thread.Mirror(*type->super_class));
}

jboolean IsAssignableFrom(HostThread& thread, jclass from, jclass to) {
  const Class* subtype = RequireClass(thread, from);
  const Class* supertype = subtype ? RequireClass(thread, to) : nullptr;
  return supertype && subtype->IsSubtypeOf(*supertype);
}

jobject AllocObject(HostThread& thread, jclass handle) {
  const Class* type = RequireClass(thread, handle);
  return type ? thread.AddLocal(thread.NewObject(*type)) : nullptr;
}

jclass GetObjectClass(HostThread& thread, jobject handle) {
  Object* object = RequireObject(thread, handle);
  return object ? thread.AddLocal<jclass>(thread.Mirror(thread.heap().ClassOf(object))) : nullptr;
}

jboolean IsInstanceOf(HostThread& thread, jobject handle, jclass type_handle) {
  const Class* type = RequireClass(thread, type_handle);
  Object* object = thread.Get(handle);
  return type && (!object || thread.heap().ClassOf(object).IsSubtypeOf(*type));
}

jint Throw(HostThread& thread, jthrowable handle) {
  Object* object = RequireObject(thread, handle);
  if (!object) return JNI_ERR;
  if (!thread.heap().ClassOf(object).IsSubtypeOf(*thread.host().core.throwable)) {
    RaiseWrongType(thread, object, "java/lang/Throwable");
    return JNI_ERR;
  }
  thread.SetException(object);
  return JNI_OK;
}

// A class whose constructor is only bytecode still gets its message.
jint ThrowNew(HostThread& thread, jclass handle, const char* message) {
  const Class* type = RequireClass(thread, handle);
  if (!type) return JNI_ERR;
  if (!type->IsSubtypeOf(*thread.host().core.throwable)) {
    thread.Raise("java/lang/IllegalArgumentException", type->name + " is not a Throwable");
    return JNI_ERR;
  }
  thread.SetException(nullptr);
  const Rooted text(thread, message ? thread.NewString(message) : nullptr);
  if (thread.exception()) return JNI_ERR;
  const Rooted throwable(thread, thread.NewThrowable(*type, text.get()));
  HostMethod* constructor =
      thread.host().classes.FindMethod(*type, "<init>", "(Ljava/lang/String;)V");
  if (throwable.get() && constructor && constructor->body) {
    Value arguments[] = {{.l = throwable.get()}, {.l = text.get()}};
    thread.InvokeFromNative(*constructor, arguments);
  }
  if (thread.exception()) return JNI_ERR;
  thread.SetException(throwable.get());
  return JNI_OK;
}

jthrowable ExceptionOccurred(HostThread& thread) {
  return thread.AddLocal<jthrowable>(thread.exception());
}

jboolean ExceptionCheck(HostThread& thread) { return thread.exception() != nullptr; }
void ExceptionClear(HostThread& thread) { thread.SetException(nullptr); }

void ExceptionDescribe(HostThread& thread) {
  if (!thread.exception()) return;
  std::string text = "Exception in thread \"" + thread.name() + "\" " +
                     thread.host().Describe(thread.exception()) + "\n";
  thread.Walk([&](const StackFrame& frame) {
    if (frame.method) text += "\tseen in " + ToString(frame.method->method()) + "\n";
    return true;
  });
  thread.SetException(nullptr);
  const ScopedNative writing(thread);
  std::fwrite(text.data(), 1, text.size(), stderr);
}

void FatalError(HostThread& thread, const char* message) {
  const MethodRecord* method = thread.InnermostMethod();
  Fatal("fatal error" + (method ? " in " + ToString(method->method()) : "") + ": " +
        FromJniName(message));
}

jint EnsureLocalCapacity(HostThread& thread, jint capacity) {
  if (capacity >= 0 && thread.locals.Reserve(capacity)) return JNI_OK;
  thread.RaiseTableFull("local");
  return JNI_ENOMEM;
}

jint PushLocalFrame(HostThread& thread, jint capacity) {
  const jint status = EnsureLocalCapacity(thread, capacity);
  if (status == JNI_OK) thread.OpenLocals().Push();
  return status;
}

jobject PopLocalFrame(HostThread& thread, jobject result) {
  Object* object = thread.Get(result);
  thread.OpenLocals().Pop();
  return thread.AddLocal(object);
}

jobject NewLocalRef(HostThread& thread, jobject handle) {
  return thread.AddLocal(thread.Get(handle));
}

// An argument's slot is left alone: the stub may need it to release a monitor.
void DeleteLocalRef(HostThread& thread, jobject handle) {
  if (TagOf(handle) == HandleTag::kLocal) thread.locals.Remove(handle);
}

template <GlobalTable HostRuntime::*kTable>
jobject NewSharedRef(HostThread& thread, jobject handle) {
  Object* object = thread.Get(handle);
  jobject shared = object ? (thread.host().*kTable).Add(object) : nullptr;
  if (object && !shared) thread.RaiseTableFull("global");
  return shared;
}

template <GlobalTable HostRuntime::*kTable>
void DeleteSharedRef(HostThread& thread, jobject handle) {
  (thread.host().*kTable).Remove(handle);
}

jboolean IsSameObject(HostThread& thread, jobject a, jobject b) {
  return thread.Get(a) == thread.Get(b);
}

// It takes the handle as an integer, since checked mode must let it ask about a bad one.
jobjectRefType RefType(HostThread& thread, uintptr_t bits) {
  auto* const handle = reinterpret_cast<jobject>(bits);
  if (!handle || !thread.IsLive(handle)) return JNIInvalidRefType;
  if (TagOf(handle) == HandleTag::kGlobal) return JNIGlobalRefType;
  return TagOf(handle) == HandleTag::kWeak ? JNIWeakGlobalRefType : JNILocalRefType;
}

jobjectRefType GetObjectRefType(JNIEnv* env, jobject handle) {
  return JniEntry<"GetObjectRefType", RefType>::Call(env, reinterpret_cast<uintptr_t>(handle));
}

// All or nothing.
jint RegisterNatives(HostThread& thread, jclass handle, const JNINativeMethod* rows, jint count) {
  const Class* type = RequireClass(thread, handle);
  if (!type) return JNI_ERR;
  std::vector<HostMethod*> methods;
  for (const JNINativeMethod& row : std::span(rows, std::max(count, 0))) {
    const std::string name = FromJniName(row.name);
    const std::string descriptor = FromJniName(row.signature);
    HostMethod* method = thread.host().classes.FindMethod(*type, name, descriptor);
    if (!method || !method->is_native) {
      thread.Raise("java/lang/NoSuchMethodError",
                   ToString({type->name, name, descriptor}) + (method ? " is not native" : ""));
      return JNI_ERR;
    }
    methods.push_back(method);
  }
  for (HostMethod* method : methods) {
    thread.host().linker.Bind(*method, reinterpret_cast<gangway_code>(rows++->fnPtr));
  }
  return JNI_OK;
}

jint UnregisterNatives(HostThread& thread, jclass handle) {
  const Class* type = RequireClass(thread, handle);
  if (!type) return JNI_ERR;
  for (HostMethod* method : thread.host().classes.NativesOf(*type)) {
    thread.host().linker.Bind(*method, nullptr);
  }
  return JNI_OK;
}

jint MonitorEnter(HostThread& thread, jobject handle) {
  return thread.Lock(thread.Get(handle)) ? JNI_OK : JNI_ERR;
}

jint MonitorExit(HostThread& thread, jobject handle) {
  return thread.Unlock(thread.Get(handle)) ? JNI_OK : JNI_ERR;
}

jint GetJavaVM(HostThread& thread, JavaVM** vm) {
  *vm = thread.host().vm();
  return JNI_OK;
}

void CallReservedSlot() { Fatal("a reserved slot of a JNI table was called"); }

#define GANGWAY_NEEDS_JVM(name, ...) GANGWAY_JNI_AS(name, NeedsJvm<#name, __VA_ARGS__>)

JNINativeInterface_ MakeJniFunctions() {
  auto* const reserved = reinterpret_cast<void*>(CallReservedSlot);
  JNINativeInterface_ table = {reserved, reserved, reserved, reserved};
  AddArrayFunctions(table);
  AddMemberFunctions(table);

  GANGWAY_NEEDS_JVM(DefineClass, jclass, const char*, jobject, const jbyte*, jsize);
  GANGWAY_NEEDS_JVM(FromReflectedMethod, jmethodID, jobject);
  GANGWAY_NEEDS_JVM(FromReflectedField, jfieldID, jobject);
  GANGWAY_NEEDS_JVM(ToReflectedMethod, jobject, jclass, jmethodID, jboolean);
  GANGWAY_NEEDS_JVM(ToReflectedField, jobject, jclass, jfieldID, jboolean);
  GANGWAY_NEEDS_JVM(GetModule, jobject, jclass);
#ifdef JNI_VERSION_19
  table.IsVirtualThread = [](JNIEnv*, jobject) -> jboolean { return JNI_FALSE; };
#endif

  GANGWAY_JNI(GetVersion);
  GANGWAY_JNI(GetJavaVM);
  GANGWAY_JNI(FindClass);
  GANGWAY_JNI(GetSuperclass);
  GANGWAY_JNI(IsAssignableFrom);
  GANGWAY_JNI(AllocObject);
  GANGWAY_JNI(GetObjectClass);
  GANGWAY_JNI(IsInstanceOf);

  GANGWAY_JNI(Throw);
  GANGWAY_JNI(ThrowNew);
  GANGWAY_JNI(ExceptionOccurred);
  GANGWAY_JNI(ExceptionCheck);
  GANGWAY_JNI(ExceptionClear);
  GANGWAY_JNI(ExceptionDescribe);
  GANGWAY_JNI(FatalError);

  GANGWAY_JNI(EnsureLocalCapacity);
  GANGWAY_JNI(PushLocalFrame);
  GANGWAY_JNI(PopLocalFrame);
  GANGWAY_JNI(NewLocalRef);
  GANGWAY_JNI(DeleteLocalRef);
  GANGWAY_JNI_AS(NewGlobalRef, NewSharedRef<&HostRuntime::globals>);
  GANGWAY_JNI_AS(DeleteGlobalRef, DeleteSharedRef<&HostRuntime::globals>);
  GANGWAY_JNI_AS(NewWeakGlobalRef, NewSharedRef<&HostRuntime::weaks>);
  GANGWAY_JNI_AS(DeleteWeakGlobalRef, DeleteSharedRef<&HostRuntime::weaks>);
  GANGWAY_JNI(IsSameObject);
  table.GetObjectRefType = GetObjectRefType;

  GANGWAY_JNI(RegisterNatives);
  GANGWAY_JNI(UnregisterNatives);
  GANGWAY_JNI(MonitorEnter);
  GANGWAY_JNI(MonitorExit);
  return table;
}

HostRuntime& RuntimeOf(JavaVM* vm) { return *static_cast<HostVm*>(vm)->runtime; }

HostThread* AttachedTo(JavaVM* vm) {
  HostThread* thread = HostThread::Current();
  return thread && &thread->host() == &RuntimeOf(vm) ? thread : nullptr;
}

jint DestroyJavaVM(JavaVM* vm) { return RuntimeOf(vm).ShutDown() ? JNI_OK : JNI_ERR; }

template <bool kDaemon>
jint AttachCurrentThread(JavaVM* vm, void** env, void* raw_arguments) {
  *env = nullptr;
  HostThread* thread = AttachedTo(vm);
  if (!thread) {
    const auto* arguments = static_cast<const JavaVMAttachArgs*>(raw_arguments);
    if (arguments && !IsSupportedJniVersion(arguments->version)) return JNI_EVERSION;
    const Result<HostThread*> attached =
        RuntimeOf(vm).AttachThread(FromJniName(arguments ? arguments->name : ""), kDaemon, false);
    if (!attached) return JNI_ERR;
    thread = *attached;
    thread->BecomeNative();
  }
  *env = thread->env();
  return JNI_OK;
}

jint DetachCurrentThread(JavaVM* vm) {
  return !AttachedTo(vm) || RuntimeOf(vm).DetachThread() ? JNI_OK : JNI_ERR;
}

jint GetEnv(JavaVM* vm, void** env, jint version) {
  *env = nullptr;
  HostThread* thread = AttachedTo(vm);
  if (!thread) return JNI_EDETACHED;
  if (!IsSupportedJniVersion(version)) return JNI_EVERSION;
  *env = thread->env();
  return JNI_OK;
}

}  // namespace

bool IsSupportedJniVersion(jint version) {
  constexpr jint kVersions[] = {JNI_VERSION_1_1, JNI_VERSION_1_2, JNI_VERSION_1_4, JNI_VERSION_1_6,
                                JNI_VERSION_1_8, JNI_VERSION_9,   JNI_VERSION_10,  19 << 16,
                                20 << 16,        21 << 16,        24 << 16};
  return version <= kJniVersion && std::ranges::count(kVersions, version) != 0;
}

Object* RequireObject(HostThread& thread, jobject handle) {
  Object* object = thread.Get(handle);
  // The null is usually the result of the call that raised the pending exception, which says more.
  if (!object && !thread.exception()) {
    thread.Raise("java/lang/NullPointerException", "a JNI function was given null");
  }
  return object;
}

const Class* RequireClass(HostThread& thread, jclass handle) {
  Object* object = RequireObject(thread, handle);
  if (!object) return nullptr;
  const Class* type = thread.host().ClassOfMirror(object);
  return type ? type : RaiseWrongType(thread, object, "java/lang/Class");
}

std::nullptr_t RaiseWrongType(HostThread& thread, Object* object, std::string_view wanted) {
  thread.Raise("java/lang/IllegalArgumentException", "a JNI function wanted " +
                                                         std::string(wanted) + ", not " +
                                                         thread.heap().ClassOf(object).name);
  return nullptr;
}

const JNINativeInterface_& JniFunctions() {
  static const JNINativeInterface_ table = MakeJniFunctions();
  return table;
}

const JNIInvokeInterface_& VmFunctions() {
  auto* const reserved = reinterpret_cast<void*>(CallReservedSlot);
  static const JNIInvokeInterface_ table = {reserved,
                                            reserved,
                                            reserved,
                                            DestroyJavaVM,
                                            AttachCurrentThread<false>,
                                            DetachCurrentThread,
                                            GetEnv,
                                            AttachCurrentThread<true>};
  return table;
}

}  // namespace gangway::host
