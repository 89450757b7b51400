/* musl has no CFI, so the functions that call main and the routine of a thread must be known otherwise. Private to
 * unwind/. */
#pragma once

#include "unwind/walk.h"

/* The location is a caller without CFI, and the walk has its registers. */
bool is_start_in_musl(const StackWalk *walk, const RawLocation *location);
