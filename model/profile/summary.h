/* What follows from a profile's tables: its counts, spans and ranges of rows. Only the builder asks for it. */
#pragma once

#include "model/profile/profile.h"

/* It also puts each run's samples in time order, and replaces periods that cannot be true, with a warning. */
void profile_summarize(Profile *profile);
