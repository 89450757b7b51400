/* Where and when a recording was made, as seen from this machine. */
#pragma once

#include "perfdata/recording.h"
#include "symbols/dso_origin.h"

Occasion occasion_of(const Recording *recording);

/* The latest that a time of the recording can have been on the wall clock; 0 if unknown. */
WallTime occasion_latest_wall_time(const Occasion *occasion, const Recording *recording, uint64_t time);

/* Whether the recording's clock agrees with this boot's, by the last end of a process. Cloned machines share names. */
bool occasion_is_of_this_boot(const Occasion *occasion, const Recording *recording);
