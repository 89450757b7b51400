/* When things ran and waited: weight in equal slices of the recording's time. */
#pragma once

#include "model/query/passing.h"

/* The time at which a slice starts, in seconds from the start. */
double slice_start(const Result *result, size_t slice, size_t slice_count);

/* What a sample weighs in one slice. A wait has a part in each that it spans. */
typedef struct {
    uint32_t slice; /* NONE after the last */
    uint64_t weight;
    uint64_t end; /* of a part of a wait */
} SlicePart;

SlicePart first_slice_part(const Result *result, const Sample *sample, size_t slice_count);
SlicePart next_slice_part(const Result *result, const Sample *sample, size_t slice_count, SlicePart before);

#define foreach_slice_part(part, result, sample, slice_count)                                                          \
    for (SlicePart(part) = first_slice_part(result, sample, slice_count); (part).slice != NONE;                        \
         (part) = (sample)->wait ? next_slice_part(result, sample, slice_count, part) : (SlicePart){.slice = NONE})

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
