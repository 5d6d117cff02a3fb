#include "linked_class.h"

#include <span>
#include <string>
#include <utility>

#include "java_half.h"
#include "transitions.h"

namespace gangway::hotspot {
namespace {

// By name and descriptor. JNI's own lookup would initialise the class.
std::map<std::string, jmethodID> NativeMethodsOf(jvmtiEnv* jvmti, jclass holder) {
  jint count = 0;
  JvmtiBuffer<jmethodID> ids(jvmti);
  jvmti->GetClassMethods(holder, &count, ids.out());
  std::map<std::string, jmethodID> natives;
  for (jmethodID id : std::span(ids.get(), count)) {
    jboolean is_native = JNI_FALSE;
    jvmti->IsMethodNative(id, &is_native);
    if (!is_native) continue;
    JvmtiBuffer<char> name(jvmti);
    JvmtiBuffer<char> descriptor(jvmti);
    jvmti->GetMethodName(id, name.out(), descriptor.out(), nullptr);
    natives[Utf8Of(name) + Utf8Of(descriptor)] = id;
  }
  return natives;
}

const void* ClassSlotOf(JNIEnv* env, const VmLayout& vm, jclass local) {
  EnterJavaState(env);
  void* klass = FieldAt<void*>(FieldAt<void*>(local, 0), vm.klass_of_mirror);
  EnterNativeState(env);
  return FieldAt<const void*>(klass, vm.mirror_of_klass);
}

std::string LeftLine(const Method& method, const std::string& why) {
  return "left " + ToString(method) + ": " + why;
}

void ReportChoice(JNIEnv* env, const Choice& choice) {
  if (choice.why_left.empty()) return Report(env, "linked " + ToString(choice.method));
  (choice.is_fault ? Warn : Report)(env, LeftLine(choice.method, choice.why_left));
}

void Fail(Choice& choice, const std::string& why) {
  choice.why_left = why;
  choice.is_fault = true;
}

}  // namespace

void LinkedClass::Link(JNIEnv* env, const Linker& linker, jclass holder,
                       std::vector<Choice> choices) {
  const std::map<std::string, jmethodID> ids = NativeMethodsOf(linker.jvmti, holder);
  const void* class_slot = ClassSlotOf(env, linker.vm, holder);
  auto linked = std::make_unique<LinkedClass>();
  std::vector<std::pair<Choice*, LinkedMethod*>> added;
  for (Choice& choice : choices) {
    if (!choice.why_left.empty() && choice.method.modifiers.kind != Kind::kCritical) continue;
    const auto id = ids.find(choice.method.name + choice.method.descriptor);
    if (id == ids.end()) {
      Fail(choice, "another agent has replaced it");
      continue;
    }
    const auto entry =
        linked->methods_.try_emplace(id->second, linker, id->second, choice, class_slot).first;
    added.emplace_back(&choice, &entry->second);
  }

  Status ready = linked->MakeJniAdapters();
  if (ready && !added.empty() && !Attach(linker.jvmti, holder, std::move(linked))) {
    ready = Error{"the VM cannot tag its class"};
  }
  for (const auto& [choice, method] : added) {
    Status status = ready ? method->AdoptEarlyBinding(env, holder) : ready;
    if (status) status = method->Refresh(env);
    if (!status) Fail(*choice, status.error().message);
  }
  for (const Choice& choice : choices) ReportChoice(env, choice);
}

Status LinkedClass::MakeJniAdapters() {
  std::vector<CodeBlob> blobs;
  for (const auto& [id, method] : methods_) {
    if (!method.is_critical()) continue;
    Result<CodeBlob> blob = method.MakeJniAdapter();
    if (!blob) return blob.error();
    blobs.push_back(*std::move(blob));
  }
  Result<CodePages> pages = CodePages::Holding(blobs);
  if (!pages) return pages.error();
  jni_adapters_ = *std::move(pages);
  size_t next = 0;
  for (auto& [id, method] : methods_) {
    if (method.is_critical()) method.set_jni_adapter(jni_adapters_.entry(next++));
  }
  return {};
}

LinkedMethod* LinkedClass::Find(jmethodID id) {
  const auto found = methods_.find(id);
  return found == methods_.end() ? nullptr : &found->second;
}

void LinkedClass::Refresh(JNIEnv* env) {
  for (auto& [id, method] : methods_) {
    if (const Status status = method.Refresh(env); !status) {
      Report(env, LeftLine(method.method(), status.error().message));
    }
  }
}

void LinkedClass::ReportLostStubs(JNIEnv* env) const {
  for (const auto& [id, method] : methods_) {
    if (!method.has_lost_its_stub()) continue;
    Report(env, "lost " + ToString(method.method()) + ": HotSpot discarded its stub");
  }
}

}  // namespace gangway::hotspot
