/* Turns what one sample holds into its stack of frames. */
#pragma once

#include "unwind/input.h"
#include "unwind/unwinder.h"

/* Sets the unwinder's frames, depth and end. */
void unwinder_run(Unwinder *unwinder, const UnwindInput *input);
