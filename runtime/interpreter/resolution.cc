#include "resolution.h"

#include <memory>
#include <new>
#include <utility>

namespace gangway::host {
namespace {

Result<const Class*> FindOwner(ClassTable& classes, const PoolSymbol& symbol) {
  Result<const Class*> owner = classes.Find(symbol.owner);
  if (!owner && owner.error().code == ErrorCode::kOutOfMemory) throw std::bad_alloc();
  return owner;
}

// No initialiser writes these, so they would read as zero. There is rightly no security manager.
bool IsSetAsJvmStarts(const Field& field) {
  const std::string& owner = field.owner->name;
  if (owner == "java/lang/System") return field.selector->name.find("ecurity") == std::string::npos;
  return owner == "jdk/internal/misc/VM" || owner == "jdk/internal/access/SharedSecrets";
}

// Threads may race to look, and all find the same.
template <typename T, typename Find>
Result<T*> Remembered(ClassTable& classes, PoolSymbol& symbol, Find find) {
  if (void* known = symbol.resolved.load(std::memory_order_acquire)) return static_cast<T*>(known);
  const Result<const Class*> owner = FindOwner(classes, symbol);
  Result<T*> found = owner ? find(**owner) : owner.error();
  if (found)
    symbol.resolved.store(const_cast<std::remove_const_t<T>*>(*found), std::memory_order_release);
  return found;
}

}  // namespace

bool IsOfJdk(std::string_view class_name) {
  return class_name.starts_with("java/") || class_name.starts_with("jdk/") ||
         class_name.starts_with("sun/");
}

Result<const Program*> ProgramOf(HostMethod& method) {
  const Program* known = method.program.load(std::memory_order_acquire);
  if (known) return known;
  Result<Program> decoded = DecodeProgram(*method.code);
  const Status verified = decoded ? VerifyProgram(*decoded, method.call_shape) : decoded.error();
  if (!verified) return verified.error();
  auto made = std::make_unique<const Program>(*std::move(decoded));
  return method.program.compare_exchange_strong(known, made.get()) ? made.release() : known;
}

Result<const Class*> ResolveClass(ClassTable& classes, const Instruction& instruction,
                                  const Class& /*user*/) {
  return Remembered<const Class>(classes, *instruction.symbol,
                                 [](const Class& type) -> Result<const Class*> { return &type; });
}

Result<Field*> ResolveField(ClassTable& classes, const Instruction& instruction,
                            const Class& user) {
  PoolSymbol& symbol = *instruction.symbol;
  return Remembered<Field>(classes, symbol, [&](const Class& owner) -> Result<Field*> {
    const Op op = instruction.op;
    const bool is_static = op == Op::kGetStatic || op == Op::kPutStatic;
    Field* field = classes.FindField(owner, symbol.name, symbol.descriptor, is_static);
    const std::string name = "the field " + owner.name + "." + symbol.name;
    const bool is_inside_core = field ? op == Op::kGetField && field->is_outside_core
                                      : HostClass::From(owner).core && IsOfJdk(user.name);
    if (is_inside_core) return Error{name + " is not kept by this runtime's own class"};
    if (!field) return Error{name + " is not known"};
    if (op == Op::kGetStatic && IsSetAsJvmStarts(*field))
      return Error{name + " is set as a JVM starts"};
    // A buffer's address is among these.
    const bool is_write = op == Op::kPutField || op == Op::kPutStatic;
    if (is_write && field->owner->core && !field->is_outside_core && !IsOfJdk(user.name)) {
      return Error{name + " is not its to write"};
    }
    return field;
  });
}

Result<HostMethod*> ResolveMethod(ClassTable& classes, const Instruction& instruction,
                                  const Class& user) {
  PoolSymbol& symbol = *instruction.symbol;
  return Remembered<HostMethod>(classes, symbol, [&](const Class& owner) -> Result<HostMethod*> {
    // `super.f()` starts from the direct super class, whichever class it names.
    const bool is_super_call = instruction.op == Op::kCallSpecial && symbol.name != "<init>" &&
                               !owner.is_interface && &owner != &user && user.IsSubtypeOf(owner);
    HostMethod* method = classes.FindMethod(is_super_call ? *user.super_class : owner, symbol.name,
                                            symbol.descriptor);
    const bool is_static = instruction.op == Op::kCallStatic;
    if (method && method->declaration.modifiers.is_static == is_static) return method;
    return Error{ToString({owner.name, symbol.name, symbol.descriptor, {.is_static = is_static}}) +
                 " is not known"};
  });
}

}  // namespace gangway::host
