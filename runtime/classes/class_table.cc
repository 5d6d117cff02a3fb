#include "class_table.h"

#include <algorithm>
#include <functional>

#include "interpreter/program.h"
#include "text.h"
#include "threads/stub_calls.h"

namespace gangway::host {
namespace {

size_t HashOfMember(std::string_view name, std::string_view descriptor) {
  const std::hash<std::string_view> hash;
  return hash(name) * 31 + hash(descriptor);
}

// Super classes come before interfaces. `interfaces` is already closed under inheritance.
template <typename Member, typename Accept>
Member* FindMember(const Class& type, GrowingIndex<Member> HostClass::*members,
                   const Selector& selector, Accept accept) {
  auto declared_in = [&](const Class* holder) {
    Member* member = Declared(HostClass::From(*holder).*members, selector);
    return member && accept(*member) ? member : nullptr;
  };
  for (const Class* holder = &type; holder; holder = holder->super_class) {
    if (Member* member = declared_in(holder)) return member;
  }
  const Class* most_specific = nullptr;
  for (const Class* holder : type.interfaces) {
    if (declared_in(holder) && (!most_specific || holder->IsSubtypeOf(*most_specific))) {
      most_specific = holder;
    }
  }
  return most_specific ? declared_in(most_specific) : nullptr;
}

template <typename Member>
std::vector<Member*> AddressesOf(std::forward_list<Member>& members) {
  std::vector<Member*> addresses;
  for (Member& member : members) addresses.push_back(&member);
  return addresses;
}

std::string_view PackageOf(const Class& type) {
  return std::string_view(type.name).substr(0, type.name.rfind('/') + 1);
}

// JVMS 5.4.5. Another package can override a package's own method only where that has opened it up.
bool CanOverride(const HostMethod& candidate, const HostMethod& method) {
  if (!candidate.is_virtual()) return false;
  if (!method.is_package_private) return true;
  for (const Class* type = &candidate.holder; type; type = type->super_class) {
    const HostMethod* own = Declared(HostClass::From(*type).methods, *method.selector);
    const bool is_reached = own && (own == &candidate || !own->is_package_private);
    if (is_reached && PackageOf(*type) == PackageOf(method.holder)) return true;
  }
  return false;
}

// A string has its length from birth, so its constructor must make another.
ManagedFunction ReplacingReceiver(ManagedFunction constructor) {
  return [constructor = std::move(constructor)](Thread& thread, std::span<Value> arguments) {
    if (Object* made = constructor(thread, arguments).l) arguments[0].l = made;
    return Value{};
  };
}

}  // namespace

std::vector<std::string_view> TypesIn(std::string_view method_descriptor) {
  std::vector<std::string_view> types;
  for (std::string_view rest = method_descriptor.substr(1); !rest.empty();) {
    if (rest.front() == ')') rest.remove_prefix(1);
    const size_t element = rest.find_first_not_of('[');
    const size_t size = (rest[element] == 'L' ? rest.find(';') : element) + 1;
    types.push_back(rest.substr(0, size));
    rest.remove_prefix(size);
  }
  return types;
}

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

HostMethod::~HostMethod() { delete program.load(); }

const Method& MethodRecord::method() const { return HostMethod::From(*this).declaration; }
const Shape& MethodRecord::shape() const { return HostMethod::From(*this).call_shape; }
const Class& MethodRecord::owner() const { return HostMethod::From(*this).holder; }

gangway_code MethodRecord::stub() const {
  const HostMethod& self = HostMethod::From(*this);
  return self.stub_code ? self.stub_code : self.array_stub.load(std::memory_order_acquire);
}

Entry MethodRecord::entry() const { return HostMethod::From(*this).stub_entry; }
gangway_code MethodRecord::binder() const { return HostMethod::From(*this).binder_code; }

const MethodRecord* MethodRecord::callable() const {
  return HostMethod::From(*this).callee.load(std::memory_order_acquire);
}

HostClass* ClassTable::FindLoaded(std::string_view name) const {
  return classes_.Find(std::hash<std::string_view>()(name),
                       [&](const HostClass& type) { return type.name == name; });
}

Result<const Class*> ClassTable::Find(std::string_view name) {
  if (const HostClass* loaded = FindLoaded(name)) return loaded;
  const ForkSafeMutex::CalloutLock lock(mutex_);
  const Result<HostClass*> type = Load(name, IfUnknown::kFail, 0);
  if (!type) return type.error();
  return *type;
}

Result<const Class*> ClassTable::ArrayOf(const Class& element) {
  HostClass& type = HostClass::From(element);
  if (const Class* known = type.array_class.load(std::memory_order_acquire)) return known;
  if (type.primitive) return Error{element.name + " is not a class of objects"};
  Result<const Class*> array =
      Find(element.name.starts_with('[') ? "[" + element.name : "[L" + element.name + ";");
  if (array) type.array_class.store(*array, std::memory_order_release);
  return array;
}

const Selector* ClassTable::FindSelector(std::string_view name, std::string_view descriptor) const {
  return selectors_.Find(HashOfMember(name, descriptor), [&](const Selector& selector) {
    return selector.name == name && selector.descriptor == descriptor;
  });
}

const Selector& ClassTable::Intern(std::string_view name, std::string_view descriptor) {
  if (const Selector* known = FindSelector(name, descriptor)) return *known;
  selectors_.Reserve(1);
  selector_storage_.push_front(
      {std::string(name), std::string(descriptor), HashOfMember(name, descriptor)});
  selectors_.Add(selector_storage_.front());
  return selector_storage_.front();
}

Field* ClassTable::FindField(const Class& type, std::string_view name, std::string_view descriptor,
                             bool is_static) const {
  const Selector* selector = FindSelector(name, descriptor);
  if (!selector) return nullptr;
  return FindMember(type, &HostClass::fields, *selector,
                    [&](const Field& field) { return field.is_static == is_static; });
}

// Constructors are not inherited, nor are an interface's static and private methods.
HostMethod* ClassTable::FindMethod(const Class& type, std::string_view name,
                                   std::string_view descriptor) const {
  const Selector* selector = FindSelector(name, descriptor);
  if (!selector) return nullptr;
  return FindMember(type, &HostClass::methods, *selector, [&](const HostMethod& method) {
    if (&method.holder == &type) return true;
    return method.holder.is_interface ? method.is_virtual() : !method.is_initializer;
  });
}

// JVMS 5.4.6. A private or static method of the same name is passed over, and hides nothing.
HostMethod& ClassTable::SelectOverride(HostMethod& method, const Class& receiver) {
  if (!method.is_virtual() || !receiver.IsSubtypeOf(method.holder)) return method;
  HostMethod* found =
      FindMember(receiver, &HostClass::methods, *method.member->selector,
                 [&](const HostMethod& m) { return CanOverride(m, *method.member); });
  return found && found != method.member ? *found : method;
}

std::vector<HostMethod*> ClassTable::MethodsOf(const Class& type) {
  const std::lock_guard lock(mutex_);
  return AddressesOf(HostClass::From(type).method_storage);
}

std::vector<Field*> ClassTable::FieldsOf(const Class& type) {
  const std::lock_guard lock(mutex_);
  return AddressesOf(HostClass::From(type).field_storage);
}

Result<HostMethod*> ClassTable::Member(const Method& method) {
  const ForkSafeMutex::CalloutLock lock(mutex_);
  const Result<HostClass*> type = Load(method.class_name, IfUnknown::kBlankClass, 0);
  if (!type) return type.error();
  return AddMethod({method.name, method.descriptor, method.modifiers.is_static,
                    method.modifiers.is_synchronized},
                   **type);
}

Result<const MethodRecord*> ClassTable::Define(const Method& method, ManagedFunction body) {
  if (!body) return Error{Quoted(ToString(method)) + " was given an empty body"};
  const Result<HostMethod*> found = Member(method);
  if (!found) return found.error();
  HostMethod& member = **found;
  if (member.is_native && !member.is_native_only_in_source) {
    return Error{Quoted(ToString(method)) + " is native, so it has no body"};
  }
  if (member.is_initializer && member.holder.element_size != 0) {
    body = ReplacingReceiver(std::move(body));
  }
  const std::lock_guard lock(mutex_);
  bodies_.push_front({std::move(body), method.modifiers.is_synchronized ||
                                           member.declaration.modifiers.is_synchronized});
  member.body.store(&bodies_.front(), std::memory_order_release);
  return &member;
}

void ClassTable::VisitRoots(const RootVisitor& visit) {
  auto visit_slot = [&](Object*& root) {
    if (root) visit(root);
  };
  const ForkSafeMutex::CalloutLock lock(mutex_);
  for (const std::unique_ptr<HostClass>& type : class_storage_) {
    visit_slot(type->mirror);
    visit_slot(type->initializer.lock);
    visit_slot(type->initializer.failure);
    for (Field& field : type->field_storage) {
      if (field.type != Type::kReference) continue;
      visit_slot(field.static_value.l);
      visit_slot(field.overridden_value.l);
    }
  }
}

}  // namespace gangway::host
