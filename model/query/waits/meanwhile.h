/* What wakers did while others waited for them. It is wall-time, within a cover that has each wait on its waker. */
#pragma once

#include "model/query/analysis.h"
#include "model/query/filter/ranges.h"
#include "model/query/filter/time_cover.h"

/* Which waits lead from a query's time to that of their wakers. */
typedef struct {
    const bool *waiter_passes;
    const Ranges *cpus; /* empty for all */
} FollowedWaits;

/* Replaces the cover. A moment counts once for each of the waits that it lies in. Returns the percentage of their time
 * that is left out, because no recorded thread ended them. */
double cover_move_to_wakers(TimeCover *cover, Analysis *analysis, FollowedWaits waits);
