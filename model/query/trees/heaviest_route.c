#include "model/query/trees/heaviest_route.h"

#include "model/query/parts.h"
#include "model/query/trees/key_search.h"

typedef struct {
    const Result *result;
    Subtrees ends;
    Direction direction;
    uint64_t *hashes; /* of the route to each */
} RouteSearch;

/* It is read towards callers, whichever way it leads. */
static uint64_t hash_route(const Result *result, PathFrame end, Direction direction)
{
    const PathTable *paths = &result->paths;
    const Stack *owner = paths->items[end.path].stack;
    const bool is_from_leaf = direction == TOWARDS_CALLERS;
    const Position stop = is_from_leaf ? end.position : NO_PATH_FRAME.position;
    uint64_t hash = is_from_leaf ? 0 : paths->items[end.path].marker;
    for (PathFrame at = is_from_leaf ? path_leaf(paths, end.path) : end; at.position != stop;
         at = path_caller(paths, at, &owner))
        hash = (hash << 23 | hash >> 41) * 0x9e3779b97f4a7c15U + result->key_of_frame[at.frame] + 1;
    return hash;
}

static void *hash_routes(void *context, uint32_t first, uint32_t end)
{
    const RouteSearch *search = context;
    for (uint32_t i = first; i < end && !result_is_cancelled(search->result); i++)
        search->hashes[i] = hash_route(search->result, search->ends.items[i].at, search->direction);
    return NULL;
}

/* Returns the weight of the heaviest route. All paths of an end must take one route. It frees the ends. */
static uint64_t heaviest_among(const Result *result, SubtreeVec ends, Direction direction, PathFrame *best)
{
    const SeriesList *series = &result->series;
    AUTO_FREE uint64_t *hashes = xcalloc(ends.count, sizeof *hashes);
    work_in_parts(result->analysis, ends.count, 0, hash_routes, NULL,
                  &(RouteSearch){result, subtrees_in(&ends), direction, hashes});
    AUTO_FREE Cost *costs = costs_new(series, ends.count);
    Map routes = {0};
    map_reserve(&routes, ends.count);
    uint64_t heaviest = 0;
    for (uint32_t i = 0; i < ends.count; i++) {
        Cost *cost = cost_row(series, costs, map_intern(&routes, hashes[i], 0, i));
        cost_add_paths(result->running, cost, ends.items[i].at.path, ends.items[i].end);
        if (cost_size(series, cost) > heaviest || best->path == NONE) {
            heaviest = cost_size(series, cost);
            *best = ends.items[i].at;
        }
    }
    map_free(&routes);
    vec_free(&ends);
    return heaviest;
}

/* From the leaves, each path of a subtree has a route of its own. */
static SubtreeVec find_entries(const Result *result, Key key, Direction direction)
{
    SubtreeVec ends = find_far_ends(result, key, direction), single = {0};
    if (direction == TOWARDS_CALLEES)
        return ends;
    vec_foreach (end, &ends)
        for (PathFrame at = end->at; at.path < end->end; at.path++)
            vec_push(&single, subtree_of_one_path(at));
    vec_free(&ends);
    return single;
}

/* Where the key has Self, that is what the user is after, unless recursion scatters it over routes that hardly count.
 * Otherwise recursion is entered once. */
PathFrame heaviest_route(const Result *result, Key key, Direction direction)
{
    enum { SCATTERED = 4 };
    PathFrame best = NO_PATH_FRAME;
    uint64_t weight = heaviest_among(result, find_leaves(result, key), direction, &best);
    uint64_t self = cost_size(&result->series, key_self(result, key));
    if (best.path == NONE || (weight < self / SCATTERED && direction == TOWARDS_CALLEES))
        heaviest_among(result, find_entries(result, key, direction), direction, &best);
    return result_is_cancelled(result) ? NO_PATH_FRAME : best;
}
