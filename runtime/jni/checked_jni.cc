#include "checked_jni.h"

#include <algorithm>

#include "host_runtime.h"
#include "text.h"

namespace gangway::host {
namespace {

// "Exception Handling", in chapter 2 of the JNI specification.
bool MayRunWithException(std::string_view function) {
  constexpr std::string_view kPrefixes[] = {"Exception",   "Release",        "Delete",
                                            "MonitorExit", "PushLocalFrame", "PopLocalFrame",
                                            "FatalError"};
  return std::ranges::any_of(kPrefixes,
                             [&](std::string_view p) { return function.starts_with(p); });
}

const char* DescribeStale(HandleTag tag) {
  switch (tag) {
    case HandleTag::kGlobal: return "a global reference that was deleted, or is another runtime's";
    case HandleTag::kWeak: return "a weak reference that was deleted, or is another runtime's";
    case HandleTag::kLocal: return "a local reference that is stale, or is another thread's";
    case HandleTag::kSlot: break;
  }
  return "an argument of a call that has returned, another thread's, or no reference at all";
}

}  // namespace

// The walk is of the caller's own frames, whose methods no collector writes.
bool ReportMisuse(HostThread& thread, std::string_view function, const std::string& fault) {
  HostThread* caller = HostThread::Current();
  const MethodRecord* method = caller ? caller->InnermostMethod() : nullptr;
  const std::string where = method   ? "in " + ToString(method->method())
                            : caller ? "on thread " + Quoted(caller->name())
                                     : "on a thread that is not attached";
  thread.host().options.on_misuse("JNI misuse " + where + ": " + std::string(function) + " " +
                                  fault);
  return false;
}

bool CheckThread(HostThread& owner, std::string_view function) {
  if (&owner == HostThread::Current()) return true;
  // There is no thread on which to raise an OutOfMemoryError, and this message needs no memory.
  if (!IfMemoryAllows([&] {
        ReportMisuse(owner, function, "was given the JNIEnv of thread " + Quoted(owner.name()));
      })) {
    owner.host().options.on_misuse("JNI misuse");
  }
  return false;
}

bool CheckHandle(HostThread& thread, std::string_view user, jobject handle) {
  return !handle || thread.IsLive(handle) ||
         ReportMisuse(thread, user, std::string("uses ") + DescribeStale(TagOf(handle)));
}

bool CheckCall(HostThread& thread, std::string_view function,
               std::initializer_list<jobject> handles) {
  if (thread.exception() && !MayRunWithException(function)) {
    return ReportMisuse(
        thread, function,
        "was called with an exception pending: " + thread.host().Describe(thread.exception()));
  }
  if (function == "GetObjectRefType") return true;  // It is how a native asks about a bad one.
  return std::ranges::all_of(handles, [&](jobject h) { return CheckHandle(thread, function, h); });
}

void ReportTolerated(HostThread& thread, std::string_view function, const std::string& fault) {
  if (thread.host().only_warns_of_tolerated_misuse) {
    thread.host().Warn("JNI misuse: " + std::string(function) + " " + fault);
  } else {
    ReportMisuse(thread, function, fault);
  }
}

}  // namespace gangway::host
