// Values that the mock runtime plants, chosen so that no two can be confused.
#pragma once

#include <cstdint>

namespace gangway::test {

inline constexpr uint32_t kSuspendFlag = 1;
inline constexpr uint32_t kHookFlag = 2;
inline constexpr uint32_t kStateNoise = 0x100;  // Makes a swap of the state word fail.

inline constexpr uint32_t kLockId = 0x00c0ffee;
inline constexpr uint32_t kOtherOwner = 0x0badcafe;
inline constexpr uint32_t kInflated = 0x80000001;

inline constexpr uint32_t kCookie = 0x1111;
inline constexpr uint32_t kLocalTop = 0x2222;
inline constexpr uint32_t kNativeErrno = 77;
inline constexpr uintptr_t kSeparateJniEnv = 0xe17e17e0;
inline constexpr uintptr_t kGarbageHandle = 0x10;  // Decoding it would crash.
inline constexpr uint32_t kStaleClass = 0x57a1e000;
inline constexpr uint32_t kUnwritten = 0x0ddba115;
inline constexpr uintptr_t kToken = ~uintptr_t{0} / 5;
inline constexpr uint64_t kUpperNoise = 0xa5a5a5a500000000;

// Its low half is zero, so a 32-bit poll on a 64-bit target would miss it.
inline constexpr uintptr_t kException = uintptr_t{1} << (8 * sizeof(uintptr_t) - 8);

}  // namespace gangway::test
