#include "test_vm.h"

#include <cstdio>
#include <cstdlib>

extern "C" const gangway_table membarrier_table, fence_table, cas_table, call_table, array_table;
extern "C" const gangway_table fence_array_table, cas_array_table, call_array_table;

namespace gangway::host {
namespace {

thread_local const std::function<void(JNIEnv*)>* next_body = nullptr;

void RunNextBody(JNIEnv* env, jclass) { (*next_body)(env); }

std::shared_ptr<DefaultHeap> PoisoningHeap(DefaultHeapOptions options) {
  options.poison = true;
  return DefaultHeap::Create(options);
}

std::unique_ptr<Runtime> CreateRuntime(Options options, const Stubs& stubs,
                                       std::shared_ptr<Heap> heap) {
  options.transition = stubs.transition;
  options.heap = std::move(heap);
  // A loaded machine must not look like a thread that never stops.
  if (options.suspend_timeout == Options().suspend_timeout) options.suspend_timeout *= 20;
  return Must(Runtime::Create(std::move(options)));
}

}  // namespace

const Stubs& StubsNamed(std::string_view name) {
  static constexpr Stubs kAll[] = {{"membarrier", &membarrier_table, Transition::kMembarrier},
                                   {"fence", &fence_table, Transition::kFence, &fence_array_table},
                                   {"cas", &cas_table, Transition::kCas, &cas_array_table},
                                   {"call", &call_table, Transition::kFence, &call_array_table},
                                   {"generic", &call_table, Transition::kFence},
                                   {"array", &array_table, Transition::kMembarrier}};
  for (const Stubs& stubs : kAll) {
    if (stubs.name == name) return stubs;
  }
  Die("the stubs are membarrier, fence, cas, call, generic or array, not " + std::string(name));
}

void Die(const std::string& message) {
  std::fprintf(stderr, "%s\n", message.c_str());
  std::abort();
}

std::string TakeException(JNIEnv* env) {
  jthrowable exception = env->ExceptionOccurred();
  if (!exception) return "none";
  env->ExceptionClear();
  env->PushLocalFrame(2);
  jmethodID to_string =
      env->GetMethodID(env->FindClass("java/lang/Throwable"), "toString", "()Ljava/lang/String;");
  std::string text = Text(env, env->CallObjectMethod(exception, to_string));
  env->PopLocalFrame(nullptr);
  env->DeleteLocalRef(exception);
  return text;
}

std::string Text(JNIEnv* env, jobject string) {
  if (!string) return "null";
  const char* chars = env->GetStringUTFChars(static_cast<jstring>(string), nullptr);
  if (!chars) return "no string";
  std::string text = chars;
  env->ReleaseStringUTFChars(static_cast<jstring>(string), chars);
  return text;
}

TestVm::TestVm(Options options, const Stubs& stubs, DefaultHeapOptions heap_options)
    : heap(PoisoningHeap(heap_options)),
      runtime(CreateRuntime(std::move(options), stubs, heap)),
      thread(*Must(runtime->Attach("main"))) {
  Link(*stubs.table);
  if (stubs.array_twin) Must(runtime->Link(thread, *stubs.array_twin));
  for (const char* run : {"t/Normal.run", "t/Fast.run"}) {
    runtime->Bind(Native(run), reinterpret_cast<gangway_code>(RunNextBody));
  }
}

void TestVm::Link(const gangway_table& table) {
  for (MethodRecord* record : Must(runtime->Link(thread, table))) natives_.push_back(record);
}

const MethodRecord& TestVm::Native(std::string_view start) const {
  const MethodRecord* found = nullptr;
  for (const MethodRecord* record : natives_) {
    const Method& method = record->method();
    if (!start.starts_with(method.class_name)) continue;
    if (!(method.class_name + "." + method.name + method.descriptor).starts_with(start)) continue;
    if (found) Die("several natives start with " + std::string(start));
    found = record;
  }
  if (!found) Die("no native starts with " + std::string(start));
  return *found;
}

void TestVm::RunNative(std::string_view owner, const std::function<void(JNIEnv*)>& body) const {
  next_body = &body;
  Thread::Current()->Call(Native(std::string(owner) + ".run"));
}

const MethodRecord& TestVm::Define(const Method& method, ManagedFunction body) const {
  return *Must(runtime->DefineMethod(method, std::move(body)));
}

std::ostream& operator<<(std::ostream& out, const Variant& variant) {
  return out << variant.stubs << "_" << variant.owner + 2 << (variant.is_harsh ? "_harsh" : "");
}

std::vector<Variant> VariantsOf(std::initializer_list<const char*> stubs) {
  std::vector<Variant> variants;
  for (const char* name : stubs) {
    for (const char* owner : {"t/Normal", "t/Fast"}) {
      for (const bool is_harsh : {false, true}) variants.push_back({name, owner, is_harsh});
    }
  }
  return variants;
}

}  // namespace gangway::host
