/* Decodes the records that are not samples into the Recording. */
#pragma once

#include "perfdata/recording.h"
#include "perfdata/stream.h"

/* Unknown types are skipped. False only when a limit is passed or an event cannot be understood. */
bool record_apply(Recording *recording, const Record *record, uint64_t position, Error *error);
