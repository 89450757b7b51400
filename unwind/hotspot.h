/* One step out of HotSpot's generated code, where that keeps a back chain of its own. Private to unwind/. */
#pragma once

#include "unwind/walk.h"

/* As step_by_rule. */
bool step_in_hotspot(StackWalk *walk, const RawLocation *location, StackEnd *end);
