#include "linker.h"

#include <gangway/trace.h>

#include "heap/heap_view.h"
#include "host_runtime.h"
#include "text.h"
#include "threads/host_thread.h"

namespace gangway::host {
namespace {

gangway_code CompiledArrayStub(const HostMethod& record) {
  return record.stub_entry == Entry::kArray ? record.stub_code : nullptr;
}

// The records of one declaration that have no compiled `array` stub use another's, or else the
// generic one. Both kinds read the same record and leave the same frame, so calls that are under
// way need no telling.
void ChooseArrayStubs(const HostMethod& member, const Method& declaration) {
  gangway_code shared = nullptr;
  for (const HostMethod* record : member.linked) {
    if (!shared && record->declaration == declaration) shared = CompiledArrayStub(*record);
  }
  for (HostMethod* record : member.linked) {
    if (record->declaration != declaration) continue;
    gangway_code stub = CompiledArrayStub(*record);
    if (!stub) stub = shared ? shared : gangway_prepared_stub(record->moves.get())->code;
    record->array_stub.store(stub, std::memory_order_release);
  }
}

}  // namespace

Result<std::vector<MethodRecord*>> Linker::Link(HostThread& thread, const gangway_table& table) {
  const ScopedTrace trace("Link");
  if (const Status fits = CheckTable(table, runtime_.options.transition); !fits) {
    return fits.error();
  }
  const std::span rows(table.methods, table.method_count);
  std::vector<Method> methods;
  for (const gangway_method& row : rows) {
    Result<Method> method = ReadMethod(table, row);
    if (!method) return method.error();
    methods.push_back(*std::move(method));
  }
  FollowTrace();
  const ScopeExit follow([&] { FollowOverrides(); });
  std::vector<MethodRecord*> records;
  for (size_t i = 0; i < rows.size(); ++i) {
    const gangway_stub& stub = table.stubs[rows[i].stub];
    const Result<MethodRecord*> record = Add(thread, methods[i],
                                             {stub.code,
                                              static_cast<Entry>(table.entry),
                                              stub.binder,
                                              table.natives ? table.natives[i] : nullptr,
                                              {},
                                              nullptr,
                                              table.strings + rows[i].jni_short_name});
    if (!record) return record.error();
    records.push_back(*record);
  }
  return records;
}

Result<MethodRecord*> Linker::Declare(HostThread& thread, const Method& method, gangway_code binder,
                                      gangway_code array_stub, std::shared_ptr<const void> owner) {
  FollowTrace();
  const ScopeExit follow([&] { FollowOverrides(); });
  return Add(thread, method, {array_stub, Entry::kArray, binder, nullptr, std::move(owner)});
}

Result<MethodRecord*> Linker::Add(HostThread& thread, const Method& method, Code code) {
  const Result<Shape> shape = Shape::Of(method);
  if (!shape) return shape.error();
  if (shape->passes_arrays() && !SpaceOf(runtime_.heap())) {
    return Error{"stubs find an array's elements only in the default heap: declare " +
                     Quoted(ToString(method)) + " fast",
                 ErrorCode::kUnsupported};
  }
  if (!shape->is_upcall() && (!code.stub || code.entry != Entry::kArray || !code.binder)) {
    Result<GenericMoves> moves = PrepareMoves(*shape);
    if (!moves) return moves.error();
    code.moves = *std::move(moves);
    if (!code.binder) code.binder = gangway_prepared_stub(code.moves.get())->binder;
  }
  if (!shape->is_method()) return AddCFunction(method, *shape, code);
  const Result<HostMethod*> found = runtime_.classes.Member(method);
  if (!found) return found.error();
  HostMethod& member = **found;
  if (const ManagedBody* body = member.body; body && !body->is_core) {
    return Error{Quoted(ToString(method)) + " has a body, so it is not native"};
  }
  Object* mirror = thread.Mirror(member.holder);
  if (!mirror) {
    thread.SetException(nullptr);
    return Error{"the heap has no room for class " + Quoted(method.class_name),
                 ErrorCode::kOutOfMemory};
  }

  const std::lock_guard lock(mutex_);
  HostMethod& record = RecordOf(member, method, *shape, code);
  if (!record.declaring_class_) record.declaring_class_ = mirror;
  if (method.modifiers.is_synchronized) has_synchronized_natives_ = true;
  if (!member.callee) member.callee = &record;
  return &record;
}

// An upcall's record only says what its row does.
MethodRecord* Linker::AddCFunction(const Method& method, const Shape& shape, const Code& code) {
  const HostClass& holder = HostClass::From(*runtime_.core.string->super_class);
  const std::lock_guard lock(mutex_);
  auto& members = shape.is_upcall() ? upcalls_ : c_functions_;
  HostMethod& member = members.try_emplace(method.name, method, shape, holder).first->second;
  return &RecordOf(member, method, shape, shape.is_upcall() ? Code{} : code);
}

Result<const MethodRecord*> Linker::FindCFunction(std::string_view name, std::string_view text) {
  const Result<CSignature> signature = text.empty() ? CSignature() : CSignature::Parse(text);
  if (!signature) return ErrorIn(Quoted(text), signature.error());
  const std::lock_guard lock(mutex_);
  if (const auto member = c_functions_.find(name); member != c_functions_.end()) {
    for (const HostMethod* record : member->second.linked) {
      if (text.empty() || record->call_shape.signature() == *signature) return record;
    }
  }
  return Error{"no C function " + Quoted(std::string(name).append(text)) + " is linked",
               ErrorCode::kNotFound};
}

// Under the lock. Linking the same code again gives the same record.
HostMethod& Linker::RecordOf(HostMethod& member, const Method& method, const Shape& shape,
                             const Code& code) {
  for (HostMethod* known : member.linked) {
    if (known->declaration == method && known->stub_code == code.stub &&
        known->binder_code == code.binder && known->link_time_native == code.native &&
        known->heir == code.heir && known->symbol == code.symbol) {
      return *known;
    }
  }
  member.linked.reserve(member.linked.size() + 1);
  HostMethod& record = records_.emplace_back(method, shape, member.holder);
  if (!IfMemoryAllows([&] { addresses_.insert(&record); })) {
    records_.pop_back();
    throw std::bad_alloc();
  }
  record.resolve_ = Resolve;
  record.member = &member;
  record.linker = this;
  record.stub_code = code.stub;
  record.stub_entry = code.entry;
  record.moves = code.moves;
  record.prepared_ = code.moves.get();
  record.code_owner = code.owner;
  record.binder_code = code.binder;
  record.link_time_native = code.native;
  record.heir = code.heir;
  record.symbol = code.symbol;
  record.target = member.registered ? member.registered : code.native;
  Publish(record);
  member.linked.push_back(&record);
  if (!shape.is_upcall()) {
    ChooseArrayStubs(member, method);
    record.callee = &record;
  }
  member.is_native = true;
  member.is_native_only_in_source = false;
  return record;
}

HostMethod& Linker::AddForHeir(HostMethod& record, const Class& heir, gangway_code dispatcher,
                               std::shared_ptr<const void> owner) {
  const ScopeExit follow([&] { FollowOverrides(); });  // One may have come already.
  const Code code = {record.stub_code,
                     record.stub_entry,
                     record.binder_code,
                     record.link_time_native,
                     std::move(owner),
                     &heir,
                     nullptr,
                     record.moves};
  const std::lock_guard lock(mutex_);
  for_heirs_.reserve(for_heirs_.size() + 1);
  HostMethod& twin = RecordOf(*record.member, record.declaration, record.call_shape, code);
  if (twin.dispatcher) return twin;
  twin.dispatcher = dispatcher;
  twin.shown = &record;
  twin.target = record.target.load();
  Publish(twin);
  for_heirs_.push_back(&twin);
  return twin;
}

void Linker::FollowOverrides() {
  const std::lock_guard lock(mutex_);
  std::erase_if(for_heirs_, [&](HostMethod* twin) {
    if (&ClassTable::Select(*twin, *twin->heir) == twin) return false;
    twin->target = twin->dispatcher;
    Publish(*twin);
    return true;
  });
}

bool Linker::Has(const MethodRecord* record) {
  const std::lock_guard lock(mutex_);
  return addresses_.contains(record);
}

void Linker::Publish(HostMethod& method) const {
  const gangway_code target = method.target;
  const bool hidden = hides_natives_ && method.declaration.modifiers.kind != Kind::kCritical;
  method.native_.store(target && !hidden ? target : method.binder_code, std::memory_order_release);
}

void Linker::Bind(HostMethod& member, gangway_code native) {
  const std::lock_guard lock(mutex_);
  member.registered = native;
  for (HostMethod* record : member.linked) {
    if (record->is_overridden()) continue;
    record->target = native ? native : record->link_time_native;
    Publish(*record);
  }
}

void Linker::SetHooks(Hooks hooks) {
  std::shared_ptr<const Hooks> shared;
  if (hooks.entry || hooks.exit) shared = std::make_shared<Hooks>(std::move(hooks));
  {
    const std::lock_guard lock(mutex_);
    hooks_.swap(shared);
    ++hooks_version_;
  }
  Rehook();
}

void Linker::FollowTrace() {
  const bool wanted = IsTracingNativeCalls();
  if (traces_calls_ != wanted && traces_calls_.exchange(wanted) != wanted) Rehook();
}

void Linker::Rehook() {
  const std::lock_guard one_at_a_time(switching_);
  std::unique_lock lock(mutex_);
  const bool watching = hooks_ && hooks_->exit;
  const bool hides = traces_calls_ || (hooks_ && hooks_->entry);
  if (std::exchange(hides_natives_, hides) != hides) {
    for (HostMethod& record : records_) Publish(record);
  }
  lock.unlock();
  runtime_.threads.SetWatching(watching);
}

const Hooks* Linker::HooksFor(HostThread& thread) {
  if (thread.hooks_version != hooks_version_) {
    const std::shared_ptr<const Hooks> old = std::move(thread.hooks);  // Dies outside the lock.
    const std::lock_guard lock(mutex_);
    thread.hooks = hooks_;
    thread.hooks_version = hooks_version_;
  }
  return thread.hooks.get();
}

void Linker::VisitRoots(const RootVisitor& visit) {
  const ForkSafeMutex::CalloutLock lock(mutex_);
  for (HostMethod& record : records_) {
    if (record.declaring_class_) visit(record.declaring_class_);
  }
}

}  // namespace gangway::host
