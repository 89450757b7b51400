/* Where the Self of a row really went, when the frames that it calls are hidden. */
#pragma once

#include "model/query/result.h"

typedef struct {
    uint32_t callee, caller; /* frames; there is a call for each hidden function and each line that calls it */
    Cost *cost;
} HiddenCall;

typedef struct {
    VEC(HiddenCall) calls; /* heaviest first; none if cancelled */
    Arena costs;
} HiddenCalls;

void hidden_calls_find(const Result *result, Subtrees subtrees, HiddenCalls *calls);
void hidden_calls_free(HiddenCalls *calls);
