// The classes that hold one primitive.
#include <charconv>
#include <cmath>
#include <cstring>
#include <limits>

#include "core_call.h"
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
    c.Throw("AbstractMethodError", type.name + "." + c.member->name + " has no body");
  }
  Boxed boxed = {type.core->primitive};
  if (type.fields_size == SizeOf(boxed.type)) {  // The value is its only field.
    boxed.value.bits = LoadBits(c.heap.Data(box), type.fields_size);
  } else {
    boxed.value = c.Get(box, "value", LetterOf(type));
  }
  return boxed;
}

template <typename Integer>
Integer Saturated(double number) {
  using Limits = std::numeric_limits<Integer>;
  if (std::isnan(number)) return 0;
  if (number >= static_cast<double>(Limits::max())) return Limits::max();
  return number <= static_cast<double>(Limits::min()) ? Limits::min()
                                                      : static_cast<Integer>(number);
}

// As a cast to the method's result, by JLS 5.1.3. The caller keeps the low bits of a narrow one.
Value ConvertBox(CoreCall& c) {
  const Boxed box = Unbox(c, c.self());
  const auto wanted = static_cast<Type>(c.member->descriptor.back());
  if (wanted == box.type) return box.value;
  if (wanted == Type::kDouble) {
    return {.d = box.is_float() ? box.AsDouble() : static_cast<double>(box.AsLong())};
  }
  if (wanted == Type::kFloat) {
    return {.f = box.is_float() ? static_cast<float>(box.AsDouble())
                                : static_cast<float>(box.AsLong())};
  }
  if (!box.is_float()) return {.j = box.AsLong()};
  return {.j = wanted == Type::kLong ? Saturated<int64_t>(box.AsDouble())
                                     : Saturated<int32_t>(box.AsDouble())};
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
  const std::string text(
      buffer, std::to_chars(buffer, std::end(buffer), number,
                            is_plain ? std::chars_format::fixed : std::chars_format::scientific)
                  .ptr);
  const size_t exponent = text.find('e');
  std::string digits = text.substr(0, exponent);
  if (digits.find('.') == digits.npos) digits += ".0";
  return is_plain ? digits : digits + "E" + std::to_string(std::stoi(text.substr(exponent + 1)));
}

Value BoxText(CoreCall& c) {
  const Boxed box = Unbox(c, c.self());
  switch (box.type) {
    case Type::kBoolean: return c.String(box.value.z ? "true" : "false");
    case Type::kChar: return c.String(std::u16string(1, box.value.c));
    case Type::kFloat: return c.String(FloatText(box.value.f));
    case Type::kDouble: return c.String(FloatText(box.value.d));
    default: return c.String(std::to_string(box.AsLong()));
  }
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
    {"hashCode()I", BoxHash},
    {"equals(LObject;)Z", BoxEquals},
    {"static TRUE:@", [](CoreCall& c) { return NewBox(c, Boolean(true)); }},
    {"static FALSE:@", [](CoreCall& c) { return NewBox(c, Boolean(false)); }},
    {"static getBoolean(LString;)Z", IsPropertyTrue},
};
constexpr auto kCommonBoxMembers = std::span(kBoxMembers).first(std::size(kBoxMembers) - 3);

constexpr CoreMember kNumberMembers[] = {
    {"byteValue()B", ConvertBox}, {"shortValue()S", ConvertBox}, {"intValue()I", ConvertBox},
    {"longValue()J", ConvertBox}, {"floatValue()F", ConvertBox}, {"doubleValue()D", ConvertBox},
};

constexpr CoreClass NumberBox(std::string_view name, Type primitive) {
  return {name, "Number Comparable", kCommonBoxMembers, CoreClass::kConcrete, primitive};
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
    NumberBox("Float", Type::kFloat),
    NumberBox("Double", Type::kDouble),
};

}  // namespace

std::span<const CoreClass> BoxClasses() { return kBoxClasses; }

}  // namespace gangway::host
