#include "model/query/paths/subtrees.h"

bool subtree_is_inferred(const PathTable *paths, const Subtree *subtree)
{
    PathFrame at = subtree->at;
    while (at.path < subtree->end && path_frame_is_inferred(paths, at))
        at.path++;
    return at.path == subtree->end;
}

typedef struct {
    PathTable paths;
    const bool *is_wanted;
    uint32_t *locations; /* of the current path, by level */
    uint32_t *level_of;  /* where each location was last taken, which need not be on this path; NULL to take all */
    SubtreeVec found;
    size_t first_new; /* those from here on came with the current path, and so far end with it */
    IndexVec open;    /* the earlier ones that it is in, outermost first */
} Walker;

/* Ends the subtrees from a position on. Most new ones hold a single path, and are never looked at again. */
static inline void close_from(Walker *walker, Position position, uint32_t path)
{
    Subtree *found = walker->found.items;
    size_t count = walker->open.count;
    for (; count && found[walker->open.items[count - 1]].at.position >= position; count--)
        found[walker->open.items[count - 1]].end = path;
    walker->open.count = count;
    for (size_t i = walker->first_new; i < walker->found.count && found[i].at.position < position; i++)
        vec_push(&walker->open, (uint32_t)i);
    walker->first_new = walker->found.count;
}

/* The top level may show only a part of its location, and so stands for no other. */
static inline bool is_recursion(const uint32_t *level_of, const uint32_t *locations, uint32_t level, uint32_t top)
{
    const uint32_t outer = level_of[locations[level]];
    return outer - top - 1 < level - top - 1 && locations[outer] == locations[level];
}

/* From a position to the leaf. This is the hottest loop of a query, so what it reads is in local variables. */
static inline void open_frames(Walker *walker, uint32_t path, Position from, uint32_t top, Position leaf)
{
    const uint32_t *locations = walker->locations, *first_shown = walker->paths.first_shown,
                   *frames = walker->paths.shown_frames;
    const uint32_t first = position_level(from), last = position_level(leaf);
    const bool *is_wanted = walker->is_wanted;
    uint32_t *level_of = walker->level_of;
    SubtreeVec found = walker->found;
    for (uint32_t level = first, skipped = position_index(from); level <= last; level++, skipped = 0) {
        const uint32_t location = locations[level];
        if ((is_wanted && !is_wanted[location]) ||
            (level_of && level != first && level != last && is_recursion(level_of, locations, level, top)))
            continue;
        if (level_of)
            level_of[location] = level;
        const uint32_t start = first_shown[location],
                       count = level == last ? position_index(leaf) + 1 : first_shown[location + 1] - start;
        if (__builtin_expect(found.count + count > found.capacity, 0)) {
            walker->found.count = found.count;
            vec_reserve(&walker->found, count);
            found = walker->found;
        }
        for (uint32_t i = skipped; i < count; i++)
            found.items[found.count++] = (Subtree){{path, position_at(level, i), frames[start + i]}, path + 1, 0};
    }
    walker->found.count = found.count;
}

static inline void enter_path(Walker *walker, uint32_t index, Position fork)
{
    const Path *path = &walker->paths.items[index];
    close_from(walker, MIN(fork, path->leaf), index);
    if (fork == POSITION_ABOVE && path->made_up_root != NONE)
        vec_push(&walker->found, subtree_of_one_path((PathFrame){index, POSITION_ABOVE, path->made_up_root}));
    const Position from = CLAMP(fork, path->top, path->leaf);
    stack_copy_from(path->stack, position_level(from) + (fork > path->top), walker->locations);
    open_frames(walker, index, from, position_level(path->top), path->leaf);
}

void walk_paths(const PathWalk *walk, uint32_t first, uint32_t end, SubtreeVisitor *visit, void *context)
{
    enum { AT_A_TIME = 512 }; /* few enough for their subtrees to stay in the cache */
    const PathTable *paths = walk->paths;
    Walker walker = {*paths, walk->locations, xcalloc(paths->deepest, sizeof(uint32_t)),
                     .level_of = walk->skips_recursion ? xcalloc(paths->location_count, sizeof(uint32_t)) : NULL};
    for (uint32_t start = first, path = first; start < end && !is_cancelled(walk->cancel); start = path) {
        for (; path < MIN(start + AT_A_TIME, end); path++)
            enter_path(&walker, path, path == start ? POSITION_ABOVE : paths->forks[path]);
        close_from(&walker, POSITION_ABOVE, path);
        visit(context, subtrees_in(&walker.found));
        walker.found.count = walker.first_new = 0;
    }
    free(walker.locations);
    free(walker.level_of);
    vec_free(&walker.found);
    vec_free(&walker.open);
}

bool *locations_with_keys(const PathTable *paths, const uint32_t *key_of_frame, const bool *is_wanted)
{
    bool *has_key = xcalloc(paths->location_count, sizeof(bool));
    for (uint32_t location = 0; location < paths->location_count; location++)
        for (uint32_t i = 0; i < shown_count(paths, location); i++)
            has_key[location] |= is_wanted[key_of_frame[shown_frames(paths, location)[i]]];
    return has_key;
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

void subtrees_far_ends(Subtrees nested, Direction direction, SubtreeVec *found)
{
    (direction == TOWARDS_CALLERS ? find_innermost : find_outermost)(nested, found);
}

enum { IN_STEP = 64 };

/* The paths of a subtree have all its callers in common, and subtrees that meet in a caller become one. Each loop asks
 * for the memory that the next will read. */
static void find_callers(const PathTable *paths, const Subtree *from, size_t count, SubtreeVec *found)
{
    const Stack *owners[IN_STEP];
    for (size_t i = 0; i < count; i++)
        __builtin_prefetch(owners[i] = paths->items[from[i].at.path].stack - from[i].to_owner);
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch(owners[i] - owners[i]->to_parent);
        __builtin_prefetch(owners[i]->own +
                           (CLAMP(position_level(from[i].at.position), owners[i]->shared + 1, owners[i]->depth + 1) -
                            1 - owners[i]->shared));
    }
    for (size_t i = 0; i < count; i++) {
        const PathFrame caller = path_caller(paths, from[i].at, &owners[i]);
        if (caller.path == NONE)
            continue;
        Subtree *last = found->count ? &vec_last(found) : NULL;
        if (last && last->end == caller.path && last->at.position == caller.position &&
            paths->forks[caller.path] > caller.position)
            last->end = from[i].end;
        else
            vec_push(found, (Subtree){caller, from[i].end, (uint32_t)(paths->items[caller.path].stack - owners[i])});
    }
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
    for (size_t first = 0; first < from.count; first += IN_STEP)
        (direction == TOWARDS_CALLERS ? find_callers : find_callees)(paths, from.items + first,
                                                                     MIN(from.count - first, IN_STEP), found);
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
