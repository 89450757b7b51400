/* Turns a stack into the path that a query leaves of it. */
#pragma once

#include "model/query/result.h"

typedef struct Shaper Shaper;

/* Says in the result's paths which frames each location shows. */
Shaper *shaper_new(Result *result);
void shaper_free(Shaper *shaper);

/* What one thread remembers from one stack to the next. Only `reader.stack` and `hidden` need be zeroed. */
typedef struct {
    Range hidden; /* levels of the reader's stack that show no frame */
    StackReader reader;
} ShapingState;

/* Returns how many levels the stack shares with the last one. */
static inline uint32_t shaping_move(ShapingState *state, const Stack *stack)
{
    const uint32_t shared = stack_reader_move(&state->reader, stack);
    state->hidden.end = MIN(state->hidden.end, shared);
    return shared;
}

/* Makes the path of the state's stack, under the group's made-up root if it has one. Otherwise returns the
 * stage that leaves the stack out. Any thread may call it. */
Stage shape_path(const Shaper *shaper, ShapingState *state, Group group, Path *path);
