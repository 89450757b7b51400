#include "model/query/paths/subtrees.h"

bool subtree_is_inferred(const PathTable *paths, Subtree subtree)
{
    while (subtree.at.path < subtree.end && path_frame_is_inferred(paths, subtree.at))
        subtree.at.path++;
    return subtree.at.path == subtree.end;
}

static void find_outermost(Subtrees nested, SubtreeVec *found)
{
    uint32_t covered = 0;
    vec_foreach (subtree, &nested) {
        if (subtree->at.path >= covered) {
            vec_push(found, *subtree);
            covered = subtree->end;
        }
    }
}

static void find_innermost(Subtrees nested, SubtreeVec *found)
{
    SubtreeVec open = {0};
    for (size_t i = 0, path = 0; i <= nested.count; i++) {
        uint32_t next = i < nested.count ? nested.items[i].at.path : NONE;
        for (; open.count; open.count--) {
            Subtree part = {vec_last(&open).at, .end = MIN(vec_last(&open).end, next)};
            part.at.path = (uint32_t)path;
            if (path < part.end) {
                vec_push(found, part);
                path = part.end;
            }
            if (vec_last(&open).end > next)
                break;
        }
        path = next;
        if (i < nested.count)
            vec_push(&open, nested.items[i]);
    }
    vec_free(&open);
}

SubtreeVec subtrees_far_ends(Subtrees nested, Direction direction)
{
    SubtreeVec found = {0};
    (direction == TOWARDS_CALLERS ? find_innermost : find_outermost)(nested, &found);
    return found;
}

/* The paths of a subtree have all its callers in common, and subtrees that meet in a caller become one. Each loop asks
 * for the memory that the next will read. */
static void find_callers(const PathTable *paths, const Subtree *from, size_t count, SubtreeVec *found)
{
    const Stack *owners[STACKS_IN_STEP];
    for (size_t i = 0; i < count; i++)
        __builtin_prefetch(owners[i] = from[i].owner ? from[i].owner : paths->items[from[i].at.path].stack);
    for (size_t i = 0; i < count; i++) {
        if (position_index(from[i].at.position))
            continue;
        const uint32_t level = position_level(from[i].at.position) - 1 - owners[i]->shared;
        __builtin_prefetch(level < LIMIT_STACK_DEPTH ? (const void *)(owners[i]->own + level)
                                                     : owners[i] - owners[i]->to_parent);
    }
    Subtree *next = found->items + found->count;
    for (size_t i = 0; i < count; i++) {
        const PathFrame caller = path_caller(paths, from[i].at, &owners[i]);
        if (caller.path == NONE)
            continue;
        if (next > found->items && next[-1].end == caller.path && next[-1].at.position == caller.position &&
            paths->forks[caller.path] > caller.position)
            next[-1].end = from[i].end;
        else
            *next++ = (Subtree){caller, from[i].end, owners[i]};
    }
    found->count = (size_t)(next - found->items);
}

static void find_callees(const PathTable *paths, const Subtree *from, size_t count, SubtreeVec *found)
{
    for (size_t i = 0; i < count; i++)
        __builtin_prefetch(paths->items[from[i].at.path].stack);
    for (const Subtree *subtree = from; subtree < from + count; subtree++) {
        for (PathFrame at = subtree->at; at.path < subtree->end;) {
            const PathFrame callee = path_next(paths, at, TOWARDS_CALLEES);
            at.path = paths_agreeing(paths, at.path, subtree->end, callee.position);
            if (callee.path != NONE)
                vec_push(found, (Subtree){callee, .end = at.path});
        }
    }
}

void subtrees_next(const PathTable *paths, Subtrees from, Direction direction, SubtreeVec *found)
{
    vec_reserve(found, from.count);
    for (size_t first = 0; first < from.count; first += STACKS_IN_STEP)
        (direction == TOWARDS_CALLERS ? find_callers : find_callees)(paths, from.items + first,
                                                                     MIN(from.count - first, STACKS_IN_STEP), found);
}

bool *subtrees_mark_paths(const PathTable *paths, Subtrees subtrees)
{
    bool *is_marked = xcalloc(paths->count, sizeof(bool));
    uint32_t covered = 0;
    vec_foreach (subtree, &subtrees)
        for (covered = MAX(covered, subtree->at.path); covered < subtree->end; covered++)
            is_marked[covered] = true;
    return is_marked;
}
