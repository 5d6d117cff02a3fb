// What each JNI function asks of its caller. The list has all that HotSpot's jniCheck.cpp and ART's
// check_jni.cc look for, and docs/checked-mode.md says it in words.
#include <algorithm>
#include <cstring>
#include <string>
#include <vector>

#include "checked_call.h"
#include "descriptor.h"
#include "memory_rules.h"
#include "text.h"

namespace gangway::host {
namespace {

constexpr int32_t kGlobalsOnArt = 51200;  // It aborts at one more.

// Classes and exceptions.

void CheckNameOfClass(CheckedCall& c) {
  const std::string name = c.arguments[0].text();
  if (c.host.classes.FindLoaded(name)) return;
  if (name.size() > 2 && name.starts_with('L') && name.ends_with(';')) {
    c.Slip("was given the descriptor " + Quoted(name) + " for a name");
  } else if (!ParseDescriptor(name.starts_with('[') ? "()" + name : "()L" + name + ";", false)) {
    c.Slip("was given " + Quoted(name) + ", which is no name such as java/lang/String or [I");
  }
}

void CheckNoArrayClass(CheckedCall& c) {
  if (c.ClassAt(0).name.starts_with('['))
    c.Refuse("was given the array class " + c.ClassAt(0).name);
}

void CheckThrowNew(CheckedCall& c) {
  const Class& type = c.ClassAt(0);
  if (!type.IsSubtypeOf(*c.host.core.throwable)) {
    c.Refuse("was given " + type.name + ", which is no java/lang/Throwable");
  }
  auto has = [&](const char* descriptor) {
    return c.host.classes.FindMethod(type, "<init>", descriptor) != nullptr;
  };
  const bool has_message = c.arguments[1].pointer != nullptr;
  if (HostClass::From(type).has_constructors && !has("(Ljava/lang/String;)V") &&
      (has_message || !has("()V"))) {
    c.Slip("was given " + type.name + ", which has no constructor " +
           (has_message ? "of a String" : "without parameters"));
  }
}

void NoteExceptionCheck(CheckedCall& c) { c.thread.checks.unchecked_call = nullptr; }

void CheckReflected(CheckedCall& c) {
  const std::string& given = c.TypeAt(0).name;
  const std::string_view kind = std::string_view(c.name).substr(std::strlen("FromReflected"));
  const std::string wanted = std::string("java/lang/reflect/").append(kind);
  if (given == wanted || (kind == "Method" && given == "java/lang/reflect/Constructor")) return;
  c.Refuse("was given a " + given + ", not a " + wanted);
}

void CheckRows(CheckedCall& c) {
  const auto count = static_cast<size_t>(c.arguments[2].integer);
  if (count == 0) return c.Suspect("was given no methods");
  if (!c.arguments[1].pointer) c.Refuse("was given null for its methods");
  for (const JNINativeMethod& row : std::span(&c.At<JNINativeMethod>(1), count)) {
    if (!row.name || !row.signature) c.Refuse("was given a method with a null name or descriptor");
    c.CheckText(row.name);
    c.CheckText(row.signature);
    if (!row.fnPtr) c.Slip("was given a null function for " + Quoted(row.name));
  }
}

// Fields and calls.

void CheckField(CheckedCall& c) {
  const auto& field = c.At<Field>(1);
  auto spelled = [&] {
    return std::string(field.is_static ? "the static field " : "the instance field ") +
           field.owner->name + "." + field.selector->name + ":" + field.selector->descriptor;
  };
  auto as_role = [&] { return "for " + spelled(); };
  if (field.is_static != c.NameHas("Static") || field.type != c.type) {
    c.Refuse("was given " + spelled());
  }
  c.CheckSubtype(field.is_static ? c.ClassAt(0) : c.TypeAt(0), field.owner->name, as_role);
  if (c.type == Type::kReference && c.arguments.size() > 2 && c.ObjectAt(2)) {
    c.CheckSubtype(c.TypeAt(2), ClassNameIn(field.selector->descriptor), as_role);
  }
}

// The method's own come after its ID, unless there is no array to read them from.
void CheckArgumentsOfCall(CheckedCall& c, size_t id) {
  const Method& method = c.At<HostMethod>(id).declaration;
  const auto parameters = c.At<HostMethod>(id).call_shape.parameters();
  if (c.arguments.size() <= id + parameters.size()) c.Refuse("was given null for its arguments");
  std::vector<std::string_view> types;
  for (size_t i = 0; i < parameters.size(); ++i) {
    const size_t index = id + 1 + i;
    c.CheckValue(index, JavaType(parameters[i]));
    if (JavaType(parameters[i]) != Type::kReference || !c.ObjectAt(index)) continue;
    if (types.empty()) types = TypesIn(method.descriptor);
    c.CheckSubtype(c.TypeAt(index), ClassNameIn(types[i]), [&] {
      return "for parameter " + std::to_string(i + 1) + " of " + ToString(method);
    });
  }
}

// Libraries drop the results of calls, and JVMs let them.
void CheckResultType(CheckedCall& c, const HostMethod& method) {
  const Type returned = JavaType(method.call_shape.result());
  if (returned == c.type) return;
  const std::string given = "was given " + ToString(method.declaration);
  if (c.type == Type::kReference) return c.Slip(given + ", which returns no object");
  if (c.type == Type::kVoid) return c.Slip(given + ", which has a result");
  c.Misuse(given + ", which returns another type");
}

void CheckMethodCall(CheckedCall& c) {
  const bool is_static = c.NameHas("Static");
  const size_t id = c.NameHas("Nonvirtual") ? 2 : 1;
  const auto& method = c.At<HostMethod>(id);
  auto as_role = [&] { return "for " + ToString(method.declaration); };
  if (method.declaration.modifiers.is_static != is_static) {
    c.Refuse(std::string("was given ") + (is_static ? "the instance method " : "") +
             ToString(method.declaration));
  }
  if (!is_static) c.CheckSubtype(c.TypeAt(0), method.holder.name, as_role);
  if (is_static || id == 2) c.CheckSubtype(c.ClassAt(id - 1), method.holder.name, as_role);
  CheckArgumentsOfCall(c, id);
  CheckResultType(c, method);
}

void AwaitExceptionCheck(CheckedCall& c) {
  c.thread.checks.unchecked_call = c.name;
  c.thread.checks.unchecked_frame = c.thread.top_frame();
}

void CheckConstruction(CheckedCall& c) {
  CheckNoArrayClass(c);
  const auto& method = c.At<HostMethod>(1);
  if (method.declaration.name != "<init>") {
    c.Refuse("was given " + ToString(method.declaration) + ", which is no constructor");
  }
  c.CheckSubtype(c.ClassAt(0), method.holder.name,
                 [&] { return "for " + ToString(method.declaration); });
  CheckArgumentsOfCall(c, 1);
}

// References and monitors.

template <jobjectRefType kWanted>
void CheckDeletion(CheckedCall& c) {
  constexpr const char* kKinds[] = {"", "local", "global", "weak"};
  jobject handle = c.arguments[0].handle();
  if (!handle) return;
  const jobjectRefType given = RefTypeOf(handle);
  if (given != kWanted) c.Refuse(std::string("was given a ") + kKinds[given] + " reference");
  if (given == JNIGlobalRefType) --c.host.ledger.global_references;
  if (c.thread.top_frame() && TagOf(handle) == HandleTag::kSlot &&
      handle != c.host.OutOfMemoryHandle()) {
    IfMemoryAllows([&] { c.native().deleted_arguments.insert(handle); });
  }
}

void CountGlobals(CheckedCall& c) {
  if (!c.result.pointer || c.host.ledger.global_references++ != kGlobalsOnArt) return;
  IfMemoryAllows(
      [&] { c.Suspect("made more than " + std::to_string(kGlobalsOnArt) + " global references"); });
}

// JNI lets a native ask about a bad reference, but neither JVM does when it checks.
void CheckQuestion(CheckedCall& c) {
  jobject handle = c.arguments[0].handle();
  if (handle && !c.thread.IsLive(handle)) c.Suspect("was given a reference that is not valid");
}

void ReserveLocals(CheckedCall& c) {
  const uint64_t wanted = c.thread.OpenLocals().CountInCall() + c.arguments[0].integer;
  c.native().reserved_locals = std::max(c.native().reserved_locals, wanted);
}

void CheckPop(CheckedCall& c) {
  if (!c.thread.OpenLocals().has_pushed()) c.Slip("has no PushLocalFrame to match");
}

void CountMonitors(CheckedCall& c) {
  if (c.result.integer != JNI_OK) return;
  IfMemoryAllows([&] {
    uint64_t& count = c.native().monitors;
    count = c.NameHas("Enter") ? count + 1 : std::max<uint64_t>(count, 1) - 1;
  });
}

// Arrays, strings and buffers.

template <size_t kPointer, size_t kCount>
void CheckMemory(CheckedCall& c) {
  if (!c.arguments[kPointer].pointer && c.arguments[kCount].integer > 0) {
    c.Refuse("was given null for its memory");
  }
}

void CheckInitialElement(CheckedCall& c) {
  if (!c.ObjectAt(2)) return;
  c.CheckSubtype(c.TypeAt(2), c.ClassAt(1).name, [] { return "for its elements"; });
}

void CheckNewBuffer(CheckedCall& c) {
  CheckMemory<0, 1>(c);
  if (c.arguments[1].integer > INT32_MAX) c.Refuse("was given a capacity of 2 GiB or more");
}

constexpr uint8_t kPending = JniRule::kWithException;
constexpr uint8_t kCritical = JniRule::kInCritical;

// The first that matches counts.
constexpr JniRule kJniRules[] = {
    {"GetVersion", ""},
    {"GetJavaVM", "*"},
    {"IsVirtualThread", "O"},
    {"GetModule", "C"},
    {"DefineClass", "UO-n"},
    {"FindClass", "u", CheckNameOfClass},
    {"GetSuperclass", "C"},
    {"IsAssignableFrom", "CC"},
    {"GetObjectClass", "o"},
    {"IsInstanceOf", "OC"},
    {"AllocObject", "c", CheckNoArrayClass},
    {"RegisterNatives", "c-n", CheckRows},
    {"UnregisterNatives", "c"},

    {"Throw", "t"},
    {"ThrowNew", "cU", CheckThrowNew},
    {"ExceptionCheck", "", NoteExceptionCheck, nullptr, kPending},
    {"ExceptionOccurred", "", NoteExceptionCheck, nullptr, kPending},
    {"ExceptionDescribe", "", NoteExceptionCheck, nullptr, kPending},
    {"ExceptionClear", "", NoteExceptionCheck, nullptr, kPending},
    {"FatalError", "-", nullptr, nullptr, kPending | kCritical},

    {"GetFieldID", "cuu"},
    {"GetStaticFieldID", "cuu"},
    {"GetMethodID", "cuu"},
    {"GetStaticMethodID", "cuu"},
    {"ToReflectedField", "ciz"},
    {"ToReflectedMethod", "ciz"},
    {"FromReflectedField", "o", CheckReflected},
    {"FromReflectedMethod", "o", CheckReflected},
    {"Get#Field", "oi", CheckField},
    {"Set#Field", "oiv", CheckField},
    {"GetStatic#Field", "ci", CheckField},
    {"SetStatic#Field", "civ", CheckField},
    {"Call#Method", "oi", CheckMethodCall, AwaitExceptionCheck},
    {"CallNonvirtual#Method", "oci", CheckMethodCall, AwaitExceptionCheck},
    {"CallStatic#Method", "ci", CheckMethodCall, AwaitExceptionCheck},
    {"NewObject", "ci", CheckConstruction},

    {"NewLocalRef", "w"},
    {"NewGlobalRef", "w", nullptr, CountGlobals},
    {"NewWeakGlobalRef", "w"},
    {"DeleteLocalRef", "w", CheckDeletion<JNILocalRefType>, nullptr, kPending},
    {"DeleteGlobalRef", "w", CheckDeletion<JNIGlobalRefType>, nullptr, kPending},
    {"DeleteWeakGlobalRef", "w", CheckDeletion<JNIWeakGlobalRefType>, nullptr, kPending},
    {"IsSameObject", "ww"},
    {"GetObjectRefType", "-", CheckQuestion},
    {"EnsureLocalCapacity", "n", ReserveLocals},
    {"PushLocalFrame", "n", ReserveLocals, nullptr, kPending},
    {"PopLocalFrame", "w", CheckPop, nullptr, kPending},
    {"MonitorEnter", "o", nullptr, CountMonitors},
    {"MonitorExit", "o", nullptr, CountMonitors, kPending},

    {"NewString", "-n", CheckMemory<0, 1>},
    {"NewStringUTF", "U"},
    {"GetStringLength", "s"},
    {"GetStringUTFLength", "s"},
    {"GetStringUTFLengthAsLong", "s"},
    {"GetStringRegion", "s", CheckMemory<3, 2>},
    {"GetStringUTFRegion", "s", CheckMemory<3, 2>},
    {"GetStringChars", "s", nullptr, Lend},
    {"GetStringUTFChars", "s", nullptr, Lend},
    {"ReleaseStringChars", "s", TakeBack, nullptr, kPending},
    {"ReleaseStringUTFChars", "s", TakeBack, nullptr, kPending},
    {"GetStringCritical", "s", MakeRoomForSection, OpenSection, kCritical},
    {"ReleaseStringCritical", "s", CloseSection, nullptr, kPending | kCritical},

    {"GetArrayLength", "a"},
    {"NewObjectArray", "ncO", CheckInitialElement},
    {"Get#ArrayElement", "#"},
    {"Set#ArrayElement", "#-O"},
    {"New#Array", "n"},
    {"Get#ArrayRegion", "#", CheckMemory<3, 2>},
    {"Set#ArrayRegion", "#", CheckMemory<3, 2>},
    {"Get#ArrayElements", "#", nullptr, Lend},
    {"Release#ArrayElements", "#*r", TakeBack, nullptr, kPending},
    {"GetPrimitiveArrayCritical", "p", MakeRoomForSection, OpenSection, kCritical},
    {"ReleasePrimitiveArrayCritical", "p-r", CloseSection, nullptr, kPending | kCritical},

    {"NewDirectByteBuffer", "-n", CheckNewBuffer},
    {"GetDirectBufferAddress", "O", nullptr, WatchBuffer},
    {"GetDirectBufferCapacity", "O"},
};

}  // namespace

std::span<const JniRule> JniRules() { return kJniRules; }

}  // namespace gangway::host
