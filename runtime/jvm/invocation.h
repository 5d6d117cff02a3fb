// What JNI_CreateJavaVM is made of.
#pragma once

#include <jni.h>

#include <gangway/host/runtime.h>

namespace gangway::host {

// A runtime's options, with its class path open, from those of JNI_CreateJavaVM.
Result<Options> ReadVmOptions(const JavaVMInitArgs& arguments);

// Loads what stands in for libjvm.so, unless this code is in the installed one. One thread at a
// time may call it, and only the first call that succeeds does anything.
Status LoadJvmLibrary();

}  // namespace gangway::host
