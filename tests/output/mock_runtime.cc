#include "mock_runtime.h"

#include <sys/mman.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <map>
#include <memory>
#include <type_traits>

#include <gangway/host_target.h>

#include "../../command/bench/segment_base.h"
#include "../support/without_name.h"

extern "C" const gangway_table plain_table, arrays_table, calls_table, jit_table, art_table,
    spills_table, hooks_table, records_table, jit_records_table, pointers_table;
extern "C" const gangway_upcall_table c_plain_upcalls, c_arrays_upcalls, c_pointers_upcalls,
    c_jit_upcalls, c_hooks_upcalls, c_records_upcalls, c_any_upcalls;
extern "C" const gangway_table any_table;
extern "C" const gangway_generic_table any_generic, c_any_generic;

namespace gangway {

// These lie below 4 GiB, where narrow references can reach them.
struct Records {
  alignas(16) char object[8192];
  uint64_t object_slot;
  uint64_t arguments[32];
  void* pointers[32];
  char room_for_a_large_argument[8192];
};

namespace {

MockRuntime* current = nullptr;
[[gnu::tls_model("initial-exec")]] thread_local void* attached_thread = nullptr;

// The results of c_functions.list that are aggregates.
struct TwoDoubles {
  double a, b;
};
struct ThreeLongs {
  int64_t a, b, c;
};

using test::AddressOf;
using test::MockThread;
using test::Poke;

// Only for the results that c_functions.list has.
bool TakesResultAddressFirst(const Method& method) {
  if (method.descriptor.ends_with("f64}")) return kHostTarget == Target::kX86;
  return method.descriptor.ends_with("]}") && kHostTarget != Target::kArm64;
}

}  // namespace

// None of these reads its arguments, so one native serves every shape with its class of result.
struct Callees {
  static bool Has(Condition condition) { return (current->conditions_ & condition) != 0; }
  static const Layout& layout() { return current->layout_; }
  static MockThread& thread() { return current->thread_; }

  static uint32_t SuspendBit() {
    const uint32_t free = layout().poll_mask & ~layout().runnable_state & ~layout().native_state;
    return free & -free;
  }

  static void ThrowIf(Condition condition) {
    if (Has(condition)) thread().Throw();
  }

  template <typename T>
  static T Native() {
    if (Has(kSuspended)) thread().Raise(SuspendBit());
    if (Has(kStateChangedDuring)) thread().Contend();
    ThrowIf(kNativeThrows);
    uintptr_t handle = Has(kNullResult) ? 0 : AddressOf(&current->records_->object_slot);
    if (Has(kTaggedResult)) handle |= layout().handle_tag_mask;
    current->on_call("native");
    if constexpr (std::is_class_v<T>) {
      return {};
    } else {
      return static_cast<T>(handle);
    }
  }

  // Its result must be where the stub's conventions have it: on the x87 stack, or in memory.
  static gangway_code NativeFor(const Method& method, Entry entry) {
    if (method.modifiers.is_upcall && entry != Entry::kC) return AsCode(&Native<uint64_t>);
    const std::string& text = method.descriptor;
    if (text.ends_with("f64}")) return AsCode(&Native<TwoDoubles>);
    if (text.ends_with("]}")) return AsCode(&Native<ThreeLongs>);
    if (text.ends_with("longdouble")) return AsCode(&Native<long double>);
    const bool is_float = text.ends_with('F') || text.ends_with('D') || text.ends_with("f64");
    return is_float ? AsCode(&Native<double>) : AsCode(&Native<uintptr_t>);
  }

  static void* Attach(const gangway_callback* /*callback*/) {
    current->on_call("attach");
    return Has(kAttachFails) ? nullptr : current->thread();
  }

  static void StackOverflow() {
    ThrowIf(kEntryThrows);
    current->on_call("stack_overflow");
  }

  static void Uncaught() { current->on_call("uncaught"); }

  static gangway_code Resolve() {
    current->on_call("resolve");
    return current->native_;
  }

