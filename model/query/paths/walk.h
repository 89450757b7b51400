/* A pass over the subtrees of some paths. */
#pragma once

#include "model/query/paths/branches.h"
#include "model/query/paths/subtrees.h"

typedef struct {
    const PathTable *paths;
    const bool *locations; /* for each, whether its frames are wanted; NULL for all */
    bool skips_recursion;  /* a location that lies within itself may be left out */
    Cancel *cancel;
} PathWalk;

/* It gets all that is wanted of some paths at a time. */
typedef void SubtreeVisitor(void *context, Subtrees subtrees);

/* It may cut a subtree into several. Each path's leaf starts one, unless that is left out. */
void walk_paths(const PathWalk *walk, uint32_t first, uint32_t end, SubtreeVisitor *visit, void *context);

/* For each location of the paths, whether it shows a frame for which `list_of_frame` is not NONE. In new memory. */
bool *locations_with_frames(const PathTable *paths, const uint32_t *list_of_frame);
