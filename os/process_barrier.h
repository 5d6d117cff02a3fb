// A memory barrier that one thread makes every running thread of the process pass.
#pragma once

namespace gangway::os {

// Each returns false, with the cause in errno, if the system refuses.
bool PrepareProcessBarrier();  // Before the first barrier. It holds for the child of a fork too.
bool ProcessBarrier();

}  // namespace gangway::os
