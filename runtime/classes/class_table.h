// Classes, their fields and their methods.
#pragma once

#include <atomic>
#include <forward_list>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <gangway/host/runtime.h>

#include "growing_index.h"
#include "linking/generic_moves.h"
#include "process/fork.h"

namespace gangway::host {

class CoreCall;
class HostThread;
class Linker;
struct CoreClass;
struct HostClass;
struct Program;

// In bytes, as a field or an array element. Zero for void.
uint32_t SizeOf(Type type);

// The descriptors of a method's parameters, and last that of its result.
std::vector<std::string_view> TypesIn(std::string_view method_descriptor);

// A member's name and descriptor. A table has one of each, so they compare by address.
struct Selector {
  size_t hash() const { return hash_code; }

  std::string name;
  std::string descriptor;
  size_t hash_code;
};

// A core class's method, or what makes the first value of one of its static fields.
using CoreBody = Value (*)(CoreCall&);

// A class whose initialiser may write a static field of another.
struct FieldWriter {
  HostClass* type;
  size_t last_step;  // No later instruction of it leads to a write.
  const FieldWriter* earlier;
};

// A jfieldID.
struct Field {
  size_t hash() const { return selector->hash(); }

  const HostClass* owner;
  const Selector* selector;
  Type type;
  bool is_static;
  Type instance_type;  // Void if it is static, so that one comparison tests both.
  uint32_t offset;
  alignas(8) Value static_value;  // A long is atomic only if it is aligned.

  // A static field's first object is made when the field is first looked up.
  std::atomic<bool> awaits_object = false;
  std::string text;
  CoreBody make = nullptr;  // If it is not a string of that text.

  // How a static field stands to its class's initialiser. interpreter/initializers.cc has the
  // rules.
  enum class Start : uint8_t { kReady, kAwaited, kSetEarly };
  std::atomic<Start> start = Start::kReady;
  std::atomic<const FieldWriter*> writers = nullptr;
  alignas(8) Value overridden_value;  // What the initialiser sees of one that was set early.
  bool is_written_once = false;  // It is final, or the initialiser has been found to treat it so.
  bool was_written = false;

  bool is_outside_core = false;  // Of a core class's instances, but not kept up by its methods.
};

struct ManagedBody {
  ManagedFunction function;
  bool is_synchronized;
  bool is_core = false;  // It gives way to the program's own body or stub.
};

// A class's own record of a method, which is its jmethodID, or one that a stub is called with.
class HostMethod : public MethodRecord {
 public:
  HostMethod(Method method, const Shape& method_shape, const HostClass& method_owner)
      : declaration(std::move(method)), call_shape(method_shape), holder(method_owner) {}
  ~HostMethod();

  static HostMethod& From(const MethodRecord& record) {
    return const_cast<HostMethod&>(static_cast<const HostMethod&>(record));
  }
  static constexpr bool Fits(const MethodLayout& layout) {
    return layout == MethodLayout{.declaring_class = offsetof(MethodRecord, declaring_class_),
                                  .native = offsetof(MethodRecord, native_),
                                  .resolve = offsetof(MethodRecord, resolve_),
                                  .prepared = offsetof(MethodRecord, prepared_)};
  }

  size_t hash() const { return selector->hash(); }

  // Whether it can override, and be overridden.
  bool is_virtual() const {
    return !member->is_private && call_shape.has_receiver() && !is_initializer;
  }

  bool is_overridden() const { return heir && target == dispatcher; }

  using MethodRecord::declaring_class_;
  using MethodRecord::native_;
  using MethodRecord::prepared_;
  using MethodRecord::resolve_;

  const Method declaration;
  const Shape call_shape;
  const HostClass& holder;
  const int root_count = call_shape.root_count();
  const Type result_type = call_shape.is_method() ? JavaType(call_shape.result()) : Type::kVoid;
  // The Values that a call takes: the receiver or the address of a C result too, if there is one.
  const size_t argument_count =
      call_shape.arguments().size() + (GoesByAddress(call_shape.result()) ? 1 : 0);
  const bool is_initializer = declaration.name.starts_with('<');
  HostMethod* member = this;  // The class's own record, or one for all the calls of a C function.
  std::atomic<HostMethod*> callee =
      nullptr;  // A native's linked record: itself, or else its first.

  // Of the class's own record.
  const Selector* selector = nullptr;
  bool is_private = false;
  bool is_package_private = false;
  Kind described_kind = Kind::kNormal;
  std::shared_ptr<const MethodCode> code;
  std::atomic<const Program*> program = nullptr;  // Owned, and made from the code at its first use.
  std::atomic<bool> is_native = false;
  std::atomic<bool> is_native_only_in_source = false;  // So the program may give it a body.
  std::atomic<const ManagedBody*> body = nullptr;
  std::vector<HostMethod*> linked;  // Guarded by the linker, as is the next.
  gangway_code registered = nullptr;

  // Of a linked record.
  Linker* linker = nullptr;
  gangway_code stub_code = nullptr;
  gangway_code binder_code = nullptr;
  gangway_code link_time_native = nullptr;
  const char* symbol = nullptr;  // Of a C function, in its table. Otherwise it goes by its name.
  std::shared_ptr<const void> code_owner;
  Entry stub_entry = Entry::kC;
  GenericMoves moves;  // Kept for good, as a call may still be in the generic stub.
  std::atomic<gangway_code> array_stub = nullptr;  // What the runtime's own calls go through.
  std::atomic<gangway_code> target = nullptr;      // The native itself, even while hooks hide it.
  const MethodRecord* shown = this;                // To hooks and stack walks.

