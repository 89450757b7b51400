/* Where and when a recording was made, as seen from this machine. */
#pragma once

#include "perfdata/recording.h"
#include "symbols/dso_origin.h"

Occasion occasion_of(const Recording *recording);

/* Whether the recording's clock agrees with this boot's, by the last end of a process. Cloned machines share names. */
bool occasion_is_of_this_boot(const Occasion *occasion, const Recording *recording);
