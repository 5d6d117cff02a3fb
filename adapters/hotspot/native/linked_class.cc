#include "linked_class.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "transitions.h"

namespace gangway::hotspot {
namespace {

const void* ClassSlotOf(JNIEnv* env, const VmLayout& vm, jclass local) {
  EnterJavaState(env);
  void* klass = FieldAt<void*>(FieldAt<void*>(local, 0), vm.klass_of_mirror);
  EnterNativeState(env);
  return FieldAt<const void*>(klass, vm.mirror_of_klass);
}

Result<CodePages> JniAdaptersOf(const std::vector<LinkedMethod*>& methods) {
  std::vector<CodeBlob> blobs;
  for (const LinkedMethod* method : methods) {
    Result<CodeBlob> blob = method->MakeJniAdapter();
    if (!blob) return blob.error();
    blobs.push_back(*std::move(blob));
  }
  return CodePages::Holding(blobs);
}

}  // namespace

void LinkedClass::Link(JNIEnv* env, const Linker& linker, jclass holder,
                       const std::map<jmethodID, Choice>& choices) {
  const void* class_slot = ClassSlotOf(env, linker.vm, holder);
  auto made = std::make_unique<LinkedClass>();
  for (const auto& [id, choice] : choices) {
    made->methods_.try_emplace(id, linker, id, choice, class_slot);
  }
  made->MakeJniAdapters();
  const bool is_needed =
      std::ranges::any_of(choices, [](const auto& entry) { return entry.second.needs_agent(); });
  LinkedClass* linked = is_needed ? Attach(linker.jvmti, holder, std::move(made)) : made.get();
  if (!linked) return;
  for (auto& [id, method] : linked->methods_) method.Start(env, holder);
}

void LinkedClass::MakeJniAdapters() {
  std::vector<LinkedMethod*> critical;
  for (auto& [id, method] : methods_) {
    if (method.needs_jni_adapter()) critical.push_back(&method);
  }
  const Result<CodePages> pages = JniAdaptersOf(critical);
  if (pages) jni_adapters_ = *pages;
  for (size_t i = 0; i < critical.size(); ++i) {
    critical[i]->UseJniAdapter(pages ? Result<const void*>(pages->entry(i)) : pages.error());
  }
}

LinkedMethod* LinkedClass::Find(jvmtiEnv* jvmti, jclass holder, jmethodID id) {
  LinkedClass* linked = Of(jvmti, holder);
  if (!linked) return nullptr;
  const auto found = linked->methods_.find(id);
  return found == linked->methods_.end() ? nullptr : &found->second;
}

}  // namespace gangway::hotspot