  // Of a record for the inlined calls of an inherited native on one class.
  const Class* heir = nullptr;
  gangway_code dispatcher = nullptr;  // Its target for good, once that class has an override.
};

// The state of a class's `<clinit>`, guarded by the monitor of `lock`.
struct Initializer {
  Object* lock = nullptr;
  std::atomic<const HostThread*> runner = nullptr;
  bool is_examined = false;
  bool has_started = false;
  Object* failure = nullptr;
  size_t failed_step = 0;  // The index of the instruction that the failure came out of.
  std::atomic<bool> is_in_use = false;
  std::forward_list<FieldWriter> writes;
};

struct HostClass : Class {
  static HostClass& From(const Class& type) {
    return const_cast<HostClass&>(static_cast<const HostClass&>(type));
  }
  size_t hash() const { return std::hash<std::string_view>()(name); }

  // Any thread may search the indexes. Members are added under the class table's lock.
  GrowingIndex<Field> fields;
  GrowingIndex<HostMethod> methods;
  std::forward_list<Field> field_storage;
  std::forward_list<HostMethod> method_storage;
  std::atomic<bool> has_constructors = false;

  bool knows_parents = false;  // It is neither blank, nor a core class with no class file.
  bool is_guessed = false;     // A parent of another class, that nothing describes.
  const CoreClass* core = nullptr;
  std::optional<Type> primitive;  // Of a class such as int.class, which has no instances.
  std::atomic<const Class*> array_class = nullptr;
  Object* mirror = nullptr;  // Made when it is first asked for.
  Initializer initializer;
};

// Finding a loaded class or a member takes no lock and allocates nothing. Whoever holds the lock
// never suspends, so a collector can always take it.
class ClassTable {
 public:
  ClassTable(Heap& heap, const ClassSource* source) : heap_(heap), source_(source) {}

  Status Add(ClassDescription description);
  HostClass* FindLoaded(std::string_view name) const;
  Result<const Class*> Find(std::string_view name);
  Result<const Class*> ArrayOf(const Class& element);
  const Class& Primitive(Type type);

  Field* FindField(const Class& type, std::string_view name, std::string_view descriptor,
                   bool is_static = false) const;
  HostMethod* FindMethod(const Class& type, std::string_view name,
                         std::string_view descriptor) const;

  // What a virtual call of `method` reaches on an instance of `receiver`: an override, or else
  // `method` itself.
  static HostMethod& Select(HostMethod& method, const Class& receiver) {
    return &receiver == &method.holder ? method : SelectOverride(method, receiver);
  }

  // Those that the class itself declares.
  std::vector<HostMethod*> MethodsOf(const Class& type);
  std::vector<Field*> FieldsOf(const Class& type);

  // The class's own record of the method. The method and the class are added if they are new.
  Result<HostMethod*> Member(const Method& method);
  Result<const MethodRecord*> Define(const Method& method, ManagedFunction body);

  void VisitRoots(const RootVisitor& visit);

 private:
  enum class IfUnknown : uint8_t { kFail, kBlankClass, kBlankInterface };
  enum class Addition : uint8_t { kToNewClass, kFromSource, kToLoadedClass };

  // What is known of a class. The first to declare a member wins.
  struct Descriptions {
    std::vector<ClassDescription> layers;
    const CoreClass* core = nullptr;
    bool is_last_from_source = false;
  };

  static HostMethod& SelectOverride(HostMethod& method, const Class& receiver);
  const Selector* FindSelector(std::string_view name, std::string_view descriptor) const;
  const Selector& Intern(std::string_view name, std::string_view descriptor);

  // In class_loading.cc, and under the lock.
  Result<HostClass*> Load(std::string_view name, IfUnknown if_unknown, int depth);
  Result<HostClass*> LoadArray(std::string_view name, int depth);
  Result<Descriptions> Describe(std::string_view name);
  Result<HostClass*> Build(std::unique_ptr<HostClass> type, const Descriptions& known, int depth);
  Status AddParents(const Descriptions& known, HostClass& type, int depth);
  Status AddMembers(const ClassDescription& description, HostClass& type, Addition addition);
  Status AddField(const FieldDescription& description, HostClass& type, Addition addition);
  Result<HostMethod*> AddMethod(const MethodDescription& description, HostClass& type);
  void AddCoreBodies(HostClass& type);

  Heap& heap_;
  const ClassSource* const source_;
  ForkSafeMutex mutex_;
  GrowingIndex<HostClass> classes_;
  GrowingIndex<const Selector> selectors_;
  std::map<std::string, ClassDescription, std::less<>> descriptions_;
  std::vector<std::unique_ptr<HostClass>> class_storage_;
  std::map<Type, const HostClass*> primitives_;
  std::forward_list<Selector> selector_storage_;
  std::forward_list<ManagedBody> bodies_;  // A replaced one may still be running.
};

// The member that a class itself declares, or null.
template <typename Member>
Member* Declared(const GrowingIndex<Member>& members, const Selector& selector) {
  return members.Find(selector.hash(), [&](const Member& m) { return m.selector == &selector; });
}

// The classes that the runtime itself needs.
struct CoreClasses {
  const Class* mirror;  // java/lang/Class, which holds its `const Class*` at offset zero.
  const Class* string;
  const Class* throwable;
  const Class* buffer;
  const Class* direct_buffer;      // Of bytes.
  const Class* any_direct_buffer;  // An interface.
  uint32_t message_offset;
  uint32_t cause_offset;
  uint32_t address_offset;
  uint32_t capacity_offset;
  uint32_t limit_offset;
  uint32_t big_endian_offset;
  std::map<Type, const Class*> primitive_arrays;  // So that making one takes no lock.
};

// Throws BadResultAccess if the class source has a faulty version of one.
CoreClasses DefineCoreClasses(ClassTable& classes);

}  // namespace gangway::host
