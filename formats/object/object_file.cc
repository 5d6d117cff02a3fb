#include "object_file.h"

#include "coff/coff_writer.h"
#include "elf/elf_writer.h"
#include "macho/macho_writer.h"
#include "platform.h"

namespace gangway {

Status WriteObject(const ObjectModel& object, int fd) {
  switch (PlatformOf(object.target()).object_format) {
    case ObjectFormat::kElf: return WriteElf(object, fd);
    case ObjectFormat::kCoff: return WriteCoff(object, fd);
    case ObjectFormat::kMachO: return WriteMachO(object, fd);
  }
  __builtin_unreachable();
}

}  // namespace gangway
