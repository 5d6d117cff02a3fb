// The natives of gangway.hotspot.NativeHalf, and the events that drive linking.
#include <jni.h>
#include <jvmti.h>

#include <span>
#include <string>
#include <utility>
#include <vector>

#include "chooser.h"
#include "declarations.h"
#include "java_half.h"
#include "linked_class.h"
#include "text.h"
#include "transitions.h"

namespace gangway::hotspot {
namespace {

struct Agent {
  Linker linker;
  Chooser chooser;
  Declarations declarations;
  JNINativeInterface_ original_jni;
};

// Never destroyed: threads may be in stubs while the process exits.
Agent* agent = nullptr;

void OnClassFile(jvmtiEnv*, JNIEnv* env, jclass redefined, jobject loader, const char* name,
                 jobject, jint size, const unsigned char* bytes, jint*, unsigned char**) {
  if (redefined) return;
  agent->declarations.Note(env, loader, name,
                           {reinterpret_cast<const char*>(bytes), static_cast<size_t>(size)});
}

// Other threads cannot initialise the class until this returns, so none has called its methods.
void OnClassPrepared(jvmtiEnv* jvmti, JNIEnv* env, jthread, jclass holder) {
  jobject loader = nullptr;
  JvmtiBuffer<char> signature(jvmti);
  jvmti->GetClassLoader(holder, &loader);
  jvmti->GetClassSignature(holder, signature.out(), nullptr);
  const std::string type = Utf8Of(signature);
  if (!type.starts_with('L')) return;
  const std::string name = type.substr(1, type.size() - 2);

  std::vector<Choice> choices;
  for (const MemberInfo& native : agent->declarations.Take(loader, name)) {
    choices.push_back(agent->chooser.Choose(name, native));
  }
  if (!choices.empty()) LinkedClass::Link(env, agent->linker, holder, std::move(choices));
}

void OnBind(jvmtiEnv* jvmti, JNIEnv*, jthread, jmethodID id, void* function, void** stored) {
  jclass holder = nullptr;
  if (jvmti->GetMethodDeclaringClass(id, &holder) != JVMTI_ERROR_NONE) return;
  LinkedClass* linked = LinkedClass::Of(jvmti, holder);
  if (LinkedMethod* method = linked ? linked->Find(id) : nullptr) {
    *stored = const_cast<void*>(method->Bind(function));
  }
}

void OnExit(jvmtiEnv* jvmti, JNIEnv* env) {
  jint count = 0;
  JvmtiBuffer<jclass> classes(jvmti);
  jvmti->GetLoadedClasses(&count, classes.out());
  for (jclass holder : std::span(classes.get(), count)) {
    if (const LinkedClass* linked = LinkedClass::Of(jvmti, holder)) linked->ReportLostStubs(env);
  }
  for (const std::string& pattern : agent->chooser.UnmatchedPatterns()) {
    Warn(env, "pattern " + Quoted(pattern) +
                  " matched no native method that the program used, outside the JDK");
  }
}

// HotSpot discards a method's code after it has announced a new binding, and announces no unbinding
// at all. So stubs are put back when the JNI function returns. It may have bound inherited methods.
jint Relink(JNIEnv* env, jclass holder, jint result) {
  const LocalFrame frame(env);
  jthrowable pending = env->ExceptionOccurred();
  env->ExceptionClear();
  for (; holder; holder = env->GetSuperclass(holder)) {
    if (LinkedClass* linked = LinkedClass::Of(agent->linker.jvmti, holder)) linked->Refresh(env);
  }
  if (pending) env->Throw(pending);
  return result;
}

jint RegisterAndRelink(JNIEnv* env, jclass holder, const JNINativeMethod* methods, jint count) {
  return Relink(env, holder, agent->original_jni.RegisterNatives(env, holder, methods, count));
}

jint UnregisterAndRelink(JNIEnv* env, jclass holder) {
  return Relink(env, holder, agent->original_jni.UnregisterNatives(env, holder));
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
  agent->original_jni = *table.get();
  table.get()->RegisterNatives = RegisterAndRelink;
  table.get()->UnregisterNatives = UnregisterAndRelink;
  return Checked(jvmti->SetJNIFunctionTable(table.get()), "a new JNI table");
}

Status Subscribe(jvmtiEnv* jvmti) {
  jvmtiCapabilities needs{};
  needs.can_tag_objects = 1;
  needs.can_generate_object_free_events = 1;
  needs.can_generate_native_method_bind_events = 1;
  jvmtiEventCallbacks callbacks{};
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

Status PrepareLinker(JNIEnv* env, Linker& linker) {
  const Result<VmLayout> vm = VmLayout::Read(env, linker.jvmti);
  if (!vm) return vm.error();
  linker.vm = *vm;
  StartTransitions(linker.vm);
  linker.entry_points = {.suspend = FinishNativeCall,
                         .decode_handle = DecodeWeakHandle,
                         .resolve = LinkedMethod::Resolve,
                         .exception_exit = vm->forward_exception,
                         .critical_detour = vm->resolve_call_again,
                         .inline_cache_miss = vm->inline_cache_miss};
  Result<StubMaker> stubs = StubMaker::Create(linker.vm, linker.entry_points);
  if (!stubs) return stubs.error();
  linker.stubs = *std::move(stubs);
  return {};
}

Status Start(JNIEnv* env, jclass native_half, jobject platform_loader, const Patterns& patterns) {
  if (Status status = ConnectJavaHalf(env, native_half); !status) return status;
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
  return Subscribe(jvmti);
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
                                                        jobject platform_loader,
                                                        jobjectArray normal, jobjectArray fast,
                                                        jobjectArray critical,
                                                        jobjectArray exclude) {
  const Status status = Start(
      env, native_half, platform_loader,
      {TextsOf(env, normal), TextsOf(env, fast), TextsOf(env, critical), TextsOf(env, exclude)});
  return status ? nullptr : NewJavaString(env, status.error().message);
}

JNIEXPORT void Java_gangway_hotspot_NativeHalf_doNothing(JNIEnv*, jclass) {}

}  // extern "C"

}  // namespace gangway::hotspot
