/* Has libtraceevent parse the formats of tracepoints and probes. */
#pragma once

#include "model/profile/builder.h"
#include "perfdata/recording.h"

/* The builder must have the recording's events. No worker may be running. */
void parse_formats(const Recording *recording, ProfileBuilder *builder);
