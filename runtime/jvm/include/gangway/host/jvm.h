// The package gangway-jvm also defines JNI_CreateJavaVM, JNI_GetCreatedJavaVMs and
// JNI_GetDefaultJavaVMInitArgs, for which <jni.h> is enough.
#pragma once

#include <gangway/host/runtime.h>
#include <gangway/result.h>

namespace gangway::host {

// Makes this runtime the process's JVM until it shuts down, as JNI_CreateJavaVM does with its own.
// JNI_GetCreatedJavaVMs then gives it, and libraries that need libjvm.so load. A stand-in keeps
// that name for the life of the process, so no real JVM can start there. It fails if there is
// another.
Status StandInForJvm(Runtime& runtime);

}  // namespace gangway::host
