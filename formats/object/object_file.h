#pragma once

#include <gangway/result.h>

#include "object_model.h"

namespace gangway {

// Writes a relocatable object in the format of its target. `fd` is an empty regular file.
Status WriteObject(const ObjectModel& object, int fd);

}  // namespace gangway
