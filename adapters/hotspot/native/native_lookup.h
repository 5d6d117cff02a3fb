#pragma once

#include <jni.h>

#include <gangway/method.h>

namespace gangway::hotspot {

// Looks where HotSpot does: for the short name and then the long one, in the libraries of the
// class's loader and then in those of agents. If it returns null, an exception is pending.
void* LookUpNative(JNIEnv* env, jobject loader, const Method& method);

}  // namespace gangway::hotspot
