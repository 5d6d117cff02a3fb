// How checked mode says what it has found. None of these is a safepoint, and each may throw
// std::bad_alloc.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace gangway::host {

class HostRuntime;
class HostThread;

enum class Severity : uint8_t {
  kMisuse,   // To on_misuse.
  kSlip,     // A misuse that HotSpot lets pass. Under -Xcheck:jni it is a warning.
  kSuspect,  // It is legal, so it is only ever a warning.
};

// "JNI misuse `place`: `function` `fault`". A warning is given once.
void ReportAt(HostRuntime& host, Severity severity, const std::string& place,
              std::string_view function, const std::string& fault);

// The place is the caller's, whichever `thread` is.
void Report(HostThread& thread, Severity severity, std::string_view function,
            const std::string& fault);

// Returns false.
bool ReportMisuse(HostThread& thread, std::string_view function, const std::string& fault);

// For an error that the runtime raises because it cannot do what a JVM would, and that a native
// may clear. Outside checked mode this does nothing.
void ReportUnrunnable(HostThread& thread, const std::string& message);

}  // namespace gangway::host
