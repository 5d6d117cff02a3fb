// The one source of the host runtime's offsets. The `host` profiles are made from it, and the
// runtime checks its own records against it at compile time.
#pragma once

#include <cstdint>
#include <initializer_list>

#include <gangway/layout.h>

namespace gangway {

// The eleven entry points that the bundled profiles have, in a row.
constexpr EntryPointLayout EntryPointsFrom(int32_t offset, int pointer_size) {
  EntryPointLayout e;
  for (ThreadField* field :
       {&e.suspend, &e.leave, &e.deliver_exception, &e.decode_handle, &e.lock, &e.unlock,
        &e.method_entry, &e.native_start, &e.native_end, &e.fast_start, &e.fast_end}) {
    *field = offset;
    offset += pointer_size;
  }
  return e;
}

constexpr Layout HostLayout(int pointer_size) {
  int32_t next = 0;
  auto field = [&next](int size) { return (next += size) - size; };

  Layout layout;
  // With the JNIEnv first in the thread and the class first in the method, a stub's first two
  // arguments are already the native's.
  layout.thread.jni_env = field(pointer_size);
  layout.thread.flags = field(4);
  layout.thread.state = field(4);
  layout.thread.exception = field(pointer_size);
  layout.thread.top_frame = field(pointer_size);
  layout.thread.lock_id = field(4);
  layout.thread.saved_errno = field(4);
  layout.thread.errno_address = field(pointer_size);
  layout.entry_points = EntryPointsFrom(next, pointer_size);
  next = *layout.entry_points.fast_end + pointer_size;
  layout.upcalls = {.top_upcall = field(pointer_size),
                    .stack_limit = field(pointer_size),
                    .stack_overflow = field(pointer_size),
                    .uncaught = field(pointer_size)};

  layout.method = {.declaring_class = 0,
                   .native = pointer_size,
                   .resolve = 2 * pointer_size,
                   .prepared = 3 * pointer_size};
  layout.lock_word = 0;
  layout.reference_size = pointer_size;
  layout.handle_tag_mask = 3;
  layout.array_length = 8 + pointer_size;
  layout.array_elements = 24;
  return layout;
}

// Hooks cost the host's stubs nothing: the runtime points a method at its binder to see entries,
// and raises a flag to see exits.
inline constexpr Policy kHostPolicy = {.transition = Transition::kMembarrier};

// The host reads no return address, so it runs stubs with any of the policies that change one.
inline bool IsHostFingerprint(uint32_t fingerprint,
                              uint32_t (*of)(const Layout&, const Policy&) = Fingerprint) {
  Policy policy = kHostPolicy;
  for (int choices = 0; choices < 4; ++choices) {
    policy.frame_records = (choices & 1) != 0;
    policy.sign_returns = (choices & 2) != 0;
    if (fingerprint == of(HostLayout(sizeof(void*)), policy)) return true;
  }
  return false;
}

}  // namespace gangway
