#include "model/query/trees/witness.h"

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
    const ChosenLine chosen =
        first->at.frame == NONE ? (ChosenLine){NONE, 0} : heaviest_line_of_subtrees(result, subtrees, choice);
    WeighedPath best = {NO_PATH_FRAME, 0};
    vec_foreach (subtree, &subtrees)
        if (share_line(result, subtree->at.frame, chosen.frame))
            find_heaviest_path(result, chosen.event, subtree, &best);
    return best.at;
}

PathFrame witness_of_key(const Result *result, Subtrees subtrees)
{
    const PathFrame outer = witness_of_subtrees(result, subtrees, OWN_LINE);
    PathFrame at = outer.path == NONE ? outer : path_leaf(&result->paths, outer.path);
    while (at.position != outer.position &&
           !(key_at(result, at) == key_at(result, outer) && share_line(result, at.frame, outer.frame)))
        at = path_next(&result->paths, at, TOWARDS_CALLERS);
    return at;
}
