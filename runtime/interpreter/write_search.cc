#include "write_search.h"

#include <algorithm>
#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "effects.h"
#include "resolution.h"

namespace gangway::host {
namespace {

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
      : classes_(classes), owner_(initializer.holder), finder_(classes, owner_) {
    const Effects* effects = Read(initializer);
    if (!effects) return;
    const size_t first_repeated = FirstInALoop(*effects->program);
    for (size_t n = effects->program->instructions.size(); n-- > 0;) {
      const bool is_repeated = n >= first_repeated;
      step_ = is_repeated ? kAnyStep : n;
      Follow(initializer, *effects, n, is_repeated ? 2 : 1);
      ScanWaiting();
    }
    found.is_past_limit = finder_.is_past_limit();
  }

  InitializerWrites found;

 private:
  static constexpr size_t kAnyStep = SIZE_MAX;

  void Reach(HostMethod& method, size_t step) {
    const auto [known, is_new] = last_steps_.emplace(&method, step);
    if (!method.code || (!is_new && known->second >= step)) return;
    known->second = step;
    waiting_.push_back(&method);
  }

  // If it gives null, any field may be written.
  const Effects* Read(HostMethod& method) {
    const Effects* effects = finder_.Of(method);
    found.is_whole &= effects != nullptr;
    return effects;
  }

  void ScanWaiting() {
    while (!waiting_.empty()) {
      HostMethod& method = *waiting_.back();
      waiting_.pop_back();
      step_ = last_steps_[&method];
      const Effects* effects = Read(method);
      for (size_t n = 0; effects && n < effects->program->instructions.size(); ++n) {
        Follow(method, *effects, n, 2);
      }
    }
  }

  void Follow(const HostMethod& user, const Effects& effects, size_t index, int times) {
    const auto [first, last] = effects.changed_statics.equal_range(index);
    for (auto change = first; change != last; ++change) AddIfForeign(*change->second);
    const Instruction& i = effects.program->instructions[index];
    if (i.op == Op::kUnsupported) ReachLambdasOf(user);
    if (!i.symbol || i.symbol->owner.empty() || !finder_.IsFollowed(i.symbol->owner)) return;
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
    for (const Class* type = &made; type && finder_.IsFollowed(type->name);
         type = type->super_class) {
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
  EffectFinder finder_;
  std::vector<HostMethod*> waiting_;
  std::map<const HostMethod*, size_t> last_steps_;
  size_t step_ = 0;  // The last at which the instruction in hand may run.
  std::set<const Class*> made_;
};

}  // namespace

InitializerWrites FindWrites(ClassTable& classes, HostMethod& initializer) {
  return WriteSearch(classes, initializer).found;
}

}  // namespace gangway::host
