#include "fork_hooks.h"

#include <pthread.h>

namespace gangway::os {

bool AddForkHooks(const ForkHooks& hooks) {
  return pthread_atfork(hooks.before, hooks.in_parent, hooks.in_child) == 0;
}

}  // namespace gangway::os
