// What stubs and a runtime agree on: where things are, and who does what.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include <gangway/field_path.h>

namespace gangway {

// How a stub is called. The values of this and the next enums are stored in method tables.
enum class Entry : uint8_t {
  kC = 0,          // result stub(thread, method, [this,] args...)
  kRegisters = 1,  // The runtime's own convention.
  kArray = 2,      // uint64_t stub(thread, method, const jvalue* this_and_args)
  kPointers = 3,   // void stub(thread, method, void* result, void* const* this_and_args)
};

// How a normal native's return to the runnable state is ordered against a suspend request.
enum class Transition : uint8_t {
  kMembarrier = 0,  // A plain store and load. The suspender and the resumer each call membarrier.
  kFence = 1,       // A store, a full fence and an acquiring load.
  kCas = 2,         // A compare-and-swap each way. A failed swap calls the runtime.
  kToken = 3,       // token = native_start(thread), and after the native native_end(token).
};

enum class Polls : uint8_t { kInline, kCall };

enum class LocalFrames : uint8_t {
  kLazy,   // The runtime raises a flag when it opens a frame, and closes the frame in `leave`.
  kEager,  // The stub pushes and pops a frame on every call.
  kNone,   // The runtime needs neither.
};

// What a method's native gets for a reference, and returns for one.
enum class ReferenceForm : uint8_t { kHandles, kRaw };

enum class RootHome : uint8_t {
  kFrame,   // Every reference argument is copied into the stub's frame.
  kCaller,  // One that has a stack slot of the caller's has its root there.
};

struct Policy {
  Transition transition = Transition::kMembarrier;
  Polls polls = Polls::kInline;
  LocalFrames local_frames = LocalFrames::kLazy;
  bool spill_preserved = false;  // Preserved registers may hold references, so spill them all.
  bool hooks = false;            // Test `hook_mask` on entry, and call `method_entry`.
  bool frame_records = false;    // Link each frame into the frame pointer's chain, for profilers.
  bool sign_returns = false;     // Sign saved return addresses, where the instruction set can.
  ReferenceForm references = ReferenceForm::kHandles;
  RootHome roots = RootHome::kFrame;
  // Classes and methods may move. A static method's class is copied into the frame as root 0.
  bool class_root = false;

  friend bool operator==(const Policy&, const Policy&) = default;
};

// The runtime functions that stubs call, in the platform's C convention, through pointers in the
// thread or at the end of a path. docs/porting.md has each one's type and contract.
enum class EntryPoint : uint8_t {
  kSuspend = 0,
  kLeave = 1,
  kDeliverException = 2,
  kDecodeHandle = 3,
  kLock = 4,
  kUnlock = 5,
  kMethodEntry = 6,
  kNativeStart = 7,
  kNativeEnd = 8,
  kFastStart = 9,
  kFastEnd = 10,
};
inline constexpr size_t kEntryPointCount = 11;

// What the native's result is while a stub waits in a call. Only kReference is a root.
enum class ResultState : uint8_t { kNone = 0, kPrimitive = 1, kHandle = 2, kReference = 3 };

// The spellings of profiles and messages: `registers`, `membarrier`, `deliver_exception`, ...
std::string_view Name(Entry entry);
std::string_view Name(Transition transition);
std::string_view Name(Polls polls);
std::string_view Name(LocalFrames local_frames);
std::string_view Name(EntryPoint entry_point);
std::string_view Name(ReferenceForm form);
std::string_view Name(RootHome home);

// A byte offset. A field may be left out if no stub that is generated needs it.
using Offset = std::optional<int32_t>;

struct ThreadLayout {
  Offset flags;          // 32 bits. With `cas` it may be the same word as `state`.
  Offset state;          // 32 bits.
  Offset exception;      // A pointer, null when no exception is pending.
  Offset top_frame;      // A pointer to the method slot of the running stub's frame, or null.
  Offset jni_env;        // The JNIEnv itself, or with `jni_env_is_pointer` a pointer to it.
  Offset self;           // A pointer to the thread, for threads behind a segment register.
  Offset lock_id;        // 32 bits, not zero: a lock word's value when this thread holds it once.
  Offset errno_address;  // A pointer to this thread's errno.
  Offset saved_errno;    // 32 bits.
  Offset local_cookie;   // 32 bits: where the current eager local-reference frame starts.
  Offset local_top;      // 32 bits: where it ends.
  bool jni_env_is_pointer = false;
  Offset barrier_flag;  // 32 bits, not zero while a static method's class needs `read_barrier`.

  friend bool operator==(const ThreadLayout&, const ThreadLayout&) = default;
};

struct MethodLayout {
  Offset declaring_class;  // A reference. Its address is the jclass of a static native.
  Offset native;           // The pointer that stubs call.
  Offset resolve;          // void* (*)(method), which a binder calls to find the native.

