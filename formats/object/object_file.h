// Writes a relocatable object. `fd` is an empty regular file.
#pragma once

#include "object_model.h"
#include "platform.h"

namespace gangway {

Status WriteElf(const ObjectModel& object, int fd);
Status WriteCoff(const ObjectModel& object, int fd);
Status WriteMachO(const ObjectModel& object, int fd);

// In the format of its target.
inline Status WriteObject(const ObjectModel& object, int fd) {
  switch (PlatformOf(object.target()).object_format) {
    case ObjectFormat::kElf: return WriteElf(object, fd);
    case ObjectFormat::kCoff: return WriteCoff(object, fd);
    case ObjectFormat::kMachO: return WriteMachO(object, fd);
  }
  __builtin_unreachable();
}

}  // namespace gangway
