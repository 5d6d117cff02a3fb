#include <algorithm>

#include <gangway/fragment.h>

#include "platform.h"

namespace gangway {
namespace {

using Symbol = Fragment::Relocation::Symbol;

uint64_t AddressOf(Symbol symbol, const Fragment::Addresses& addresses) {
  switch (symbol) {
    case Symbol::kMain: return addresses.main;
    case Symbol::kExceptionExit: return addresses.exception_exit;
    case Symbol::kDispatchExit: return addresses.dispatch_exit;
    default: return addresses.slow;
  }
}

}  // namespace

Status Fragment::CopyTo(std::span<uint8_t> main_bytes, std::span<uint8_t> slow_bytes,
                        const Addresses& addresses) const {
  if (main_bytes.size() < main.size() || slow_bytes.size() < slow.size()) {
    return Error{"there is too little room for the fragment"};
  }
  std::ranges::copy(main, main_bytes.begin());
  std::ranges::copy(slow, slow_bytes.begin());
  // A Thumb `bl` cannot enter ARM code.
  const uint64_t thumb_bit = IsaOf(target).code_address_bit;
  const bool native_is_callable = (native & thumb_bit) == thumb_bit;
  for (const Relocation& relocation : relocations) {
    const bool in_main = relocation.part == Part::kMain;
    auto aim_at = [&](uint64_t address) {
      const uint64_t from = (in_main ? addresses.main : addresses.slow) + relocation.offset;
      const auto distance = static_cast<int64_t>(address - from);
      return PatchBranch(relocation.form, &(in_main ? main_bytes : slow_bytes)[relocation.offset],
                         PointerSize(target) == 4 ? static_cast<int32_t>(distance) : distance);
    };
    if (relocation.symbol == Symbol::kNative && native_is_callable && aim_at(native - thumb_bit)) {
      continue;
    }
    if (!aim_at(AddressOf(relocation.symbol, addresses) + relocation.addend)) {
      return Error{"a fragment's parts and exits must be aligned, and within a branch's reach"};
    }
  }
  return {};
}

}  // namespace gangway
