// Making a class from what the program, the core classes and the class source say of it.
#include <algorithm>
#include <set>

#include "class_table.h"
#include "core/core_class.h"
#include "descriptor.h"
#include "errors.h"
#include "text.h"
#include "this_thread.h"

namespace gangway::host {
namespace {

constexpr std::string_view kObject = "java/lang/Object";
constexpr int kMaxDepth = 512;  // Of inheritance, and well above an array's 255 dimensions.
constexpr uint32_t kMaxFieldsSize = 1U << 24;

Result<Type> FieldType(std::string_view descriptor) {
  const Result<CSignature> signature = ParseDescriptor("()" + std::string(descriptor), false);
  if (!signature || JavaType(signature->result) == Type::kVoid) {
    return Error{Quoted(descriptor) + " is not a type"};
  }
  return JavaType(signature->result);
}

Status CheckClassName(std::string_view name) {
  if (FieldType("L" + std::string(name) + ";")) return {};
  return Error{Quoted(name) + " is not a class name such as java/lang/String"};
}

Status CheckConstant(const FieldDescription& field, Type type) {
  if (std::holds_alternative<std::monostate>(field.constant)) return {};
  const bool fits = std::holds_alternative<Value>(field.constant)
                        ? type != Type::kReference
                        : field.descriptor == "Ljava/lang/String;";
  if (fits && field.is_static) return {};
  return Error{"a constant is for a static field of its own type"};
}

Result<uint32_t> PlaceField(const FieldDescription& field, Type field_type, HostClass& type) {
  if (field.is_static) return 0U;
  const uint32_t size = SizeOf(field_type);
  const uint32_t offset = field.offset.value_or((type.fields_size + size - 1) / size * size);
  if (offset < type.fields_size) return Error{"it overlaps another field"};
  if (offset % size != 0) return Error{"its offset is not a multiple of its size"};
  if (offset >= kMaxFieldsSize) return Error{"it lies beyond 16 MiB"};
  type.fields_size = offset + size;
  if (field_type == Type::kReference) type.reference_offsets.push_back(offset);
  return offset;
}

void Inherit(const Class& parent, HostClass& type) {
  std::set<const Class*> known(type.interfaces.begin(), type.interfaces.end());
  if (parent.is_interface && known.insert(&parent).second) type.interfaces.push_back(&parent);
  for (const Class* interface : parent.interfaces) {
    if (known.insert(interface).second) type.interfaces.push_back(interface);
  }
}

// Libraries extend exceptions that the class path does not hold, and those must stay throwable. A
// missing class of the JDK's may well override Object's methods, so those are left with no body.
ClassDescription GuessClass(std::string_view name, bool is_parent) {
  if (name.ends_with("Exception") || name.ends_with("Error")) {
    const CoreClass& parent =
        *FindCoreClass(name.ends_with("Error") ? "java/lang/Error" : "java/lang/Exception");
    return {
        .super_class = Qualified(parent.name),
        .methods = is_parent ? DescriptionOf(parent).methods : std::vector<MethodDescription>()};
  }
  if (!is_parent || !name.starts_with("java/")) return {};
  return {.methods = {{"equals", "(Ljava/lang/Object;)Z"},
                      {"hashCode", "()I"},
                      {"toString", "()Ljava/lang/String;"}}};
}

std::unique_ptr<HostClass> NewClass(std::string_view name, Type element_type = Type::kVoid) {
  auto type = std::make_unique<HostClass>();
  type->name = name;
  type->element_type = element_type;
  type->element_size = SizeOf(element_type);
  return type;
}

// The class library overrides methods in its own subclasses, as DirectByteBuffer does `get`, and
// the core's one body serves them all. Object's bodies are right for no class that has its own.
const ManagedBody* InheritedCoreBody(const HostMethod& method) {
  for (const Class* type = method.holder.super_class; type && type->super_class;
       type = type->super_class) {
    const HostMethod* inherited = Declared(HostClass::From(*type).methods, *method.selector);
    const ManagedBody* body = inherited ? inherited->body.load() : nullptr;
    if (body) return body->is_core && inherited->is_virtual() ? body : nullptr;
  }
  return nullptr;
}

}  // namespace

Status ClassTable::Add(ClassDescription description) {
  if (Status named = CheckClassName(description.name); !named) return named;
  const std::lock_guard lock(mutex_);
  if (descriptions_.contains(description.name)) return {};
  if (HostClass* loaded = FindLoaded(description.name)) {
    const bool needs_room = !std::ranges::all_of(description.fields, &FieldDescription::is_static);
    if (loaded->core && (loaded->core->is_needed || !needs_room)) {
      return AddMembers(description, *loaded, Addition::kToLoadedClass);
    }
    return Error{"class " + Quoted(description.name) +
                     " is already loaded: add classes before linking or defining their methods",
                 ErrorCode::kBadState};
  }
  ClassDescription& entry = descriptions_[description.name];
  entry = std::move(description);
  return {};
}

const Class& ClassTable::Primitive(Type type) {
  const std::lock_guard lock(mutex_);
  const HostClass*& known = primitives_[type];
  if (known) return *known;
  std::unique_ptr<HostClass> made = NewClass(JavaName(type));
  made->is_abstract = true;
  made->primitive = type;
  known = class_storage_.emplace_back(std::move(made)).get();
  return *known;
}

Result<HostClass*> ClassTable::Load(std::string_view name, IfUnknown if_unknown, int depth) {
  if (HostClass* loaded = FindLoaded(name)) return loaded;
  if (depth > kMaxDepth) {
    return Error{"class " + Quoted(name) + " inherits from itself, or more than 512 deep"};
  }
  if (name.starts_with('[')) return LoadArray(name, depth);
  if (const Status named = CheckClassName(name); !named) return named.error();
  Result<Descriptions> known = Describe(name);
  if (!known) return known.error();
  std::unique_ptr<HostClass> type =
      NewClass(name, name == "java/lang/String" ? Type::kChar : Type::kVoid);
  if (known->layers.empty()) {
    type->is_guessed = depth > 0;
    if (if_unknown == IfUnknown::kFail) {
      const std::string why = source_ ? source_->WhyMissing() : "";
      return Error{"no class " + Quoted(name) + " is known" + (why.empty() ? "" : ": " + why),
                   ErrorCode::kNotFound};
    }
    const bool is_interface = if_unknown == IfUnknown::kBlankInterface;
    known->layers.push_back(is_interface ? ClassDescription{.is_interface = true}
                                         : GuessClass(name, type->is_guessed));
  }
  // A program that defines methods of OutputStream, say, and describes no class, makes instances.
  if (known->core && !known->core->is_needed && if_unknown == IfUnknown::kBlankClass &&
      depth == 0) {
    known->layers.front().is_abstract = false;
  }
  return Build(std::move(type), *known, depth);
}

// The program's own description stands alone, unless the runtime needs the class as it knows it.
Result<ClassTable::Descriptions> ClassTable::Describe(std::string_view name) {
  const os::NoCancellation no_cancellation;  // Files may be read, under this table's lock.
  const CoreClass* core = FindCoreClass(name);
  const bool is_needed = core && core->is_needed;
  Descriptions known;
  if (const auto found = descriptions_.find(name); found != descriptions_.end()) {
    known.layers.push_back(found->second);
  } else if (!is_needed) {
    if (auto own = heap_.DescribeClass(name)) known.layers.push_back(*std::move(own));
  }
  if (!known.layers.empty() && !is_needed) return known;
  known.core = core;
  if (core) known.layers.push_back(DescriptionOf(*core));
  if (source_) {
    Result<std::optional<ClassDescription>> listed = source_->Describe(name);
    if (!listed && listed.error().code == ErrorCode::kOutOfMemory) throw std::bad_alloc();
    if (!listed) return listed.error();
    known.is_last_from_source = listed->has_value();
    if (*listed) known.layers.push_back(std::move(**listed));
  }
  return known;
}

Result<HostClass*> ClassTable::LoadArray(std::string_view name, int depth) {
  if (const Result<Type> valid = FieldType(name); !valid) return valid.error();
  const std::string_view element = name.substr(1);
  std::unique_ptr<HostClass> array = NewClass(name, *FieldType(element));
  if (array->element_type == Type::kReference) {
    const Result<HostClass*> loaded =
        Load(element.starts_with('L') ? element.substr(1, element.size() - 2) : element,
             IfUnknown::kFail, depth + 1);
    if (!loaded) return loaded.error();
    array->element_class = *loaded;
  }
  Descriptions known;
  known.layers.push_back({.interfaces = {"java/lang/Cloneable", "java/io/Serializable"}});
  return Build(std::move(array), known, depth);
}

// Other threads can find the class only once it is whole.
Result<HostClass*> ClassTable::Build(std::unique_ptr<HostClass> type, const Descriptions& known,
                                     int depth) {
  const ClassDescription& first = known.layers.front();
  type->is_interface = first.is_interface;
  type->is_abstract = first.is_abstract || (first.is_interface && !known.core);
  type->user_data = first.user_data;
  type->core = known.core;
  const bool is_blank =
      first.name.empty() || (first.super_class.empty() && first.interfaces.empty() &&
                             first.fields.empty() && first.methods.empty());
  type->knows_parents = known.is_last_from_source || (!known.core && !is_blank);
  if (const Status added = AddParents(known, *type, depth); !added) return added.error();
  for (const ClassDescription& layer : known.layers) {
    const bool is_from_source = known.is_last_from_source && &layer == &known.layers.back();
    const Status added =
        AddMembers(layer, *type, is_from_source ? Addition::kFromSource : Addition::kToNewClass);
    if (!added) return added.error();
  }
  if (known.core) AddCoreBodies(*type);
  classes_.Reserve(1);
  HostClass& whole = *class_storage_.emplace_back(std::move(type));
  classes_.Add(whole);
  return &whole;
}

Status ClassTable::AddParents(const Descriptions& known, HostClass& type, int depth) {
  if (type.name == kObject) return {};
  std::string_view super_class = kObject;
  for (const ClassDescription& layer : known.layers) {
    if (super_class == kObject && !layer.super_class.empty()) super_class = layer.super_class;
  }
  const Result<HostClass*> parent = Load(super_class, IfUnknown::kBlankClass, depth + 1);
  if (!parent) return parent.error();
  type.super_class = *parent;
  type.fields_size = (*parent)->fields_size;
  type.reference_offsets = (*parent)->reference_offsets;
  Inherit(**parent, type);
  for (const ClassDescription& layer : known.layers) {
    for (const std::string& name : layer.interfaces) {
      const Result<HostClass*> interface = Load(name, IfUnknown::kBlankInterface, depth + 1);
      if (!interface) return interface.error();
      Inherit(**interface, type);
    }
  }
  return {};
}

// A loaded class has no room for more in its instances. A string has only its characters, and an
// interface has no instances.
Status ClassTable::AddMembers(const ClassDescription& description, HostClass& type,
                              Addition addition) {
  const bool has_room =
      addition != Addition::kToLoadedClass && type.element_size == 0 && !type.is_interface;
  std::vector<const FieldDescription*> fields;
  for (const FieldDescription& field : description.fields) {
    if (has_room || field.is_static) fields.push_back(&field);
  }
  std::ranges::stable_sort(fields, {}, [](auto* f) { return f->offset.value_or(UINT32_MAX); });
  auto in_class = [&](const Error& error) { return ErrorIn("class " + Quoted(type.name), error); };
  for (const FieldDescription* field : fields) {
    if (const Status added = AddField(*field, type, addition); !added) {
      return in_class(ErrorIn("field " + Quoted(field->name), added.error()));
    }
  }
  type.methods.Reserve(description.methods.size());
  for (const MethodDescription& method : description.methods) {
    const Result<HostMethod*> member = AddMethod(method, type);
    if (!member) return in_class(member.error());
    // Only a body can make a string, as it has to replace its receiver.
    const bool makes_string = type.element_size != 0 && method.name == "<init>";
    if (addition != Addition::kToLoadedClass && !makes_string) (*member)->code = method.code;
    if (method.is_native && !(*member)->is_native.exchange(true)) {
      (*member)->is_native_only_in_source = addition == Addition::kFromSource;
    }
  }
  return {};
}

Status ClassTable::AddField(const FieldDescription& description, HostClass& type,
                            Addition addition) {
  const Result<Type> field_type = FieldType(description.descriptor);
  if (!field_type) return field_type.error();
  if (Status fits = CheckConstant(description, *field_type); !fits) return fits;
  const Selector& selector = Intern(description.name, description.descriptor);
  if (Declared(type.fields, selector)) return {};
  const Result<uint32_t> offset = PlaceField(description, *field_type, type);
  if (!offset) return offset.error();

  type.fields.Reserve(1);
  std::forward_list<Field> made(1);
  Field& field = made.front();
  field.owner = &type;
  field.selector = &selector;
  field.type = *field_type;
  field.is_static = description.is_static;
  field.instance_type = field.is_static ? Type::kVoid : field.type;
  field.offset = *offset;
  if (description.is_set_by_bytecode && field.is_static) field.start = Field::Start::kAwaited;
  field.is_written_once = description.is_final;
  field.is_outside_core = type.core && addition == Addition::kFromSource;
  if (const auto* value = std::get_if<Value>(&description.constant)) field.static_value = *value;
  if (const auto* text = std::get_if<std::string>(&description.constant)) {
    field.text = *text;
    field.awaits_object = true;
  }
  type.field_storage.splice_after(type.field_storage.before_begin(), made);
  type.fields.Add(field);
  return {};
}

Result<HostMethod*> ClassTable::AddMethod(const MethodDescription& description, HostClass& type) {
  Method method = {
      type.name,
      description.name,
      description.descriptor,
      {.is_static = description.is_static, .is_synchronized = description.is_synchronized}};
  const Result<Shape> shape = Shape::Of(method);
  if (!shape) return ErrorIn("method " + Quoted(method.name), shape.error());
  const Selector& selector = Intern(method.name, method.descriptor);
  if (HostMethod* known = Declared(type.methods, selector)) {
    if (known->declaration.modifiers.is_static == description.is_static) return known;
    return Error{Quoted(ToString(method)) + " is already known as " +
                 Quoted(ToString(known->declaration))};
  }
  type.methods.Reserve(1);
  HostMethod& member = type.method_storage.emplace_front(std::move(method), *shape, type);
  member.selector = &selector;
  member.is_private = description.is_private;
  member.is_package_private = description.is_package_private;
  member.described_kind = description.kind;
  if (description.name == "<init>") type.has_constructors = true;
  type.methods.Add(member);
  return &member;
}

void ClassTable::AddCoreBodies(HostClass& type) {
  const bool has_initializer = FindMethod(type, "<clinit>", "()V") != nullptr;
  for (const CoreMember& row : type.core->members) {
    if (!row.body) continue;
    const CoreDeclaration declared = DeclarationOf(*type.core, row);
    const Selector& selector = Intern(declared.name, declared.descriptor);
    if (Field* field = Declared(type.fields, selector)) {
      field->make = row.body;
      field->awaits_object = true;
      if (has_initializer) field->start = Field::Start::kSetEarly;
    } else if (HostMethod* method = Declared(type.methods, selector)) {
      bodies_.push_front({AsManagedFunction(row.body, *method), false, /*is_core=*/true});
      method->body = &bodies_.front();
    }
  }
  for (HostMethod& method : type.method_storage) {
    if (!method.body && method.is_virtual()) method.body = InheritedCoreBody(method);
  }
}

}  // namespace gangway::host
