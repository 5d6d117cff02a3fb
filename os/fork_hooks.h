#pragma once

namespace gangway::os {

struct ForkHooks {
  void (*before)() = nullptr;  // Those that were added last run first.
  void (*in_parent)() = nullptr;
  void (*in_child)() = nullptr;
};

// They stay for the life of the process. False if there is no memory for them.
bool AddForkHooks(const ForkHooks& hooks);

}  // namespace gangway::os