  template <LayoutField kWhich>
  static uintptr_t Enter() {
    if (kWhich == LayoutField::kLock || kWhich == LayoutField::kMethodEntry) ThrowIf(kEntryThrows);
    if (kWhich == LayoutField::kNativeStart) thread().SetState(layout().native_state);
    if (kWhich == LayoutField::kNativeEnd) thread().SetState(layout().runnable_state);
    static const std::string kName = Name(kWhich);
    current->on_call(kName);
    return kWhich == LayoutField::kDecodeHandle ? AddressOf(current->object()) : Has(kSuspended);
  }

  template <size_t... kIndex>
  static void InstallEntryPoints(std::index_sequence<kIndex...> /*indices*/) {
    (Install(static_cast<LayoutField>(kIndex), AddressOf(&Enter<static_cast<LayoutField>(kIndex)>)),
     ...);
  }

  static void Install(LayoutField field, uintptr_t function) {
    if (layout().Has(field)) MockThread::SetPointer(layout().Find(field).first, function);
  }
};

Generator Variant::MakeGenerator() const {
  Profile profile = *BundledProfile(table->strings + table->profile_name);
  profile.entry = static_cast<Entry>(table->entry);
  profile.policy.transition = static_cast<Transition>(table->transition);
  profile.policy.polls = polls;
  profile.policy.hooks = hooks;
  profile.policy.frame_records = profile.policy.sign_returns = has_records_and_signs;
  if (hooks) profile.layout32->hook_mask = profile.layout64->hook_mask = 2;
  return *Generator::Create(profile, static_cast<Target>(table->target));
}

Method Variant::MethodOf(uint32_t method) const {
  const gangway_method& row = table->methods[method];
  return {table->strings + row.class_name,
          table->strings + row.name,
          table->strings + row.descriptor,
          {.kind = static_cast<Kind>(row.kind),
           .is_static = (row.flags & GANGWAY_STATIC) != 0,
           .is_synchronized = (row.flags & GANGWAY_SYNCHRONIZED) != 0,
           .captures_errno = (row.flags & GANGWAY_CAPTURES_ERRNO) != 0,
           .is_upcall = (row.flags & GANGWAY_UPCALL) != 0}};
}

const gangway_prepared* Variant::PreparedOf(uint32_t method) const {
  static std::map<const gangway_method*, std::shared_ptr<gangway_prepared>> known;
  std::shared_ptr<gangway_prepared>& prepared = known[&table->methods[method]];
  if (!prepared) {
    prepared.reset(gangway_prepare_for(generic, test::WithoutName(MethodOf(method)).c_str()),
                   gangway_prepared_free);
  }
  return prepared.get();
}

const gangway_stub& Variant::StubOf(uint32_t method) const {
  return generic ? *gangway_prepared_stub(PreparedOf(method))
                 : table->stubs[table->methods[method].stub];
}

const gangway_upcall* Variant::UpcallOf(uint32_t method) const {
  for (uint32_t i = 0; upcalls && i < upcalls->upcall_count; ++i) {
    if (upcalls->upcalls[i].method != &table->methods[method]) continue;
    if (!generic) return &upcalls->upcalls[i];
    const auto [function, record] = generic->trampolines[i];
    record->prepared = PreparedOf(method);
    record->callback.stub = StubOf(method).code;
    static gangway_upcall latest;
    return &(latest = {function, &record->callback, &table->methods[method]});
  }
  return nullptr;
}

CodeBlob StubFor(const Generator& generator, const Method& method) {
  return *generator.StubWithPhases(*Shape::Of(method));
}

CodeBlob BinderFor(const Generator& generator, const Method& method) {
  return *generator.Binder(*Shape::Of(method));
}

std::vector<Variant> JniVariants() {
  return {{&plain_table},
          {&arrays_table},
          {&calls_table, Polls::kCall},
          {&jit_table},
          {&art_table},
          {&spills_table},
          {.table = &hooks_table, .hooks = true},
          {.table = &records_table, .has_records_and_signs = true},
          {.table = &jit_records_table, .has_records_and_signs = true},
          {&pointers_table}};
}

std::vector<Variant> CVariants() {
  auto with = [](const gangway_upcall_table& upcalls, Variant variant = {}) {
    variant.table = upcalls.table;
    variant.upcalls = &upcalls;
    return variant;
  };
  return {with(c_plain_upcalls),
          with(c_arrays_upcalls),
          with(c_pointers_upcalls, {.polls = Polls::kCall}),
          with(c_jit_upcalls),
          with(c_hooks_upcalls, {.hooks = true}),
          with(c_records_upcalls, {.has_records_and_signs = true})};
}

std::vector<Variant> AllVariants() {
  std::vector<Variant> all = JniVariants();
  for (const Variant& variant : CVariants()) all.push_back(variant);
  return all;
}

std::vector<Variant> GenericVariants() {
  return {
      {.table = &any_table, .hooks = true, .has_records_and_signs = true, .generic = &any_generic},
      {.table = c_any_upcalls.table, .upcalls = &c_any_upcalls, .generic = &c_any_generic}};
}

void PrintTo(const Variant& variant, std::ostream* out) {
  const Profile profile = variant.MakeGenerator().profile();
  *out << (variant.upcalls ? "C " : "") << profile.name << ' ' << Name(profile.entry) << ' '
       << Name(profile.policy.transition) << (variant.hooks ? " hooks" : "")
       << (variant.has_records_and_signs ? " records" : "");
}

std::vector<uint32_t> AllConditions() {
  std::vector<uint32_t> all = {0};
  for (uint32_t a = 1; a <= kTaggedResult; a *= 2) {
    for (uint32_t b = 1; b <= a; b *= 2) all.push_back(a | b);
  }
  return all;
}

MockRuntime::MockRuntime(const Variant& variant)
    : variant_(variant), generator_(variant.MakeGenerator()) {
  void* low = mmap(reinterpret_cast<void*>(0x30000000), sizeof(Records), PROT_READ | PROT_WRITE,
                   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (low == MAP_FAILED || uint64_t{AddressOf(low)} >> 32 != 0) std::abort();
  records_ = static_cast<Records*>(low);
  if (test::kHasSegments) {
    // The one that the C library leaves free.
    bench::SetSegmentBase(bench::kFreeSegment, MockThread::thread());
  }
  current = this;
}

MockRuntime::~MockRuntime() { munmap(records_, sizeof(Records)); }

void* MockRuntime::thread() const { return reinterpret_cast<void*>(MockThread::thread()); }
void* MockRuntime::method() const { return reinterpret_cast<void*>(MockThread::method()); }
void* MockRuntime::object() const { return records_->object; }

char* MockRuntime::top_frame() const {
  return reinterpret_cast<char*>(MockThread::Pointer(layout_.thread.top_frame));
}

void MockRuntime::SetNative(gangway_code native) {
  Poke(MockThread::method() + *layout_.method.native, AddressOf(native));
  if (callback_) callback_->handler = native;
}

int MockRuntime::saved_errno() const {
  return static_cast<int>(MockThread::Word32(layout_.thread.saved_errno));
}

void MockRuntime::Prepare(uint32_t method, uint32_t conditions) {
  conditions_ = conditions;
  Records& records = *records_ = {};
  records.object_slot = AddressOf(object());
  for (uint64_t& argument : records.arguments) argument = AddressOf(object());
  for (void*& pointer : records.pointers) pointer = records.arguments;

  thread_.Reset();
  MockThread::SetPointer(layout_.thread.errno_address, AddressOf(&errno));
  Callees::InstallEntryPoints(std::make_index_sequence<kEntryPointCount>());
  const Method declared = variant_.MethodOf(method);
  native_ = Callees::NativeFor(declared, generator_.profile().entry);
  callback_ = nullptr;
  if (const gangway_upcall* upcall = variant_.UpcallOf(method)) {
    PrepareUpcall(*upcall);
    return PrepareMachine(upcall->function, declared);
  }

  if (Callees::Has(kStateChangedBefore)) thread_.Contend();
  if (Callees::Has(kHooked)) thread_.Raise(layout_.hook_mask);
  if (Callees::Has(kContended) && layout_.lock_word) {
    Poke(AddressOf(object()) + *layout_.lock_word, test::kOtherOwner, 4);
  }
  const gangway_stub& stub = variant_.StubOf(method);
  if (variant_.generic)
    Poke(MockThread::method() + *layout_.method.prepared, AddressOf(variant_.PreparedOf(method)));
  SetNative(Callees::Has(kUnbound) ? stub.binder : native_);
  Poke(MockThread::method() + *layout_.method.resolve, AddressOf(&Callees::Resolve));
  Poke(MockThread::method() + *layout_.method.declaring_class, records.object_slot,
       layout_.reference_size);
  PrepareMachine(stub.code, declared);
}

void MockRuntime::PrepareUpcall(const gangway_upcall& upcall) {
  callback_ = upcall.callback;
  callback_->handler = native_;
  callback_->data = method();
  callback_->attach = Callees::Attach;
  callback_->thread_offset =
      Callees::Has(kNoThreadOffset) ? 0 : GANGWAY_THREAD_OFFSET(attached_thread);
  attached_thread = Callees::Has(kUnattached) ? nullptr : thread();

  MockThread::SetPointer(layout_.upcalls.stack_overflow, AddressOf(&Callees::StackOverflow));
  MockThread::SetPointer(layout_.upcalls.uncaught, AddressOf(&Callees::Uncaught));
  if (Callees::Has(kStackIsLow)) MockThread::SetPointer(layout_.upcalls.stack_limit, ~uintptr_t{0});
  if (!Callees::Has(kAlreadyRunnable)) thread_.SetState(layout_.native_state);
  if (Callees::Has(kSuspended)) thread_.Raise(Callees::SuspendBit());
  if (Callees::Has(kStateChangedOutside)) thread_.Contend();
  Callees::ThrowIf(kAlreadyThrowing);
}

void MockRuntime::PrepareMachine(gangway_code code, const Method& declared) {
  // Every register gets a different address within the object, which serves as any argument.
  for (size_t i = 0; i < 32; ++i) machine.core[i] = AddressOf(object()) + 4 * i;
  if (kHostTarget == Target::kX86) machine.core[8] = 0;  // See call_with_registers.
  for (size_t i = 0; i < 32; ++i) machine.floats[i] = 0x4010000000000001 + i;
  for (uintptr_t& word : machine.stack) word = AddressOf(object());
  machine.stack[31] = reinterpret_cast<uintptr_t>(code);

  if (declared.modifiers.is_upcall) return;
  const Profile& profile = generator_.profile();
  if (profile.entry == Entry::kRegisters) {
    const RegisterConvention& convention = profile.registers.at(generator_.target());
    machine.core[convention.core_arguments.front().number()] = AddressOf(object());
    // A narrow reference may be in either half of a word.
    for (size_t i = 0; convention.stack_slot_size == 4 && i < 31; ++i) {
      machine.stack[i] |= static_cast<uintptr_t>(uint64_t{machine.stack[i]} << 32);
    }
    machine.core[convention.method.number()] = AddressOf(method());
    if (const auto* reg = std::get_if<Register>(&convention.thread)) {
      machine.core[reg->number()] = AddressOf(thread());
    }
    return;
  }
  auto argument = [&](size_t i) -> uintptr_t& {
    if (kHostTarget == Target::kX86) return machine.stack[i];
    if (kHostTarget == Target::kRiscv64) return machine.core[10 + i];
    return machine.core[kHostTarget == Target::kX86_64 ? std::array{7, 6, 2, 1}[i] : i];
  };
  const size_t first = profile.entry == Entry::kC && TakesResultAddressFirst(declared) ? 1 : 0;
  argument(first) = AddressOf(thread());
  argument(first + 1) = AddressOf(method());
  argument(first + 2) = AddressOf(profile.entry == Entry::kArray ? +records_->arguments : object());
  if (profile.entry == Entry::kPointers) argument(3) = AddressOf(records_->pointers);
}

}  // namespace gangway
