// Counts what the calling thread asks of the C and C++ libraries, and refuses some of it. The
// linker sends the libraries' callers here.
#pragma once

#include <cstddef>

namespace gangway::test {

struct Spy {
  size_t allocations = 0;
  size_t requests = 0;  // For memory: allocations, and changes to mappings.
  size_t locks = 0;
  size_t core_syncs = 0;
  size_t kernel_flushes = 0;           // Of the instruction caches.
  size_t writable_and_executable = 0;  // Mappings that were asked to be both.
  size_t files_as_streams = 0;         // New files that got descriptor 0, 1 or 2.

  // The requests with these numbers, from 1, and those between them fail.
  size_t first_failure = 0;
  size_t last_failure = 0;
  bool refuses_executable_memory = false;
  bool refuses_second_views = false;
  bool refuses_memory_files = false;
  bool refuses_temporary_files = false;
  bool refuses_pages = false;
  bool never_unloads = false;  // dlclose does nothing.
};

Spy& ThisThreadsSpy();

}  // namespace gangway::test
