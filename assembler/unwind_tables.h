// Encodes unwind events as DWARF call frame information and as ARM EHABI.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include <gangway/code_blob.h>

namespace gangway {

// Appends the .eh_frame CIE that all of a target's code shares. Not for 32-bit ARM. Its FDEs have
// addresses of `address_size` bytes, which is 4 or a pointer's size.
void AppendCie(Target target, std::vector<uint8_t>& eh_frame, int address_size = 4);

// Appends an FDE that refers to the CIE at `cie_offset`. Returns the offset of an address field
// that the caller sets to the code's address minus the field's own.
size_t AppendFde(const CodeBlob& blob, size_t cie_offset, std::vector<uint8_t>& eh_frame,
                 int address_size = 4);

// Describes the frame as it is at the blob's calls. A single word goes straight into .ARM.exidx
// (personality routine 0). More go into .ARM.extab as they are (personality routine 1).
std::vector<uint32_t> EncodeEhabi(const CodeBlob& blob);

}  // namespace gangway
