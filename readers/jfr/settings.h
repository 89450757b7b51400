/* What a recording's own events say about it: the process, and how often samples were taken. */
#pragma once

#include "model/profile/profile.h"
#include "readers/jfr/value.h"

typedef struct {
    uint64_t time, nanoseconds;
} Period;

typedef VEC(Period) Periods;

typedef enum { SAMPLER_JAVA, SAMPLER_NATIVE, SAMPLER_WALL, SAMPLERS } Sampler;

/* A zeroed one is ready. What a chunk does not say stays as it was. */
typedef struct {
    int32_t pid;
    Buffer command;
    uint64_t lost_samples, lost_bytes;
    Periods periods[SAMPLERS]; /* in time order */
    bool counts_events;        /* async-profiler samples something else than time, and the periods are counts */
    bool mixes_wall_samples;   /* it writes them as execution samples, but with the thread's state */
} JfrSettings;

void jfr_settings_read(JfrSettings *settings, const JfrChunk *chunk);
void jfr_settings_free(JfrSettings *settings);

/* The sampler whose events have that name, or SAMPLERS. */
Sampler jfr_sampler_named(const char *event);

/* 0 if the recording has not told it yet. */
static inline uint64_t jfr_period(const JfrSettings *settings, Sampler sampler, uint64_t time)
{
    const Periods *periods = &settings->periods[sampler];
    const size_t begun = vec_count_up_to(periods, time, time);
    return periods->count ? periods->items[begun ? begun - 1 : 0].nanoseconds : 0;
}
