/* A subtree is one frame of the tree with the range of paths that pass it. Totals, trees and searches are loops over
 * subtrees, of which there are far fewer than the paths have frames. */
#pragma once

#include "model/query/paths/paths.h"

typedef struct {
    PathFrame at; /* on the first of its paths */
    uint32_t end;
    const Stack *owner; /* where the search for its caller starts, or NULL; see path_caller */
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
bool subtree_is_inferred(const PathTable *paths, Subtree subtree);

/* Those from which the direction passes all others: the innermost towards callers. They are apart, in new memory. */
SubtreeVec subtrees_far_ends(Subtrees nested, Direction direction);
/* Appends the frames that follow subtrees which are apart. */
void subtrees_next(const PathTable *paths, Subtrees from, Direction direction, SubtreeVec *found);

/* For each path, whether it is in any. In new memory. */
bool *subtrees_mark_paths(const PathTable *paths, Subtrees subtrees);
