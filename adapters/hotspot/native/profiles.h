// HotSpot, as the generator sees it.
#pragma once

#include <gangway/method.h>
#include <gangway/profile.h>

#include "method_code.h"
#include "vm_layout.h"

namespace gangway::hotspot {

// Stubs call through these pointers, so the table must outlive them and never move.
struct EntryPoints {
  void (*suspend)(void* thread) = nullptr;
  void* (*decode_handle)(void* thread, jobject handle) = nullptr;
  const void* (*resolve)() = nullptr;
  uintptr_t exception_exit = 0;
  uintptr_t critical_detour = 0;
  uintptr_t inline_cache_miss = 0;
};

// For stubs of that kind that compiled Java code calls.
Profile JavaCallerProfile(const VmLayout& vm, const EntryPoints& entry_points, Kind kind);

// For critical stubs that are called as a JNI function is, and drop its first two arguments.
Profile JniCallerProfile();

// For a critical stub with no arguments, which is a jump to what its method record points at.
Profile JumpProfile();

}  // namespace gangway::hotspot
