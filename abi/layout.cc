#include <gangway/layout.h>

#include <utility>

namespace gangway {
namespace {

template <typename Enum, typename... Names>
std::string_view Pick(Enum value, Names... names) {
  const std::array<std::string_view, sizeof...(names)> all = {names...};
  const auto index = static_cast<size_t>(value);
  return index < all.size() ? all[index] : "unknown";
}

// FNV-1a over (tag, value) pairs. Objects store the result, so a new field takes a new tag and
// adds nothing while it is absent.
class Hash {
 public:
  uint32_t value() const { return value_; }

  void Add(uint8_t tag, uint32_t word) {
    AddByte(tag);
    for (int shift = 0; shift < 32; shift += 8) AddByte(static_cast<uint8_t>(word >> shift));
  }

  void AddPresent(uint8_t first_tag, std::initializer_list<Offset> offsets) {
    for (const Offset& offset : offsets) {
      if (offset) Add(first_tag, *offset);
      ++first_tag;
    }
  }

  void Add(uint8_t tag, const FieldPath& path) {
    Add(tag, static_cast<uint32_t>(path.start) << 8 | path.loads);
    Add(tag, static_cast<uint32_t>(path.first));
    Add(tag, static_cast<uint32_t>(path.first >> 32));
    for (const int32_t offset : path.after_load) Add(tag, offset);
  }

  void AddPaths(const Layout& layout, size_t first_field, size_t end_field) {
    for (size_t i = first_field; i < end_field; ++i) {
      if (layout.paths[i]) Add(static_cast<uint8_t>(192 + i), layout.paths[i]);
    }
  }

  void AddSteps(uint8_t tag, const StubSteps& steps) {
    for (const StubStep& step : steps) {
      Add(tag, static_cast<uint32_t>(step.kind));
      Add(tag, step.address);
      Add(tag, step.value);
    }
  }

  // Each is zero by default.
  void AddChosen(uint8_t first_tag, std::initializer_list<int32_t> choices) {
    for (const int32_t choice : choices) {
      if (choice != 0) Add(first_tag, choice);
      ++first_tag;
    }
  }

 private:
  void AddByte(uint8_t byte) { value_ = (value_ ^ byte) * 16777619U; }

