#include "write_search.h"

#include <algorithm>
#include <span>
#include <string>
#include <vector>

#include "resolution.h"

namespace gangway::host {
namespace {

class WriteSearch {
 public:
  WriteSearch(ClassTable& classes, HostMethod& initializer)
      : classes_(classes), owner_(initializer.holder) {
    Reach(initializer);
    for (size_t i = 0; i < methods_.size() && found.is_whole; ++i) Scan(*methods_[i], i == 0);
  }

  InitializerWrites found;

 private:
  // Past either, any field may be written.
  static constexpr size_t kMaxMethods = 4096;
  static constexpr size_t kMaxBytes = 64 << 20;

  // The JDK's code reaches that of others only through their objects.
  bool IsFollowed(std::string_view class_name) const {
    return !IsOfJdk(class_name) || class_name.starts_with(owner_.name);
  }

  void Reach(HostMethod& method) {
    if (seen_.insert(&method).second) methods_.push_back(&method);
    if (methods_.size() > kMaxMethods) found.is_whole = false;
  }

  void Scan(HostMethod& method, bool is_initializer) {
    if (!method.code && !is_initializer) return;
    const Result<const Program*> program =
        method.code && method.code->file ? ProgramOf(method) : Error{};
    if (program) bytes_ += (*program)->bytes;
    if (!program || bytes_ > kMaxBytes) return void(found.is_whole = false);
    const std::vector<Instruction>& instructions = (*program)->instructions;
    const size_t first_repeated = is_initializer ? FirstInALoop(**program) : 0;
    for (size_t n = 0; n < instructions.size(); ++n) {
      const Instruction& i = instructions[n];
      if (i.op == Op::kUnsupported) ReachLambdasOf(method);
      if (i.symbol && !i.symbol->owner.empty() && IsFollowed(i.symbol->owner))
        Follow(i, method.holder, n < first_repeated ? 1 : 2);
    }
    if (std::ranges::any_of(instructions, MayFill)) AddTables(instructions, method.holder);
  }

  static bool MayFill(const Instruction& i) {
    if (i.op < Op::kCallVirtual) return i.op == Op::kPutElement;
    return i.symbol->owner.starts_with("java/util/") &&
           (i.symbol->name.starts_with("put") || i.symbol->name.starts_with("add"));
  }

  // Arrays and collections. javac's own start with a dollar, and fill themselves.
  void AddTables(std::span<const Instruction> instructions, const Class& user) {
    for (const Instruction& i : instructions) {
      if (i.op != Op::kGetStatic || !IsFollowed(i.symbol->owner) || i.symbol->name.starts_with('$'))
        continue;
      const std::string& type = i.symbol->descriptor;
      if (!type.starts_with('[') && !type.starts_with("Ljava/util/")) continue;
      const Result<Field*> field = ResolveField(classes_, i, user);
      if (field && IsOwn(*(*field)->owner)) AddIfForeign(**field);
    }
  }

  static size_t FirstInALoop(const Program& program) {
    size_t first = program.instructions.size();
    for (size_t n = 0; n < program.instructions.size(); ++n) {
      for (const Jump& jump : program.instructions[n].jumps) {
        if (jump.target <= n) first = std::min<size_t>(first, jump.target);
      }
    }
    return first;
  }

  void Follow(const Instruction& i, const Class& user, int times) {
    if (i.op == Op::kPutStatic) {
      const Result<Field*> field = ResolveField(classes_, i, user);
      if (field) found.counts[*field] += times;
      if (field && IsOwn(user)) AddIfForeign(**field);
    } else if (i.op == Op::kNew) {
      if (const Result<const Class*> type = ResolveClass(classes_, i, user))
        ReachOverridesOf(**type);
    } else if (i.op >= Op::kCallVirtual) {
      if (const Result<HostMethod*> callee = ResolveMethod(classes_, i, user)) Reach(**callee);
    }
  }

  // What another class keeps for itself, such as a loader's flag, is no reason to run an
  // initialiser that may unpack a library. But an enum's constants often join such a class's table.
  bool IsOwn(const Class& type) const {
    return &type == &owner_ || type.name.starts_with(owner_.name + "$") ||
           (owner_.super_class && owner_.super_class->name == "java/lang/Enum");
  }

  void AddIfForeign(Field& field) {
    if (field.owner != &owner_) found.foreign.insert(&field);
  }

  // An object's methods may be called through any of its types. A class often makes an instance of
  // itself, though, and of those methods only the ones that override another count.
  void ReachOverridesOf(const Class& made) {
    if (!made_.insert(&made).second) return;
    for (const Class* type = &made; type && IsFollowed(type->name); type = type->super_class) {
      for (HostMethod* method : classes_.MethodsOf(*type)) {
        if (method->is_virtual() && (type != &owner_ || Overrides(*method))) Reach(*method);
      }
    }
  }

  bool Overrides(const HostMethod& method) const {
    auto has_it = [&](const Class* parent) {
      return parent &&
             classes_.FindMethod(*parent, method.declaration.name, method.declaration.descriptor);
    };
    return has_it(owner_.super_class) || std::ranges::any_of(owner_.interfaces, has_it);
  }

  // javac names a lambda's body after the method that holds it.
  void ReachLambdasOf(const HostMethod& holder) {
    const std::string& name = holder.declaration.name;
    const std::string prefix = "lambda$" + (name == "<clinit>"            ? "static"
                                            : name == "<init>"            ? "new"
                                            : name.starts_with("lambda$") ? ""
                                                                          : name);
    for (HostMethod* method : classes_.MethodsOf(holder.holder)) {
      if (method->declaration.name.starts_with(prefix)) Reach(*method);
    }
  }

  ClassTable& classes_;
  const Class& owner_;
  std::vector<HostMethod*> methods_;
  std::set<const HostMethod*> seen_;
  std::set<const Class*> made_;
  size_t bytes_ = 0;
};

}  // namespace

InitializerWrites FindWrites(ClassTable& classes, HostMethod& initializer) {
  return WriteSearch(classes, initializer).found;
}

}  // namespace gangway::host
