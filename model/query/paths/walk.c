#include "model/query/paths/walk.h"

#include "model/query/paths/branches.h"

typedef struct {
    const PathWalk *walk;
    SubtreeVisitor *visit;
    void *context;
    SubtreeVec found;
    uint32_t *skipped_until; /* for each location, the first path on which it is wanted */
} Walker;

/* A location that shows in part stands for no other. */
static void open_location(Walker *walker, const PathBranch *branch, const uint32_t *location)
{
    const PathTable *paths = &walker->walk->result->paths;
    const uint32_t *frames = shown_frames(paths, *location), count = shown_count(paths, *location);
    const Position level = position_at(position_level(branch->first) + (uint32_t)(location - branch->locations), 0),
                   first = MAX(level, branch->first), end = MIN(level + count, branch->last + 1);
    if (walker->walk->repeats == FEW_REPEATS && end - first == count)
        walker->skipped_until[*location] = branch->end;
    vec_reserve(&walker->found, count);
    for (Position at = first; at < end; at++)
        walker->found.items[walker->found.count++] =
            (Subtree){{branch->path, at, frames[at - level]}, .end = branch->end};
}

static void open_branches(void *context, PathBranches branches)
{
    Walker *walker = context;
    const uint32_t *skipped_until = walker->skipped_until;
    walker->found.count = 0;
    vec_foreach (branch, &branches) {
        const uint32_t path = branch->path, *end = branch->locations + branch_levels(branch);
        for (const uint32_t *location = branch->locations; location < end; location++)
            if (skipped_until[*location] <= path)
                open_location(walker, branch, location);
    }
    walker->visit(walker->context, subtrees_in(&walker->found));
}

void walk_paths(const PathWalk *walk, uint32_t first, uint32_t end, SubtreeVisitor *visit, void *context)
{
    const PathTable *paths = &walk->result->paths;
    Walker walker = {walk, visit, context, .skipped_until = xcalloc(paths->location_count, sizeof(uint32_t))};
    for (uint32_t i = 0; walk->locations && i < paths->location_count; i++)
        walker.skipped_until[i] = walk->locations[i] ? 0 : NONE;
    walk_branches(paths, first, end, walk->result->analysis->cancel, open_branches, &walker);
    vec_free(&walker.found);
    free(walker.skipped_until);
}
