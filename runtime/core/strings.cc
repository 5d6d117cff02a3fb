// String and Charset.
#include <algorithm>
#include <array>

#include "charsets.h"
#include "core_call.h"

namespace gangway::host {
namespace {

constexpr std::string_view kCharsetType = "Ljava/nio/charset/Charset;";
constexpr std::string_view kOutsideString = "StringIndexOutOfBoundsException";

Charset CharsetFor(CoreCall& c, Object* name, std::string_view error_class) {
  const std::string text = c.Text(name);
  if (const std::optional<Charset> charset = CharsetNamed(text)) return *charset;
  c.ThrowAtLimit(error_class, text);
}

// As in a JVM, System.setProperty comes too late to change it.
Charset DefaultCharset(CoreCall& c) {
  const auto given = c.host.options.properties.find("file.encoding");
  if (given == c.host.options.properties.end()) return Charset::kUtf8;
  if (const std::optional<Charset> charset = CharsetNamed(given->second)) return *charset;
  c.Throw("java/nio/charset/UnsupportedCharsetException", "file.encoding is " + given->second);
}

// The last argument names it or is it, if that is an object and no array.
Charset CharsetArgument(CoreCall& c) {
  const std::vector<std::string_view> types = TypesIn(c.member->descriptor);
  const std::string_view last = types.size() > 1 ? types[types.size() - 2] : "";
  if (!last.starts_with('L')) return DefaultCharset(c);
  Object* given = c.arguments.back().l;
  return CharsetFor(c, last == kStringType ? given : c.Get(given, "name", kStringType).l,
                    "java/io/UnsupportedEncodingException");
}

// A string has its length from birth, so a constructor replaces its receiver.
Value Become(CoreCall& c, const std::u16string& chars) {
  const Value made = c.String(chars);
  c.arguments[0] = made;
  return {};
}

Value BecomeDecoded(CoreCall& c, Charset charset) {
  const std::span<const std::byte> bytes = c.ChosenElements(Type::kByte, kOutsideString);
  return Become(c, Decode(charset, {reinterpret_cast<const char*>(bytes.data()), bytes.size()}));
}

Value StringOfBytes(CoreCall& c) { return BecomeDecoded(c, CharsetArgument(c)); }

// The JDK formats numbers with this one.
Value StringOfCodedBytes(CoreCall& c) {
  return BecomeDecoded(c, c.arguments[2].b ? Charset::kUtf16Le : Charset::kLatin1);
}

Value StringOfChars(CoreCall& c) {
  const std::span<const std::byte> bytes = c.ChosenElements(Type::kChar, kOutsideString);
  return Become(c, {reinterpret_cast<const char16_t*>(bytes.data()), bytes.size() / 2});
}

std::u16string CopyOf(CoreCall& c, size_t index) {
  return std::u16string(c.Chars(c.arguments[index].l));
}

Value GetBytes(CoreCall& c) {
  const Charset charset = CharsetArgument(c);
  const std::string bytes = Encode(charset, c.Chars(c.self()));
  return {.l = c.NewArray(Type::kByte, std::as_bytes(std::span(bytes)))};
}

Value ToCharArray(CoreCall& c) {
  const std::u16string chars = CopyOf(c, 0);
  return {.l = c.NewArray(Type::kChar, std::as_bytes(std::span(chars)))};
}

Value CharAt(CoreCall& c) {
  c.CheckRange(c.arguments[1].i, 1, c.heap.Length(c.self()), kOutsideString);
  return {.c = c.Chars(c.self())[c.arguments[1].i]};
}

Value Substring(CoreCall& c) {
  const int64_t start = c.arguments[1].i;
  const int64_t end = c.arguments.size() > 2 ? c.arguments[2].i : c.heap.Length(c.self());
  c.CheckRange(start, end - start, c.heap.Length(c.self()), kOutsideString);
  return c.String(std::u16string(
      c.Chars(c.self()).substr(static_cast<size_t>(start), static_cast<size_t>(end - start))));
}

Value StringEquals(CoreCall& c) {
  Object* other = c.arguments[1].l;
  return Boolean(other && &c.heap.ClassOf(other) == c.host.core.string &&
                 c.Chars(other) == c.Chars(c.self()));
}

Value StringHash(CoreCall& c) {
  uint32_t hash = 0;
  for (const char16_t unit : c.Chars(c.self())) hash = 31 * hash + unit;
  return {.i = static_cast<jint>(hash)};
}

Value CompareStrings(CoreCall& c) {
  const std::u16string_view a = c.Chars(c.self());
  const std::u16string_view b = c.Chars(c.arguments[1].l);
  const auto [in_a, in_b] = std::ranges::mismatch(a, b);
  if (in_a != a.end() && in_b != b.end()) return {.i = *in_a - *in_b};
  return {.i = static_cast<jint>(a.size()) - static_cast<jint>(b.size())};
}

Value StringValueOf(CoreCall& c) {
  if (!c.arguments[0].l) return c.String("null");
  return c.CallVirtual("toString", "()Ljava/lang/String;", {c.arguments[0]});
}

Value TextOfPrimitive(CoreCall& c) {
  return c.String(TextOf(c, static_cast<Type>(c.member->descriptor[1]), c.arguments[0]));
}

std::u16string Formatted(CoreCall& c, char16_t conversion, Object* argument) {
  const bool is_integer =
      argument &&
      std::ranges::any_of(std::array{"Byte", "Short", "Integer", "Long"}, [&](const char* box) {
        return c.heap.ClassOf(argument).name == Qualified(box);
      });
  if (conversion != u's' && (conversion != u'd' || !is_integer)) {
    c.Refuse("only %s, %n, %% and %d of an integer are known here");
  }
  return TextOf(c, Type::kReference, {.l = argument});
}

// As much of it as the messages of exceptions tend to use.
Value Format(CoreCall& c) {
  const std::u16string pattern = CopyOf(c, 0);
  std::u16string text;
  for (size_t i = 0, offset = 0; i < pattern.size(); ++i) {
    const bool is_conversion = pattern[i] == u'%';
    if (is_conversion) ++i;
    if (!is_conversion || pattern[i] == u'%') {
      text += pattern[i];
    } else if (pattern[i] == u'n') {
      text += u'\n';
    } else {
      if (offset == c.Elements(c.arguments[1].l, Type::kReference).size()) {
        c.Refuse("it has too few arguments");
      }
      text += Formatted(c, pattern[i], c.heap.LoadReference(c.arguments[1].l, offset));
      offset += sizeof(void*);
    }
  }
  return c.String(text);
}

constexpr CoreMember kStringMembers[] = {
    {"<init>()V", [](CoreCall& c) { return Become(c, {}); }},
    {"<init>(@)V", [](CoreCall& c) { return Become(c, CopyOf(c, 1)); }},
    {"<init>([C)V", StringOfChars},
    {"<init>([CII)V", StringOfChars},
    {"<init>([B)V", StringOfBytes},
    {"<init>([BB)V", StringOfCodedBytes},
    {"<init>([BII)V", StringOfBytes},
    {"<init>([B@)V", StringOfBytes},
    {"<init>([BII@)V", StringOfBytes},
    {"<init>([BLjava/nio/charset/Charset;)V", StringOfBytes},
    {"<init>([BIILjava/nio/charset/Charset;)V", StringOfBytes},
    {"getBytes()[B", GetBytes},
    {"getBytes(@)[B", GetBytes},
    {"getBytes(Ljava/nio/charset/Charset;)[B", GetBytes},
    {"toCharArray()[C", ToCharArray},
    {"length()I", [](CoreCall& c) { return Value{.i = c.heap.Length(c.self())}; }},
    {"isEmpty()Z", [](CoreCall& c) { return Boolean(c.heap.Length(c.self()) == 0); }},
    {"charAt(I)C", CharAt},
    {"substring(I)@", Substring},
    {"substring(II)@", Substring},
    {"concat(@)@", [](CoreCall& c) { return c.String(CopyOf(c, 0) + CopyOf(c, 1)); }},
    {"equals(LObject;)Z", StringEquals},
    {"hashCode()I", StringHash},
    {"compareTo(@)I", CompareStrings},
    {"compareTo(LObject;)I", CompareStrings},
    {"toString()@", [](CoreCall& c) { return c.arguments[0]; }},
    {"intern()@",
     [](CoreCall& c) { return Value{.l = c.host.side_tables.Intern(CopyOf(c, 0), c.self())}; }},
    {"static format(@[LObject;)@", Format},
    {"static valueOf(LObject;)@", StringValueOf},
    {"static valueOf(Z)@", TextOfPrimitive},
    {"static valueOf(C)@", TextOfPrimitive},
    {"static valueOf(I)@", TextOfPrimitive},
    {"static valueOf(J)@", TextOfPrimitive},
    {"static valueOf(F)@", TextOfPrimitive},
    {"static valueOf(D)@", TextOfPrimitive},
};

// There is one of each, in a field of StandardCharsets that is named after it.
Value StandardCharset(CoreCall& c, Charset charset) {
  std::string field(NameOf(charset));
  std::ranges::replace(field, '-', '_');
  return c.GetStatic(c.Find("java/nio/charset/StandardCharsets"), field, kCharsetType);
}

Value MakeCharset(CoreCall& c) {
  const Rooted name(c.thread,
                    c.String(NameOf(CharsetNamed(c.member->name).value_or(Charset::kUtf8))).l);
  Object* charset = c.New(c.Find("java/nio/charset/Charset"));
  c.Set(charset, "name", kStringType, {.l = name.get()});
  return {.l = charset};
}

Value CharsetForName(CoreCall& c) {
  return StandardCharset(
      c, CharsetFor(c, c.arguments[0].l, "java/nio/charset/UnsupportedCharsetException"));
}

Value OwnCharsetName(CoreCall& c) { return c.Get(c.self(), "name", kStringType); }

constexpr CoreMember kCharsetMembers[] = {
    {"name:LString;"},
    {"static forName(LString;)@", CharsetForName},
    {"static defaultCharset()@", [](CoreCall& c) { return StandardCharset(c, DefaultCharset(c)); }},
    {"static isSupported(LString;)Z",
     [](CoreCall& c) { return Boolean(CharsetNamed(c.Text(c.arguments[0].l)).has_value()); }},
    {"name()LString;", OwnCharsetName},
    {"toString()LString;", OwnCharsetName},
    {"hashCode()I",
     [](CoreCall& c) { return c.CallVirtual("hashCode", "()I", {OwnCharsetName(c)}); }},
    {"equals(LObject;)Z", [](CoreCall& c) { return Boolean(c.self() == c.arguments[1].l); }},
};

constexpr CoreMember kStandardCharsets[] = {
    {"static UTF_8:Ljava/nio/charset/Charset;", MakeCharset},
    {"static ISO_8859_1:Ljava/nio/charset/Charset;", MakeCharset},
    {"static US_ASCII:Ljava/nio/charset/Charset;", MakeCharset},
    {"static UTF_16:Ljava/nio/charset/Charset;", MakeCharset},
    {"static UTF_16BE:Ljava/nio/charset/Charset;", MakeCharset},
    {"static UTF_16LE:Ljava/nio/charset/Charset;", MakeCharset},
};

constexpr CoreClass kStringClasses[] = {
    {.name = "String",
     .parents = "Object java/io/Serializable CharSequence Comparable",
     .members = kStringMembers,
     .is_needed = true},
    {"java/nio/charset/Charset", "", kCharsetMembers, CoreClass::kAbstract},
    {"java/nio/charset/StandardCharsets", "", kStandardCharsets},
};

}  // namespace

std::span<const CoreClass> StringClasses() { return kStringClasses; }

}  // namespace gangway::host
