// The records that stubs are called with, and the natives that they point to.
#pragma once

#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <unordered_set>
#include <vector>

#include <gangway/host/runtime.h>
#include <gangway/layout.h>
#include <gangway/method.h>
#include <gangway/method_table.h>

#include "classes/class_table.h"
#include "process/fork.h"

namespace gangway::host {

class HostRuntime;
class HostThread;

// Whoever holds its lock never suspends.
class Linker {
 public:
  explicit Linker(HostRuntime& runtime) : runtime_(runtime) {}

  Result<std::vector<MethodRecord*>> Link(HostThread& thread, const gangway_table& table);
  Result<MethodRecord*> Declare(HostThread& thread, const Method& method, gangway_code binder,
                                gangway_code array_stub, std::shared_ptr<const void> owner);
  Result<const MethodRecord*> FindCFunction(std::string_view name, std::string_view text);
  bool Has(const MethodRecord* record);
  bool has_synchronized_natives() const { return has_synchronized_natives_; }

  void Bind(HostMethod& member, gangway_code native);
  gangway_code LookUp(HostMethod& method);  // Binds it if it is unbound. Null if it is missing.

  // A twin of a linked record, for calls on `heir`, whose native is `dispatcher` once that class
  // has an override. Whatever may add a method to a loaded class calls FollowOverrides after it.
  HostMethod& AddForHeir(HostMethod& record, const Class& heir, gangway_code dispatcher,
                         std::shared_ptr<const void> owner);
  void FollowOverrides();

  void SetHooks(Hooks hooks);
  void FollowTrace();                         // Hooks are on too while native calls are traced.
  const Hooks* HooksFor(HostThread& thread);  // Good until the thread asks again.

  void VisitRoots(const RootVisitor& visit);

 private:
  struct Code {
    gangway_code stub;
    Entry entry;
    gangway_code binder;
    gangway_code native;
    std::shared_ptr<const void> owner;
    const Class* heir = nullptr;
    const char* symbol = nullptr;
    GenericMoves moves;
  };

  Result<MethodRecord*> Add(HostThread& thread, const Method& method, Code code);
  MethodRecord* AddCFunction(const Method& method, const Shape& shape, const Code& code);
  HostMethod& RecordOf(HostMethod& member, const Method& method, const Shape& shape,
                       const Code& code);
  void Publish(HostMethod& method) const;
  void Rehook();

  // In binder.cc.
  static gangway_code Resolve(MethodRecord* record);
  gangway_code Enter(HostThread& thread, HostMethod& method);

  HostRuntime& runtime_;
  // Keeps the flags of threads and the natives of methods in step.
  ForkSafeMutex switching_{ForkSafeMutex::kHookSwitch};
  ForkSafeMutex mutex_;
  std::deque<HostMethod> records_;
  std::map<std::string, HostMethod, std::less<>> c_functions_;  // Their members, by name.
  std::map<std::string, HostMethod, std::less<>> upcalls_;
  std::vector<HostMethod*> for_heirs_;  // Those that no override has reached.
  std::unordered_set<const MethodRecord*> addresses_;
  std::shared_ptr<const Hooks> hooks_;
  std::atomic<uint32_t> hooks_version_ = 0;
  std::atomic<bool> traces_calls_ = false;
  std::atomic<bool> has_synchronized_natives_ = false;
  bool hides_natives_ = false;
};

// In entry_points.cc: what a normal or fast native's binder does first. Returns whether to go on.
bool EnterMethod(HostThread& thread, const HostMethod& method);

// Whether a runtime with this transition can run the stubs of a generated object's table.
Status CheckTable(const gangway_table& table, Transition transition);

Result<Method> ReadMethod(const gangway_table& table, const gangway_method& row);

}  // namespace gangway::host
