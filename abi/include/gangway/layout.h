// What stubs and a runtime agree on: where things are, and who does what.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <gangway/field_path.h>
#include <gangway/layout_keys.h>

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

// What the native's result is while a stub waits in a call. Only kReference is a root.
enum class ResultState : uint32_t { kNone = 0, kPrimitive = 1, kHandle = 2, kReference = 3 };

// The spellings of profiles and messages, such as `registers` and `membarrier`.
std::string_view Name(Entry entry);
std::string_view Name(Transition transition);
std::string_view Name(Polls polls);
std::string_view Name(LocalFrames local_frames);
std::string_view Name(ReferenceForm form);
std::string_view Name(RootHome home);

// In bytes, or empty for what is left out.
using Offset = std::optional<int32_t>;

// Where a field of a thread or a method is. It is assigned and read as an Offset in that record,
// which is empty if the field is left out or lies elsewhere.
template <FieldPath::Start kRecord>
struct RecordField {
  constexpr RecordField() = default;
  constexpr RecordField(const std::convertible_to<Offset> auto& offset) {
    if (const Offset at = offset) path = {kRecord, *at};
  }

  constexpr bool has_value() const { return path.IsOffsetIn(kRecord); }
  constexpr explicit operator bool() const { return has_value(); }
  constexpr int32_t operator*() const { return static_cast<int32_t>(path.first); }
  constexpr operator Offset() const { return has_value() ? Offset(**this) : std::nullopt; }
  constexpr int32_t value() const { return operator Offset().value(); }
  constexpr void reset() { path = {}; }

  friend bool operator==(const RecordField&, const RecordField&) = default;

  FieldPath path;
};
using ThreadField = RecordField<FieldPath::Start::kThread>;
using MethodField = RecordField<FieldPath::Start::kMethod>;

// <gangway/layout_keys.h> lists the members of these records, and docs/profiles.md explains them.
#define GANGWAY_VALUE(name, Type, initial, ...) Type name = initial;
#define GANGWAY_IN_THREAD(name, ...) ThreadField name;
#define GANGWAY_IN_METHOD(name, ...) MethodField name;
#define GANGWAY_ENUMERATOR(name, enumerator, ...) enumerator,
#define GANGWAY_NOTHING(...)

struct Policy {
  GANGWAY_POLICY_KEYS(GANGWAY_VALUE, GANGWAY_NOTHING)
  friend bool operator==(const Policy&, const Policy&) = default;
};

struct ThreadLayout {
  GANGWAY_THREAD_KEYS(GANGWAY_VALUE, GANGWAY_IN_THREAD)
  friend bool operator==(const ThreadLayout&, const ThreadLayout&) = default;
};

// Pointers to the runtime's C functions. docs/stubs.md has each one's type and contract.
struct EntryPointLayout {
  GANGWAY_ENTRY_POINT_KEYS(GANGWAY_VALUE, GANGWAY_IN_THREAD)
  friend bool operator==(const EntryPointLayout&, const EntryPointLayout&) = default;
};

struct MethodLayout {
  GANGWAY_METHOD_KEYS(GANGWAY_VALUE, GANGWAY_IN_METHOD)
  friend bool operator==(const MethodLayout&, const MethodLayout&) = default;
};

// The fields of a thread that only upcalls use. <gangway/callback.h> has the records.
struct UpcallLayout {
  GANGWAY_UPCALL_KEYS(GANGWAY_VALUE, GANGWAY_IN_THREAD)
  friend bool operator==(const UpcallLayout&, const UpcallLayout&) = default;
};

// What normal and fast stubs do for the runtime besides, in the order of each list. Steps have no
// calls or branches of their own, so the generator keeps control of all ordering.
struct StepLayout {
  GANGWAY_STEP_KEYS(GANGWAY_VALUE, GANGWAY_NOTHING)
  friend bool operator==(const StepLayout&, const StepLayout&) = default;
};

// Every field of a layout. These numbers are stored nowhere.
// clang-format off
enum class LayoutField : uint8_t {
  GANGWAY_ENTRY_POINT_KEYS(GANGWAY_NOTHING, GANGWAY_ENUMERATOR)
  GANGWAY_THREAD_KEYS(GANGWAY_NOTHING, GANGWAY_ENUMERATOR)
  GANGWAY_METHOD_KEYS(GANGWAY_NOTHING, GANGWAY_ENUMERATOR)
  GANGWAY_UPCALL_KEYS(GANGWAY_NOTHING, GANGWAY_ENUMERATOR)
  kCount
};
// clang-format on
inline constexpr auto kLayoutFieldCount = static_cast<size_t>(LayoutField::kCount);

// Its key within a layout, such as `thread.flags`.
std::string Name(LayoutField field);

// A runtime's records, for one pointer size. What no stub needs may be left out.
struct Layout {
  ThreadLayout thread;
  EntryPointLayout entry_points;
  MethodLayout method;
  GANGWAY_LAYOUT_KEYS(GANGWAY_VALUE, GANGWAY_NOTHING)
  UpcallLayout upcalls;
  StepLayout steps;

  // Where a field is. The path is false if it is left out.
  const FieldPath& Find(LayoutField field) const;
  bool Has(LayoutField field) const { return static_cast<bool>(Find(field)); }
  void Set(LayoutField field, const FieldPath& path);

  friend bool operator==(const Layout&, const Layout&) = default;
};

#undef GANGWAY_VALUE
#undef GANGWAY_IN_THREAD
#undef GANGWAY_IN_METHOD
#undef GANGWAY_ENUMERATOR
#undef GANGWAY_NOTHING

// Stubs and a runtime fit each other if their fingerprints are equal and the runtime supports the
// stubs' transition. The entry and the polls change nothing for the runtime, so they do not count.
uint32_t Fingerprint(const Layout& layout, const Policy& policy);

// The same, with the fields that only upcalls use. They are counted apart, so that a runtime can
// gain upcalls and still link the objects that it has.
uint32_t UpcallFingerprint(const Layout& layout, const Policy& policy);

// Fingerprint, with the offsets in an array, which are counted apart for the same reason. A method
// table has this one in its place if any of its critical methods takes an array.
uint32_t ArrayFingerprint(const Layout& layout, const Policy& policy);

}  // namespace gangway
