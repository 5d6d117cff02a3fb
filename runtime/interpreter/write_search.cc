#include "write_search.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "resolution.h"

namespace gangway::host {
namespace {

// The operand that it changes, if it is a store or a call whose name says that it stores.
std::optional<uint32_t> ChangedSlot(const Instruction& i) {
  if (i.op == Op::kPutElement || i.op == Op::kPutField) return i.base;
  if (i.op < Op::kCallVirtual || !i.takes.starts_with('L')) return {};
  if (i.symbol->name == "arraycopy") return i.base + 2;
  for (const char* verb : {"put", "add", "set", "fill", "register"}) {
    if (i.symbol->name.starts_with(verb)) return i.base;
  }
  return {};
}

// For each slot, the read of the static field that its value came from, or null.
using Sources = std::map<uint32_t, const Instruction*>;

void Track(const Instruction& i, Sources& sources) {
  switch (i.op) {
    case Op::kGetStatic: sources[i.base] = &i; break;
    case Op::kLoad: sources[i.base] = sources[i.local]; break;
    case Op::kStore: sources[i.local] = std::exchange(sources[i.base], nullptr); break;
    case Op::kShuffle: {
      std::array<const Instruction*, 4> taken = {};
      for (size_t n = 0; n < i.takes.size(); ++n) taken[n] = sources[i.base + n];
      for (size_t n = 0; n < i.gives.size(); ++n) sources[i.base + n] = taken[i.gives[n] - '0'];
      break;
    }
    case Op::kCast:
    case Op::kGetElement:
    case Op::kGetField: break;  // A part of an object stands for the whole.
    default: sources[i.base] = nullptr;
  }
}

// For each instruction, the read of the static field whose object it changes, or null.
std::vector<const Instruction*> ChangedStatics(const Program& program) {
  std::vector<const Instruction*> changed;
  Sources sources;
  for (const Instruction& i : program.instructions) {
    const std::optional<uint32_t> slot = ChangedSlot(i);
    changed.push_back(slot ? sources[*slot] : nullptr);
    Track(i, sources);
  }
  return changed;
}

size_t FirstInALoop(const Program& program) {
  size_t first = program.instructions.size();
  for (size_t n = 0; n < program.instructions.size(); ++n) {
    for (const Jump& jump : program.instructions[n].jumps) {
      if (jump.target <= n) first = std::min<size_t>(first, jump.target);
    }
  }
  for (const ExceptionHandler& handler : program.handlers) {
    if (handler.target < handler.end) first = std::min<size_t>(first, handler.target);
  }
  return first;
}

// A *step* is the index of an instruction of the initialiser itself. They are taken from the last
// to the first, each with all that it calls, so a write is first found at its last step.
class WriteSearch {
 public:
  WriteSearch(ClassTable& classes, HostMethod& initializer)
      : classes_(classes), owner_(initializer.holder) {
    const Program* program = Read(initializer);
    if (!program) return;
    const std::vector<const Instruction*> changed = ChangedStatics(*program);
    const size_t first_repeated = FirstInALoop(*program);
    for (size_t n = changed.size(); n-- > 0;) {
      const bool is_repeated = n >= first_repeated;
      step_ = is_repeated ? kAnyStep : n;
      Follow(program->instructions[n], changed[n], initializer, is_repeated ? 2 : 1);
      ScanWaiting();
    }
  }

  InitializerWrites found;

 private:
  // Past either, any field may be written.
  static constexpr size_t kMaxMethods = 4096;
  static constexpr size_t kMaxBytes = 64 << 20;
  static constexpr size_t kAnyStep = SIZE_MAX;

  // The JDK's code reaches that of others only through their objects.
  bool IsFollowed(std::string_view class_name) const {
    return !IsOfJdk(class_name) || class_name.starts_with(owner_.name);
  }

  void Reach(HostMethod& method, size_t step) {
    const auto [known, is_new] = last_steps_.emplace(&method, step);
    if (!method.code || (!is_new && known->second >= step)) return;
    known->second = step;
    waiting_.push_back(&method);
  }

  const Program* Read(HostMethod& method) {
    const Result<const Program*> program =
        method.code && method.code->file ? ProgramOf(method) : Error{};
    if (program) bytes_ += (*program)->bytes;
    found.is_whole &= program && bytes_ <= kMaxBytes && last_steps_.size() <= kMaxMethods;
    return found.is_whole ? *program : nullptr;
  }

  void ScanWaiting() {
    while (!waiting_.empty() && found.is_whole) {
      HostMethod& method = *waiting_.back();
      waiting_.pop_back();
      const Program* program = Read(method);
      if (!program) return;
      step_ = last_steps_[&method];
      const std::vector<const Instruction*> changed = ChangedStatics(*program);
      for (size_t n = 0; n < changed.size(); ++n) {
        Follow(program->instructions[n], changed[n], method, 2);
      }
    }
  }

  void Follow(const Instruction& i, const Instruction* changed, const HostMethod& user, int times) {
    if (changed && IsFollowed(changed->symbol->owner)) {
      if (const Result<Field*> field = ResolveField(classes_, *changed, user.holder))
        AddIfForeign(**field);
    }
    if (i.op == Op::kUnsupported) ReachLambdasOf(user);
    if (!i.symbol || i.symbol->owner.empty() || !IsFollowed(i.symbol->owner)) return;
    if (i.op == Op::kPutStatic) {
      const Result<Field*> field = ResolveField(classes_, i, user.holder);
      if (!field) return;
      found.counts[*field] += times;
      AddIfForeign(**field);
    } else if (i.op == Op::kNew) {
      if (const Result<const Class*> type = ResolveClass(classes_, i, user.holder))
        ReachOverridesOf(**type);
    } else if (i.op >= Op::kCallVirtual) {
      if (const Result<HostMethod*> callee = ResolveMethod(classes_, i, user.holder))
        Reach(**callee, step_);
    }
  }

  void AddIfForeign(Field& field) {
    if (field.owner == &owner_) return;
    size_t& last_step = found.foreign[&field];
    last_step = std::max(last_step, step_);
  }

  // An object's methods may be called through any of its types. A class often makes an instance of
  // itself, though, and of those methods only the ones that override another count.
  void ReachOverridesOf(const Class& made) {
    if (!made_.insert(&made).second) return;
    for (const Class* type = &made; type && IsFollowed(type->name); type = type->super_class) {
      for (HostMethod* method : classes_.MethodsOf(*type)) {
        if (method->is_virtual() && (type != &owner_ || Overrides(*method)))
          Reach(*method, kAnyStep);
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
      if (method->declaration.name.starts_with(prefix)) Reach(*method, kAnyStep);
    }
  }

  ClassTable& classes_;
  const Class& owner_;
  std::vector<HostMethod*> waiting_;
  std::map<const HostMethod*, size_t> last_steps_;
  size_t step_ = 0;  // The last at which the instruction in hand may run.
  std::set<const Class*> made_;
  size_t bytes_ = 0;
};

}  // namespace

InitializerWrites FindWrites(ClassTable& classes, HostMethod& initializer) {
  return WriteSearch(classes, initializer).found;
}

}  // namespace gangway::host
