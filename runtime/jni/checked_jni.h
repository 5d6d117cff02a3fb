// Checked mode. Each check reports what it finds, with the method that did it, and returns false.
#pragma once

#include <initializer_list>
#include <string>
#include <string_view>

#include "threads/host_thread.h"

namespace gangway::host {

// "JNI misuse in METHOD: `function` `fault`". The method is the caller's, whichever `thread` is.
bool ReportMisuse(HostThread& thread, std::string_view function, const std::string& fault);

// Before `owner` is touched in any other way.
bool CheckThread(HostThread& owner, std::string_view function);

// These need a runnable thread. Null handles pass.
bool CheckHandle(HostThread& thread, std::string_view user, jobject handle);
bool CheckCall(HostThread& thread, std::string_view function,
               std::initializer_list<jobject> handles);

// For what JVMs let libraries do, so that the function goes on afterwards.
void ReportTolerated(HostThread& thread, std::string_view function, const std::string& fault);

}  // namespace gangway::host
