// The sections that describe functions' frames to an ELF system's unwinder.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include <gangway/code_blob.h>

#include "elf_file.h"

namespace gangway {

class ElfUnwindWriter {
 public:
  static std::unique_ptr<ElfUnwindWriter> For(ElfFile& file);
  virtual ~ElfUnwindWriter() = default;

  // Adds the name of a function's section, which the name of its unwind section may end with.
  virtual uint32_t AddTextName(const std::string& name) = 0;
  // `text_name` is the name of `section`, from AddTextName.
  virtual void Add(const CodeBlob& blob, uint32_t section, uint32_t text_name) = 0;
  // After the last function.
  virtual void Finish() {}
};

}  // namespace gangway
