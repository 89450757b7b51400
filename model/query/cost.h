/* What a set of samples weighs. Outside a diff the baseline's fields are zero. */
#pragma once

#include "base/memory.h"

#include <math.h>

typedef struct {
    uint64_t weight, baseline;
    uint32_t count, baseline_count;
    double squares; /* of the periods of both runs */
} Cost;

static inline void cost_add(Cost *sum, const Cost *part)
{
    sum->weight += part->weight;
    sum->baseline += part->baseline;
    sum->count += part->count;
    sum->baseline_count += part->baseline_count;
    sum->squares += part->squares;
}

static inline void cost_subtract(Cost *sum, const Cost *part)
{
    cost_add(sum, &(Cost){-part->weight, -part->baseline, -part->count, -part->baseline_count, -part->squares});
}

static inline void cost_add_sample(Cost *sum, uint64_t period, bool is_baseline)
{
    sum->weight += is_baseline ? 0 : period;
    sum->baseline += is_baseline ? period : 0;
    sum->count += !is_baseline;
    sum->baseline_count += is_baseline;
    sum->squares += (double)period * (double)period;
}

static inline bool cost_is_empty(const Cost *cost)
{
    return !cost->count && !cost->baseline_count;
}

/* For ranking and drawing: what matters in either run is big. */
static inline uint64_t cost_size(const Cost *cost)
{
    return MAX(cost->weight, cost->baseline);
}

static inline double percent_of(uint64_t part, uint64_t whole)
{
    return whole ? 100.0 * (double)part / (double)whole : 0;
}

/* The larger of its shares in the two runs. */
static inline double cost_percent(const Cost *part, const Cost *whole)
{
    return fmax(percent_of(part->weight, whole->weight), percent_of(part->baseline, whole->baseline));
}

static inline double cost_change(const Cost *cost)
{
    return (double)cost->weight - (double)cost->baseline;
}

/* Sampling is a Poisson process, so the root of the summed squares estimates the change's standard deviation. */
static inline bool cost_change_is_noise(const Cost *cost)
{
    return fabs(cost_change(cost)) < 2 * sqrt(cost->squares);
}
