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

/* It strides over those that are too light even together. */
static void find_heaviest_path(const Result *result, uint32_t event, const Subtree *subtree, WeighedPath *best)
{
    PathFrame at = subtree->at;
    for (uint32_t stride = subtree->end - at.path; at.path < subtree->end;) {
        uint64_t weight = paths_size(result, event, at.path, at.path + stride);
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

/* They have one key. Those of a marker are both NONE. */
static bool share_line(const Result *result, uint32_t frame, uint32_t other)
{
    return frame == other || result->line_of_frame[frame] == result->line_of_frame[other];
}

PathFrame witness_of_subtrees(const Result *result, Subtrees subtrees, LineChoice choice)
{
    if (!subtrees.count)
        return NO_PATH_FRAME;
    const Subtree *first = subtrees.items;
    if (subtrees.count == 1 && first->end == first->at.path + 1)
        return first->at;
    const ChosenLine line =
        first->at.frame == NONE ? (ChosenLine){NONE, 0} : heaviest_line_of_subtrees(result, subtrees, choice);
    WeighedPath best = {NO_PATH_FRAME, 0};
    vec_foreach (subtree, &subtrees)
        if (share_line(result, subtree->at.frame, line.frame))
            find_heaviest_path(result, line.event, subtree, &best);
    return best.at;
}

/* A key can have millions of subtrees, but most paths are too light to be read at all. */
typedef struct {
    const Result *result;
    ChosenLine line;
    const bool *has_line; /* for each location */
    WeighedPath best;
} WitnessSearch;

static bool is_on_line(const Result *result, uint32_t frame, ChosenLine line)
{
    return result->key_of_frame[frame] == result->key_of_frame[line.frame] && share_line(result, frame, line.frame);
}

static void *search_part(void *context, uint32_t first, uint32_t end)
{
    const WitnessSearch *search = context;
    const Result *result = search->result;
    WeighedPath best = {NO_PATH_FRAME, 0};
    StackReader reader = {0};
    uint32_t level = 0; /* the reader's stack does not have the line before it */
    for (uint32_t index = first; index < end && !result_is_cancelled(result); index++) {
        const Path *path = &result->paths.items[index];
        const uint64_t weight = paths_size(result, search->line.event, index, index + 1);
        if (!is_heavier(result, index, weight, &best))
            continue;
        const uint32_t shared = stack_reader_move(&reader, path->stack);
        for (level = MIN(level, shared); level < path->stack->depth && !search->has_line[reader.locations[level]];)
            level++;
        if (level == path->stack->depth && (path->made_up_root == NONE || !search->has_line[path->made_up_root]))
            continue;
        const Stack *owner = path->stack;
        PathFrame at = path_leaf(&result->paths, index);
        while (at.path != NONE && !is_on_line(result, at.frame, search->line))
            at = path_caller(&result->paths, at, &owner);
        best = at.path == NONE ? best : (WeighedPath){at, weight};
    }
    return xmemdup(&best, sizeof best);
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
    const PathTable *paths = &result->paths;
    AUTO_FREE bool *has_line = xcalloc(paths->location_count, sizeof(bool));
    WitnessSearch search = {result, heaviest_line_of_key(result, key), has_line, {NO_PATH_FRAME, 0}};
    for (uint32_t location = 0; location < paths->location_count; location++)
        for (uint32_t i = 0; i < shown_count(paths, location); i++)
            has_line[location] |= is_on_line(result, shown_frames(paths, location)[i], search.line);
    work_in_parts(result->analysis, paths->count, paths->count / 4, search_part, take_part, &search);
    return result_is_cancelled(result) ? NO_PATH_FRAME : search.best.at;
}
