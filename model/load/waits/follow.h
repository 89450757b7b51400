/* Plays samples and switches in time order. A wait is added when it starts, and filled in when it ends. Private to
 * model/load/waits/. */
#pragma once

#include "model/load/waits/follower.h"

/* The records of those times, which must come after all that it has played. */
void follower_play(Follower *follower, Range times);
/* What is open counts to the end of the recording. */
void follower_finish(Follower *follower);
