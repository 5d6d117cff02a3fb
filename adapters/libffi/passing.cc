// libffi has no unions, arrays, bit fields or packing. Clients describe those as a structure whose
// size is already set. If its members fill that size, one after another or one over another, their
// places are known and it goes as C passes it. Otherwise they count where libffi puts them.
#include <algorithm>
#include <array>
#include <cstdio>

#include <gangway/c_function.h>
#include <gangway/host_target.h>

#include "adapter.h"
#include "align.h"

namespace gangway::ffi {
namespace {

// No convention looks at the members of a larger structure. The most is four 16-byte floats.
constexpr size_t kLargestInRegisters = 64;

enum Form : uint16_t {
  kBytes = FFI_TYPE_STRUCT,
  kComplexOnX87 = FFI_TYPE_COMPLEX,
  kLastCode = 17,  // libffi 3.7's last. The two after its complex numbers are 128-bit integers.
  kNothing,
  kFloats,
  kDoubles,
  kLongDoubles,
  kAlignedOnStack,
  kIntegerThenFloats,
  kFloatThenBytes,
  kInMemory,
};

// By form. Each is given the count and the alignment.
// clang-format off
constexpr std::array kSpellings = {
    "void", "i32", "f32", "f64", "longdouble", "u8", "i8", "u16", "i16", "u32", "i32", "u64", "i64",
    "{u8[%u] aligned(%u)}", "ptr", "complex longdouble", "u128", "i128", "{}",
    "{f32[%u] aligned(%u)}", "{f64[%u] aligned(%u)}", "{longdouble[%u] aligned(%u)}",
    "{f128[%u] aligned(%u)}", "packed {u64 aligned(%2$u), f32[%1$u]}",
    "packed {f64 aligned(%2$u), u8[%1$u]}", "packed {u8 aligned(%2$u), u16, u8[%1$u]}"};
// clang-format on
static_assert(kSpellings.size() == kInMemory + 1);

enum Trait : unsigned {
  kHasFloat = 1,
  kHasDouble = 2,
  kHasLongDouble = 4,
  kHasInteger = 8,
  kHasUnknown = 16,  // PHP describes any aggregate member as void.
  kIsMisaligned = 32,
  kIsPadded = 64,
};

unsigned TraitOf(unsigned code) {
  if (code == FFI_TYPE_VOID) return kHasUnknown;
  if (code == FFI_TYPE_FLOAT) return kHasFloat;
  if (code == FFI_TYPE_DOUBLE) return kHasDouble;
  return code == FFI_TYPE_LONGDOUBLE ? kHasLongDouble : kHasInteger;
}

size_t AlignmentOf(const ffi_type& type) { return std::max<size_t>(type.alignment, 1); }

// What a small aggregate holds, at any depth.
struct Contents {
  // False for a malformed type. `is_placed` says that `offset` is certain.
  bool Add(const ffi_type& type, size_t offset, bool is_placed, size_t depth) {
    if (type.type > kLastCode || depth > kMostNesting) return false;
    if (type.type == FFI_TYPE_STRUCT) return AddMembers(type, offset, is_placed, depth + 1);
    if (type.type == FFI_TYPE_COMPLEX) {
      const ffi_type* const part = type.elements ? type.elements[0] : nullptr;
      return part && part->size != 0 && Add(*part, offset, is_placed, depth + 1) &&
             Add(*part, offset + part->size, is_placed, depth + 1);
    }
    traits |= TraitOf(type.type) | (is_placed && offset % type.size != 0 ? kIsMisaligned : 0U);
    alignment = std::max(alignment, AlignmentOf(type));
    for (size_t i = offset / 8; i < 2 && 8 * i < offset + type.size; ++i) {
      eightbytes[i] |= TraitOf(type.type);
    }
    return true;
  }

  bool AddMembers(const ffi_type& type, size_t offset, bool is_placed, size_t depth) {
    const size_t most = AlignmentOf(type);
    size_t end = 0, sum = 0, largest = 0;
    bool has_sizes = true;
    for (ffi_type** member = type.elements; member && *member; ++member) {
      if (!HasSize(**member)) continue;  // As an array of no elements.
      end = AlignUp(end, std::min(AlignmentOf(**member), most)) + (*member)->size;
      sum += (*member)->size;
      largest = std::max(largest, (*member)->size);
      has_sizes &= (*member)->type != FFI_TYPE_VOID;
    }
    const bool is_struct = has_sizes && AlignUp(end, most) == type.size;
    const bool is_union = has_sizes && !is_struct && AlignUp(largest, most) == type.size;
    if (is_struct ? sum != type.size : is_union && largest != type.size) traits |= kIsPadded;
    end = 0;
    for (ffi_type** member = type.elements; member && *member; ++member) {
      if ((*member)->size == 0) continue;
      const size_t own = AlignmentOf(**member);
      const size_t at = is_union ? 0 : AlignUp(end, is_struct ? std::min(own, most) : own);
      end = at + (*member)->size;
      const bool is_outside = offset + at >= AlignUp(offset + type.size, 8);
      // It may be an array's next element, and gcc tests only the first one's alignment.
      const bool is_repeat =
          member != type.elements && *member == member[-1] && (*member)->type == FFI_TYPE_STRUCT;
      if (!Add(**member, is_outside ? kLargestInRegisters : offset + at,
               is_placed && (is_struct || is_union) && !is_repeat, depth)) {
        return false;
      }
    }
    return true;
  }

