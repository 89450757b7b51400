/* The stack in which some samples spent most: from the root on, each level has the heaviest callee of the one above. */
#pragma once

#include "model/query/result.h"

typedef struct {
    uint32_t path;
    State state;
    double weight;
} PathWeight;

typedef VEC(PathWeight) PathWeights;

typedef struct {
    PathFrame at; /* on one of the paths. Below a leaf that waited is one more level, whose `at` is the leaf's */
    Key key;
    State wait; /* STATE_RUNNING except on that level */
    double weight;
} StackLevel;

typedef VEC(StackLevel) StackLevels;

static inline bool levels_agree(const StackLevel *a, const StackLevel *b)
{
    return a->key == b->key && a->wait == b->wait;
}

/* Zero it and set the first three. It serves any number of searches. */
typedef struct {
    const Result *result;
    double least_share;   /* of all that is searched, which each level must exceed */
    uint32_t most_levels; /* of one stack */

    double *weights; /* for each thing that can be on a level */
    VEC(struct PathCursor) descents;
} StackSearch;

/* Appends the levels. Returns whether most of what the last one holds is in callees, which were too light. */
bool heaviest_stack(StackSearch *search, const PathWeights *paths, StackLevels *levels);
void stack_search_free(StackSearch *search);
