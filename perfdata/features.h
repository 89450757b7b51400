/* The optional sections of a header. A pipe sends the same data as records. */
#pragma once

#include "perfdata/recording.h"
#include "perfdata/stream.h"

bool feature_is_used(uint64_t feature);
void feature_read(Recording *recording, uint64_t feature, Cursor bytes);
void feature_read_build_id(Recording *recording, const Record *record);

/* An entry of the table in which the oldest files name events by their config. */
void feature_read_event_type(Recording *recording, Cursor entry);
