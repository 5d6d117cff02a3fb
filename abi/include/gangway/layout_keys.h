// The keys of a profile's policy and layouts. <gangway/layout.h> makes a member of each row, and
// profile files, the C API, the checks and the fingerprints all read the same rows.
//
//   VALUE(name, type, default, fingerprint, tag, comment)
//   FIELD(name, LayoutField, what it holds, fingerprint, tag of an offset, tag of a path, comment)
//
// A field is a place in the runtime's memory, and is left out by default. A key of kStubs counts in
// every fingerprint, and one of kUpcalls or kArrays only in theirs. Objects store fingerprints, so
// a key's tags and default never change. A new key takes any tag below 256 that is free.
#pragma once

// clang-format off
#define GANGWAY_POLICY_KEYS(VALUE, FIELD) \
  VALUE(transition, Transition, Transition::kFence, kStubs, 162, \
        "Of a normal native: \"membarrier\", \"fence\", \"cas\" or \"token\".") \
  VALUE(polls, Polls, Polls::kInline, kStubs, 169, \
        "\"inline\", or through a \"call\" to the runtime.") \
  VALUE(local_frames, LocalFrames, LocalFrames::kLazy, kStubs, 135, \
        "\"lazy\", \"eager\" to push one on every call, or \"none\".") \
  VALUE(spill_preserved, bool, false, kStubs, 136, "Preserved registers may hold references.") \
  VALUE(hooks, bool, false, kStubs, 137, "Test hook_mask on entry, and call method_entry.") \
  VALUE(frame_records, bool, false, kStubs, 160, "Link frames by the frame pointer.") \
  VALUE(sign_returns, bool, false, kStubs, 161, "Sign return addresses, where the target can.") \
  VALUE(references, ReferenceForm, ReferenceForm::kHandles, kStubs, 163, \
        "Natives get \"handles\", or \"raw\" addresses.") \
  VALUE(roots, RootHome, RootHome::kFrame, kStubs, 164, \
        "In the stub's \"frame\", or in the slots of its \"caller\".") \
  VALUE(class_root, bool, false, kStubs, 165, "Classes move, so the frame has a root for one.") \
  VALUE(methods_move, bool, false, kStubs, 170, "Method records move too.")

#define GANGWAY_LAYOUT_KEYS(VALUE, FIELD) \
  VALUE(lock_word, Offset, {}, kStubs, 48, \
        "32 bits in an object, 0 when free. Without it, monitors are calls.") \
  VALUE(reference_size, int32_t, 0, kStubs, 129, "4 or 8. A narrow one is zero-extended.") \
  VALUE(poll_mask, uint32_t, 0xffffffff, kStubs, 130, "The flags that ask for the slow return.") \
  VALUE(hook_mask, uint32_t, 0, kStubs, 131, "The flags that ask for method_entry.") \
  VALUE(runnable_state, uint32_t, 0, kStubs, 132, "The state of a thread that may use the heap.") \
  VALUE(native_state, uint32_t, 1, kStubs, 133, "The state during a normal native.") \
  VALUE(handle_tag_mask, uint32_t, 0, kStubs, 134, "Bits that send a handle to decode_handle.") \
  VALUE(raw_tag_mask, uint32_t, 0, kStubs, 171, "Bits to clear in a raw reference result.") \
  VALUE(returning_state, std::optional<int32_t>, {}, kStubs, 180, \
        "The state from a normal native's return until its suspend check is over.") \
  VALUE(stack_bang, int32_t, 0, kStubs, 166, "If not 0, stubs first write this far below sp.") \
  VALUE(array_slot_size, int32_t, 8, kStubs, 167, \
        "Of the array entry: 4 or 8, negative to run downwards.") \
  VALUE(array_wide_slots, bool, false, kStubs, 168, "There, longs and doubles take two slots.") \
  VALUE(array_result_in_slots, bool, false, kStubs, 172, "There, a result goes in the first slots.") \
  VALUE(array_length, Offset, {}, kArrays, 0, \
        "32 bits in a primitive array, for critical methods that take one.") \
  VALUE(array_elements, Offset, {}, kArrays, 1, "Its first element.")

