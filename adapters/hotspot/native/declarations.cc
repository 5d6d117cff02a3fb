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

std::vector<MemberInfo> Declarations::Take(jobject loader, const std::string& class_name) {
  OfLoader* classes = Find(loader);
  if (!classes) return {};
  const std::lock_guard lock(classes->mutex);
  auto entry = classes->natives.extract(class_name);
  return entry ? std::move(entry.mapped()) : std::vector<MemberInfo>();
}

}  // namespace gangway::hotspot
