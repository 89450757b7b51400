/* A pass over the subtrees of a result. */
#pragma once

#include "model/query/result.h"

/* Whether a location is wanted again where it lies within itself. With recursion there can be millions of those. */
typedef enum { FEW_REPEATS, ALL_REPEATS } Repeats;

typedef struct {
    const Result *result;
    Repeats repeats;
    const bool *locations; /* for each, whether its frames are wanted; NULL for all */
} PathWalk;

/* It gets all that is wanted of some paths at a time. */
typedef void SubtreeVisitor(void *context, Subtrees subtrees);

/* It may cut a subtree into several. Each path's leaf starts one, unless that is left out. */
void walk_paths(const PathWalk *walk, uint32_t first, uint32_t end, SubtreeVisitor *visit, void *context);
