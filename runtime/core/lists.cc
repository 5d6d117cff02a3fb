// The list in which natives return several results.
#include <algorithm>

#include "core_call.h"

namespace gangway::host {
namespace {

constexpr std::string_view kObjectsType = "[Ljava/lang/Object;";

jint ListSize(CoreCall& c) { return c.Get(c.self(), "size", "I").i; }

Value CopyOfList(CoreCall& c, size_t capacity) {
  Object* copy = c.NewArray(c.Find(kObjectsType), capacity);
  if (Object* elements = c.Get(c.self(), "elementData", kObjectsType).l) {
    const size_t held = c.Elements(elements, Type::kReference).size() / sizeof(void*);
    CopyReferences(c, elements, 0, copy, 0, std::min(held, capacity));
  }
  return {.l = copy};
}

// The offset of an element that the list's array has.
size_t ListSlot(CoreCall& c, Object* elements, jint index) {
  const size_t held = c.Elements(elements, Type::kReference).size() / sizeof(void*);
  c.CheckRange(index, 1, static_cast<int64_t>(held), "IndexOutOfBoundsException");
  return index * sizeof(void*);
}

Value AddToList(CoreCall& c) {
  const jint size = ListSize(c);
  Value elements = c.Get(c.self(), "elementData", kObjectsType);
  if (!elements.l || c.heap.Length(elements.l) <= size) {
    elements = CopyOfList(c, size_t{2} * size + 8);
    c.Set(c.self(), "elementData", kObjectsType, elements);
  }
  c.heap.StoreReference(elements.l, ListSlot(c, elements.l, size), c.arguments[1].l);
  c.Set(c.self(), "size", "I", {.i = size + 1});
  if (c.host.classes.FindField(*c.holder, "modCount", "I")) {  // For the JDK's iterators.
    c.Set(c.self(), "modCount", "I", {c.Get(c.self(), "modCount", "I").bits + 1});
  }
  return Boolean(true);
}

Value ListElement(CoreCall& c, jint index) {
  c.CheckRange(index, 1, ListSize(c), "IndexOutOfBoundsException");
  Object* elements = c.Get(c.self(), "elementData", kObjectsType).l;
  return {.l = c.heap.LoadReference(elements, ListSlot(c, elements, index))};
}

// The JDK's own methods, which may run beside these, count on there being an array.
Value ConstructList(CoreCall& c) {
  const jint capacity = c.arguments.size() > 1 ? c.arguments[1].i : 0;
  if (capacity < 0)
    c.Throw("IllegalArgumentException", "Illegal Capacity: " + std::to_string(capacity));
  const Value elements = {.l = c.NewArray(c.Find(kObjectsType), capacity)};
  c.Set(c.self(), "elementData", kObjectsType, elements);
  return {};
}

Value ListEquals(CoreCall& c) {
  const Value& other = c.arguments[1];
  if (other.l == c.self()) return Boolean(true);
  if (!other.l || !c.heap.ClassOf(other.l).IsSubtypeOf(c.Find("java/util/List")))
    return Boolean(false);
  const jint size = c.CallVirtual("size", "()I", {other}).i;
  bool is_equal = size == ListSize(c);
  for (jint i = 0; is_equal && i < size; ++i) {
    const Value theirs = c.CallVirtual("get", "(I)Ljava/lang/Object;", {other, {.i = i}});
    const Value own = ListElement(c, i);
    is_equal =
        own.l ? c.CallVirtual("equals", "(Ljava/lang/Object;)Z", {own, theirs}).z != 0 : !theirs.l;
  }
  return Boolean(is_equal);
}

Value ListHash(CoreCall& c) {
  uint32_t hash = 1;
  for (jint i = 0; i < ListSize(c); ++i) {
    const Value element = ListElement(c, i);
    hash = 31 * hash + (element.l ? c.CallVirtual("hashCode", "()I", {element}).i : 0);
  }
  return {.i = static_cast<jint>(hash)};
}

Value ListText(CoreCall& c) {
  std::u16string text = u"[";
  for (jint i = 0; i < ListSize(c); ++i) {
    const Value element = ListElement(c, i);
    if (i > 0) text += u", ";
    text += element.l == c.self() ? u"(this Collection)" : TextOf(c, Type::kReference, element);
  }
  return c.String(text + u"]");
}

constexpr CoreMember kCollectionMembers[] = {
    {"add(LObject;)Z"}, {"size()I"}, {"isEmpty()Z"}, {"toArray()[LObject;"}};
constexpr CoreMember kListMembers[] = {{"get(I)LObject;"}};

constexpr CoreMember kArrayListMembers[] = {
    {"elementData:[LObject;"},
    {"size:I"},
    {"<init>()V", ConstructList},
    {"<init>(I)V", ConstructList},
    {"equals(LObject;)Z", ListEquals},
    {"hashCode()I", ListHash},
    {"toString()LString;", ListText},
    {"add(LObject;)Z", AddToList},
    {"get(I)LObject;", [](CoreCall& c) { return ListElement(c, c.arguments[1].i); }},
    {"size()I", [](CoreCall& c) { return Value{.i = ListSize(c)}; }},
    {"isEmpty()Z", [](CoreCall& c) { return Boolean(ListSize(c) == 0); }},
    {"toArray()[LObject;", [](CoreCall& c) { return CopyOfList(c, ListSize(c)); }},
};

constexpr CoreClass kListClasses[] = {
    {.name = "Iterable", .form = CoreClass::kInterface},
    {.name = "java/util/RandomAccess", .form = CoreClass::kInterface},
    {"java/util/Collection", "Object Iterable", kCollectionMembers, CoreClass::kInterface},
    {"java/util/List", "Object java/util/Collection", kListMembers, CoreClass::kInterface},
    {"java/util/ArrayList",
     "Object java/util/List java/util/RandomAccess Cloneable java/io/Serializable",
     kArrayListMembers},
};

}  // namespace

std::span<const CoreClass> ListClasses() { return kListClasses; }

}  // namespace gangway::host
