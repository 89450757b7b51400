/* Hands a follower's state on across the start of a window. Private to model/load/waits/. */
#pragma once

#include "model/load/waits/follower.h"

/* Gives a new follower those tasks and rows that matter from that time on. */
void follower_copy_from(Follower *copy, const Follower *follower, uint64_t start);

/* Lets go of the samples that no later row can need. A thread that was last heard of before `lost_until` may have done
 * anything since, and is as if never seen. */
void follower_forget(Follower *follower, uint64_t lost_until);

/* See stream_waits_edit_samples. The follower must have no rows but open waits. */
void follower_edit_samples(Follower *follower, SampleEditor *edit, void *context);
