#include "reflection.h"

#include "class_info.h"
#include "text.h"

namespace gangway::hotspot {
namespace {

std::string TextOf(const JvmtiBuffer<char>& text) {
  return text.get() ? DecodeModifiedUtf8(text.get()).value_or("") : "";
}

}  // namespace

std::vector<jclass> LoadedClasses(jvmtiEnv* jvmti) {
  jint count = 0;
  JvmtiBuffer<jclass> classes(jvmti);
  jvmti->GetLoadedClasses(&count, classes.out());
  return {classes.get(), classes.get() + count};
}

jclass HolderOf(jvmtiEnv* jvmti, jmethodID id) {
  jclass holder = nullptr;
  jvmti->GetMethodDeclaringClass(id, &holder);
  return holder;
}

jobject LoaderOf(jvmtiEnv* jvmti, jclass type) {
  jobject loader = nullptr;
  jvmti->GetClassLoader(type, &loader);
  return loader;
}

std::string NameOf(jvmtiEnv* jvmti, jclass type) {
  JvmtiBuffer<char> signature(jvmti);
  jvmti->GetClassSignature(type, signature.out(), nullptr);
  const std::string text = TextOf(signature);
  return text.starts_with('L') ? text.substr(1, text.size() - 2) : "";
}

std::vector<jmethodID> NativeMethodsOf(jvmtiEnv* jvmti, jclass holder) {
  jint count = 0;
  JvmtiBuffer<jmethodID> all(jvmti);
  jvmti->GetClassMethods(holder, &count, all.out());
  std::vector<jmethodID> ids(all.get(), all.get() + count);
  std::erase_if(ids, [jvmti](jmethodID id) {
    jboolean is_native = JNI_FALSE;
    jvmti->IsMethodNative(id, &is_native);
    return !is_native;
  });
  return ids;
}

Method Describe(jvmtiEnv* jvmti, jclass holder, jmethodID id) {
  JvmtiBuffer<char> name(jvmti);
  JvmtiBuffer<char> descriptor(jvmti);
  jint flags = 0;
  jvmti->GetMethodName(id, name.out(), descriptor.out(), nullptr);
  jvmti->GetMethodModifiers(id, &flags);
  return {NameOf(jvmti, holder),
          TextOf(name),
          TextOf(descriptor),
          {.is_static = (flags & kAccessStatic) != 0,
           .is_synchronized = (flags & kAccessSynchronized) != 0}};
}

}  // namespace gangway::hotspot
