// What libraries find in libjvm.so: the Invocation API, and what the JDK's own take from HotSpot.
#include "invocation.h"

#include <algorithm>
#include <chrono>
#include <cstdarg>
#include <cstdio>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "failures.h"
#include "library.h"
#include "private_functions.h"
#include "threads/host_thread.h"

namespace gangway::host {
namespace {

void RefusePrivateFunction(std::string_view name) {
  HostThread* thread = HostThread::Current();
  if (!thread) Fatal(name);
  const ScopedRunnable runnable(*thread);
  thread->RaiseIfNoMemory([&] {
    thread->Raise("java/lang/UnsupportedOperationException",
                  std::string(name) + " needs a real JVM");
  });
}

// Most are the bodies of natives, so the exception goes to their callers.
template <size_t kIndex>
uint64_t PrivateFunction() {
  RefusePrivateFunction(kPrivateJvmFunctions[kIndex]);
  return 0;
}

template <typename Function>
os::ExportedFunction Exported(std::string_view name, Function* function) {
  return {name, reinterpret_cast<void (*)()>(function)};
}

template <size_t... kIndices>
void AddPrivateFunctions(std::vector<os::ExportedFunction>& functions,
                         std::index_sequence<kIndices...>) {
  constexpr uint64_t (*kBodies[])() = {PrivateFunction<kIndices>...};
  for (size_t i = 0; i < std::size(kBodies); ++i) {
    functions.push_back(Exported(kPrivateJvmFunctions[i], kBodies[i]));
  }
}

template <typename Clock, typename Unit>
jlong TimeIn(JNIEnv*, jclass) {
  return std::chrono::duration_cast<Unit>(Clock::now().time_since_epoch()).count();
}

// Unlike C's, these give -1 for a text that is cut short.
int FormatFromList(char* out, size_t size, const char* format, va_list list) {
  const int length = std::vsnprintf(out, size, format, list);
  return static_cast<size_t>(length) < size ? length : -1;
}

int Format(char* out, size_t size, const char* format, ...) {
  va_list list;
  va_start(list, format);
  const int length = FormatFromList(out, size, format, list);
  va_end(list);
  return length;
}

using RawMonitor = std::recursive_mutex;

jint EnterRawMonitor(RawMonitor* monitor) {
  monitor->lock();
  return 0;
}

}  // namespace

Status LoadJvmLibrary() {
  static constinit bool is_loaded = false;
  if (is_loaded) return {};
  namespace chrono = std::chrono;
  std::vector<os::ExportedFunction> functions = {
      Exported("JNI_CreateJavaVM", JNI_CreateJavaVM),
      Exported("JNI_GetCreatedJavaVMs", JNI_GetCreatedJavaVMs),
      Exported("JNI_GetDefaultJavaVMInitArgs", JNI_GetDefaultJavaVMInitArgs),
      Exported(
          "JVM_ActiveProcessorCount",
          +[] { return std::max(std::thread::hardware_concurrency(), 1U); }),
      Exported("JVM_CurrentTimeMillis", TimeIn<chrono::system_clock, chrono::milliseconds>),
      Exported("JVM_FindLibraryEntry", os::FindSymbol),
      Exported("JVM_NanoTime", TimeIn<chrono::steady_clock, chrono::nanoseconds>),
      Exported(
          "JVM_NativePath", +[](char* path) { return path; }),
      Exported(
          "JVM_RawMonitorCreate", +[] { return new (std::nothrow) RawMonitor; }),
      Exported(
          "JVM_RawMonitorDestroy", +[](RawMonitor* monitor) { delete monitor; }),
      Exported("JVM_RawMonitorEnter", EnterRawMonitor),
      Exported(
          "JVM_RawMonitorExit", +[](RawMonitor* monitor) { monitor->unlock(); }),
      Exported("jio_fprintf", std::fprintf),
      Exported("jio_vfprintf", std::vfprintf),
      Exported("jio_snprintf", Format),
      Exported("jio_vsnprintf", FormatFromList),
  };
  AddPrivateFunctions(functions, std::make_index_sequence<std::size(kPrivateJvmFunctions)>());
  Status loaded = os::LoadMadeLibrary("libjvm.so", "SUNWprivate_1.1", functions);
  is_loaded = static_cast<bool>(loaded);
  return loaded;
}

}  // namespace gangway::host
