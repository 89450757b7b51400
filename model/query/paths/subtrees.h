/* A subtree is one frame of the tree with the range of paths that pass it. Totals, trees and searches are loops over
 * subtrees, of which there are far fewer than the paths have frames. */
#pragma once

#include "base/cancel.h"
#include "model/query/paths/paths.h"

typedef struct {
    PathFrame at; /* on the first of its paths */
    uint32_t end;
    uint32_t to_owner; /* how many rows before that path's stack the search for its caller starts; 0 always does */
} Subtree;

/* In depth-first order. They are apart, or one lies within another. */
typedef struct {
    const Subtree *items;
    size_t count;
} Subtrees;

typedef VEC(Subtree) SubtreeVec;

static inline Subtrees subtrees_in(const SubtreeVec *vec)
{
    return (Subtrees){vec->items, vec->count};
}

static inline Subtree subtree_of_one_path(PathFrame at)
{
    return (Subtree){at, .end = at.path + 1};
}

/* Whether it was stitched on in all its paths. */
bool subtree_is_inferred(const PathTable *paths, const Subtree *subtree);

/* A pass over the tree. It may cut a subtree into several. Each path's leaf starts one. */
typedef struct {
    const PathTable *paths;
    const bool *locations; /* for each, whether its frames are wanted; NULL for all. Made-up roots always come. */
    bool skips_recursion;  /* a location that lies within itself may be left out, unless it is the leaf */
    Cancel *cancel;
} PathWalk;

/* It gets all subtrees of some paths at a time. */
typedef void SubtreeVisitor(void *context, Subtrees subtrees);

void walk_paths(const PathWalk *walk, uint32_t first, uint32_t end, SubtreeVisitor *visit, void *context);

/* For each location of the paths, whether it shows a frame whose key is wanted. In new memory. */
bool *locations_with_keys(const PathTable *paths, const uint32_t *key_of_frame, const bool *is_wanted);

/* Appends, apart, those from which the direction passes all others: the innermost towards callers. */
void subtrees_far_ends(Subtrees nested, Direction direction, SubtreeVec *found);
/* Appends the frames that follow subtrees which are apart. */
void subtrees_next(const PathTable *paths, Subtrees from, Direction direction, SubtreeVec *found);

/* For each path, whether it is in any. In new memory. */
bool *subtrees_mark_paths(const PathTable *paths, Subtrees subtrees);
