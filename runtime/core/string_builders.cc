// As much of StringBuilder and StringBuffer as javac uses to join strings for Java 8 and before.
#include <algorithm>
#include <cstring>

#include "core_call.h"

namespace gangway::host {
namespace {

// Good until the next safepoint.
std::u16string_view BuiltChars(CoreCall& c) {
  Object* array = c.Get(c.self(), "<chars>", "[C").l;
  if (!array) return {};
  const std::span<std::byte> bytes = c.Elements(array, Type::kChar);
  const std::u16string_view all(reinterpret_cast<char16_t*>(bytes.data()), bytes.size() / 2);
  return all.substr(0, c.Get(c.self(), "<length>", "I").i);
}

Value AppendToBuilder(CoreCall& c) {
  const std::u16string text = TextOf(c, static_cast<Type>(c.member->descriptor[1]), c.arguments[1]);
  const HeldMonitor monitor(c.thread, c.self());  // A StringBuffer may be shared.
  if (!monitor) return {};
  const size_t length = BuiltChars(c).size();
  const size_t needed = length + text.size();
  Object* array = c.Get(c.self(), "<chars>", "[C").l;
  if (!array || static_cast<size_t>(c.heap.Length(array)) < needed) {
    array = c.NewArray(c.Find("[C"), std::max(needed, 2 * length + 16));
    std::ranges::copy(BuiltChars(c).substr(0, length),
                      reinterpret_cast<char16_t*>(c.heap.Data(array)));
    c.Set(c.self(), "<chars>", "[C", {.l = array});
  }
  std::memcpy(c.heap.Data(array) + 2 * length, text.data(), 2 * text.size());
  c.Set(c.self(), "<length>", "I", {.i = static_cast<jint>(needed)});
  return c.arguments[0];
}

Value BuiltString(CoreCall& c) {
  const HeldMonitor monitor(c.thread, c.self());
  return monitor ? c.String(std::u16string(BuiltChars(c))) : Value{};
}

constexpr CoreMember kBuilderMembers[] = {
    {"<chars>:[C"},
    {"<length>:I"},
    {"<init>()V", EmptyBody},
    {"<init>(I)V", EmptyBody},
    {"<init>(LString;)V", [](CoreCall& c) { return c.object(1), AppendToBuilder(c); }},
    {"append(Z)@", AppendToBuilder},
    {"append(C)@", AppendToBuilder},
    {"append(I)@", AppendToBuilder},
    {"append(J)@", AppendToBuilder},
    {"append(F)@", AppendToBuilder},
    {"append(D)@", AppendToBuilder},
    {"append(LString;)@", AppendToBuilder},
    {"append(LObject;)@", AppendToBuilder},
    {"append(LCharSequence;)@", AppendToBuilder},
    {"length()I", [](CoreCall& c) { return Value{.i = static_cast<jint>(BuiltChars(c).size())}; }},
    {"toString()LString;", BuiltString},
};

// The JDK keeps the characters in the super class. As that is a core class, the JDK's other methods
// are refused when they read them.
constexpr CoreClass kBuilderClasses[] = {
    {"AbstractStringBuilder", "Object CharSequence", std::span(kBuilderMembers).last(1),
     CoreClass::kAbstract},
    {"StringBuilder", "AbstractStringBuilder java/io/Serializable", kBuilderMembers},
    {"StringBuffer", "AbstractStringBuilder java/io/Serializable", kBuilderMembers},
};

}  // namespace

std::span<const CoreClass> StringBuilderClasses() { return kBuilderClasses; }

}  // namespace gangway::host
