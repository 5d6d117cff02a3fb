#include "thread_locals.h"

#include <link.h>

#include <span>

#include <gangway/callback.h>

namespace gangway::os {
namespace {

// The loader lists the program first. A library's variables may each be allocated when a thread
// first uses them, and demanding otherwise could keep the library from loading.
int IsInProgramsThreadBlock(dl_phdr_info* program, size_t /*size*/, void* variable) {
  const uintptr_t offset =
      reinterpret_cast<uintptr_t>(variable) - reinterpret_cast<uintptr_t>(program->dlpi_tls_data);
  for (const auto& segment : std::span(program->dlpi_phdr, program->dlpi_phnum)) {
    if (segment.p_type == PT_TLS && offset < segment.p_memsz) return 1;
  }
  return -1;
}

}  // namespace

intptr_t FixedThreadOffset(const void* variable) {
  if (dl_iterate_phdr(IsInProgramsThreadBlock, const_cast<void*>(variable)) != 1) return 0;
  return gangway_static_tls_offset(variable);
}

}  // namespace gangway::os
