/* The starts of threads' and fibers' stacks that CFI does not mark. Private to unwind/. */
#pragma once

#include "unwind/arch.h"
#include "unwind/raw_locations.h"

/* Whether a return address that no call precedes was put on a new stack by whoever made it. The rule is that of the
 * byte before it. */
bool is_planted(const Arch *arch, const RawLocation *location, const Rule *rule);

/* Whether it lies in the assembly that Boost.Context, or a copy of it, enters a fiber from. */
bool is_fiber_maker(const RawLocation *location);

/* What minicoro gives its coroutines for a return address. */
static inline bool is_end_mark(const Arch *arch, uint64_t return_address)
{
    return return_address == (0xdeaddeaddeaddeadU & arch->code_mask);
}

/* The rule is that of the ELF address. */
ThreadEdge find_thread_edge(const Arch *arch, DsoFiles *files, uint64_t address, const Rule *rule);
