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

/* Adds to each slice the samples of the subtrees. It builds the timeline if it has to. False if cancelled. */
bool timeline_of_subtrees(Timeline *timeline, const Result *result, Subtrees subtrees, size_t slice_count,
                          uint64_t *slices);
void timeline_free(Timeline *timeline);

/* The thread that spent most in the subtrees. NONE if there is none, or if cancelled. */
uint32_t busiest_thread(const Result *result, Subtrees subtrees);
/* Appends the waiters of woken-by whose waits are in the subtrees. */
void waiters_in_subtrees(const Result *result, Subtrees subtrees, WordVec *waiters);
