#include <gangway/layout.h>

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

 private:
  void AddByte(uint8_t byte) { value_ = (value_ ^ byte) * 16777619U; }

  uint32_t value_ = 2166136261U;
};

}  // namespace

std::string_view Name(Entry entry) { return Pick(entry, "c", "registers", "array", "pointers"); }
std::string_view Name(Polls polls) { return Pick(polls, "inline", "call"); }
std::string_view Name(LocalFrames local_frames) { return Pick(local_frames, "lazy", "eager"); }

std::string_view Name(Transition transition) {
  return Pick(transition, "membarrier", "fence", "cas");
}

std::string_view Name(EntryPoint entry_point) {
  return Pick(entry_point, "suspend", "leave", "deliver_exception", "decode_handle", "lock",
              "unlock", "method_entry", "native_start", "native_end", "fast_start", "fast_end");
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
  if (policy.frame_records) hash.Add(160, 1);
  if (policy.sign_returns) hash.Add(161, 1);
  return hash.value();
}

uint32_t UpcallFingerprint(const Layout& layout, const Policy& policy) {
  Hash hash;
  const UpcallLayout& u = layout.upcalls;
  hash.AddPresent(0, {u.top_upcall, u.stack_limit, u.stack_overflow, u.uncaught});
  hash.Add(128, Fingerprint(layout, policy));
  return hash.value();
}

}  // namespace gangway
