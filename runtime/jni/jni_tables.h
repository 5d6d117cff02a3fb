// The functions of a JNIEnv.
#pragma once

#include <jni.h>

namespace gangway::host {

#if defined(JNI_VERSION_24)
inline constexpr jint kJniVersion = JNI_VERSION_24;
#elif defined(JNI_VERSION_21)
inline constexpr jint kJniVersion = JNI_VERSION_21;
#else
inline constexpr jint kJniVersion = JNI_VERSION_10;
#endif

struct JniTables {
  JNINativeInterface_ attached;
  JNINativeInterface_ detached;  // For a JNIEnv that has outlived its thread. They do nothing.
};

const JniTables& JniFunctions();

// Each fills the slots that one file implements.
void AddArrayFunctions(JniTables& tables);
void AddClassFunctions(JniTables& tables);
void AddExceptionFunctions(JniTables& tables);
void AddMemberFunctions(JniTables& tables);
void AddReferenceFunctions(JniTables& tables);

void CallReservedSlot();

}  // namespace gangway::host
