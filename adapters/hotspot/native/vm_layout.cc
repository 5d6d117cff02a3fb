#include "vm_layout.h"

#include <dlfcn.h>

#include <initializer_list>
#include <string>
#include <string_view>

#include "java_half.h"

namespace gangway::hotspot {
namespace {

// The tables that HotSpot exports for its serviceability agent, and those of JVMCI. A lookup that
// fails gives zero, and is remembered.
class VmTables {
 public:
  VmTables(JNIEnv* env, void* libjvm) : env_(env), libjvm_(libjvm) {}

  const std::string& missing() const { return missing_; }

  int64_t Offset(const char* type, const char* field) {
    return Field<int64_t>(type, field, "Offset");
  }
  int32_t StaticInt(const char* type, const char* field) {
    const auto* address = Field<const int32_t*>(type, field, "Address");
    return address ? *address : 0;
  }
  int64_t Size(const char* type) { return Find<int64_t>("Type", {{"TypeName", type}}, "Size"); }
  int32_t Constant(const char* name) {
    return Find<int32_t>("IntConstant", {{"Name", name}}, "Value");
  }

  // The offset of a field, or the value of a static one.
  int64_t Jvmci(const char* name) {
    const int64_t value = JvmciField(env_, name);
    if (value < 0) missing_ = name;
    return value;
  }

 private:
  struct Key {
    const char* column;
    std::string_view text;
  };

  template <typename T>
  T Field(const char* type, const char* field, const char* column) {
    return Find<T>("Struct", {{"TypeName", type}, {"FieldName", field}}, column);
  }

  // A table's own layout is exported too. Its last row has no name.
  template <typename T>
  T Find(const std::string& table, std::initializer_list<Key> keys, const char* column) {
    auto place = [&](const char* name) { return Exported(table + "Entry" + name + "Offset"); };
    const int64_t stride = Exported(table + "EntryArrayStride");
    const int64_t name_at = place(keys.begin()->column);
    const int64_t last_at = place(std::rbegin(keys)->column);
    const int64_t value_at = place(column);
    char* row = reinterpret_cast<char*>(Exported(table + "s"));
    for (; missing_.empty() && FieldAt<const char*>(row, name_at); row += stride) {
      if (keys.begin()->text == FieldAt<const char*>(row, name_at) &&
          std::rbegin(keys)->text == FieldAt<const char*>(row, last_at)) {
        return FieldAt<T>(row, value_at);
      }
    }
    if (missing_.empty()) missing_ = std::rbegin(keys)->text;
    return {};
  }

  int64_t Exported(const std::string& name) {
    const std::string symbol = "gHotSpotVM" + name;
    const void* address = libjvm_ ? dlsym(libjvm_, symbol.c_str()) : nullptr;
    if (!address) missing_ = symbol;
    return address ? *static_cast<const int64_t*>(address) : 0;
  }

