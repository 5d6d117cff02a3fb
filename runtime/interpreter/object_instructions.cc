// The instructions that make, test, read and write objects. The verifier knows no classes, so each
// checks the object that it is given.
#include <algorithm>

#include "activation.h"
#include "classes/java_text.h"
#include "core/core_call.h"
#include "resolution.h"

namespace gangway::host {
namespace {

// Every field is treated as volatile.
template <typename Bits>
void TransferAs(void* address, Value& value, Access access) {
  const std::atomic_ref bits(*static_cast<Bits*>(address));
  if (access == Access::kWrite) return bits.store(static_cast<Bits>(value.bits));
  value.bits = bits.load();
}

Value TransferBits(void* address, Type type, Value value, Access access) {
  value = Narrowed(type, value);
  switch (SizeOf(type)) {
    case 1: TransferAs<uint8_t>(address, value, access); break;
    case 2: TransferAs<uint16_t>(address, value, access); break;
    case 4: TransferAs<uint32_t>(address, value, access); break;
    default: TransferAs<uint64_t>(address, value, access); break;
  }
  return Normalized(type, value);
}

Access AccessOf(const Instruction& i) { return i.gives.empty() ? Access::kWrite : Access::kRead; }

}  // namespace

Object* Activation::NotNull(Object* object) {
  if (!object) RaiseOfMethod("java/lang/NullPointerException", " used null");
  return object;
}

Object* Activation::InstanceOf(const Class& type, Object* object) {
  if (object && &thread_.heap().ClassOf(object) == &type) return object;
  if (!NotNull(object) || thread_.heap().ClassOf(object).IsSubtypeOf(type)) return object;
  RefuseClassOf(object, type.name);
  return nullptr;
}

// A class of the JDK's that is missing from the class path has parents of its own.
bool Activation::IsKnownNotToBe(const Class& actual, const std::string& wanted, bool is_interface) {
  auto is_missing = [](const Class* type) {
    return HostClass::From(*type).is_guessed && IsOfJdk(type->name);
  };
  bool has_gap = is_interface && std::ranges::any_of(actual.interfaces, is_missing);
  for (const Class* type = &actual; type; type = type->super_class) has_gap |= is_missing(type);
  if (!has_gap || !IsOfJdk(wanted)) return true;
  RefuseMethod(
      thread_, method_, "NoClassDefFoundError",
      "whether a " + actual.name + " is a " + wanted + " depends on a parent that is not known");
  return false;
}

void Activation::RefuseClassOf(Object* object, std::string_view wanted) {
  RefuseMethod(thread_, method_, "VerifyError",
               ("it uses a " + thread_.heap().ClassOf(object).name + " as ").append(wanted));
}

void Activation::RefuseLink(const Instruction& i, std::string_view error_class,
                            const Error& cause) {
  const bool has_class = thread_.host().classes.FindLoaded(i.symbol->owner) != nullptr;
  RefuseMethod(thread_, method_, has_class ? error_class : "NoClassDefFoundError", cause.message);
}

void Activation::LoadString(const Instruction& i) {
  auto* interned = static_cast<Object**>(i.symbol->resolved.load(std::memory_order_acquire));
  if (!interned) {
    Object* made = thread_.NewString16(i.symbol->texts[0]);
    if (!made) return;
    interned = &thread_.host().side_tables.Intern(i.symbol->texts[0], made);
    i.symbol->resolved.store(static_cast<void*>(interned), std::memory_order_release);
  }
  objects_[i.base] = *interned;
}

void Activation::Concatenate(const Instruction& i) {
  const std::vector<std::string_view> types = TypesIn(i.symbol->descriptor);
  const Value joined = CoreCall(thread_).Run([&](CoreCall& call) {
    std::u16string text = i.symbol->texts[0];
    for (size_t slot = i.base, n = 0; n + 1 < types.size(); ++n) {
      const Type type = types[n].size() == 1 ? static_cast<Type>(types[n][0]) : Type::kReference;
      text += TextOf(call, type, Get(slot, type)) + i.symbol->texts[n + 1];
      slot += KindsOf(type).size();
    }
    return call.String(text);
  });
  objects_[i.base] = joined.l;
}

void Activation::UseClass(const Instruction& i) {
  Object*& object = objects_[i.base];
  if (i.takes == "L" && !object) return Set(i.base, i.type, {});
  const Class* type = Linked(ResolveClass, i, "NoClassDefFoundError");
  if (!type) return;
  if (i.op == Op::kClass) {
    object = thread_.Mirror(*type);
  } else if (i.op == Op::kNew) {
    object = thread_.NewObject(*type);
  } else if (i.op == Op::kNewArray) {
    object = NewArrays(*type, {numbers_ + i.base, i.takes.size()});
  } else if (const Class& actual = thread_.heap().ClassOf(object); actual.IsSubtypeOf(*type)) {
    if (i.op == Op::kInstanceOf) Set(i.base, i.type, {.j = 1});
  } else if (IsKnownNotToBe(actual, type->name, type->is_interface)) {
    if (i.op == Op::kInstanceOf) return Set(i.base, i.type, {});
    thread_.Raise(
        "java/lang/ClassCastException",
        "class " + WithDots(actual.name) + " cannot be cast to class " + WithDots(type->name));
  }
}

// A negative length is refused even if it lies inside an empty array.
Object* Activation::NewArrays(const Class& type, std::span<const Value> lengths) {
  const auto negative = std::ranges::find_if(lengths, [](Value length) { return length.i < 0; });
  const Rooted array(
      thread_, thread_.NewArray(type, negative == lengths.end() ? lengths[0].i : negative->i));
  for (int32_t n = 0; array.get() && lengths.size() > 1 && n < lengths[0].i; ++n) {
    Object* inner = NewArrays(*type.element_class, lengths.subspan(1));
    if (!inner) return nullptr;
    thread_.heap().StoreReference(array.get(), n * sizeof(void*), inner);
  }
  return array.get();
}

void Activation::UseArray(const Instruction& i) {
  Object* array = NotNull(objects_[i.base]);
  if (!array) return;
  const HeapView& heap = thread_.heap();
  const Class& type = heap.ClassOf(array);
  if (!type.name.starts_with('[')) return RefuseClassOf(array, "an array");
  const int32_t length = heap.Length(array);
  if (i.op == Op::kLength) return Set(i.base, i.type, {.j = length});
  if (i.type != (type.element_type == Type::kBoolean ? Type::kByte : type.element_type)) {
    return RefuseClassOf(array, "an array of another type");
  }
  const int32_t index = numbers_[i.base + 1].i;
  if (index < 0 || index >= length) {
    return thread_.Raise(
        "java/lang/ArrayIndexOutOfBoundsException",
        "Index " + std::to_string(index) + " out of bounds for length " + std::to_string(length));
  }
  Object* stored = i.op == Op::kPutElement && type.element_class ? objects_[i.base + 2] : nullptr;
  if (stored && !heap.ClassOf(stored).IsSubtypeOf(*type.element_class)) {
    return thread_.Raise("java/lang/ArrayStoreException", WithDots(heap.ClassOf(stored).name));
  }
  Transfer(i, type.element_type, array, size_t{type.element_size} * index);
}

void Activation::UseField(const Instruction& i) {
  Field* field = Linked(ResolveField, i, "NoSuchFieldError");
  if (!field) return;
  if (field->is_static) return UseStatic(i, *field);
  if (Object* holder = InstanceOf(*field->owner, objects_[i.base]))
    Transfer(i, field->type, holder, field->offset);
}

void Activation::UseStatic(const Instruction& i, Field& field) {
  if (field.awaits_object &&
      !CoreCall(thread_).Run([&](CoreCall& call) { return call.Prepare(field), true; }))
    return;
  Value* slot = StaticSlot(thread_, field, AccessOf(i));
  if (!slot) return;
  // A reference is as wide as its pointer, so it moves like any other bits.
  Set(i.base, i.type, TransferBits(slot, i.type, Get(i.base, i.type), AccessOf(i)));
}

// What is stored is the last operand.
void Activation::Transfer(const Instruction& i, Type type, Object* holder, size_t offset) {
  const HeapView& heap = thread_.heap();
  const Access access = AccessOf(i);
  const size_t slot =
      access == Access::kRead ? i.base : i.base + i.takes.size() - KindsOf(type).size();
  if (type != Type::kReference) {
    Set(slot, type, TransferBits(heap.Data(holder) + offset, type, numbers_[slot], access));
  } else if (access == Access::kRead) {
    objects_[slot] = heap.LoadReference(holder, offset);
  } else {
    heap.StoreReference(holder, offset, objects_[slot]);
    ++barrier_;  // That store only releases, and a volatile one also comes before later loads.
  }
}

}  // namespace gangway::host
