// Makes instructions that one thread has stored safe for any thread to run. Where the processor
// keeps code coherent by itself, these do nothing.
#pragma once

#include <cstdint>
#include <span>

#include <gangway/result.h>

namespace gangway::os {

// Must succeed once before SynchronizeCores is used.
Status PrepareToSynchronizeCores();

// Reaches the caches of every core, but not their pipelines. Caches may be indexed by virtual
// address, so flush each view of the bytes.
void FlushInstructionCache(std::span<uint8_t> bytes);

// Empties the pipeline of each core that is running this process.
void SynchronizeCores();

}  // namespace gangway::os
