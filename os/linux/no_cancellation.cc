#include "no_cancellation.h"

#include <pthread.h>

namespace gangway::os {

NoCancellation::NoCancellation() { pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &previous_); }
NoCancellation::~NoCancellation() { pthread_setcancelstate(previous_, nullptr); }

}  // namespace gangway::os
