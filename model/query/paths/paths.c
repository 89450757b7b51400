#include "model/query/paths/paths.h"

void path_table_free(PathTable *paths)
{
    free(paths->items);
    free(paths->forks);
    free(paths->first_shown);
    free(paths->shown_frames);
    free(paths->outer_frames);
    arena_free(&paths->memory);
}

/* The first that is shown from a position on. */
static PathFrame frame_from(const PathTable *paths, uint32_t path, Position position)
{
    const Stack *stack = paths->items[path].stack;
    for (uint32_t level = position_level(position), index = position_index(position);; level++, index = 0) {
        uint32_t location = stack_at_level(stack, level);
        if (index < shown_count(paths, location))
            return (PathFrame){path, position_at(level, index), shown_frames(paths, location)[index]};
    }
}

PathFrame path_root(const PathTable *paths, uint32_t path)
{
    const Path *whole = &paths->items[path];
    return whole->made_up_root == NONE ? frame_from(paths, path, whole->top)
                                       : (PathFrame){path, POSITION_ABOVE, *shown_frames(paths, whole->made_up_root)};
}

PathFrame path_top(const PathTable *paths, uint32_t path)
{
    return paths->items[path].marker ? (PathFrame){path, POSITION_ABOVE, NONE} : path_root(paths, path);
}

PathFrame path_next(const PathTable *paths, PathFrame from, Direction direction)
{
    const Path *path = &paths->items[from.path];
    if (direction == TOWARDS_CALLERS)
        return path_caller(paths, from, &(const Stack *){path->stack});
    return from.position == path->leaf ? NO_PATH_FRAME
                                       : frame_from(paths, from.path, MAX(from.position + 1, path->top));
}

void path_list(const PathTable *paths, uint32_t path, PathFrames *frames)
{
    const Path whole = paths->items[path];
    const Stack *owner = whole.stack;
    frames->count = 0;
    for (uint32_t level = position_level(whole.leaf) + 1;
         whole.leaf >= whole.top && level-- > position_level(whole.top);) {
        owner = stack_owner(owner, level);
        const uint32_t location = owner->own[level - owner->shared], *shown = shown_frames(paths, location);
        const uint32_t first = level == position_level(whole.top) ? position_index(whole.top) : 0,
                       end = level == position_level(whole.leaf) ? position_index(whole.leaf) + 1
                                                                 : shown_count(paths, location);
        vec_reserve(frames, end);
        for (uint32_t index = end; index-- > first;)
            frames->items[frames->count++] = (PathFrame){path, position_at(level, index), shown[index]};
    }
    if (whole.made_up_root != NONE)
        vec_push(frames, path_root(paths, path));
}

size_t path_frames_find(const PathFrames *frames, Position position)
{
    size_t index = 0;
    while (index + 1 < frames->count && frames->items[index].position > position)
        index++;
    return index;
}
