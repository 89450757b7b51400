/* What follows from a profile's tables: its counts, times and ranges of rows. */
#pragma once

#include "model/profile/profile.h"

/* It also puts each run's samples in time order, and replaces periods that cannot be true, with a warning. Whoever
 * knows that the recorded ones need neither gives their number for each event, and they are not read. Otherwise that is
 * NULL. */
void profile_summarize(Profile *profile, const WordVec *recorded_counts);
