// The natives of gangway.hotspot.NativeHalf, and the events that drive linking.
#include <jni.h>
#include <jvmti.h>

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "chooser.h"
#include "declarations.h"
#include "java_half.h"
#include "linked_class.h"
#include "reflection.h"
#include "report.h"
#include "text.h"
#include "transitions.h"

namespace gangway::hotspot {
namespace {

struct Agent {
  Linker linker;
  Chooser chooser;
  Declarations declarations;
};

// Never destroyed: threads may be in stubs while the process exits.
Agent* agent = nullptr;

constexpr const char* kUnseen =
    "it may be a @CriticalNative, and the VM hides its class's file from agents";

JNIEnv* CurrentEnv() {
  JNIEnv* env = nullptr;
  agent->linker.java_vm->GetEnv(reinterpret_cast<void**>(&env), JNI_VERSION_1_8);
  return env;
}

// Empty if the method may have an annotation that the agent has not seen, and that matters.
std::optional<MemberInfo> DeclarationOf(JNIEnv* env, jclass holder, const Method& method,
                                        const std::vector<MemberInfo>& natives) {
  const auto found = std::ranges::find_if(natives, [&](const MemberInfo& native) {
    return native.name == method.name && native.descriptor == method.descriptor;
  });
  if (found != natives.end()) return *found;
  // The Java_ function of a method with arrays takes a JNIEnv, whatever its annotation.
  const Result<Shape> shape = CriticalShape(method);
  const bool matters = shape && !shape->passes_arrays();
  if (matters && agent->declarations.MentionsCriticalNative(env, holder)) return {};
  return MemberInfo();
}

// Redefining a class discards its stubs, and no event says when that is over. But HotSpot soon
// compiles a wrapper of its own for a native that is in use, which OnCompiled then replaces. That
// event slows every compilation, so it is off until it is needed.
void OnClassFile(jvmtiEnv* jvmti, JNIEnv* env, jclass redefined, jobject loader, const char* name,
                 jobject, jint size, const unsigned char* bytes, jint*, unsigned char**) {
  if (!redefined) {
    agent->declarations.Note(env, loader, name,
                             {reinterpret_cast<const char*>(bytes), static_cast<size_t>(size)});
  } else if (LinkedClass::Of(jvmti, redefined)) {
    jvmti->SetEventNotificationMode(JVMTI_ENABLE, JVMTI_EVENT_COMPILED_METHOD_LOAD, nullptr);
  }
}

void OnCompiled(jvmtiEnv* jvmti, jmethodID id, jint, const void*, jint, const jvmtiAddrLocationMap*,
                const void*) {
  LinkedMethod* method = LinkedClass::Find(jvmti, HolderOf(jvmti, id), id);
  if (method) method->Refresh(CurrentEnv());
}

// Other threads cannot initialise the class until this returns, so none has called its methods.
void OnClassPrepared(jvmtiEnv* jvmti, JNIEnv* env, jthread, jclass holder) {
  const std::vector<MemberInfo> natives = agent->declarations.NativesOf(holder);
  if (natives.empty()) return;
  std::map<jmethodID, Choice> choices;
  for (jmethodID id : NativeMethodsOf(jvmti, holder)) {
    const Method method = Describe(jvmti, holder, id);
    if (const std::optional<MemberInfo> native = DeclarationOf(env, holder, method, natives)) {
      choices[id] = agent->chooser.Choose(method, *native);
    }
  }
  LinkedClass::Link(env, agent->linker, holder, choices);
}

void OnBind(jvmtiEnv* jvmti, JNIEnv* env, jthread, jmethodID id, void* function, void** stored) {
  jclass holder = HolderOf(jvmti, id);
  if (!holder) return;
  if (LinkedMethod* linked = LinkedClass::Find(jvmti, holder, id)) {
    *stored = const_cast<void*>(linked->Bind(function));
    return;
  }
  const Method method = Describe(jvmti, holder, id);
  if (DeclarationOf(env, holder, method, agent->declarations.NativesOf(holder))) return;
  Warn("left " + ToString(method) + ": " + Choice::Barred(method, kUnseen).why_left);
  *stored = const_cast<void*>(agent->linker.stubs.binder());
}

// Stands in for a native that was not found. Its result is ignored, for the exception.
jlong NoNative() { return 0; }

// The binder calls this, under a stub's frame or HotSpot's own. It leaves the thread in the native
// state, as any JNI call does.
const void* Resolve() {
  JNIEnv* env = CurrentEnv();
  jvmtiEnv* jvmti = agent->linker.jvmti;
  EnterNativeState(env);
  const LocalFrame frame(env);
  jmethodID id = nullptr;
  jlocation unused = 0;
  jvmti->GetFrameLocation(nullptr, 0, &id, &unused);
  jclass holder = HolderOf(jvmti, id);
  if (LinkedMethod* linked = LinkedClass::Find(jvmti, holder, id)) {
    const void* function = linked->Resolve(env, holder);
    if (!env->ExceptionCheck()) return function;
  } else {
    ThrowUnsatisfiedLink(env, Describe(jvmti, holder, id),
                         holder ? kUnseen : "the VM is shutting down");
  }
  return reinterpret_cast<const void*>(&NoNative);
}

void OnExit(jvmtiEnv* jvmti, JNIEnv*) {
  for (jclass holder : LoadedClasses(jvmti)) {
    if (LinkedClass* linked = LinkedClass::Of(jvmti, holder)) {
      for (auto& [id, method] : linked->methods()) method.ReportLostStub();
    }
  }
  for (const std::string& pattern : agent->chooser.UnmatchedPatterns()) {
    Warn("pattern " + Quoted(pattern) +
         " matched no native method that the program used, outside the JDK");
  }
}

// HotSpot discards a method's code after it has announced a new binding. So stubs are put back when
// the JNI function returns. It may have bound inherited methods.
jint RegisterAndRelink(JNIEnv* env, jclass holder, const JNINativeMethod* methods, jint count) {
  const jint result = agent->linker.original_jni.RegisterNatives(env, holder, methods, count);
  const LocalFrame frame(env);
  for (; holder; holder = env->GetSuperclass(holder)) {
    if (LinkedClass* linked = LinkedClass::Of(agent->linker.jvmti, holder)) {
      for (auto& [id, method] : linked->methods()) method.Refresh(env);
    }
  }
  return result;
}

jint Unregister(JNIEnv* env, jclass holder) {
  LinkedClass* linked = LinkedClass::Of(agent->linker.jvmti, holder);
  if (!linked) return agent->linker.original_jni.UnregisterNatives(env, holder);
  for (auto& [id, method] : linked->methods()) method.Unbind(env, holder);
  return JNI_OK;
}

Status Checked(jvmtiError error, const std::string& request) {
  if (error == JVMTI_ERROR_NONE) return {};
  return Error{"JVMTI refuses " + request + ", with error " + std::to_string(error)};
}

Status WrapRegistration(jvmtiEnv* jvmti) {
  JvmtiBuffer<JNINativeInterface_> table(jvmti);
  if (Status status = Checked(jvmti->GetJNIFunctionTable(table.out()), "the JNI table"); !status) {
    return status;
  }
  agent->linker.original_jni = *table.get();
  table.get()->RegisterNatives = RegisterAndRelink;
  table.get()->UnregisterNatives = Unregister;
  return Checked(jvmti->SetJNIFunctionTable(table.get()), "a new JNI table");
}

Status Subscribe(jvmtiEnv* jvmti) {
  jvmtiCapabilities needs{};
  needs.can_tag_objects = 1;
  needs.can_generate_object_free_events = 1;
  needs.can_generate_native_method_bind_events = 1;
  needs.can_generate_compiled_method_load_events = 1;
  needs.can_get_constant_pool = 1;
  needs.can_retransform_classes = 1;  // Only to hear when another agent does.
  jvmtiEventCallbacks callbacks{};
  callbacks.CompiledMethodLoad = OnCompiled;
  callbacks.ObjectFree = Attachment::Free;
  callbacks.NativeMethodBind = OnBind;
  callbacks.VMDeath = OnExit;
  callbacks.ClassPrepare = OnClassPrepared;
  callbacks.ClassFileLoadHook = OnClassFile;
  jvmtiError error = jvmti->AddCapabilities(&needs);
  if (error == JVMTI_ERROR_NONE) error = jvmti->SetEventCallbacks(&callbacks, sizeof callbacks);
  // Class files come last, so that every class that is noted gets all the other events.
  for (const jvmtiEvent event :
       {JVMTI_EVENT_OBJECT_FREE, JVMTI_EVENT_NATIVE_METHOD_BIND, JVMTI_EVENT_VM_DEATH,
        JVMTI_EVENT_CLASS_PREPARE, JVMTI_EVENT_CLASS_FILE_LOAD_HOOK}) {
    if (error != JVMTI_ERROR_NONE) break;
    error = jvmti->SetEventNotificationMode(JVMTI_ENABLE, event, nullptr);
  }
  return Checked(error, "the agent's events");
}

// Such a class's natives may be bound, and even running, with the wrong arguments.
Status CheckEarlierClasses(JNIEnv* env, jvmtiEnv* jvmti) {
  for (jclass holder : LoadedClasses(jvmti)) {
    jint state = 0;
    jvmti->GetClassStatus(holder, &state);
    const bool is_prepared = (state & JVMTI_CLASS_STATUS_PREPARED) != 0;
    if (!agent->declarations.MentionsCriticalNative(env, holder) ||
        !agent->declarations.NativesOf(holder).empty() ||
        (is_prepared && NativeMethodsOf(jvmti, holder).empty())) {
      continue;
    }
    return Error{"the class " + NameOf(jvmti, holder) +
                 " uses @CriticalNative, and was loaded before this agent: name it before others"};
  }
  return {};
}

Status PrepareLinker(JNIEnv* env, Linker& linker) {
  const Result<VmLayout> vm = VmLayout::Read(env, linker.jvmti);
  if (!vm) return vm.error();
  linker.vm = *vm;
  StartTransitions(linker.vm);
  linker.entry_points = {.suspend = FinishNativeCall,
                         .decode_handle = DecodeWeakHandle,
                         .resolve = Resolve,
                         .exception_exit = vm->forward_exception,
                         .critical_detour = vm->resolve_call_again,
                         .inline_cache_miss = vm->inline_cache_miss};
  Result<StubMaker> stubs = StubMaker::Create(linker.vm, linker.entry_points);
  if (!stubs) return stubs.error();
  linker.stubs = *std::move(stubs);
  return {};
}

Status Start(JNIEnv* env, jclass native_half, jobject platform_loader, jstring report,
             const Patterns& patterns) {
  if (Status status = ConnectJavaHalf(env, native_half); !status) return status;
  if (Status status = report ? OpenReport(Utf8Of(env, report)) : Status(); !status) return status;
  JavaVM* java_vm = nullptr;
  jvmtiEnv* jvmti = nullptr;
  env->GetJavaVM(&java_vm);
  if (java_vm->GetEnv(reinterpret_cast<void**>(&jvmti), JVMTI_VERSION_11) != JNI_OK) {
    return Error{"this VM has no JVMTI"};
  }
  agent = new Agent{.linker = {java_vm, jvmti}, .declarations = {env, jvmti, platform_loader}};
  if (Status status = agent->chooser.Use(patterns); !status) return status;
  if (Status status = PrepareLinker(env, agent->linker); !status) return status;
  if (Status status = WrapRegistration(jvmti); !status) return status;
  if (Status status = Subscribe(jvmti); !status) return status;
  return CheckEarlierClasses(env, jvmti);
}

std::vector<std::string> TextsOf(JNIEnv* env, jobjectArray strings) {
  std::vector<std::string> texts(env->GetArrayLength(strings));
  for (jsize i = 0; std::string & text : texts) {
    text = Utf8Of(env, static_cast<jstring>(env->GetObjectArrayElement(strings, i++)));
  }
  return texts;
}

}  // namespace

extern "C" {

JNIEXPORT jstring Java_gangway_hotspot_NativeHalf_start(JNIEnv* env, jclass native_half,
                                                        jobject platform_loader, jstring report,
                                                        jobjectArray normal, jobjectArray fast,
                                                        jobjectArray critical,
                                                        jobjectArray exclude) {
  const Status status = Start(
      env, native_half, platform_loader, report,
      {TextsOf(env, normal), TextsOf(env, fast), TextsOf(env, critical), TextsOf(env, exclude)});
  return status ? nullptr : NewJavaString(env, status.error().message);
}

JNIEXPORT void Java_gangway_hotspot_NativeHalf_doNothing(JNIEnv*, jclass) {}

}  // extern "C"

}  // namespace gangway::hotspot