  unsigned traits = 0;
  std::array<unsigned, 2> eightbytes = {};
  size_t alignment = 1;
};

// For at most 16 bytes, which come as kBytes.
Passing OnSystemV(const Contents& contents, Passing bytes, bool is_result) {
  const auto [low, high] = contents.eightbytes;
  const uint32_t size = bytes.count;
  const auto as = [&](Form form, uint32_t count) { return Passing{form, bytes.alignment, count}; };
  if ((contents.traits & kIsMisaligned) != 0 && size >= 3) return as(kInMemory, size - 3);
  if ((low & kHasLongDouble) != 0 && size == 16 && (low & high & kHasInteger) == 0) {
    return (low | high) == kHasLongDouble ? as(kLongDoubles, 1) : as(kInMemory, size - 3);
  }
  // Bytes with no member are taken to be like the others, or else to be integers.
  const auto is_float = [&](unsigned own) {
    const unsigned traits = own != 0 ? own : contents.traits;
    return (traits & (kHasFloat | kHasDouble)) != 0 && (traits & kHasInteger) == 0 &&
           (own != 0 || (traits & kHasUnknown) == 0);
  };
  const bool ends_in_padding = !is_result && high == 0 && bytes.alignment == 16;
  const uint32_t used = ends_in_padding ? 8 : size;
  const bool ends_in_floats = is_float(used > 8 ? high : low) && used % 4 == 0;
  if (used <= 8 || is_float(low) == ends_in_floats) {
    return ends_in_floats ? as(kFloats, used / 4) : as(kBytes, used);
  }
  return ends_in_floats ? as(kIntegerThenFloats, used / 4 - 2) : as(kFloatThenBytes, used - 8);
}

Passing OnArm(const Contents& contents, Passing bytes) {
  const uint32_t size = bytes.count;
  // Only an alignment of its members moves it to an even register, and libffi never does.
  if (sizeof(void*) == 8 && size <= 16) {
    bytes.alignment = std::min<size_t>(bytes.alignment, contents.alignment);
  }
  const auto of = [&](Form form, uint32_t unit) {
    return size % unit == 0 && size <= 4 * unit ? Passing{form, bytes.alignment, size / unit}
                                                : bytes;
  };
  switch (contents.traits & ~kIsMisaligned) {
    case kHasFloat: return of(kFloats, sizeof(float));
    case kHasDouble: return of(kDoubles, sizeof(double));
    case kHasLongDouble: return of(kLongDoubles, sizeof(long double));
    default: return bytes;
  }
}

// libffi aligns the stack as if such a structure held a vector.
Passing OnI386(Passing bytes, bool is_complex_result) {
  if (is_complex_result && bytes.count <= 8) {
    return {static_cast<uint16_t>(bytes.count == 8 ? FFI_TYPE_UINT64 : FFI_TYPE_UINT32)};
  }
  return bytes.alignment >= 16 ? Passing{kAlignedOnStack, bytes.alignment, bytes.count / 16}
                               : bytes;
}

[[gnu::noinline]] Passing OfAnyType(const ffi_type& type, ffi_abi abi, bool is_result) {
  const bool is_win64 = kHostTarget == Target::kX86_64 && abi != FFI_DEFAULT_ABI;
  const bool is_complex = type.type == FFI_TYPE_COMPLEX;
  if (type.type == FFI_TYPE_VOID && !is_result)
    return is_win64 ? Passing{FFI_TYPE_UINT8} : Passing{kNothing};
  if (type.type != FFI_TYPE_STRUCT && !is_complex &&
      (!is_win64 || type.type != FFI_TYPE_LONGDOUBLE)) {
    return {type.type <= kLastCode ? type.type : Passing::kMalformed};
  }
  // Only its address is passed, so one size does for all.
  if (is_result && type.size > kLargestInRegisters) return {kBytes, 1, kLargestInRegisters + 1};
  if (type.size > kMaxCBytes || type.alignment > kMaxCAlignment) return {Passing::kMalformed};
  const size_t multiple = AlignmentOf(type) | type.size | kMaxCAlignment;
  const Passing bytes = {kBytes, static_cast<uint16_t>(multiple & -multiple),
                         static_cast<uint32_t>(type.size)};
  Contents contents;
  if (type.size <= kLargestInRegisters && !contents.Add(type, 0, true, 0))
    return {Passing::kMalformed};
  if (kHostTarget == Target::kX86) return OnI386(bytes, is_complex && is_result);
  if (kHostTarget != Target::kX86_64) return OnArm(contents, bytes);
  if (is_win64) return bytes;
  if (is_complex && contents.traits == kHasLongDouble) return {kComplexOnX87};
  return type.size <= 16 ? OnSystemV(contents, bytes, is_result) : bytes;
}

}  // namespace

Passing Passing::Of(ffi_type* type, ffi_abi abi, bool is_result) {
  if (!type || !HasSize(*type)) return {kMalformed};
  const bool is_plain = type->type != FFI_TYPE_VOID && type->type != FFI_TYPE_STRUCT &&
                        type->type <= FFI_TYPE_POINTER && type->size <= 8;
  return is_plain ? Passing{type->type} : OfAnyType(*type, abi, is_result);
}

char* Passing::Spell(char* text) const {
  return text + std::snprintf(text, kLongestSpelling, kSpellings[form], count, unsigned{alignment});
}

}  // namespace gangway::ffi
