/* The samples that pass a query, run by run and in time order. */
#pragma once

#include "model/query/result.h"

typedef struct {
    Sample sample;   /* with the weight that counts */
    uint32_t number; /* for profile_sample() */
    uint32_t path;

    const Result *result;
    Range samples, waits; /* that are left; wall-time has both */
} PassingSamples;

PassingSamples passing_start(const Result *result);
/* Leaves out most of those that have no part in the time. */
PassingSamples passing_near(const Result *result, Range time);
/* False after the last, or if cancelled. */
bool passing_next(PassingSamples *at);
/* Just that one. Its path is NONE if it does not pass. */
PassingSamples passing_at(const Result *result, uint32_t number);
/* The same for one after another of a list of those that pass. It asks ahead for the memory of their paths. */
PassingSamples passing_in_turn(const Result *result, const IndexVec *numbers, size_t index);

#define foreach_passing(at, result) for (PassingSamples(at) = passing_start(result); passing_next(&(at));)
