/* A time range or some spans as the new side of a diff, and the rest as the old one. */
#pragma once

#include "model/query/filter/filter.h"

/* Makes the series of one event into those sides. False if the recording cannot be divided so. */
bool series_divide_by_time(SeriesList *series, const Filter *filter, Error *error);

static inline __attribute__((always_inline)) void cost_add_covered(Cost *cost, const TimeCover *cover,
                                                                   const Filter *filter, const Sample *sample)
{
    uint64_t weight;
    if (cover_weigh(cover, sample, filter_weighs_time(filter, sample), &weight))
        cost_add_weight(cost, sample, weight, 1);
}

/* Sets what a sample costs in each series. A wait that crosses an end counts on both sides, for its time in each. */
static inline __attribute__((always_inline)) void cost_divide_by_time(Cost *cost, const SeriesList *series,
                                                                      const Filter *filter, const Sample *sample)
{
    const TimeChoice *time = &filter->time;
    cost[SERIES_NEW] = cost[SERIES_OLD] = (Cost){0};
    cost_add_covered(&cost[SERIES_NEW], &time->kept, filter, sample);
    if (!series->compares_spans) {
        if (!cost[SERIES_NEW].count || cost[SERIES_NEW].weight < sample->weight)
            cost_add_weight(&cost[SERIES_OLD], sample, sample->weight - cost[SERIES_NEW].weight, 1);
        return;
    }
    memset(cost + SIDES, 0, (series->count - SIDES) * sizeof *cost);
    cost_add_covered(&cost[SERIES_OLD], &time->rest, filter, sample);
    if (sample_state(sample) == STATE_PREEMPTED)
        return;
    cost[SERIES_UNPREEMPTED_REST] = cost[SERIES_OLD];
    for (uint32_t i = 0; cost[SERIES_NEW].count && i < time->batch_count; i++)
        cost_add_covered(&cost[SERIES_FIRST_SPAN_BATCH + i], &time->batches[i], filter, sample);
}
