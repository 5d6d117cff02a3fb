// Makes instructions that one thread has stored safe for any thread to run.
//
// On x86 these do nothing, though Intel's manual (volume 3, "Handling Self- and Cross-Modifying
// Code") has a processor serialise before it runs code that another has modified. That rule is for
// code that it may be executing. Where code has run before, CodeMemory::Retire obeys it with an
// interrupt, whose return serialises. Fresh bytes have never run, and nothing falls through into
// them: they are reached only by a branch to an address that is published after the stores. Stores
// become visible in order, and each first invalidates any cached or decoded copy of its physical
// address (volume 3, "Self-Modifying Code"), whichever view it goes through. That section excepts
// only the prefetch queue of the P6 and earlier, which a branch to a new target starts afresh.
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
