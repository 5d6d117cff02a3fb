#pragma once

#include "elf_file.h"

namespace gangway {

// Adds the sections that tell a linker what the code is fit for: its control-flow protections, its
// build attributes, and a stack that is not executable.
void AddElfNotes(bool signs_returns, ElfFile& file);

}  // namespace gangway