  JNIEnv* env_;
  void* libjvm_;
  std::string missing_;
};

// A program that embeds the VM need not have made its symbols global.
void* OpenLibjvm(JNIEnv* env) {
  JavaVM* vm = nullptr;
  env->GetJavaVM(&vm);
  Dl_info info;
  return dladdr(vm, &info) != 0 ? dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : nullptr;
}

// No table has this stub, but JVMTI lists the VM's generated code by name, on the asking thread.
uintptr_t FindForwardException(jvmtiEnv* jvmti) {
  static thread_local uintptr_t found = 0;
  jvmtiEventCallbacks callbacks{};
  callbacks.DynamicCodeGenerated = [](jvmtiEnv*, const char* name, const void* code, jint) {
    if (std::string_view(name) == "forward exception") found = reinterpret_cast<uintptr_t>(code);
  };
  jvmtiCapabilities needs{};
  needs.can_generate_compiled_method_load_events = 1;
  jvmti->AddCapabilities(&needs);
  jvmti->SetEventCallbacks(&callbacks, sizeof callbacks);
  jvmti->SetEventNotificationMode(JVMTI_ENABLE, JVMTI_EVENT_DYNAMIC_CODE_GENERATED, nullptr);
  jvmti->GenerateEvents(JVMTI_EVENT_DYNAMIC_CODE_GENERATED);
  jvmti->SetEventNotificationMode(JVMTI_DISABLE, JVMTI_EVENT_DYNAMIC_CODE_GENERATED, nullptr);
  return found;
}

void ReadThread(VmTables& tables, VmLayout& vm) {
  vm.jni_env = tables.Jvmci("JavaThread::_jni_environment");
  vm.state = tables.Offset("JavaThread", "_thread_state");
  vm.poll_word = tables.Jvmci("JavaThread::_poll_data") +
                 tables.Jvmci("SafepointMechanism::ThreadData::_polling_word");
  vm.suspend_flags = tables.Offset("JavaThread", "_suspend_flags");
  // The state is the one member of StackOverflow before the limit.
  vm.guard_state = tables.Jvmci("JavaThread::_stack_overflow_state._stack_overflow_limit") - 8;
  vm.exception = tables.Offset("ThreadShadow", "_pending_exception");
  const int64_t anchor = tables.Offset("JavaThread", "_anchor");
  vm.last_java_sp = anchor + tables.Offset("JavaFrameAnchor", "_last_Java_sp");
  vm.last_java_pc = anchor + tables.Offset("JavaFrameAnchor", "_last_Java_pc");
  vm.active_handles = tables.Offset("Thread", "_active_handles");
  vm.handles_top = tables.Offset("JNIHandleBlock", "_top");
  vm.in_java = tables.Constant("_thread_in_Java");
  vm.in_native = tables.Constant("_thread_in_native");
  vm.async_exception_flag = tables.Constant("JavaThread::_has_async_exception");
}

void ReadMetadata(VmTables& tables, VmLayout& vm) {
  vm.method_code = tables.Offset("Method", "_code");
  vm.method_native = tables.Size("Method");
  vm.klass_of_mirror = tables.StaticInt("java_lang_Class", "_klass_offset");
  vm.mirror_of_klass = tables.Offset("Klass", "_java_mirror") + tables.Offset("OopHandle", "_obj");
}

constexpr jint kProbeLength = 77;

// Where the VM itself shows a native the elements, or 0 if that is not just after the length.
// Checked JNI, for one, gives a guarded copy.
int32_t ElementsOffset(JNIEnv* env, jarray array, int32_t length_offset) {
  void* const elements = array ? env->GetPrimitiveArrayCritical(array, nullptr) : nullptr;
  if (!elements) return 0;
  void* const object = FieldAt<void*>(array, 0);
  const auto offset = reinterpret_cast<intptr_t>(elements) - reinterpret_cast<intptr_t>(object);
  const bool fits = offset > length_offset && offset <= length_offset + 8 &&
                    FieldAt<jint>(object, length_offset) == kProbeLength;
  env->ReleasePrimitiveArrayCritical(array, elements, JNI_ABORT);
  return fits ? static_cast<int32_t>(offset) : 0;
}

// The length follows the mark word and the class, which may be compressed.
void MeasureArrays(JNIEnv* env, VmLayout& vm) {
  for (const int32_t length : {12, 16}) {
    const int32_t elements = ElementsOffset(env, env->NewByteArray(kProbeLength), length);
    if (elements == 0 || elements != ElementsOffset(env, env->NewLongArray(kProbeLength), length)) {
      continue;
    }
    vm.array_length = length;
    vm.array_elements = elements;
  }
}

}  // namespace

Result<VmLayout> VmLayout::Read(JNIEnv* env, jvmtiEnv* jvmti) {
  VmTables tables(env, OpenLibjvm(env));
  VmLayout vm;
  ReadThread(tables, vm);
  ReadMetadata(tables, vm);
  vm.inline_cache_miss = tables.Jvmci("CompilerToVM::Data::SharedRuntime_ic_miss_stub");
  vm.resolve_call_again =
      tables.Jvmci("CompilerToVM::Data::SharedRuntime_handle_wrong_method_stub");
  if (!tables.missing().empty()) return Error{"this VM does not export " + tables.missing()};
  vm.no_function = FieldAt<void*>(FieldAt<void*>(UnboundMethod(), 0), vm.method_native);
  vm.forward_exception = FindForwardException(jvmti);
  if (vm.forward_exception == 0) return Error{"this VM has no stub named 'forward exception'"};

  if (FieldAt<uint32_t>(env, vm.state - vm.jni_env) != vm.in_native ||
      FieldAt<uint32_t>(env, vm.guard_state - vm.jni_env) != kGuardPagesArmed) {
    return Error{"this VM's threads are not laid out as OpenJDK 17's are"};
  }
  MeasureArrays(env, vm);
  return vm;
}

}  // namespace gangway::hotspot
