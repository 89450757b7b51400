/* How a cost changed between the two sides of a diff. */
#pragma once

#include "model/query/cost.h"

/* The mean of a side's runs, or what the rest of a recording would weigh in a time as long as the range. */
static inline double side_weight(const SeriesList *series, const Cost *cost, uint32_t side)
{
    return (double)cost[side].weight * series->scales[side];
}

static inline double weight_of_both_sides(const SeriesList *series, const Cost *cost)
{
    return side_weight(series, cost, SERIES_NEW) + side_weight(series, cost, SERIES_OLD);
}

static inline double cost_change(const SeriesList *series, const Cost *cost)
{
    return side_weight(series, cost, SERIES_NEW) - side_weight(series, cost, SERIES_OLD);
}

/* In percent of the old side of `whole`. Infinite for a change from nothing. */
static inline double change_percent(const SeriesList *series, const Cost *cost, const Cost *whole)
{
    double change = cost_change(series, cost);
    return change == 0                ? 0
           : whole[SERIES_OLD].weight ? 100 * change / side_weight(series, whole, SERIES_OLD)
                                      : (double)INFINITY;
}

/* The sides are a time range or some spans, and the rest, not different runs. */
static inline bool sides_are_times(const SeriesList *series)
{
    return series->is_diff && series->items[SERIES_NEW].first_run == series->items[SERIES_OLD].first_run;
}

static inline bool sides_have_spread(const SeriesList *series)
{
    return series->is_diff && !series->compares_spans && series->count > SIDES;
}
