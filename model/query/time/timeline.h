/* When things ran and waited: weight in equal slices of the recording's time. */
#pragma once

#include "model/query/time/slices.h"

/* What the samples of one row, such as a path or a thread, weigh in one slice. */
typedef struct {
    uint32_t row, slice;
    uint64_t weight;
} SliceWeight;

/* Of all paths of a result. The cursor asks at every move, and this is far smaller than the samples. */
typedef struct {
    VEC(SliceWeight) weights;
    size_t slice_count; /* 0 until it is built */
} Timeline;

/* Adds to each slice the samples of the chosen paths. It builds the timeline if it has to. False if cancelled. */
bool timeline_of_paths(Timeline *timeline, const Result *result, const bool *is_chosen, size_t slice_count,
                       uint64_t *slices);
void timeline_free(Timeline *timeline);

/* The thread that spent most on the chosen paths. NONE if there is none, or if cancelled. */
uint32_t busiest_thread(const Result *result, const bool *is_chosen);
/* Appends the waiters of woken-by whose waits are on the chosen paths. */
void waiters_on_paths(const Result *result, const bool *is_chosen, WordVec *waiters);
