/* Gets past what probes leave in a stack: the trampoline in place of a return address, and code that runs out of line.
 * Private to unwind/. */
#pragma once

#include "unwind/guess.h"

static inline bool is_probe_trampoline(const StackWalk *walk, uint64_t address)
{
    const MappedRange *range = cached_range(walk->unwinder->cache, walk->space, false, address);
    return range->dso->is_of_uprobes && address == range->first;
}

/* The walk has the registers of a caller of the last frame, but the trampoline for its address. False if the true one
 * cannot be told. */
bool restore_return_address(StackWalk *walk);

/* The walk was interrupted in the page of the probes. This may add the frame of the probed function. */
Guess step_out_of_probe(StackWalk *walk, const RawLocation *location);
