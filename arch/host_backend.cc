// A file of its own, so that a program that asks only for this backend links no other.
#include "backends.h"

namespace gangway {

AssemblerFactory HostBackend() { return GANGWAY_HOST_BACKEND; }

}  // namespace gangway
