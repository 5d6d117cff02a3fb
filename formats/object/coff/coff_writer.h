#pragma once

#include <gangway/result.h>

#include "object_model.h"

namespace gangway {

// `fd` is an empty regular file.
Status WriteCoff(const ObjectModel& object, int fd);

}  // namespace gangway
