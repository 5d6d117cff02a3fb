// What a class file or a dex file says of a class, as the runtime takes it.
#pragma once

#include <gangway/host/object.h>

#include "class_info.h"

namespace gangway::host {

MethodDescription DescribeMethod(const MemberInfo& method);  // Without its code.
ClassDescription DescribeInfo(const ClassInfo& info);

}  // namespace gangway::host
