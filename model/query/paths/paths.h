/* What a query leaves of the stacks. A path copies no frames: it marks two ends in a stack of the tree, and the query
 * says once which frames each location shows. Paths are in depth-first order, so all that pass one frame of the tree
 * are a range. */
#pragma once

#include "model/profile/stacks.h"

/* A level of a stack, and one of the frames that its location shows. Positions grow towards the leaf. */
typedef uint32_t Position;
enum { FRAME_BITS = 9 };
_Static_assert(LIMIT_INLINE_DEPTH < 1 << FRAME_BITS, "a position must reach all frames of a location");

/* Of a made-up root or a marker. */
enum { POSITION_ABOVE = 0 };

static inline Position position_at(uint32_t level, uint32_t index)
{
    return (level + 1) << FRAME_BITS | index;
}

static inline uint32_t position_level(Position position)
{
    return (position >> FRAME_BITS) - 1;
}

static inline uint32_t position_index(Position position)
{
    return position & ((1U << FRAME_BITS) - 1);
}

/* What a top-down tree gathers a path under, if it does not start at the beginning. */
typedef enum { MARKER_NONE, MARKER_TRUNCATED, MARKER_MAX_STACK } Marker;

typedef struct {
    const Stack *stack;    /* that holds its frames: the profile's, unless it is folded or nothing is left of it */
    uint32_t group;        /* of samples; see groups.h */
    uint32_t made_up_root; /* a location, or NONE */
    Position top, leaf;
    uint32_t leaf_frame;
    uint8_t end;    /* a StackEnd: the stack's own, or END_MAX_STACK */
    uint8_t marker; /* a Marker */
} Path;

typedef struct {
    Path *items;
    uint32_t count;
    Position *forks; /* for each path: what lies before this position, it has in common with the one before it */
    uint32_t deepest;
    Position deepest_top; /* no path starts further in */

    uint32_t location_count;
    uint32_t *first_shown;  /* for each location and one more, an index into the next */
    uint32_t *shown_frames; /* the outermost of a location first */
    uint32_t *outer_frames; /* for each frame that is not the first that its location shows, the one before it */

    Arena memory; /* of the stacks that are not the profile's */
} PathTable;

void path_table_free(PathTable *paths);

static inline uint32_t shown_count(const PathTable *paths, uint32_t location)
{
    return paths->first_shown[location + 1] - paths->first_shown[location];
}

static inline uint32_t shown_total(const PathTable *paths)
{
    return paths->first_shown[paths->location_count];
}

static inline const uint32_t *shown_frames(const PathTable *paths, uint32_t location)
{
    return paths->shown_frames + paths->first_shown[location];
}

/* Where it starts, if its marker is left aside. */
static inline Position path_start(const Path *path)
{
    return path->made_up_root == NONE ? path->top : POSITION_ABOVE;
}

/* The end of the paths from `first` on that have all up to a position in common, but at most `end`. */
static inline uint32_t paths_agreeing(const PathTable *paths, uint32_t first, uint32_t end, Position position)
{
    while (++first < end && paths->forks[first] > position)
        continue;
    return first;
}

/* One frame of one path. */
typedef struct {
    uint32_t path;
    Position position;
    uint32_t frame; /* NONE for a marker */
} PathFrame;

#define NO_PATH_FRAME ((PathFrame){NONE, NONE, NONE})

typedef VEC(PathFrame) PathFrames;

typedef enum { TOWARDS_CALLERS, TOWARDS_CALLEES } Direction;

static inline PathFrame path_leaf(const PathTable *paths, uint32_t path)
{
    return (PathFrame){path, paths->items[path].leaf, paths->items[path].leaf_frame};
}

PathFrame path_root(const PathTable *paths, uint32_t path);
/* Where a top-down tree starts it: at its marker if it has one, else at its root. */
PathFrame path_top(const PathTable *paths, uint32_t path);
/* NO_PATH_FRAME past the path's end. */
PathFrame path_next(const PathTable *paths, PathFrame from, Direction direction);
/* The same towards callers. `owner` is the path's stack, or one that owns a node of it no further out than `from`. It
 * moves along, and so spares the next call the way there. */
static inline PathFrame path_caller(const PathTable *paths, PathFrame from, const Stack **owner)
{
    if (from.position <= paths->deepest_top && from.position <= paths->items[from.path].top)
        return from.position > path_start(&paths->items[from.path]) ? path_root(paths, from.path) : NO_PATH_FRAME;
    if (position_index(from.position))
        return (PathFrame){from.path, from.position - 1, paths->outer_frames[from.frame]};
    for (uint32_t level = position_level(from.position) - 1;; level--) {
        *owner = stack_owner(*owner, level);
        uint32_t location = stack_at_level(*owner, level), count = shown_count(paths, location);
        if (count)
            return (PathFrame){from.path, position_at(level, count - 1), shown_frames(paths, location)[count - 1]};
    }
}

/* Replaces `frames` with all of the path's, leaf first. */
void path_list(const PathTable *paths, uint32_t path, PathFrames *frames);
/* Of a frame in that list. */
size_t path_frames_find(const PathFrames *frames, Position position);

#define foreach_frame_from(at, start, direction, paths)                                                                \
    for (PathFrame(at) = (start); (at).path != NONE; (at) = path_next(paths, at, direction))

static inline bool path_frame_is_leaf(const PathTable *paths, PathFrame at)
{
    return at.position == paths->items[at.path].leaf;
}

static inline bool path_frame_is_inferred(const PathTable *paths, PathFrame at)
{
    return position_level(at.position) < paths->items[at.path].stack->inferred;
}
