#include "model/query/paths/branches.h"

/* Few enough paths for their branches to stay in the cache. */
enum { AT_A_TIME = 256 };

/* Where a later path leaves the one before it. */
typedef struct {
    Position position;
    uint32_t path;
} Parting;

/* Going from the last path to the first, and from leaves to roots, it knows where each branch ends. It fills the room
 * before `found`, and returns the first. */
static PathBranch *find_branches(const PathTable *paths, uint32_t first_path, uint32_t end, PathBranch *found)
{
    Parting partings[AT_A_TIME + 1], *parting = partings;
    *parting = (Parting){POSITION_ABOVE, end};
    for (uint32_t index = end; index-- > first_path;) {
        const Path *path = &paths->items[index];
        const Position fork = index == first_path ? POSITION_ABOVE : MIN(paths->forks[index], path->leaf),
                       top = MAX(fork, path->top), start = path_start(path);
        const Stack *owner = path->stack;
        for (Position first, last = path->leaf; last >= top; last = first - 1) {
            while (parting->position > last)
                parting--;
            owner = stack_owner(owner, position_level(last));
            first = MAX(MAX(top, parting->position), position_at(owner->shared, 0));
            *--found = (PathBranch){owner->own + (position_level(first) - owner->shared),
                                    index,
                                    parting->path,
                                    first,
                                    last,
                                    first == start};
            __builtin_prefetch(found->locations);
        }
        while (parting->position > fork)
            parting--;
        if (fork == POSITION_ABOVE && path->made_up_root != NONE)
            *--found = (PathBranch){&path->made_up_root, index, parting->path, fork, fork, true};
        parting += parting->position < fork;
        *parting = (Parting){fork, index};
    }
    return found;
}

void walk_branches(const PathTable *paths, uint32_t first, uint32_t end, Cancel *cancel, BranchVisitor *visit,
                   void *context)
{
    /* A path has at most a branch for each level and one for its made-up root, and cuts one more in two. */
    const size_t room = MIN(AT_A_TIME, end - first) * (paths->deepest + (size_t)2);
    AUTO_FREE PathBranch *branches = xmalloc(room * sizeof *branches); /* few of its pages are touched */
    for (uint32_t next; first < end && !is_cancelled(cancel); first = next) {
        next = first + MIN(AT_A_TIME, end - first);
        const PathBranch *found = find_branches(paths, first, next, branches + room);
        visit(context, (PathBranches){found, (size_t)(branches + room - found)});
    }
}
