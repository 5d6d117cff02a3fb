#pragma once

#include <gangway/result.h>

#include "object_model.h"

namespace gangway {

Status WriteMachO(const ObjectModel& object, int fd);

}  // namespace gangway
