/* Has libtraceevent parse the formats of tracepoints and probes. */
#pragma once

#include "model/profile/builder.h"
#include "perfdata/recording.h"

/* The draft must have the recording's events. No worker may be running. */
void parse_formats(const Recording *recording, Profile *draft);
