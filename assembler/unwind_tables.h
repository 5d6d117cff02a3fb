// Encodes unwind events for objects, for the code cache and for a runtime's own code space.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <gangway/code_blob.h>

namespace gangway {

// For events that a user gives.
Status CheckUnwindEvents(Target target, size_t code_size, std::span<const UnwindEvent> events);

// All that the target's unwinder needs for one function in memory, whose code starts `distance`
// bytes after the table: an .eh_frame, an entry of .ARM.extab, or a WindowsFunctionTable.
Result<std::vector<uint8_t>> UnwindTable(Target target, size_t code_size,
                                         std::span<const UnwindEvent> events, int64_t distance);

// The first of those: a CIE, an FDE, and a word of zeros.
std::vector<uint8_t> EhFrameTable(Target target, size_t code_size,
                                  std::span<const UnwindEvent> events, int32_t distance);

// Appends the .eh_frame CIE that all of a target's code shares. Not for 32-bit ARM. Its FDEs have
// addresses of `address_size` bytes, which is 4 or a pointer's size.
void AppendCie(Target target, std::vector<uint8_t>& eh_frame, int address_size = 4);

// Appends an FDE to a section that starts with the CIE. Returns the offset of an address field that
// the caller sets to the code's address minus the field's own. Only the `described` registers get
// rules.
inline constexpr RegisterSet kEveryRegister =
    RegisterSet::Range(Register::Core(0), Register::Float(31));
size_t AppendFde(const CodeBlob& blob, std::vector<uint8_t>& eh_frame, int address_size = 4,
                 RegisterSet described = kEveryRegister);

// Describes the frame as it is at its calls. A single word goes straight into .ARM.exidx
// (personality routine 0). More go into .ARM.extab as they are (personality routine 1).
std::vector<uint32_t> EncodeEhabi(std::span<const UnwindEvent> events);

}  // namespace gangway
