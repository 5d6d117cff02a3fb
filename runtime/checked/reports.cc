#include "reports.h"

#include "host_runtime.h"
#include "text.h"
#include "threads/host_thread.h"

namespace gangway::host {
namespace {

// The walk is of the caller's own frames, whose methods no collector writes.
std::string CallersPlace() {
  HostThread* caller = HostThread::Current();
  if (!caller) return "on a thread that is not attached";
  const MethodRecord* method = caller->InnermostMethod();
  return method ? "in " + ToString(method->method()) : "on thread " + Quoted(caller->name());
}

}  // namespace

void ReportAt(HostRuntime& host, Severity severity, const std::string& place,
              std::string_view function, const std::string& fault) {
  const std::string message = (severity == Severity::kSuspect ? "possible " : "") +
                              ("JNI misuse " + place + ": ").append(function) + " " + fault;
  if (severity == Severity::kMisuse || (severity == Severity::kSlip && !host.only_warns_of_slips)) {
    host.options.on_misuse(message);
  } else if (host.ledger.IsNewWarning(message)) {
    host.Warn(message);
  }
}

void Report(HostThread& thread, Severity severity, std::string_view function,
            const std::string& fault) {
  ReportAt(thread.host(), severity, CallersPlace(), function, fault);
}

bool ReportMisuse(HostThread& thread, std::string_view function, const std::string& fault) {
  Report(thread, Severity::kMisuse, function, fault);
  return false;
}

void ReportUnrunnable(HostThread& thread, const std::string& message) {
  if (thread.checked()) thread.host().options.on_misuse("error " + CallersPlace() + ": " + message);
}

}  // namespace gangway::host
