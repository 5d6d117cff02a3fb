// Encodes unwind events as DWARF call frame information and as ARM EHABI.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include <gangway/code_blob.h>

namespace gangway {

// Appends the .eh_frame CIE that all of a target's code shares. Not for 32-bit ARM.
void AppendCie(Target target, std::vector<uint8_t>& eh_frame);

// Appends an FDE that refers to the CIE at `cie_offset`. Returns the offset of a 32-bit field that
// the caller sets to the code's address minus the field's own.
size_t AppendFde(const CodeBlob& blob, size_t cie_offset, std::vector<uint8_t>& eh_frame);

// Describes the frame as it is at the blob's calls. A single word goes straight into .ARM.exidx
// (personality routine 0). More go into .ARM.extab as they are (personality routine 1).
std::vector<uint32_t> EncodeEhabi(const CodeBlob& blob);

}  // namespace gangway
