/* One step out of code that has no call frame information: stubs, assembly and generated code. It reads the function's
 * prologue if there is one, and else follows the frame pointer or back chain. It would rather fail than be wrong.
 * Private to unwind/. */
#pragma once

#include "unwind/walk.h"

/* The call instruction before a runtime address, and whether it could have led into the function at `location`. */
typedef enum { CALLER_IMPOSSIBLE, CALLER_UNREADABLE, CALLER_OF_OTHER, CALLER_POSSIBLE, CALLER_PROVEN } CallerEvidence;

CallerEvidence judge_caller(const StackWalk *walk, uint64_t return_address, const RawLocation *location);

typedef enum { GUESS_FAILED, GUESS_UNCHECKED, GUESS_CHECKED } Guess;

Guess step_by_guess(StackWalk *walk, const RawLocation *location);
