// What libraries find in libjvm.so: the Invocation API, and what the JDK's own take from HotSpot.
#include "invocation.h"

#include <algorithm>
#include <chrono>
#include <cstdarg>
#include <cstdio>
#include <mutex>
#include <thread>

#include "failures.h"
#include "library.h"
#include "private_functions.h"
#include "threads/host_thread.h"

namespace gangway::host {
namespace {

// Most are the bodies of natives, so the exception goes to their callers.
[[gnu::noinline]] uint64_t RefusePrivateFunction(const char* name) {
  HostThread* thread = HostThread::Current();
  if (!thread) Fatal(name);
  const ScopedRunnable runnable(*thread);
  thread->RaiseIfNoMemory([&] {
    thread->Raise("java/lang/UnsupportedOperationException",
                  std::string(name) + " needs a real JVM");
  });
  return 0;
}

template <typename Clock, typename Unit>
jlong TimeIn() {
  return std::chrono::duration_cast<Unit>(Clock::now().time_since_epoch()).count();
}

using RawMonitor = std::recursive_mutex;

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): the names are HotSpot's.
extern "C" {

#define GANGWAY_REFUSE(name) \
  uint64_t JVM_##name() { return RefusePrivateFunction("JVM_" #name); }
GANGWAY_EACH_PRIVATE_FUNCTION(GANGWAY_REFUSE)

unsigned JVM_ActiveProcessorCount() { return std::max(std::thread::hardware_concurrency(), 1U); }
jlong JVM_CurrentTimeMillis() {
  return TimeIn<std::chrono::system_clock, std::chrono::milliseconds>();
}
jlong JVM_NanoTime() { return TimeIn<std::chrono::steady_clock, std::chrono::nanoseconds>(); }
void* JVM_FindLibraryEntry(void* library, const char* name) {
  return os::FindSymbol(library, name);
}
char* JVM_NativePath(char* path) { return path; }

RawMonitor* JVM_RawMonitorCreate() { return new (std::nothrow) RawMonitor; }
void JVM_RawMonitorDestroy(RawMonitor* monitor) { delete monitor; }
jint JVM_RawMonitorEnter(RawMonitor* monitor) { return monitor->lock(), 0; }
void JVM_RawMonitorExit(RawMonitor* monitor) { monitor->unlock(); }

int jio_vfprintf(std::FILE* file, const char* format, va_list list) {
  return std::vfprintf(file, format, list);
}

int jio_fprintf(std::FILE* file, const char* format, ...) {
  va_list list;
  va_start(list, format);
  const int length = std::vfprintf(file, format, list);
  va_end(list);
  return length;
}

// Unlike C's, these two give -1 for a text that is cut short.
int jio_vsnprintf(char* out, size_t size, const char* format, va_list list) {
  const int length = std::vsnprintf(out, size, format, list);
  return static_cast<size_t>(length) < size ? length : -1;
}

int jio_snprintf(char* out, size_t size, const char* format, ...) {
  va_list list;
  va_start(list, format);
  const int length = jio_vsnprintf(out, size, format, list);
  va_end(list);
  return length;
}

}  // extern "C"
// NOLINTEND(readability-identifier-naming)

#define GANGWAY_EXPORT(name) {#name, reinterpret_cast<void (*)()>(name)},
#define GANGWAY_EXPORT_JVM(name) GANGWAY_EXPORT(JVM_##name)

Status LoadJvmLibrary() {
  static constinit bool is_loaded = false;
  if (is_loaded) return {};
  // clang-format off
  const os::ExportedFunction functions[] = {
      GANGWAY_EXPORT(JNI_CreateJavaVM) GANGWAY_EXPORT(JNI_GetCreatedJavaVMs)
      GANGWAY_EXPORT(JNI_GetDefaultJavaVMInitArgs) GANGWAY_EXPORT(JVM_ActiveProcessorCount)
      GANGWAY_EXPORT(JVM_CurrentTimeMillis) GANGWAY_EXPORT(JVM_NanoTime)
      GANGWAY_EXPORT(JVM_FindLibraryEntry) GANGWAY_EXPORT(JVM_NativePath)
      GANGWAY_EXPORT(JVM_RawMonitorCreate) GANGWAY_EXPORT(JVM_RawMonitorDestroy)
      GANGWAY_EXPORT(JVM_RawMonitorEnter) GANGWAY_EXPORT(JVM_RawMonitorExit)
      GANGWAY_EXPORT(jio_fprintf) GANGWAY_EXPORT(jio_vfprintf)
      GANGWAY_EXPORT(jio_snprintf) GANGWAY_EXPORT(jio_vsnprintf)
      GANGWAY_EACH_PRIVATE_FUNCTION(GANGWAY_EXPORT_JVM)};
  // clang-format on
  Status loaded = os::LoadMadeLibrary("libjvm.so", "SUNWprivate_1.1", functions);
  is_loaded = static_cast<bool>(loaded);
  return loaded;
}

}  // namespace gangway::host
