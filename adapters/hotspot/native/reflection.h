// What JVMTI says of classes and methods. JNI's own lookups would initialise the class.
#pragma once

#include <jni.h>
#include <jvmti.h>

#include <string>
#include <vector>

#include <gangway/method.h>

namespace gangway::hotspot {

std::vector<jclass> LoadedClasses(jvmtiEnv* jvmti);

// Null once the VM is shutting down.
jclass HolderOf(jvmtiEnv* jvmti, jmethodID id);
jobject LoaderOf(jvmtiEnv* jvmti, jclass type);

// With slashes. Empty for an array.
std::string NameOf(jvmtiEnv* jvmti, jclass type);

// None until the class is prepared.
std::vector<jmethodID> NativeMethodsOf(jvmtiEnv* jvmti, jclass holder);

// As a normal method.
Method Describe(jvmtiEnv* jvmti, jclass holder, jmethodID id);

}  // namespace gangway::hotspot
