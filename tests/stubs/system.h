// What these tests ask of the operating system. Each system has a source of its own.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include <gangway/target.h>

namespace gangway::test {

enum class Access : uint8_t { kNone, kExecute };

// Writable zeros, at `hint` if that is free.
std::span<uint8_t> MapPages(size_t size, uintptr_t hint = 0);
void ProtectPages(std::span<uint8_t> pages, Access access);
void UnmapPages(std::span<uint8_t> pages);

// A word of the calling thread's own, and its `thread_offset` for a callback.
void SetThreadWord(uintptr_t value);
intptr_t ThreadWordOffset(Target target);

}  // namespace gangway::test
