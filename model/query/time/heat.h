/* What all threads together did in each slice of time. Of a diff of runs only the new side counts, and of wall
 * time only the running. Most short runs have no sample, so there it is also kept when a thread woke up. */
#pragma once

#include "model/query/time/heaviest_stack.h"
#include "model/query/time/slices.h"

typedef struct {
    Slices slices;
    uint64_t *weights; /* for each */
    bool *has_wakeup;  /* likewise */
    uint32_t hottest;
    uint64_t hot; /* few weigh more. So one burst does not make all else look cold */
} Heat;

/* Replaces what it held. If cancelled, it has no slices. */
void heat_measure(Heat *heat, const Result *result, Slices slices);
void heat_free(Heat *heat);

/* In cells shorter than this, the sampler's own rhythm shows as stripes. It is at most a second. */
uint64_t heat_shortest_cell(const Result *result);

/* The samples that count in some time. */
typedef struct {
    PathWeights paths; /* without any, the waits that ended there, each weighing 1 */
    uint64_t weight, wakeups;
    uint32_t busiest_thread; /* NONE if there is none */
} HeatCell;

/* Free its paths. */
HeatCell heat_cell(const Result *result, Range time);

/* When the nearest sample with one of the keys starts, after or before the time and wrapping around. 0 if there is
 * none, or if cancelled. */
uint64_t heat_search(const Result *result, const bool *is_wanted, Range time, bool forward);
