// JNI's strings.
#include <algorithm>
#include <cstring>
#include <limits>
#include <string>

#include "classes/java_text.h"
#include "jni_entry.h"
#include "native_copies.h"

namespace gangway::host {
namespace {

Object* RequireString(HostThread& thread, jstring handle) {
  return RequireThat(thread, handle, "java/lang/String",
                     [&](const Class& type) { return &type == thread.host().core.string; });
}

char16_t* UnitsOf(HostThread& thread, Object* string) {
  return reinterpret_cast<char16_t*>(thread.heap().Data(string));
}

// With no data and an exception pending if it is no string.
std::u16string_view CharsOf(HostThread& thread, jstring handle) {
  Object* const string = RequireString(thread, handle);
  if (!string) return {};
  return {UnitsOf(thread, string), static_cast<size_t>(thread.heap().Length(string))};
}

jstring NewString(HostThread& thread, const jchar* chars, jsize length) {
  if (length < 0) {
    thread.Raise("java/lang/NegativeArraySizeException", std::to_string(length));
    return nullptr;
  }
  return thread.AddLocal<jstring>(
      thread.NewString16({reinterpret_cast<const char16_t*>(chars), static_cast<size_t>(length)}));
}

jstring NewStringUTF(HostThread& thread, const char* bytes) {
  if (!bytes) return nullptr;
  const std::string_view text = bytes;
  if (text.size() > INT32_MAX || !IsAscii(text)) {
    return thread.AddLocal<jstring>(thread.NewString(text));
  }
  Object* const string =
      thread.Allocate(*thread.host().core.string, static_cast<jsize>(text.size()));
  if (string) WidenAscii(text, UnitsOf(thread, string));
  return thread.AddLocal<jstring>(string);
}

jsize GetStringLength(HostThread& thread, jstring string) {
  return static_cast<jsize>(CharsOf(thread, string).size());
}

template <typename Length>
Length GetStringUtfLength(HostThread& thread, jstring string) {
  const uint64_t length = ModifiedUtf8Length(CharsOf(thread, string));
  return static_cast<Length>(std::min<uint64_t>(length, std::numeric_limits<Length>::max()));
}

// Libraries count on the zero that JVMs put after the text, here and in the next two.
const jchar* GetStringChars(HostThread& thread, jstring string, jboolean* is_copy) {
  const std::u16string_view chars = CharsOf(thread, string);
  if (!chars.data()) return nullptr;
  const size_t size = chars.size() * sizeof(jchar);
  void* const copy = std::memcpy(NewCopy(thread, size, sizeof(jchar)), chars.data(), size);
  if (is_copy) *is_copy = JNI_TRUE;
  return static_cast<jchar*>(copy);
}

void GetStringUTFRegion(HostThread& thread, jstring handle, jsize start, jsize count, char* to) {
  Object* const string = RequireString(thread, handle);
  if (!CheckRange(thread, string, start, count) || !to) return;
  const std::u16string_view chars(UnitsOf(thread, string) + start, count);
  const size_t length = ModifiedUtf8Length(chars);
  WriteModifiedUtf8(chars, {to, length});
  to[length] = '\0';
}

const char* GetStringUTFChars(HostThread& thread, jstring string, jboolean* is_copy) {
  const std::u16string_view chars = CharsOf(thread, string);
  if (!chars.data()) return nullptr;
  const size_t length = ModifiedUtf8Length(chars);
  auto* const copy = reinterpret_cast<char*>(NewCopy(thread, length, 1));
  WriteModifiedUtf8(chars, {copy, length});
  if (is_copy) *is_copy = JNI_TRUE;
  return copy;
}

void ReleaseStringChars(HostThread& thread, jstring, const jchar* copy) {
  if (CheckCopy(thread, "ReleaseStringChars", copy)) FreeCopy(thread, copy);
}

void ReleaseStringUTFChars(HostThread& thread, jstring, const char* copy) {
  if (CheckCopy(thread, "ReleaseStringUTFChars", copy)) FreeCopy(thread, copy);
}

void GetStringRegion(HostThread& thread, jstring handle, jsize start, jsize count, jchar* to) {
  Object* const string = RequireString(thread, handle);
  if (!CheckRange(thread, string, start, count) || count == 0) return;
  std::memcpy(to, UnitsOf(thread, string) + start, count * sizeof(jchar));
}

const jchar* GetStringCritical(HostThread& thread, jstring string, jboolean* is_copy) {
  return static_cast<jchar*>(BeginCritical(thread, RequireString(thread, string), is_copy));
}

void ReleaseStringCritical(HostThread& thread, jstring handle, const jchar*) {
  EndCritical(thread, "ReleaseStringCritical", thread.Get(handle));
}

}  // namespace

void AddStringFunctions(JniTables& tables) {
  GANGWAY_JNI(NewString);
  GANGWAY_JNI(NewStringUTF);
  GANGWAY_JNI(GetStringLength);
  GANGWAY_JNI_AS(GetStringUTFLength, GetStringUtfLength<jsize>);
  GANGWAY_JNI_AS(GetStringUTFLengthAsLong, GetStringUtfLength<jlong>);
  GANGWAY_JNI(GetStringChars);
  GANGWAY_JNI(GetStringUTFChars);
  GANGWAY_JNI(ReleaseStringChars);
  GANGWAY_JNI(ReleaseStringUTFChars);
  GANGWAY_JNI(GetStringRegion);
  GANGWAY_JNI(GetStringUTFRegion);
  GANGWAY_JNI(GetStringCritical);
  GANGWAY_JNI(ReleaseStringCritical);
}

}  // namespace gangway::host
