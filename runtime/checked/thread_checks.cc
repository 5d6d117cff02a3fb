#include "thread_checks.h"

#include <string>

#include "host_runtime.h"
#include "reports.h"
#include "threads/host_thread.h"
#include "validity.h"

namespace gangway::host {
namespace {

const char* DescribeStale(HandleTag tag) {
  switch (tag) {
    case HandleTag::kGlobal: return "a global reference that was deleted, or is another runtime's";
    case HandleTag::kWeak: return "a weak reference that was deleted, or is another runtime's";
    case HandleTag::kLocal: return "a local reference that is stale, or is another thread's";
    case HandleTag::kSlot: break;
  }
  return "an argument of a call that has returned, another thread's, or no reference at all";
}

void CheckWhatIsHeld(HostThread& thread, const ThreadChecks::Native& native) {
  for (const void* buffer : native.buffers) thread.host().ledger.CheckBuffer(thread, buffer);
  if (native.monitors != 0) {
    Report(thread, Severity::kSuspect, "MonitorEnter", "took a monitor that is held at the return");
  }
}

}  // namespace

bool CheckHandle(HostThread& thread, std::string_view user, jobject handle) {
  if (!handle) return true;
  if (!thread.IsLive(handle)) {
    return ReportMisuse(thread, user, std::string("uses ") + DescribeStale(TagOf(handle)));
  }
  const ThreadChecks::Native* native = thread.checks.Find(thread.top_frame());
  return !native || !native->deleted_arguments.contains(handle) ||
         ReportMisuse(thread, user, "uses an argument that was given to DeleteLocalRef");
}

Object* CheckedResult(HostThread& thread, jobject handle) {
  Object* const object = CheckHandle(thread, "the result", handle) ? thread.Get(handle) : nullptr;
  const MethodRecord& native = **thread.top_frame();
  if (!object || !native.shape().is_method()) return object;
  const std::string_view descriptor = native.method().descriptor;
  const std::string_view wanted = ClassNameIn(TypesIn(descriptor).back());
  const Class& type = thread.heap().ClassOf(object);
  if (MayBeSubtype(thread.host().classes, type, wanted)) return object;
  ReportMisuse(thread, "the result", "is a " + type.name + ", not a " + std::string(wanted));
  return nullptr;
}

void CheckReturn(HostThread& thread) {
  ThreadChecks& checks = thread.checks;
  checks.unchecked_call = nullptr;
  const void* const frame = thread.top_frame();
  decltype(checks.natives)::node_type native;
  if (frame) native = checks.natives.extract(frame);
  IfMemoryAllows([&] {
    auto& sections = checks.critical_sections;
    while (!sections.empty() && sections.back().frame == frame) {
      const char* const function = checks.left_open.emplace_back(sections.back()).function;
      sections.pop_back();
      ReportMisuse(thread, function, "began a critical section that was left open");
    }
    if (native) CheckWhatIsHeld(thread, native.mapped());
    thread.host().ledger.ReportLosses(thread.host());
  });
}

void CheckThreadExit(HostThread& thread) {
  if (!thread.checks.must_detach) return;
  CheckReturn(thread);
  IfMemoryAllows([&] {
    Report(thread, Severity::kSuspect, "DetachCurrentThread", "was not called before its end");
  });
}

}  // namespace gangway::host
