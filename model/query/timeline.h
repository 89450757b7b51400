/* When things ran: weight in equal slices of the recording's time. */
#pragma once

#include "model/query/result.h"

/* The time at which a slice starts, in seconds from the first sample. */
double slice_start(const Profile *profile, size_t slice, size_t slice_count);
uint32_t slice_of(const Profile *profile, const Sample *sample, size_t slice_count);

/* Adds to each slice the samples on the given steps' paths. False if cancelled. */
bool timeline_of_steps(Result *result, Occurrences steps, size_t slice_count, uint64_t *slices);

/* The thread that spent most on the given steps' paths. NONE if there is none, or if cancelled. */
uint32_t busiest_thread(const Result *result, Occurrences steps);
