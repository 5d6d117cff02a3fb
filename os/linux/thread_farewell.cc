#include "this_thread.h"

#include <pthread.h>

#include <atomic>
#include <climits>

namespace gangway::os {
namespace {

constexpr intptr_t kNoFarewellKeyYet = -1;
constexpr intptr_t kFarewellKeyDeleted = -2;
constinit std::atomic<intptr_t> farewell_key = kNoFarewellKeyYet;

void RunFarewell(void* opaque) {
  auto& farewell = *static_cast<ThreadFarewell*>(opaque);
  // A runtime detaches a thread in the second round of destructors, after its libraries' own. The
  // last round is left to the sanitizers.
  if (++farewell.rounds < PTHREAD_DESTRUCTOR_ITERATIONS - 1) return SetThreadFarewell(farewell);
  farewell.run(farewell.argument);
}

// With no lock, which a fork could catch held.
void CreateFarewellKey() {
  pthread_key_t key;
  if (pthread_key_create(&key, RunFarewell) != 0) return;
  intptr_t none = kNoFarewellKeyYet;
  if (!farewell_key.compare_exchange_strong(none, key)) pthread_key_delete(key);
}

// After dlclose, a thread that ended would call code that has gone.
[[gnu::destructor]] void DeleteFarewellKey() {
  const intptr_t key = farewell_key.exchange(kFarewellKeyDeleted);
  if (key >= 0) pthread_key_delete(key);
}

}  // namespace

void SetThreadFarewell(ThreadFarewell& farewell) {
  if (farewell_key == kNoFarewellKeyYet) CreateFarewellKey();
  if (const intptr_t key = farewell_key; key >= 0) pthread_setspecific(key, &farewell);
}

}  // namespace gangway::os
