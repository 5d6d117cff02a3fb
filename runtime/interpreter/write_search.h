// Finds the static fields that a class's initialiser writes, itself or through what it may call.
#pragma once

#include <map>

#include "classes/class_table.h"

namespace gangway::host {

struct InitializerWrites {
  bool MayWrite(const Field& field) const { return !is_whole || counts.contains(&field); }
  bool WritesOnce(const Field& field) const {
    const auto found = counts.find(&field);
    return is_whole && found != counts.end() && found->second == 1;
  }

  std::map<const Field*, int> counts;  // Two stands for any more than one.
  // Those of other classes that it sets or fills, each with the last of its instructions that may.
  std::map<Field*, size_t> foreign;
  bool is_whole = true;
  bool is_past_limit = false;
};

InitializerWrites FindWrites(ClassTable& classes, HostMethod& initializer);

}  // namespace gangway::host
