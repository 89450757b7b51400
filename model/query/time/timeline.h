/* When things ran and waited: weight in equal slices of the recording's time. */
#pragma once

#include "model/query/time/slices.h"

/* What the samples of one row weigh in one slice and one state. */
typedef struct {
    uint64_t row, weight;
    uint32_t slice;
    State state;
} SliceWeight;

/* It is far smaller than the samples, so a screen can ask at every move. A zeroed one has no slices. */
typedef struct {
    Slices slices;
    VEC(SliceWeight) weights; /* sorted by row, unless the rows are paths */
    uint64_t peak;            /* of those */
} Timeline;

/* Replaces what it held. Its rows are paths, unless `row_of_thread` gives them. False if cancelled. */
bool timeline_cut(Timeline *timeline, const Result *result, Slices slices, const uint32_t *row_of_thread,
                  size_t row_count);
void timeline_free(Timeline *timeline);

/* Adds to each slice what the rows from `first` up to `end` weigh. */
void timeline_add_rows(const Timeline *timeline, uint32_t first, uint32_t end, StateWeights *slices);
/* The same for the chosen rows, in all states together. */
void timeline_add_chosen(const Timeline *timeline, const bool *is_chosen, uint64_t *slices);

/* The thread that spent most on the chosen paths. NONE if there is none, or if cancelled. */
uint32_t busiest_thread(const Result *result, const bool *is_chosen);
/* Appends the waiters of woken-by whose waits are on the chosen paths. */
void waiters_on_paths(const Result *result, const bool *is_chosen, WordVec *waiters);
