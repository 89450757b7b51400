/* One step out of a Go function, which may have switched stacks. Private to unwind/. */
#pragma once

#include "unwind/walk.h"

/* As step_by_rule. */
bool step_in_go(StackWalk *walk, const RawLocation *location, const Rule *rule, StackEnd *end);
