// Classes, their fields and their methods.
#pragma once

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

#include "process/fork.h"

namespace gangway::host {

class Linker;
struct HostClass;

// In bytes, as a field or an array element. Zero for void.
uint32_t SizeOf(Type type);

// A jfieldID.
struct Field {
  const HostClass* owner;
  Type type;
  bool is_static;
  uint32_t offset;
  alignas(8) Value static_value;  // A long is atomic only if it is aligned.
};

struct ManagedBody {
  ManagedFunction function;
  bool is_synchronized;
};

// A class's own record of a method, which is its jmethodID, or one that a stub is called with.
class HostMethod : public MethodRecord {
 public:
  HostMethod(Method method, const Shape& method_shape, const HostClass& method_owner)
      : declaration(std::move(method)), call_shape(method_shape), holder(method_owner) {}

  static HostMethod& From(const MethodRecord& record) {
    return const_cast<HostMethod&>(static_cast<const HostMethod&>(record));
  }
  static constexpr bool Fits(const MethodLayout& layout) {
    return layout == MethodLayout{.declaring_class = offsetof(MethodRecord, declaring_class_),
                                  .native = offsetof(MethodRecord, native_),
                                  .resolve = offsetof(MethodRecord, resolve_)};
  }

  // Whether it can override, and be overridden.
  bool is_virtual() const {
    return !member->is_private && !call_shape.modifiers().is_static &&
           !declaration.name.starts_with('<');
  }

  using MethodRecord::declaring_class_;
  using MethodRecord::native_;
  using MethodRecord::resolve_;

  const Method declaration;
  const Shape call_shape;
  const HostClass& holder;
  const int root_count = call_shape.root_count();
  HostMethod* member = this;  // The class's own record, or one for all the calls of a C function.
  std::optional<CShape> c_function;
  bool has_true_shape = true;  // Not if it is a C function that no method is like.

  // Of the class's own record.
  bool is_private = false;
  std::atomic<bool> is_native = false;
  std::atomic<const ManagedBody*> body = nullptr;
  std::atomic<HostMethod*> callable = nullptr;  // A linked record that the runtime can call.
  std::vector<HostMethod*> linked;              // Guarded by the linker, as is the next.
  gangway_code registered = nullptr;

  // Of a linked record.
  Linker* linker = nullptr;
  gangway_code stub_code = nullptr;
  gangway_code binder_code = nullptr;
  gangway_code link_time_native = nullptr;
  std::shared_ptr<const void> code_owner;
  Entry stub_entry = Entry::kC;
  std::atomic<gangway_code> target = nullptr;  // The native itself, even while hooks hide it.
};

// A name and a descriptor. Looking one up allocates nothing.
using MemberName = std::pair<std::string_view, std::string_view>;
struct ByMemberName {
  using is_transparent = void;
  bool operator()(MemberName a, MemberName b) const { return a < b; }
};
template <typename Member>
using MemberMap = std::map<std::pair<std::string, std::string>, Member, ByMemberName>;

struct HostClass : Class {
  static HostClass& From(const Class& type) {
    return const_cast<HostClass&>(static_cast<const HostClass&>(type));
  }

  // Fields are fixed at loading; methods are guarded by the class table.
  MemberMap<Field> fields;
  MemberMap<HostMethod> methods;
  Object* mirror = nullptr;  // Made when it is first asked for.
};

// Whoever holds its lock never suspends, so a collector can always take it.
class ClassTable {
 public:
  explicit ClassTable(Heap& heap) : heap_(heap) {}

  Status Add(ClassDescription description);
  Result<const Class*> Find(std::string_view name);
  Result<const Class*> ArrayOf(const Class& element);

  Field* FindField(const Class& type, std::string_view name, std::string_view descriptor);
  HostMethod* FindMethod(const Class& type, std::string_view name, std::string_view descriptor);

  // What a virtual call of `method` reaches on an instance of `receiver`: an override, or else
  // `method` itself.
  HostMethod& Select(HostMethod& method, const Class& receiver);

  std::vector<HostMethod*> NativesOf(const Class& type);

  // The class's own record of the method. The method and the class are added if they are new.
  Result<HostMethod*> Member(const Method& method);
  Result<const MethodRecord*> Define(const Method& method, ManagedFunction body);

  void VisitRoots(const RootVisitor& visit);

 private:
  enum class IfUnknown : uint8_t { kFail, kBlankClass, kBlankInterface };

  Result<HostClass*> Load(std::string_view name, IfUnknown if_unknown, int depth);
  Result<HostClass*> LoadArray(std::string_view name, int depth);
  Result<HostClass*> Build(const ClassDescription& description, int depth);

  Heap& heap_;
  ForkSafeMutex mutex_;
  std::map<std::string, ClassDescription, std::less<>> descriptions_;
  std::map<std::string, std::unique_ptr<HostClass>, std::less<>> classes_;
  std::forward_list<ManagedBody> bodies_;  // A replaced one may still be running.
};

// The classes that the runtime itself needs.
struct CoreClasses {
  const Class* mirror;  // java/lang/Class, which holds its `const Class*` at offset zero.
  const Class* string;
  const Class* throwable;
  const Class* direct_buffer;
  uint32_t message_offset;
  uint32_t cause_offset;
  uint32_t address_offset;
  uint32_t capacity_offset;
  std::map<Type, const Class*> primitive_arrays;  // So that making one takes no lock.
};

CoreClasses DefineCoreClasses(ClassTable& classes);

}  // namespace gangway::host
