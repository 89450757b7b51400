/* A pass over the tree of paths. Its branches point into the stacks, so it copies no frame. */
#pragma once

#include "base/cancel.h"
#include "model/query/paths/paths.h"

/* Frames in a row that the same paths pass. Its first and last location may show only in part. */
typedef struct {
    const uint32_t *locations; /* from the level of `first` on */
    uint32_t path, end;
    Position first, last;
    bool is_start; /* its first frame has no caller */
} PathBranch;

static inline uint32_t branch_levels(const PathBranch *branch)
{
    return position_level(branch->last) - position_level(branch->first) + 1;
}

/* All those of some paths, in depth-first order. Each path's leaf ends a branch that starts at that path. */
typedef struct {
    const PathBranch *items;
    size_t count;
} PathBranches;

typedef void BranchVisitor(void *context, PathBranches branches);

void walk_branches(const PathTable *paths, uint32_t first, uint32_t end, Cancel *cancel, BranchVisitor *visit,
                   void *context);
