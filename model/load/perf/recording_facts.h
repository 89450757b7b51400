/* Where and when a recording was made, as seen from this machine. */
#pragma once

#include "perfdata/recording.h"
#include "symbols/dso_description.h"

RecordingFacts recording_facts_of(const Recording *recording);

/* The latest that a time of the recording can have been on the wall clock; 0 if unknown. */
WallTime recording_facts_latest_wall_time(const RecordingFacts *facts, const Recording *recording, uint64_t time);

/* Whether the recording's clock agrees with this boot's, by the last end of a process. Cloned machines share names. */
bool recording_facts_is_of_this_boot(const RecordingFacts *facts, const Recording *recording);
