// The functions of a JNIEnv.
#pragma once

#include <jni.h>

namespace gangway::host {

inline constexpr jint kJniVersion = 24 << 16;

// That version's functions, whichever jni.h this is built with.
struct JniTable : JNINativeInterface_ {
#ifndef JNI_VERSION_19
  jboolean (*IsVirtualThread)(JNIEnv*, jobject);
#endif
#ifndef JNI_VERSION_24
  jlong (*GetStringUTFLengthAsLong)(JNIEnv*, jstring);
#endif
};

struct JniTables {
  JniTable attached;
  JniTable inspected;  // For checked mode and the log. They go on to those above.
  JniTable detached;   // For a JNIEnv that has outlived its thread. They do nothing.
};

const JniTables& JniFunctions();

// Each fills the slots that one file implements.
void AddArrayFunctions(JniTables& tables);
void AddBufferFunctions(JniTables& tables);
void AddClassFunctions(JniTables& tables);
void AddExceptionFunctions(JniTables& tables);
void AddFieldFunctions(JniTables& tables);
void AddMemberFunctions(JniTables& tables);
void AddReferenceFunctions(JniTables& tables);
void AddStringFunctions(JniTables& tables);

void CallReservedSlot();

}  // namespace gangway::host
