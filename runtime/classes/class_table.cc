#include "class_table.h"

#include <algorithm>
#include <functional>
#include <set>

#include "errors.h"
#include "no_cancellation.h"
#include "text.h"
#include "threads/stub_calls.h"

namespace gangway::host {
namespace {

constexpr std::string_view kObject = "java/lang/Object";
constexpr int kMaxDepth = 512;  // Of inheritance, and well above an array's 255 dimensions.
constexpr uint32_t kMaxFieldsSize = 1U << 24;

Result<Type> FieldType(std::string_view descriptor) {
  const Result<Signature> signature = Signature::Parse("()" + std::string(descriptor));
  if (!signature || signature->result() == Type::kVoid) {
    return Error{Quoted(descriptor) + " is not a type"};
  }
  return signature->result();
}

Status CheckClassName(std::string_view name) {
  if (FieldType("L" + std::string(name) + ";")) return {};
  return Error{Quoted(name) + " is not a class name such as java/lang/String"};
}

Status AddField(const FieldDescription& field, HostClass& type) {
  const Result<Type> field_type = FieldType(field.descriptor);
  if (!field_type) return field_type.error();
  const uint32_t size = SizeOf(*field_type);
  const uint32_t offset = field.offset.value_or((type.fields_size + size - 1) / size * size);
  if (!field.is_static) {
    if (offset < type.fields_size) return Error{"it overlaps another field"};
    if (offset % size != 0) return Error{"its offset is not a multiple of its size"};
    if (offset >= kMaxFieldsSize) return Error{"it lies beyond 16 MiB"};
    type.fields_size = offset + size;
    if (*field_type == Type::kReference) type.reference_offsets.push_back(offset);
  }
  type.fields.emplace(std::pair(field.name, field.descriptor),
                      Field{&type, *field_type, field.is_static, offset, {}});
  return {};
}

Status AddFields(std::vector<FieldDescription> fields, HostClass& type) {
  std::ranges::stable_sort(fields, {},
                           [](const FieldDescription& f) { return f.offset.value_or(UINT32_MAX); });
  for (const FieldDescription& field : fields) {
    if (const Status added = AddField(field, type); !added) {
      return ErrorIn("field " + Quoted(field.name), added.error());
    }
  }
  return {};
}

Result<HostMethod*> AddMethod(Method method, HostClass& type) {
  method.modifiers = {.is_static = method.modifiers.is_static,
                      .is_synchronized = method.modifiers.is_synchronized};
  const Result<Shape> shape = Shape::Of(method);
  if (!shape) return ErrorIn("method " + Quoted(method.name), shape.error());
  HostMethod& member =
      type.methods.try_emplace({method.name, method.descriptor}, method, *shape, type)
          .first->second;
  if (member.declaration.modifiers.is_static != method.modifiers.is_static) {
    return Error{Quoted(ToString(method)) + " is already known as " +
                 Quoted(ToString(member.declaration))};
  }
  return &member;
}

Status AddMethods(const std::vector<MethodDescription>& methods, HostClass& type) {
  for (const MethodDescription& m : methods) {
    const Modifiers modifiers = {.is_static = m.is_static, .is_synchronized = m.is_synchronized};
    const Result<HostMethod*> member =
        AddMethod({type.name, m.name, m.descriptor, modifiers}, type);
    if (!member) return member.error();
    (*member)->is_native = m.is_native;
    (*member)->is_private = m.is_private;
  }
  return {};
}

// Super classes come before interfaces. `interfaces` is already closed under inheritance.
template <typename Members, typename Accept>
auto* FindMember(const Class& type, Members HostClass::*members, MemberName key, Accept accept) {
  auto declared_in = [&](const Class* holder) {
    Members& declared = HostClass::From(*holder).*members;
    const auto found = declared.find(key);
    return found == declared.end() || !accept(found->second) ? nullptr : &found->second;
  };
  for (const Class* holder = &type; holder; holder = holder->super_class) {
    if (auto* member = declared_in(holder)) return member;
  }
  const Class* most_specific = nullptr;
  for (const Class* holder : type.interfaces) {
    if (declared_in(holder) && (!most_specific || holder->IsSubtypeOf(*most_specific))) {
      most_specific = holder;
    }
  }
  return most_specific ? declared_in(most_specific) : nullptr;
}

void Inherit(const Class& parent, HostClass& type) {
  std::set<const Class*> known(type.interfaces.begin(), type.interfaces.end());
  if (parent.is_interface && known.insert(&parent).second) type.interfaces.push_back(&parent);
  for (const Class* interface : parent.interfaces) {
    if (known.insert(interface).second) type.interfaces.push_back(interface);
  }
}

// Libraries extend exceptions that the class path does not hold, and those must stay throwable.
std::string GuessSuperClass(std::string_view name) {
  if (name.ends_with("Exception")) return "java/lang/Exception";
  return name.ends_with("Error") ? "java/lang/Error" : "";
}

}  // namespace

uint32_t SizeOf(Type type) {
  switch (type) {
    case Type::kVoid: return 0;
    case Type::kBoolean:
    case Type::kByte: return 1;
    case Type::kChar:
    case Type::kShort: return 2;
    case Type::kInt:
    case Type::kFloat: return 4;
    case Type::kLong:
    case Type::kDouble: return 8;
    case Type::kReference: break;
  }
  return sizeof(void*);
}

bool Class::IsSubtypeOf(const Class& other) const {
  for (const Class* type = this; type; type = type->super_class) {
    if (type == &other) return true;
  }
  if (element_class && other.element_class) return element_class->IsSubtypeOf(*other.element_class);
  return std::ranges::find(interfaces, &other) != interfaces.end();
}

const Method& MethodRecord::method() const { return HostMethod::From(*this).declaration; }
const Shape& MethodRecord::shape() const { return HostMethod::From(*this).call_shape; }
const Class& MethodRecord::owner() const { return HostMethod::From(*this).holder; }

const CShape* MethodRecord::c_shape() const {
  const std::optional<CShape>& shape = HostMethod::From(*this).c_function;
  return shape ? &*shape : nullptr;
}

gangway_code MethodRecord::stub() const { return HostMethod::From(*this).stub_code; }
Entry MethodRecord::entry() const { return HostMethod::From(*this).stub_entry; }
gangway_code MethodRecord::binder() const { return HostMethod::From(*this).binder_code; }

const MethodRecord* MethodRecord::callable() const {
  if (CanCallStub(HostMethod::From(*this))) return this;
  return HostMethod::From(*this).member->callable.load(std::memory_order_acquire);
}

Status ClassTable::Add(ClassDescription description) {
  if (Status named = CheckClassName(description.name); !named) return named;
  const std::lock_guard lock(mutex_);
  if (!descriptions_.contains(description.name) && classes_.contains(description.name)) {
    return Error{"class " + Quoted(description.name) +
                     " is already loaded: add classes before linking or defining their methods",
                 ErrorCode::kBadState};
  }
  const auto [entry, is_first] = descriptions_.try_emplace(description.name);
  if (is_first) entry->second = std::move(description);
  return {};
}

Result<const Class*> ClassTable::Find(std::string_view name) {
  const std::lock_guard lock(mutex_);
  const Result<HostClass*> type = Load(name, IfUnknown::kFail, 0);
  if (!type) return type.error();
  return *type;
}

Result<const Class*> ClassTable::ArrayOf(const Class& element) {
  return Find(element.name.starts_with('[') ? "[" + element.name : "[L" + element.name + ";");
}

Result<HostClass*> ClassTable::Load(std::string_view name, IfUnknown if_unknown, int depth) {
  if (const auto found = classes_.find(name); found != classes_.end()) return found->second.get();
  if (depth > kMaxDepth) {
    return Error{"class " + Quoted(name) + " inherits from itself, or more than 512 deep"};
  }
  if (name.starts_with('[')) return LoadArray(name, depth);
  if (const Status named = CheckClassName(name); !named) return named.error();
  if (const auto found = descriptions_.find(name); found != descriptions_.end()) {
    return Build(found->second, depth);
  }
  const os::NoCancellation no_cancellation;  // The heap may read a file, under this table's lock.
  std::optional<ClassDescription> description = heap_.DescribeClass(name);
  if (!description) {
    if (if_unknown == IfUnknown::kFail) {
      return Error{"no class " + Quoted(name) + " is known", ErrorCode::kNotFound};
    }
    const bool is_interface = if_unknown == IfUnknown::kBlankInterface;
    description = {.super_class = is_interface ? "" : GuessSuperClass(name),
                   .is_interface = is_interface};
  }
  description->name = name;
  return Build(*description, depth);
}

Result<HostClass*> ClassTable::LoadArray(std::string_view name, int depth) {
  if (const Result<Type> valid = FieldType(name); !valid) return valid.error();
  const std::string_view element = name.substr(1);
  const Type element_type = *FieldType(element);
  HostClass* element_class = nullptr;
  if (element_type == Type::kReference) {
    const Result<HostClass*> loaded =
        Load(element.starts_with('L') ? element.substr(1, element.size() - 2) : element,
             IfUnknown::kFail, depth + 1);
    if (!loaded) return loaded.error();
    element_class = *loaded;
  }
  Result<HostClass*> array = Build(
      {.name = std::string(name), .interfaces = {"java/lang/Cloneable", "java/io/Serializable"}},
      depth);
  if (!array) return array;
  (*array)->element_type = element_type;
  (*array)->element_size = SizeOf(element_type);
  (*array)->element_class = element_class;
  return array;
}

Result<HostClass*> ClassTable::Build(const ClassDescription& description, int depth) {
  auto type = std::make_unique<HostClass>();
  type->name = description.name;
  type->is_interface = description.is_interface;
  type->is_abstract = description.is_abstract || description.is_interface;
  type->user_data = description.user_data;
  if (description.name != kObject) {
    Result<HostClass*> parent =
        Load(description.super_class.empty() ? kObject : description.super_class,
             IfUnknown::kBlankClass, depth + 1);
    if (!parent) return parent;
    type->super_class = *parent;
    type->fields_size = (*parent)->fields_size;
    type->reference_offsets = (*parent)->reference_offsets;
    Inherit(**parent, *type);
  }
  for (const std::string& name : description.interfaces) {
    Result<HostClass*> interface = Load(name, IfUnknown::kBlankInterface, depth + 1);
    if (!interface) return interface;
    Inherit(**interface, *type);
  }
  Status added = AddFields(description.fields, *type);
  if (added) added = AddMethods(description.methods, *type);
  if (!added) return ErrorIn("class " + Quoted(type->name), added.error());
  return classes_.emplace(description.name, std::move(type)).first->second.get();
}

Field* ClassTable::FindField(const Class& type, std::string_view name,
                             std::string_view descriptor) {
  return FindMember(type, &HostClass::fields, {name, descriptor},
                    [](const Field&) { return true; });
}

HostMethod* ClassTable::FindMethod(const Class& type, std::string_view name,
                                   std::string_view descriptor) {
  const std::lock_guard lock(mutex_);
  HostMethod* method = FindMember(type, &HostClass::methods, {name, descriptor},
                                  [](const HostMethod&) { return true; });
  // Constructors are not inherited.
  return method && name.starts_with('<') && &method->holder != &type ? nullptr : method;
}

// JVMS 5.4.6. A private or static method of the same name is passed over, and hides nothing.
HostMethod& ClassTable::Select(HostMethod& method, const Class& receiver) {
  if (&receiver == &method.holder || !method.is_virtual() || !receiver.IsSubtypeOf(method.holder)) {
    return method;
  }
  const std::lock_guard lock(mutex_);
  HostMethod* found = FindMember(receiver, &HostClass::methods,
                                 {method.declaration.name, method.declaration.descriptor},
                                 std::mem_fn(&HostMethod::is_virtual));
  return found && found != method.member ? *found : method;
}

std::vector<HostMethod*> ClassTable::NativesOf(const Class& type) {
  const std::lock_guard lock(mutex_);
  std::vector<HostMethod*> natives;
  for (auto& [key, method] : HostClass::From(type).methods) {
    if (method.is_native) natives.push_back(&method);
  }
  return natives;
}

Result<HostMethod*> ClassTable::Member(const Method& method) {
  const std::lock_guard lock(mutex_);
  const Result<HostClass*> type = Load(method.class_name, IfUnknown::kBlankClass, 0);
  if (!type) return type.error();
  return AddMethod(method, **type);
}

Result<const MethodRecord*> ClassTable::Define(const Method& method, ManagedFunction body) {
  if (!body) return Error{Quoted(ToString(method)) + " was given an empty body"};
  const Result<HostMethod*> found = Member(method);
  if (!found) return found.error();
  HostMethod& member = **found;
  if (member.is_native) return Error{Quoted(ToString(method)) + " is native, so it has no body"};
  const std::lock_guard lock(mutex_);
  bodies_.push_front({std::move(body), method.modifiers.is_synchronized ||
                                           member.declaration.modifiers.is_synchronized});
  member.body.store(&bodies_.front(), std::memory_order_release);
  return &member;
}

void ClassTable::VisitRoots(const RootVisitor& visit) {
  const std::lock_guard lock(mutex_);
  for (const auto& [name, type] : classes_) {
    if (type->mirror) visit(type->mirror);
    for (auto& [key, field] : type->fields) {
      if (field.type == Type::kReference && field.static_value.l) visit(field.static_value.l);
    }
  }
}

}  // namespace gangway::host
