// The thread and the method record of the mock runtime, for any profile.
#pragma once

#include <gangway/generator.h>

#include "mock_paths.h"
#include "mock_values.h"

namespace gangway::test {

// There is one of each record, so only one of these may be in use.
class MockThread {
 public:
  explicit MockThread(const Generator& generator)
      : given_(generator.layout()), policy_(generator.profile().policy) {
    Reset();
  }

  // Fields lie on both sides of these addresses.
  static uintptr_t thread() {
    alignas(16) static std::array<uint8_t, 256 * 1024> record;
    return AddressOf(&record[record.size() / 2]);
  }
  static uintptr_t method() {
    alignas(16) static std::array<uint8_t, 16 * 1024> record;
    return AddressOf(&record[record.size() / 2]);
  }

  // Runnable, with nothing asked of it.
  void Reset() {
    const ThreadLayout& t = layout_.thread;
    // Flags outside the mask are the runtime's own business, and must not slow a call.
    SetWord32(t.flags, ~layout_.poll_mask & ~layout_.hook_mask & 0x40);
    SetWord32(t.state, layout_.runnable_state);
    SetPointer(t.exception, 0);
    SetPointer(t.top_frame, 0);
    SetPointer(t.jni_env, kSeparateJniEnv);
    SetPointer(t.self, thread());
    SetWord32(t.lock_id, kLockId);
    SetWord32(t.saved_errno, 0);
    SetWord32(t.local_cookie, kCookie);
    SetWord32(t.local_top, kLocalTop);
    SetWord32(t.barrier_flag, 0);
    SetPointer(layout_.upcalls.top_upcall, 0);
    SetPointer(layout_.upcalls.stack_limit, 0);
    threw_ = false;
  }

  // With an offset for each path.
  const Layout& layout() const { return layout_; }
  bool Has(LayoutField field) const { return given_.Has(field); }

  static uintptr_t Field(const Offset& offset) { return thread() + offset.value(); }
  static uint32_t Word32(const Offset& offset) { return Peek(Field(offset), 4); }
  static uintptr_t Pointer(const Offset& offset) { return Peek(Field(offset)); }
  // These two pass over a field that is left out.
  static void SetWord32(const Offset& offset, uint32_t value) {
    if (offset) Poke(Field(offset), value, 4);
  }
  static void SetPointer(const Offset& offset, uintptr_t value) {
    if (offset) Poke(Field(offset), value);
  }

  uint32_t PolledFlags() const { return Word32(layout_.thread.flags) & layout_.poll_mask; }
  void Raise(uint32_t flags) const {
    SetWord32(layout_.thread.flags, Word32(layout_.thread.flags) | flags);
  }
  void Lower(uint32_t flags) const {
    SetWord32(layout_.thread.flags, Word32(layout_.thread.flags) & ~flags);
  }

  // The state may share its word with the flags.
  uint32_t State() const {
    const bool shared = layout_.thread.flags == layout_.thread.state;
    return Word32(layout_.thread.state) & ~(shared ? layout_.poll_mask : 0) & ~kStateNoise;
  }
  void SetState(uint32_t state) const {
    const uint32_t flags = Word32(layout_.thread.state) & ~kStateNoise & ~State();
    SetWord32(layout_.thread.state, state | flags);
  }
  // Makes a stub's next swap of the state fail.
  void Contend() const {
    if (policy_.transition != Transition::kCas) return;
    SetWord32(layout_.thread.state, Word32(layout_.thread.state) | kStateNoise);
  }

  void Throw() {
    SetPointer(layout_.thread.exception, kException);
    threw_ = true;
  }
  bool threw() const { return threw_; }

 protected:
  MockPaths paths_{thread(), method()};
  const Layout& given_;
  const Layout layout_ = Complete();
  const Policy& policy_;
  bool threw_ = false;

 private:
  // The mock keeps its own account of what the profile leaves out.
  Layout Complete() {
    Layout layout = paths_.Flatten(given_);
    ThreadLayout& t = layout.thread;
    for (ThreadField* field : {&t.flags, &t.state, &t.exception, &t.top_frame}) {
      if (!*field) *field = paths_.SpareField();
    }
    return layout;
  }
};

}  // namespace gangway::test
