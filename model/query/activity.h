/* When things ran: weight in equal slices of the recording's time. */
#pragma once

#include "model/query/result.h"

enum { WHOLE_PROCESS = INT32_MIN };

typedef struct {
    int32_t pid, tid; /* or WHOLE_PROCESS */
    const char *comm; /* the latest */
    bool is_baseline;
    Cost cost;
    uint64_t *slices;
} TaskRow;

/* Each process, heaviest first, followed by its threads if it has several. */
typedef VEC(TaskRow) TaskRows;

/* The result's thread and time filters should be off, so that what they leave out can be chosen again. */
void activity_of_tasks(const Result *result, size_t slice_count, TaskRows *tasks);
void tasks_free(TaskRows *tasks);

/* Adds to each slice the samples on the given steps' paths. */
void activity_of_steps(Result *result, Occurrences steps, size_t slice_count, uint64_t *slices);

/* The time at which a slice starts, in seconds from the first sample. */
double slice_start(const Profile *profile, size_t slice, size_t slice_count);
