/* A time range as the new side of a diff, and the rest of the recording as the old one. */
#pragma once

#include "model/query/filter.h"

/* Makes the series of one event into those two. False if the recording cannot be divided so. */
bool series_divide_by_time(SeriesList *series, const Profile *profile, const Ranges *times, Error *error);

/* A wait that crosses an end of the range counts on both sides, for its time in each. */
static inline void cost_add_by_time(Cost *sum, const Filter *filter, Sample sample)
{
    const bool starts_inside = ranges_hold(&filter->times, sample.time);
    const uint64_t inside = filter_weighs_time(filter, &sample) || starts_inside ? filter_weight(filter, &sample) : 0;
    if (inside || starts_inside)
        cost_add_weight(&sum[SERIES_NEW], &sample, inside, 1);
    if (inside < sample.weight || (!inside && !starts_inside))
        cost_add_weight(&sum[SERIES_OLD], &sample, sample.weight - inside, 1);
}
