/* Stacks that the kernel or the hardware walked. Private to unwind/. */
#pragma once

#include "unwind/walk.h"

/* Appends the chain's entries, or only those of the kernel, leaving out the ones that are known to be false. */
void walk_chain(StackWalk *walk, const UnwindInput *input, bool kernel_only);

/* After a switch of stacks, appends the callers that the sample's chain has, if it has the last frame. */
void continue_by_chain(StackWalk *walk, const UnwindInput *input);
