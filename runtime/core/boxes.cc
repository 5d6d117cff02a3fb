// The classes that hold one primitive.
#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstring>

#include "classes/java_text.h"
#include "core_call.h"
#include "interpreter/arithmetic.h"
#include "text.h"

namespace gangway::host {
namespace {

struct Boxed {
  bool is_float() const { return type == Type::kFloat || type == Type::kDouble; }
  double AsDouble() const { return type == Type::kFloat ? value.f : value.d; }
  int64_t AsLong() const { return Normalized(type, value).j; }

  // Every NaN counts as the same.
  uint64_t CanonicalBits() const {
    if (!is_float() || !std::isnan(AsDouble())) return value.bits;
    return type == Type::kFloat ? 0x7fc00000 : 0x7ff8000000000000;
  }

  Type type;
  Value value;
};

std::string LetterOf(const Class& box) {
  return {static_cast<char>(HostClass::From(box).core->primitive)};
}

template <typename T>
uint64_t LoadAs(const void* from) {
  T bits;
  std::memcpy(&bits, from, sizeof bits);
  return bits;
}

// A copy of a few bytes into a word would stall the load of that word.
uint64_t LoadBits(const void* from, size_t size) {
  if (size == 4) return LoadAs<uint32_t>(from);
  if (size == 8) return LoadAs<uint64_t>(from);
  return size == 2 ? LoadAs<uint16_t>(from) : LoadAs<uint8_t>(from);
}

// Number's methods serve every box, and no other subclass.
Boxed Unbox(CoreCall& c, Object* box) {
  const HostClass& type = HostClass::From(c.heap.ClassOf(box));
  if (!type.core || type.core->primitive == Type::kVoid) {
    c.Refuse(type.name + " is no box");
  }
  Boxed boxed = {type.core->primitive};
  if (type.fields_size == SizeOf(boxed.type)) {  // The value is its only field.
    boxed.value.bits = LoadBits(c.heap.Data(box), type.fields_size);
  } else {
    boxed.value = c.Get(box, "value", LetterOf(type));
  }
  return boxed;
}

Value ConvertBox(CoreCall& c) {
  const Boxed box = Unbox(c, c.self());
  const auto wanted = static_cast<Type>(c.member->descriptor.back());
  return wanted == box.type ? box.value : Converted(box.type, wanted, box.value);
}

Value NewBox(CoreCall& c, Value value) {
  Object* box = c.New(*c.holder);
  c.Set(box, "value", LetterOf(*c.holder), value);
  return {.l = box};
}

Value ConstructBox(CoreCall& c) {
  c.Set(c.self(), "value", LetterOf(*c.holder), c.arguments[1]);
  return {};
}

// The shortest digits that give the number back, set out as Double.toString specifies.
template <typename Float>
std::string FloatText(Float number) {
  if (std::isnan(number)) return "NaN";
  if (std::isinf(number)) return number < 0 ? "-Infinity" : "Infinity";
  const bool is_plain =
      number == 0 || (std::abs(number) >= Float{1} / 1000 && std::abs(number) < 1e7);
  char buffer[40];
  const auto format = is_plain ? std::chars_format::fixed : std::chars_format::scientific;
  std::string text(buffer, std::to_chars(buffer, std::end(buffer), number, format).ptr);
  if (text.find('.') == text.npos) {
    text.assign(buffer, std::to_chars(buffer, std::end(buffer), number, format, 1).ptr);
  }
  const size_t exponent = text.find('e');
  if (is_plain) return text;
  return text.substr(0, exponent) + "E" + std::to_string(std::stoi(text.substr(exponent + 1)));
}

Value BoxText(CoreCall& c) {
  const Boxed box = Unbox(c, c.self());
  return c.String(TextOf(c, box.type, box.value));
}

Value BoxHash(CoreCall& c) {
  const Boxed box = Unbox(c, c.self());
  if (box.type == Type::kBoolean) return {.i = box.value.z ? 1231 : 1237};
  const uint64_t bits = box.is_float() ? box.CanonicalBits() : box.AsLong();
  return {.i = static_cast<jint>(SizeOf(box.type) == 8 ? bits ^ (bits >> 32) : bits)};
}

Value BoxEquals(CoreCall& c) {
  Object* other = c.arguments[1].l;
  return Boolean(other && &c.heap.ClassOf(other) == &c.heap.ClassOf(c.self()) &&
                 Unbox(c, other).CanonicalBits() == Unbox(c, c.self()).CanonicalBits());
}

Value PrimitiveClass(CoreCall& c) {
  return c.Mirror(&c.host.classes.Primitive(c.holder->core->primitive));
}

Value BoxOf(CoreCall& c) {
  if (c.holder->core->primitive != Type::kBoolean) return NewBox(c, c.arguments[0]);
  return c.GetStatic(*c.holder, c.arguments[0].z ? "TRUE" : "FALSE", "Ljava/lang/Boolean;");
}

Value IsPropertyTrue(CoreCall& c) {
  Object* name = c.arguments[0].l;
  return Boolean(name && LowerCase(PropertyNamed(c, c.Text(name)).value_or("")) == "true");
}

// Void has only the first, and only Boolean the last three.
constexpr CoreMember kBoxMembers[] = {
    {"static TYPE:LClass;", PrimitiveClass},
    {"value:#"},
    {"<init>(#)V", ConstructBox},
    {"static valueOf(#)@", BoxOf},
    {"%Value()#", ConvertBox},
    {"toString()LString;", BoxText},
    {"static toString(#)LString;",
     [](CoreCall& c) { return c.String(TextOf(c, c.holder->core->primitive, c.arguments[0])); }},
    {"hashCode()I", BoxHash},
    {"equals(LObject;)Z", BoxEquals},
    {"static TRUE:@", [](CoreCall& c) { return NewBox(c, Boolean(true)); }},
    {"static FALSE:@", [](CoreCall& c) { return NewBox(c, Boolean(false)); }},
    {"static getBoolean(LString;)Z", IsPropertyTrue},
};
constexpr auto kCommonBoxMembers = std::span(kBoxMembers).first(std::size(kBoxMembers) - 3);

Value SameBits(CoreCall& c) {
  return Normalized(static_cast<Type>(c.member->descriptor.back()), c.arguments[0]);
}

// The natives that the JDK's arithmetic rests on.
constexpr auto WithBitCasts(std::string_view to_bits, std::string_view from_bits) {
  std::array<CoreMember, kCommonBoxMembers.size() + 2> members = {
      {{to_bits, SameBits}, {from_bits, SameBits}}};
  std::ranges::copy(kCommonBoxMembers, members.begin() + 2);
  return members;
}
constexpr auto kFloatMembers =
    WithBitCasts("static floatToRawIntBits(F)I", "static intBitsToFloat(I)F");
constexpr auto kDoubleMembers =
    WithBitCasts("static doubleToRawLongBits(D)J", "static longBitsToDouble(J)D");

constexpr CoreMember kNumberMembers[] = {
    {"<init>()V", EmptyBody},       {"byteValue()B", ConvertBox}, {"shortValue()S", ConvertBox},
    {"intValue()I", ConvertBox},    {"longValue()J", ConvertBox}, {"floatValue()F", ConvertBox},
    {"doubleValue()D", ConvertBox},
};

constexpr CoreClass NumberBox(std::string_view name, Type primitive,
                              std::span<const CoreMember> members = kCommonBoxMembers) {
  return {name, "Number Comparable", members, CoreClass::kConcrete, primitive};
}

constexpr std::string_view kPlainBoxParents = "Object java/io/Serializable Comparable";

constexpr CoreClass kBoxClasses[] = {
    {"Void", "", std::span(kBoxMembers).first(1)},
    {"Boolean", kPlainBoxParents, kBoxMembers, CoreClass::kConcrete, Type::kBoolean},
    {"Character", kPlainBoxParents, kCommonBoxMembers, CoreClass::kConcrete, Type::kChar},
    {"Number", "Object java/io/Serializable", kNumberMembers, CoreClass::kAbstract},
    NumberBox("Byte", Type::kByte),
    NumberBox("Short", Type::kShort),
    NumberBox("Integer", Type::kInt),
    NumberBox("Long", Type::kLong),
    NumberBox("Float", Type::kFloat, kFloatMembers),
    NumberBox("Double", Type::kDouble, kDoubleMembers),
};

}  // namespace

std::u16string TextOf(CoreCall& c, Type type, Value value) {
  switch (type) {
    case Type::kBoolean: return value.z ? u"true" : u"false";
    case Type::kChar: return {static_cast<char16_t>(value.c)};
    case Type::kFloat: return ToUtf16(FloatText(value.f));
    case Type::kDouble: return ToUtf16(FloatText(value.d));
    case Type::kReference: break;
    default: return ToUtf16(std::to_string(Normalized(type, value).j));
  }
  if (value.l && &c.heap.ClassOf(value.l) != c.host.core.string) {
    value = c.CallVirtual("toString", "()Ljava/lang/String;", {value});
  }
  return std::u16string(value.l ? c.Chars(value.l) : u"null");
}

std::span<const CoreClass> BoxClasses() { return kBoxClasses; }

}  // namespace gangway::host