  uint32_t value_ = 2166136261U;
};

constexpr auto kFirstUpcallField = static_cast<size_t>(LayoutField::kTopUpcall);

FieldPath::Start RecordOf(LayoutField field) {
  const bool in_method = field >= LayoutField::kDeclaringClass && field <= LayoutField::kResolve;
  return in_method ? FieldPath::Start::kMethod : FieldPath::Start::kThread;
}

}  // namespace

std::string_view Name(Entry entry) { return Pick(entry, "c", "registers", "array", "pointers"); }
std::string_view Name(Polls polls) { return Pick(polls, "inline", "call"); }
std::string_view Name(ReferenceForm form) { return Pick(form, "handles", "raw"); }
std::string_view Name(RootHome home) { return Pick(home, "frame", "caller"); }

std::string_view Name(LocalFrames local_frames) {
  return Pick(local_frames, "lazy", "eager", "none");
}

std::string_view Name(Transition transition) {
  return Pick(transition, "membarrier", "fence", "cas", "token");
}

std::string_view Name(EntryPoint entry_point) {
  return Pick(entry_point, "suspend", "leave", "deliver_exception", "decode_handle", "lock",
              "unlock", "method_entry", "native_start", "native_end", "fast_start", "fast_end");
}

std::string_view Name(LayoutField field) {
  return Pick(field, "entry_points.suspend", "entry_points.leave", "entry_points.deliver_exception",
              "entry_points.decode_handle", "entry_points.lock", "entry_points.unlock",
              "entry_points.method_entry", "entry_points.native_start", "entry_points.native_end",
              "entry_points.fast_start", "entry_points.fast_end", "entry_points.read_barrier",
              "entry_points.exception_exit", "entry_points.critical_detour", "thread.flags",
              "thread.state", "thread.exception", "thread.top_frame", "thread.jni_env",
              "thread.lock_id", "thread.errno_address", "thread.saved_errno", "thread.local_cookie",
              "thread.local_top", "thread.barrier_flag", "method.declaring_class", "method.native",
              "method.resolve", "upcalls.top_upcall", "upcalls.stack_limit",
              "upcalls.stack_overflow", "upcalls.uncaught");
}

const Offset& Layout::OffsetOf(LayoutField field) const {
  switch (field) {
    case LayoutField::kReadBarrier: return read_barrier;
    case LayoutField::kExceptionExit: return exception_exit;
    case LayoutField::kCriticalDetour: return critical_detour;
    case LayoutField::kFlags: return thread.flags;
    case LayoutField::kState: return thread.state;
    case LayoutField::kException: return thread.exception;
    case LayoutField::kTopFrame: return thread.top_frame;
    case LayoutField::kJniEnv: return thread.jni_env;
    case LayoutField::kLockId: return thread.lock_id;
    case LayoutField::kErrnoAddress: return thread.errno_address;
    case LayoutField::kSavedErrno: return thread.saved_errno;
    case LayoutField::kLocalCookie: return thread.local_cookie;
    case LayoutField::kLocalTop: return thread.local_top;
    case LayoutField::kBarrierFlag: return thread.barrier_flag;
    case LayoutField::kDeclaringClass: return method.declaring_class;
    case LayoutField::kNative: return method.native;
    case LayoutField::kResolve: return method.resolve;
    case LayoutField::kTopUpcall: return upcalls.top_upcall;
    case LayoutField::kStackLimit: return upcalls.stack_limit;
    case LayoutField::kStackOverflow: return upcalls.stack_overflow;
    case LayoutField::kUncaught: return upcalls.uncaught;
    default: return entry_points.at(static_cast<size_t>(field));
  }
}

Offset& Layout::OffsetOf(LayoutField field) {
  return const_cast<Offset&>(std::as_const(*this).OffsetOf(field));
}

FieldPath Layout::Find(LayoutField field) const {
  const Offset& offset = OffsetOf(field);
  return offset ? FieldPath{RecordOf(field), *offset} : paths[static_cast<size_t>(field)];
}

void Layout::Set(LayoutField field, const FieldPath& path) {
  const bool is_offset =
      path.start == RecordOf(field) && path.loads == 0 && std::in_range<int32_t>(path.first);
  OffsetOf(field) = is_offset ? Offset(static_cast<int32_t>(path.first)) : std::nullopt;
  paths[static_cast<size_t>(field)] = is_offset ? FieldPath() : path;
}

uint32_t Fingerprint(const Layout& layout, const Policy& policy) {
  Hash hash;
  const ThreadLayout& t = layout.thread;
  hash.AddPresent(0, {t.flags, t.state, t.exception, t.top_frame, t.jni_env, t.self, t.lock_id,
                      t.errno_address, t.saved_errno, t.local_cookie, t.local_top});
  hash.AddPresent(32, {layout.method.declaring_class, layout.method.native, layout.method.resolve});
  hash.AddPresent(48, {layout.lock_word});
  uint8_t tag = 64;
  for (const Offset& entry_point : layout.entry_points) hash.AddPresent(tag++, {entry_point});
  tag = 128;
  for (const uint32_t word :
       {uint32_t{t.jni_env_is_pointer}, static_cast<uint32_t>(layout.reference_size),
        layout.poll_mask, layout.hook_mask, layout.runnable_state, layout.native_state,
        layout.handle_tag_mask, static_cast<uint32_t>(policy.local_frames),
        uint32_t{policy.spill_preserved}, uint32_t{policy.hooks}}) {
    hash.Add(tag++, word);
  }
  hash.AddChosen(
      160,
      {policy.frame_records, policy.sign_returns, policy.transition == Transition::kToken,
       static_cast<int32_t>(policy.references), static_cast<int32_t>(policy.roots),
       policy.class_root, layout.stack_bang, layout.array_slot_size ^ 8, layout.array_wide_slots});
  hash.AddPresent(176, {t.barrier_flag, layout.read_barrier, layout.exception_exit,
                        layout.critical_detour, layout.returning_state});
  hash.AddSteps(184, layout.steps.enter);
  hash.AddSteps(185, layout.steps.poll);
  hash.AddSteps(186, layout.steps.exit);
  hash.AddPaths(layout, 0, kFirstUpcallField);
  return hash.value();
}

uint32_t UpcallFingerprint(const Layout& layout, const Policy& policy) {
  Hash hash;
  const UpcallLayout& u = layout.upcalls;
  hash.AddPresent(0, {u.top_upcall, u.stack_limit, u.stack_overflow, u.uncaught});
  hash.AddPaths(layout, kFirstUpcallField, kLayoutFieldCount);
  hash.Add(128, Fingerprint(layout, policy));
  return hash.value();
}

}  // namespace gangway
