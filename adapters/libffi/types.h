// libffi's descriptions of types: their layout, and a summary that tells signatures apart.
#pragma once

#include <ffi.h>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include <gangway/c_function.h>

#include "align.h"

namespace gangway::ffi {

// No convention looks at the members of a larger structure. The most is four 16-byte floats.
inline constexpr size_t kLargestInRegisters = 64;

std::span<ffi_type* const> ElementsOf(const ffi_type& type);

// Fills in the size and the alignment, and those of members that have none yet. `offsets` may be
// null. Threads may do this to one type at once. False for a type that is empty or contains itself.
bool LayOut(ffi_type& type, size_t* offsets, size_t depth = 0);

// Clients free and reuse their types, so only their contents can identify a signature. This gives
// `sink` those as a sequence of numbers, and lays out each type that needs it.
template <typename Sink>
class Summary {
 public:
  explicit Summary(Sink sink) : sink_(sink) {}

  const Sink& sink() const { return sink_; }

  // False for a malformed type, or one past the limits.
  [[gnu::always_inline]] bool Of(const ffi_cif& cif) {
    if (cif.nargs > kMaxCParameters || (cif.nargs != 0 && !cif.arg_types)) return false;
    sink_(uint64_t{cif.nargs} << 32 | static_cast<uint32_t>(cif.abi));
    if (!Add(cif.rtype, 0)) return false;
    for (ffi_type* type : std::span(cif.arg_types, cif.nargs)) {
      if (!Add(type, 0)) return false;
    }
    return true;
  }

 private:
  [[gnu::always_inline]] bool Add(ffi_type* type, size_t depth) {
    if (!type) return false;
    // Only a member may stay empty, as an array of no elements does.
    const bool has_size = std::atomic_ref(type->size).load(std::memory_order_acquire) != 0;
    if ((!has_size && !LayOut(*type, nullptr) && depth == 0) || type->size > kMaxCBytes) {
      return false;
    }
    sink_(uint64_t{type->size} << 32 | uint64_t{type->alignment} << 16 | type->type);
    const bool has_members = type->type == FFI_TYPE_STRUCT || type->type == FFI_TYPE_COMPLEX;
    if (!has_members || type->size > kLargestInRegisters) return true;
    Summary copy = *this;  // So that this one has no address, and stays in registers.
    const bool is_sound = copy.AddMembers(*type, depth + 1);
    *this = copy;
    return is_sound;
  }

  [[gnu::noinline]] bool AddMembers(const ffi_type& type, size_t depth) {
    if (depth > kMaxCNesting) return false;
    for (ffi_type** member = type.elements; member && *member; ++member) {
      if (++member_count_ > kMaxCMembers || !Add(*member, depth)) return false;
    }
    sink_(kEndOfMembers);
    return true;
  }

  static constexpr uint64_t kEndOfMembers = ~uint64_t{0};

  Sink sink_;
  size_t member_count_ = 0;
};

// A signature that the machine's default convention passes as the cif's own passes the cif's types,
// or nothing if they do not say enough. A Summary must have accepted them.
std::optional<CSignature> Lower(const ffi_cif& cif);

}  // namespace gangway::ffi
