#include "model/query/paths/shape.h"

struct Shaper {
    const Profile *profile;
    const Query *query;
    const Filter *filter;
    const PathTable *paths;
    const Stack *stand_in;      /* for a stack of which nothing is shown */
    uint32_t *roots, *prunings; /* for each location, its outermost frame that matches, or NONE */
};

static bool is_inside(FrameOfStack inner, FrameOfStack outer)
{
    return inner.level > outer.level || (inner.level == outer.level && inner.frame <= outer.frame);
}

static bool is_shown(const Shaper *shaper, uint32_t frame)
{
    return !(shaper->filter->frame_flags[frame] & (FRAME_HIDDEN | FRAME_IN_HIDDEN_DSO)) &&
           (!frame_at(shaper->profile, frame)->repeats || shaper->query->keeps_repeats);
}

static uint32_t *find_outermost(const Shaper *shaper, size_t location_count, uint8_t flag)
{
    uint32_t *found = indices_new(location_count);
    for (size_t i = 0; i < location_count; i++) {
        const Location *location = &shaper->profile->locations.items[i];
        for (uint32_t frame = location->first_frame; frame < location_plain_frame(location); frame++)
            if ((shaper->filter->frame_flags[frame] & flag) &&
                (!frame_at(shaper->profile, frame)->repeats || shaper->query->keeps_repeats || found[i] == NONE))
                found[i] = frame;
    }
    return found;
}

static void list_shown_frames(const Shaper *shaper, size_t real_locations, PathTable *paths)
{
    const Profile *profile = shaper->profile;
    const bool no_inline = shaper->query->no_inline;
    paths->location_count = vec_next_index(&profile->locations);
    paths->first_shown = xcalloc(profile->locations.count + 1, sizeof(uint32_t));
    paths->shown_frames = xreallocarray(NULL, profile->frames.count, sizeof(uint32_t));
    for (uint32_t i = 0, count = 0; i < profile->locations.count; paths->first_shown[++i] = count) {
        const Location *location = &profile->locations.items[i];
        uint32_t plain = location_plain_frame(location);
        for (uint32_t frame = plain + no_inline; frame-- > (no_inline ? plain : location->first_frame);)
            if (i >= real_locations || (is_shown(shaper, frame) && !(no_inline && location->is_tail_call)))
                paths->shown_frames[count++] = frame;
    }
    paths->outer_frames = indices_new(profile->frames.count);
    for (uint32_t i = 1; i < shown_total(paths); i++)
        paths->outer_frames[paths->shown_frames[i]] = paths->shown_frames[i - 1];
}

Shaper *shaper_new(Result *result)
{
    const MadeUpFrames *made_up = result->made_up;
    const Query *query = &result->query;
    PathTable *paths = &result->paths;
    size_t real = result->analysis->profile->locations.count;
    Shaper shaper = {result->profile, query, &result->filter, .paths = paths};
    list_shown_frames(&shaper, real, paths);
    if (made_up)
        shaper.stand_in =
            arena_copy(&paths->memory, &(Stack){query->my_code ? &made_up->not_my_code : &made_up->hidden, .depth = 1},
                       sizeof(Stack));
    shaper.roots = query->root ? find_outermost(&shaper, real, FRAME_IS_ROOT) : NULL;
    shaper.prunings = query->prune.count ? find_outermost(&shaper, real, FRAME_PRUNES) : NULL;
    return xmemdup(&shaper, sizeof shaper);
}

void shaper_free(Shaper *shaper)
{
    free(shaper->roots);
    free(shaper->prunings);
    free(shaper);
}

/* False if the stack has no root. With inlines off, a match in an inline frame counts for its host. */
static bool find_root(const Shaper *shaper, const StackReader *reader, FrameOfStack *root)
{
    for (uint32_t level = 0; level < reader->stack->depth; level++) {
        uint32_t frame = shaper->roots[reader->locations[level]];
        if (frame != NONE) {
            *root = (FrameOfStack){level, shaper->query->no_inline ? NONE : frame};
            return true;
        }
    }
    return false;
}

static void find_pruning(const Shaper *shaper, const StackReader *reader, FrameOfStack root, FrameOfStack *leaf)
{
    for (uint32_t level = root.level; level < reader->stack->depth; level++) {
        uint32_t frame = shaper->prunings[reader->locations[level]];
        if (frame != NONE && level == root.level && frame > root.frame) {
            /* That match lies outside the root, but another may lie inside. */
            uint32_t innermost = frame_location(shaper->profile, frame)->first_frame;
            for (frame = root.frame; frame != NONE && !(shaper->filter->frame_flags[frame] & FRAME_PRUNES);)
                frame = frame > innermost ? frame - 1 : NONE;
        }
        if (frame != NONE) {
            *leaf = (FrameOfStack){level, frame};
            return;
        }
    }
}

