// The slow paths that stubs call. HotSpot exports none of its own, but every JNI function stops for
// safepoints and handshakes on its way into the VM, so these are made of JNI calls.
#pragma once

#include <jni.h>

#include "vm_layout.h"

namespace gangway::hotspot {

// Comes before the rest. The layout must live as long as the process.
void StartTransitions(const VmLayout& vm);

// From either state, makes the thread run as Java code does, with no safepoint in progress. Until
// its next JNI call, no object moves.
void EnterJavaState(JNIEnv* env);
void EnterNativeState(JNIEnv* env);

// The entry points `suspend` and `decode_handle`.
void FinishNativeCall(void* thread);
void* DecodeWeakHandle(void* thread, jobject handle);

}  // namespace gangway::hotspot
