/* One step from a frame to its caller, by call frame information. Private to unwind/. */
#pragma once

#include "unwind/walk.h"

/* Turns the walk's registers into the caller's, or fails with the reason. */
bool step_by_rule(StackWalk *walk, const RawLocation *location, const Rule *rule, StackEnd *end);