/* The innermost frame that is shown from `leaf` outwards. */
static bool find_leaf(const PathTable *paths, ShapingState *state, FrameOfStack leaf, uint32_t last_level, Path *path)
{
    const uint32_t *locations = state->reader.locations;
    for (uint32_t level = leaf.level + 1; level-- > last_level;) {
        if (level < state->hidden.end && level > state->hidden.start)
            level = (uint32_t)MAX(state->hidden.start, last_level);
        const uint32_t *frames = shown_frames(paths, locations[level]);
        for (uint32_t i = shown_count(paths, locations[level]); i--;) {
            if (level < leaf.level || frames[i] >= leaf.frame) {
                path->leaf = position_at(level, i);
                path->leaf_frame = frames[i];
                state->hidden = (Range){level + 1, leaf.level};
                return true;
            }
        }
    }
    state->hidden = (Range){last_level, leaf.level};
    return false;
}

/* False if no frame is shown between the root and the leaf. */
static bool find_top(const PathTable *paths, const uint32_t *locations, FrameOfStack root, Path *path)
{
    for (uint32_t level = root.level; level <= position_level(path->leaf); level++) {
        for (uint32_t i = 0; i < shown_count(paths, locations[level]); i++) {
            if (level > root.level || shown_frames(paths, locations[level])[i] <= root.frame) {
                path->top = position_at(level, i);
                return path->top <= path->leaf;
            }
        }
    }
    return false;
}

static bool find_ends(const Shaper *shaper, ShapingState *state, FrameOfStack leaf, FrameOfStack root, Path *path)
{
    return find_leaf(shaper->paths, state, leaf, root.level, path) &&
           find_top(shaper->paths, state->reader.locations, root, path);
}

static void keep_innermost(const PathTable *paths, const uint32_t *locations, uint32_t count, Path *path)
{
    uint32_t level = position_level(path->leaf), top = position_level(path->top);
    if (level - top < count)
        return;
    while (count > 1 && level > top)
        count -= shown_count(paths, locations[--level]) > 0;
    if (level == top)
        return;
    path->top = position_at(level, 0);
    path->end = END_MAX_STACK;
    path->marker = MARKER_MAX_STACK;
}

static bool has_shown_dso(const Shaper *shaper, const uint32_t *locations, FrameOfStack leaf, FrameOfStack root)
{
    for (uint32_t level = root.level; level <= leaf.level; level++)
        if (!(shaper->filter->frame_flags[shaper->profile->locations.items[locations[level]].first_frame] &
              FRAME_IN_HIDDEN_DSO))
            return true;
    return false;
}

/* With inlines off, the functions that are inlined at the leaf still count as sampled. */
static uint32_t judged_leaf(const Shaper *shaper, const Path *path)
{
    return shaper->query->no_inline ? frame_location(shaper->profile, path->leaf_frame)->first_frame : path->leaf_frame;
}

static Marker marker_of(const Shaper *shaper, StackEnd end)
{
    return shaper->roots                 ? MARKER_NONE
           : end == END_MAX_STACK        ? MARKER_MAX_STACK
           : stack_end_is_truncated(end) ? MARKER_TRUNCATED
                                         : MARKER_NONE;
}

Stage shape_path(const Shaper *shaper, ShapingState *state, Group group, Path *path)
{
    const StackReader *reader = &state->reader;
    const Query *query = shaper->query;
    const Stack *stack = reader->stack;
    FrameOfStack leaf = {stack->depth - 1, 0}, root = {0, NONE};
    Stage stage = filter_judge_stack(shaper->filter, query, reader);
    if (stage || (shaper->roots && !find_root(shaper, reader, &root)))
        return stage ? stage : STAGE_ROOT;
    if (shaper->prunings)
        find_pruning(shaper, reader, root, &leaf);
    const FrameOfStack whole = leaf;
    if (shaper->filter->wait_places) {
        const FrameOfStack place = wait_place_shown(shaper->profile, stack, shaper->filter->wait_places[group.stack]);
        leaf = is_inside(leaf, place) && is_inside(place, root) ? place : leaf;
    }
    bool has_frames = find_ends(shaper, state, leaf, root, path);
    if (!has_frames && !has_shown_dso(shaper, reader->locations, leaf, root))
        return query->no_kernel ? STAGE_HIDE : STAGE_DSO;
    stage = filter_judge_leaf(shaper->filter, query, has_frames ? judged_leaf(shaper, path) : NONE);
    if (stage)
        return stage;
    if (query->keeps_wait_frames && shaper->filter->wait_places)
        has_frames = find_ends(shaper, state, whole, root, path);
    path->stack = has_frames ? stack : shaper->stand_in;
    path->end = (uint8_t)stack->end;
    path->marker = (uint8_t)marker_of(shaper, stack->end);
    if (!has_frames) {
        path->leaf = path->top = position_at(0, 0);
        path->leaf_frame = *shown_frames(shaper->paths, *shaper->stand_in->own);
    }
    if (query->max_stack)
        keep_innermost(shaper->paths, reader->locations, query->max_stack, path);
    path->made_up_root = group.root;
    path->marker = group.root == NONE ? path->marker : MARKER_NONE;
    return STAGE_NONE;
}
