#pragma once

#include <jni.h>

#include <gangway/host/runtime.h>
#include <gangway/result.h>

namespace gangway::host {

// A runtime's options, with its class path open, from those of JNI_CreateJavaVM.
Result<Options> ReadVmOptions(const JavaVMInitArgs& arguments);

}  // namespace gangway::host
