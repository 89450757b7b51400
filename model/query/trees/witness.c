#include "model/query/trees/witness.h"

#include "model/query/parts.h"

typedef struct {
    PathFrame at;
    uint64_t weight;
} WeighedPath;

/* Of equal paths the one that was sampled first wins, and on it the innermost frame. */
static inline bool is_heavier(const Result *result, uint32_t path, uint64_t weight, const WeighedPath *best)
{
    return weight > best->weight || best->at.path == NONE ||
           (weight == best->weight && result->paths.items[path].group <= result->paths.items[best->at.path].group);
}

static inline uint64_t weigh_paths(const Result *result, uint32_t event, uint32_t first, uint32_t end)
{
    const RunningCosts running = result->running;
    const uint32_t sides = result->series.is_diff ? SIDES : 1;
    Cost cost[SIDES] = {{0}};
    for (uint32_t i = 0; i < sides; i++)
        cost[i] = cost_between((RunningCosts){running.before + event + i, running.width}, first, end);
    return cost_size(&result->series, cost);
}

/* It strides over those that are too light even together. */
static void find_heaviest_path(const Result *result, uint32_t event, const Subtree *subtree, WeighedPath *best)
{
    PathFrame at = subtree->at;
    for (uint32_t stride = subtree->end - at.path; at.path < subtree->end;) {
        uint64_t weight = weigh_paths(result, event, at.path, at.path + stride);
        if (weight >= best->weight && stride > 1) {
            stride /= 2;
            continue;
        }
        if (is_heavier(result, at.path, weight, best))
            *best = (WeighedPath){at, weight};
        at.path += stride;
        stride = MIN(weight < best->weight ? 2 * stride : 1, subtree->end - at.path);
    }
}

/* A search for the heaviest path through some frames, or one part of it. */
typedef struct {
    const Result *result;
    uint32_t event;
    const uint32_t *marks; /* for each frame, NONE unless it is one of them */
    const bool *has_mark;  /* for each location */
    WeighedPath best;
} WitnessSearch;

static PathFrame innermost_marked(const WitnessSearch *search, uint32_t path)
{
    const PathTable *paths = &search->result->paths;
    const Stack *owner = paths->items[path].stack;
    PathFrame at = path_leaf(paths, path);
    while (at.path != NONE && search->marks[at.frame] == NONE)
        at = path_caller(paths, at, &owner);
    return at;
}

/* Most paths are too light to be looked at. Of the others it reads only what is new. */
static void *search_part(void *context, uint32_t first, uint32_t end)
{
    const WitnessSearch *whole = context;
    WitnessSearch part = {whole->result, whole->event, whole->marks, whole->has_mark, {NO_PATH_FRAME, 0}};
    const Result *result = part.result;
    const PathTable *paths = &result->paths;
    AUTO_FREE uint32_t *locations = xcalloc(paths->deepest + 1, sizeof *locations);
    AUTO_FREE bool *is_marked_above = xcalloc(paths->deepest + 1, sizeof *is_marked_above);
    Position known = POSITION_ABOVE;
    for (uint32_t index = first; index < end && !result_is_cancelled(result); index++) {
        const uint64_t weight = weigh_paths(result, part.event, index, index + 1);
        known = MIN(known, paths->forks[index]);
        if (!is_heavier(result, index, weight, &part.best))
            continue;
        const Path *path = &paths->items[index];
        uint32_t level = position_level(CLAMP(known, path->top, path->leaf));
        bool is_marked = known > path->top ? is_marked_above[level]
                                           : path->made_up_root != NONE && part.has_mark[path->made_up_root];
        stack_copy_from(path->stack, level, locations);
        for (; level <= position_level(path->leaf); level++) {
            is_marked_above[level] = is_marked;
            is_marked |= part.has_mark[locations[level]];
        }
        known = path->leaf;
        const PathFrame at = is_marked ? innermost_marked(&part, index) : NO_PATH_FRAME;
        part.best = at.path == NONE ? part.best : (WeighedPath){at, weight};
    }
    return xmemdup(&part.best, sizeof part.best);
}

static void take_part(void *context, void *found)
{
    WitnessSearch *whole = context;
    AUTO_FREE WeighedPath *best = found;
    if (best->at.path != NONE && is_heavier(whole->result, best->at.path, best->weight, &whole->best))
        whole->best = *best;
}

PathFrame witness_of_key(const Result *result, Key key)
{
    const Profile *profile = result->profile;
    const ChosenLine chosen = heaviest_line_of_key(result, key);
    const SourceLine line = frame_line(profile, chosen.frame);
    AUTO_FREE uint32_t *marks = indices_new(profile->frames.count);
    for (uint32_t frame = 0; frame < profile->frames.count; frame++)
        if (result->key_of_frame[frame] == key && source_line_equal(frame_line(profile, frame), line))
            marks[frame] = 0;
    AUTO_FREE bool *has_mark = locations_with_frames(&result->paths, marks);
    WitnessSearch search = {result, chosen.event, marks, has_mark, {NO_PATH_FRAME, 0}};
    work_in_parts(result->analysis, result->paths.count, result->paths.count / 4, search_part, take_part, &search);
    return result_is_cancelled(result) ? NO_PATH_FRAME : search.best.at;
}

PathFrame witness_of_subtrees(const Result *result, Subtrees subtrees, LineChoice choice)
{
    if (subtrees.count == 1 && subtrees.items->end == subtrees.items->at.path + 1)
        return subtrees.items->at;
    const ChosenLine chosen = heaviest_line_of_subtrees(result, subtrees, choice);
    const SourceLine line = line_at(result, chosen.frame);
    WeighedPath best = {NO_PATH_FRAME, 0};
    vec_foreach (subtree, &subtrees)
        if (source_line_equal(line_at(result, subtree->at.frame), line))
            find_heaviest_path(result, chosen.event, subtree, &best);
    return best.at;
}