  friend bool operator==(const MethodLayout&, const MethodLayout&) = default;
};

// Offsets in a thread that only upcalls use. <gangway/callback.h> has the records.
struct UpcallLayout {
  Offset top_upcall;      // A pointer to the innermost gangway_upcall_frame, or null.
  Offset stack_limit;     // An address. Without it, there is no check for room on the stack.
  Offset stack_overflow;  // An entry point.
  Offset uncaught;        // An entry point.

  friend bool operator==(const UpcallLayout&, const UpcallLayout&) = default;
};

// What normal and fast stubs do for the runtime besides, in the order of each list.
struct StepLayout {
  StubSteps enter;  // Stores, once the frame has its roots.
  StubSteps poll;   // Polls beside the one of `flags`. A hit takes the slow return.
  StubSteps exit;   // Stores, on every way out, once any result is decoded.

  friend bool operator==(const StepLayout&, const StepLayout&) = default;
};

// The fields that may lie at the end of a path. The first have the numbers of their EntryPoint.
enum class LayoutField : uint8_t {
  kSuspend,
  kLeave,
  kDeliverException,
  kDecodeHandle,
  kLock,
  kUnlock,
  kMethodEntry,
  kNativeStart,
  kNativeEnd,
  kFastStart,
  kFastEnd,
  kReadBarrier,
  kExceptionExit,
  kCriticalDetour,
  kFlags,
  kState,
  kException,
  kTopFrame,
  kJniEnv,
  kLockId,
  kErrnoAddress,
  kSavedErrno,
  kLocalCookie,
  kLocalTop,
  kBarrierFlag,
  kDeclaringClass,
  kNative,
  kResolve,
  kTopUpcall,
  kStackLimit,
  kStackOverflow,
  kUncaught,
};
inline constexpr size_t kLayoutFieldCount = 32;

constexpr LayoutField FieldOf(EntryPoint entry_point) {
  return static_cast<LayoutField>(entry_point);
}
// Its key within a layout, such as `thread.flags`.
std::string_view Name(LayoutField field);

// A runtime's records, for one pointer size.
struct Layout {
  ThreadLayout thread;
  std::array<Offset, kEntryPointCount> entry_points;  // In the thread, by EntryPoint.
  MethodLayout method;
  Offset lock_word;  // 32 bits in an object, zero when free. Without it, monitors are calls.
  int32_t reference_size = 0;       // 4 or 8. A narrow reference is a zero-extended address.
  uint32_t poll_mask = 0xffffffff;  // The flags that send a returning stub to its slow path.
  uint32_t hook_mask = 0;           // The flags that ask for `method_entry`.
  uint32_t runnable_state = 0;
  uint32_t native_state = 1;
  uint32_t handle_tag_mask = 0;  // A handle with any of these bits goes to `decode_handle`.
  UpcallLayout upcalls;

  // In the thread, as entry points are. The last two point at code that a stub jumps to.
  Offset read_barrier;     // While `barrier_flag` is up.
  Offset exception_exit;   // After an exception, once the frame is gone.
  Offset critical_detour;  // In a critical stub's stead, if a flag in `poll_mask` is up.
  // The state from a normal native's return until the suspend check is over.
  std::optional<int32_t> returning_state;
  // A stub first writes this far below its stack pointer, for the runtime's fault handler.
  int32_t stack_bang = 0;
  // From one slot of the `array` entry to the next: 4 or 8, or negative if they run downwards.
  int32_t array_slot_size = 8;
  bool array_wide_slots = false;  // A long or a double takes two slots even if it fits in one.
  StepLayout steps;
  std::array<FieldPath, kLayoutFieldCount> paths;  // By LayoutField, in place of its offset.

  const Offset& OffsetOf(LayoutField field) const;
  Offset& OffsetOf(LayoutField field);
  // Where a field is, whether an offset or a path says so. False if it is left out.
  FieldPath Find(LayoutField field) const;
  bool Has(LayoutField field) const {
    return OffsetOf(field).has_value() || paths[static_cast<size_t>(field)];
  }
  // Stores an offset if that says the same. An empty path leaves the field out.
  void Set(LayoutField field, const FieldPath& path);

  constexpr const Offset& operator[](EntryPoint e) const {
    return entry_points[static_cast<size_t>(e)];
  }
  constexpr Offset& operator[](EntryPoint e) { return entry_points[static_cast<size_t>(e)]; }

  friend bool operator==(const Layout&, const Layout&) = default;
};

// Stubs and a runtime fit each other if their fingerprints are equal and the runtime supports the
// stubs' transition. The entry and the polls change nothing for the runtime, so they do not count.
uint32_t Fingerprint(const Layout& layout, const Policy& policy);

// The same, with the fields that only upcalls use. They are counted apart, so that a runtime can
// gain upcalls and still link the objects that it has.
uint32_t UpcallFingerprint(const Layout& layout, const Policy& policy);

}  // namespace gangway
