#include "slice_hook.h"

namespace gangway {

constinit std::atomic<const SliceHook*> slice_hook = nullptr;

}  // namespace gangway
