/* The kernel writes a deferred user part when its thread leaves the kernel, which may be long after the sample. */
#pragma once

#include "model/load/live/store.h"
#include "model/load/perf/loader.h"

/* A user part that has come for samples of earlier batches. */
typedef struct {
    DeferredSample first; /* of those samples */
    VEC(StackFrame) frames;
    StackEnd end;
} UserPart;

typedef VEC(UserPart) UserParts;

/* Unwinds the parts that the batch brings. Call it before the batch's own samples are collected. */
UserParts user_parts_take(BatchState *state, const Recording *batch);

/* Completes the stacks of their samples, and frees the parts. `addresses` has the cache's number of each raw location.
 */
void user_parts_join(UserParts *parts, Store *store, const uint32_t *addresses);

/* Stops waiting for the threads that are gone, in the terms of machine_forget_past. */
void user_parts_forget(BatchState *state, const Map *gone);
