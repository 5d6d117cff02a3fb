#pragma once

#include <jni.h>

#include <string_view>

#include <gangway/method.h>

namespace gangway::hotspot {

// Looks where HotSpot does: for the short name and then the long one, in the libraries of the
// class's loader and then in those of agents. If it returns null, an exception may be pending.
const void* LookUpNative(JNIEnv* env, jobject loader, const Method& method,
                         std::string_view prefix);

// The method's JavaCritical_ function, in the library whose Java_ function this is, or else null.
// Any other function that a program registers may do something else, and so has no twin.
const void* CriticalTwinOf(const void* function, const Method& method);

}  // namespace gangway::hotspot
