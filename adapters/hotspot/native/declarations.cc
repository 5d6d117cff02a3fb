#include "declarations.h"

#include <utility>

#include "class_file.h"

namespace gangway::hotspot {

// The JDK's natives may be intrinsics, or entries of the VM with conventions of their own.
bool Declarations::IsOfJdk(JNIEnv* env, jobject loader, std::string_view name) const {
  if (loader && !env->IsSameObject(loader, platform_loader_)) return false;
  const size_t slash = name.rfind('/');
  if (slash == name.npos) return false;
  jobject module = nullptr;
  jvmti_->GetNamedModule(loader, std::string(name.substr(0, slash)).c_str(), &module);
  return module != nullptr;
}

Declarations::OfLoader* Declarations::Find(jobject loader) {
  return loader ? Attachment::Of<OfLoader>(jvmti_, loader) : &of_boot_loader_;
}

Declarations::OfLoader* Declarations::FindOrAdd(jobject loader) {
  const std::lock_guard lock(adding_);
  OfLoader* found = Find(loader);
  return found ? found : Attachment::Attach(jvmti_, loader, std::make_unique<OfLoader>());
}

void Declarations::Note(JNIEnv* env, jobject loader, const char* name,
                        std::string_view class_file) {
  if (name && IsOfJdk(env, loader, name)) return;
  Result<ClassInfo> info = ParseClassFile(class_file);
  if (!info) return;
  std::erase_if(info->methods, [](const MemberInfo& method) {
    return (method.access_flags & kAccessNative) == 0 || method.name == "<clinit>";
  });
  if (info->methods.empty()) return;
  if (OfLoader* classes = FindOrAdd(loader)) {
    const std::lock_guard lock(classes->mutex);
    classes->natives[info->name] = std::move(info->methods);
  }
}

std::vector<MemberInfo> Declarations::NativesOf(jclass holder) {
  OfLoader* classes = Find(LoaderOf(jvmti_, holder));
  if (!classes) return {};
  const std::string name = NameOf(jvmti_, holder);
  const std::lock_guard lock(classes->mutex);
  const auto found = classes->natives.find(name);
  return found == classes->natives.end() ? std::vector<MemberInfo>() : found->second;
}

bool Declarations::MentionsCriticalNative(JNIEnv* env, jclass holder) const {
  if (IsOfJdk(env, LoaderOf(jvmti_, holder), NameOf(jvmti_, holder))) return false;
  jint count = 0;
  jint size = 0;
  JvmtiBuffer<unsigned char> pool(jvmti_);
  jvmti_->GetConstantPool(holder, &count, &size, pool.out());
  const std::string_view bytes(reinterpret_cast<const char*>(pool.get()), size);
  return bytes.find("Ldalvik/annotation/optimization/CriticalNative;") != bytes.npos;
}

}  // namespace gangway::hotspot
