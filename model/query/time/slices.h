/* A stretch of time cut into equal slices, and what a sample weighs in each. */
#pragma once

#include "model/query/filter/passing.h"

typedef struct {
    uint64_t start, step;
    uint32_t count; /* 0 if nothing is cut */
} Slices;

/* All the time of the result's event. */
static inline Range result_time(const Result *result)
{
    return (Range){result_time_range(result).start, result_time_range(result).end + 1};
}

/* The last may reach a few nanoseconds past the end. */
Slices slices_across(Range time, size_t count);

/* Columns of one period each, which start a whole number of periods after `origin`, and have `rows` slices. */
Slices slices_in_columns(Range time, uint64_t origin, uint64_t period, uint32_t rows);

/* The shortest of 10, 20, 50, 100 microseconds and so on with which the time fits in so many columns. */
uint64_t round_period(uint64_t duration, uint32_t columns);

static inline bool slices_equal(Slices a, Slices b)
{
    return a.start == b.start && a.step == b.step && a.count == b.count;
}

/* From the start of the first to the end of the last. */
Range slices_time(Slices slices, uint32_t first, uint32_t last);

static inline Range slices_all_time(Slices slices)
{
    return slices_time(slices, 0, slices.count - 1);
}

/* The nearest, if the time is in none. */
static inline uint32_t slice_at(Slices slices, uint64_t time)
{
    return (uint32_t)MIN((MAX(time, slices.start) - slices.start) / slices.step, slices.count - 1);
}

/* What a sample weighs in one slice. A wait has a part in each that it spans, and a sample without a time in none. */
typedef struct {
    uint32_t slice; /* NONE after the last */
    uint64_t weight;
} SlicePart;

/* In that slice, which may be NONE for its first. */
SlicePart slice_part(const Result *result, const Sample *sample, const Slices *slices, uint32_t slice);

#define foreach_slice_part(part, result, sample, slices)                                                               \
    for (SlicePart(part) = slice_part(result, sample, slices, NONE); (part).slice != NONE;                             \
         (part) = filter_weighs_time(&(result)->filter, sample) ? slice_part(result, sample, slices, (part).slice + 1) \
                                                                : (SlicePart){.slice = NONE})

/* The time that a sample stands for. 0 if its event has no rhythm, as a tracepoint has none. */
uint64_t period_in_time(const Result *result, const PassingSamples *at);

/* Unless the series has states, all counts as running. */
typedef struct {
    uint64_t in[STATES];
} StateWeights;

static inline State counted_state(const Result *result, const Sample *sample)
{
    return result->series.has_states ? sample_state(sample) : STATE_RUNNING;
}

/* All threads that live equally long have the same wall time, so there only how much they run tells them apart. */
static inline bool result_weighs_whole_lives(const Result *result)
{
    return result_event(result)->derivation == DERIVED_WALL_TIME && !result->query.states;
}