#define GANGWAY_THREAD_KEYS(VALUE, FIELD) \
  FIELD(flags, kFlags, k32Bits, kStubs, 0, 206, "With \"cas\" it may be the same word as state.") \
  FIELD(state, kState, k32Bits, kStubs, 1, 207, "Runnable or native.") \
  FIELD(exception, kException, kPointer, kStubs, 2, 208, "Null when no exception is pending.") \
  FIELD(top_frame, kTopFrame, kPointer, kStubs, 3, 209, "To the stub's method slot, or null.") \
  FIELD(jni_env, kJniEnv, kPointer, kStubs, 4, 210, "The JNIEnv that natives receive.") \
  FIELD(self, kSelf, kPointer, kStubs, 5, 224, "To the thread, if it is behind fs or gs.") \
  FIELD(lock_id, kLockId, k32Bits, kStubs, 6, 211, "A lock word that this thread holds once.") \
  FIELD(errno_address, kErrnoAddress, kPointer, kStubs, 7, 212, "To this thread's errno.") \
  FIELD(saved_errno, kSavedErrno, k32Bits, kStubs, 8, 213, "Where an errno method copies it.") \
  FIELD(local_cookie, kLocalCookie, k32Bits, kStubs, 9, 214, "Where an eager local frame starts.") \
  FIELD(local_top, kLocalTop, k32Bits, kStubs, 10, 215, "Where it ends.") \
  VALUE(jni_env_is_pointer, bool, false, kStubs, 128, "True if jni_env holds a JNIEnv's address.") \
  FIELD(barrier_flag, kBarrierFlag, k32Bits, kStubs, 176, 216, "Not 0 to ask for read_barrier.")

#define GANGWAY_ENTRY_POINT_KEYS(VALUE, FIELD) \
  FIELD(suspend, kSuspend, kPointer, kStubs, 64, 192, "For a suspend request.") \
  FIELD(leave, kLeave, kPointer, kStubs, 65, 193, "For lazy local frames and exit hooks.") \
  FIELD(deliver_exception, kDeliverException, kPointer, kStubs, 66, 194, "For an exception.") \
  FIELD(decode_handle, kDecodeHandle, kPointer, kStubs, 67, 195, "For a tagged handle.") \
  FIELD(lock, kLock, kPointer, kStubs, 68, 196, "For a monitor that cannot be taken inline.") \
  FIELD(unlock, kUnlock, kPointer, kStubs, 69, 197, "For one that cannot be released inline.") \
  FIELD(method_entry, kMethodEntry, kPointer, kStubs, 70, 198, "For entry hooks.") \
  FIELD(native_start, kNativeStart, kPointer, kStubs, 71, 199, "For a transition by a call.") \
  FIELD(native_end, kNativeEnd, kPointer, kStubs, 72, 200, "For the transition back.") \
  FIELD(fast_start, kFastStart, kPointer, kStubs, 73, 201, "Before a fast native, if polls call.") \
  FIELD(fast_end, kFastEnd, kPointer, kStubs, 74, 202, "After it.") \
  FIELD(read_barrier, kReadBarrier, kPointer, kStubs, 177, 203, "For a static method's class.") \
  FIELD(exception_exit, kExceptionExit, kPointer, kStubs, 178, 204, \
        "To code to jump to after an exception, with no frame.") \
  FIELD(critical_detour, kCriticalDetour, kPointer, kStubs, 179, 205, \
        "To code that stands in for a critical stub if a flag is up.") \
  FIELD(errno_location, kErrnoLocation, kPointer, kStubs, 75, 225, "To what gives errno's address.")

#define GANGWAY_METHOD_KEYS(VALUE, FIELD) \
  FIELD(declaring_class, kDeclaringClass, kReference, kStubs, 32, 217, "A static method's class.") \
  FIELD(native, kNative, kPointer, kStubs, 33, 218, "To the function that stubs call.") \
  FIELD(resolve, kResolve, kPointer, kStubs, 34, 219, "To what finds it on the first call.") \
  FIELD(prepared, kPrepared, kPointer, kNeither, 0, 1, "To its moves, for a generic stub.")

#define GANGWAY_UPCALL_KEYS(VALUE, FIELD) \
  FIELD(top_upcall, kTopUpcall, kPointer, kUpcalls, 0, 220, "To the innermost upcall's frame.") \
  FIELD(stack_limit, kStackLimit, kPointer, kUpcalls, 1, 221, "No handler starts below this.") \
  FIELD(stack_overflow, kStackOverflow, kPointer, kUpcalls, 2, 222, "For a stack below it.") \
  FIELD(uncaught, kUncaught, kPointer, kUpcalls, 3, 223, "For a handler's exception.")

#define GANGWAY_STEP_KEYS(VALUE, FIELD) \
  VALUE(enter, StubSteps, {}, kStubs, 184, "Stores, once the frame has its roots.") \
  VALUE(poll, StubSteps, {}, kStubs, 185, "Polls beside the one of flags.") \
  VALUE(exit, StubSteps, {}, kStubs, 186, "Stores, on every way out.")

#define GANGWAY_EVERY_KEY(VALUE, FIELD) \
  GANGWAY_POLICY_KEYS(VALUE, FIELD) GANGWAY_LAYOUT_KEYS(VALUE, FIELD) \
  GANGWAY_THREAD_KEYS(VALUE, FIELD) GANGWAY_ENTRY_POINT_KEYS(VALUE, FIELD) \
  GANGWAY_METHOD_KEYS(VALUE, FIELD) GANGWAY_UPCALL_KEYS(VALUE, FIELD) GANGWAY_STEP_KEYS(VALUE, FIELD)
// clang-format on
