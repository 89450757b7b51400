/* Turns a follower's rows into those of a profile. Private to model/load/waits/. */
#pragma once

#include "model/load/waits/follower.h"

/* The follower has finished, and is freed. Only the time from `start` on counts, which is 0 unless a window has moved.
 */
void publish_rows(Follower *follower, uint64_t start, MarkStacks *mark_stacks, Profile *draft,
                  const Ancestry *ancestry);
