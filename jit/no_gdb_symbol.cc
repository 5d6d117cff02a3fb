// For a system whose code memory refuses the `gdb` option, so that no symbol is ever made.
#include "gdb_symbol.h"

namespace gangway::jit_internal {

GdbSymbol::GdbSymbol(std::string_view /*name*/, std::span<const uint8_t> /*code*/,
                     std::span<const UnwindEvent> /*unwind*/)
    : entry_() {}
GdbSymbol::~GdbSymbol() = default;

}  // namespace gangway::jit_internal
