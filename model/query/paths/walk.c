#include "model/query/paths/walk.h"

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
    const PathTable *paths = walker->walk->paths;
    const uint32_t *frames = shown_frames(paths, *location), count = shown_count(paths, *location);
    const Position level = position_at(position_level(branch->first) + (uint32_t)(location - branch->locations), 0),
                   first = MAX(level, branch->first), end = MIN(level + count, branch->last + 1);
    if (walker->walk->skips_recursion && end - first == count)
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
    Walker walker = {walk, visit, context, .skipped_until = xcalloc(walk->paths->location_count, sizeof(uint32_t))};
    for (uint32_t i = 0; walk->locations && i < walk->paths->location_count; i++)
        walker.skipped_until[i] = walk->locations[i] ? 0 : NONE;
    walk_branches(walk->paths, first, end, walk->cancel, open_branches, &walker);
    vec_free(&walker.found);
    free(walker.skipped_until);
}

bool *locations_with_frames(const PathTable *paths, const uint32_t *list_of_frame)
{
    bool *has_frame = xcalloc(paths->location_count, sizeof(bool));
    for (uint32_t location = 0; location < paths->location_count; location++)
        for (uint32_t i = 0; i < shown_count(paths, location); i++)
            has_frame[location] |= list_of_frame[shown_frames(paths, location)[i]] != NONE;
    return has_frame;
}
