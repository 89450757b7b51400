/* Makes samples of the events that have stacks. */
#pragma once

#include "model/profile/sample_merger.h"
#include "readers/jfr/event_type.h"
#include "readers/jfr/thread_dumps.h"
#include "readers/reader.h"
#include "readers/sample_fields.h"

/* One of the profile's events, over all chunks. */
typedef struct {
    Event event;
    bool is_wanted; /* it has a stack, or the user names it */
    bool has_weight;
} JfrEvent;

typedef struct {
    ReadJob *job;
    NamedTables tables;
    JfrSettings settings;
    JfrStacks stacks;
    ThreadDumps dumps;
    SampleFields fields;
    VEC(JfrEvent) events;
    Map events_by_name;
    Buffer text;
    SampleMerger merger;
    uint32_t shown;             /* NONE, unless the other events need only be counted */
    uint64_t count, unreadable; /* events */
    bool has_waits;
} JfrSamples;

void jfr_samples_start(JfrSamples *samples, ReadJob *job, Run run);
/* False past a limit. */
bool jfr_samples_add_chunk(JfrSamples *samples, const JfrChunk *chunk, Error *error);
/* Settles the profile's events. */
void jfr_samples_finish(JfrSamples *samples);
void jfr_samples_free(JfrSamples *samples);
