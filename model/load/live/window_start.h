/* Moves the start of a window on. Of what lies before it, only that stays which tells who is waiting then and where,
 * and it is moved to just before the start. So a wait that began earlier counts as far as it lies in the window. */
#pragma once

#include "model/load/live/store.h"
#include "model/load/perf/lives.h"

/* Returns whether a sample has left. */
bool window_start_at(Store *store, Recording *recording, const Lives *lives, uint64_t start);
