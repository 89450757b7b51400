/* Turns what one sample holds into its stack of frames. */
#pragma once

#include "unwind/input.h"
#include "unwind/unwinder.h"

/* Sets the unwinder's frames, depth and end. */
void unwinder_run(Unwinder *unwinder, const UnwindInput *input);

/* Asks for the memory of the location of an address that was sampled in user code. Unlike those of callers, it is
 * seldom in the CPU's cache. */
void unwinder_expect(Unwinder *unwinder, Space space, uint64_t address);

/* Asks for the parts of a later sample's dump that it will probably read. */
void unwinder_expect_dump(const Unwinder *unwinder, const uint8_t *dump, size_t size, uint64_t sp);
