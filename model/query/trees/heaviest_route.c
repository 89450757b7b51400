#include "model/query/trees/heaviest_route.h"

#include "model/query/parts.h"
#include "model/query/trees/key_search.h"

typedef struct {
    const Result *result;
    Subtrees ends;
    uint64_t *hashes; /* of the route to each */
} RouteSearch;

static uint64_t hash_key(uint64_t hash, Key key)
{
    return (hash << 23 | hash >> 41) * 0x9e3779b97f4a7c15U + key + 1;
}

static void *hash_from_leaves(void *context, uint32_t first, uint32_t end)
{
    const RouteSearch *search = context;
    const Result *result = search->result;
    for (uint32_t i = first; i < end && !result_is_cancelled(result); i++) {
        const PathFrame last = search->ends.items[i].at;
        for (PathFrame at = path_leaf(&result->paths, last.path); at.position > last.position;
             at = path_next(&result->paths, at, TOWARDS_CALLERS))
            search->hashes[i] = hash_key(search->hashes[i], key_at(result, at));
    }
    return NULL;
}

typedef struct {
    Position position;
    uint64_t hash; /* of the route up to there */
} RouteStep;

/* Each route keeps the steps that its path has in common with the one before. */
static void *hash_from_roots(void *context, uint32_t first, uint32_t end)
{
    const RouteSearch *search = context;
    const PathTable *paths = &search->result->paths;
    VEC(RouteStep) steps = {0};
    PathFrames fresh = {0}; /* leaf first */
    for (uint32_t i = first; i < end && !result_is_cancelled(search->result); i++) {
        const PathFrame last = search->ends.items[i].at;
        Position fork = last.position;
        for (uint32_t path = i > first ? search->ends.items[i - 1].at.path : last.path; path < last.path; path++)
            fork = MIN(fork, paths->forks[path + 1]);
        while (steps.count && vec_last(&steps).position >= fork)
            steps.count--;
        const Stack *owner = paths->items[last.path].stack;
        for (PathFrame at = last; at.path != NONE && (!steps.count || at.position > vec_last(&steps).position);
             at = path_caller(paths, at, &owner))
            vec_push(&fresh, at);
        for (uint64_t hash = steps.count ? vec_last(&steps).hash : marker_key(paths->items[last.path].marker);
             fresh.count; fresh.count--) {
            hash = hash_key(hash, key_at(search->result, vec_last(&fresh)));
            vec_push(&steps, (RouteStep){vec_last(&fresh).position, hash});
        }
        search->hashes[i] = vec_last(&steps).hash;
    }
    vec_free(&steps);
    vec_free(&fresh);
    return NULL;
}

/* Returns the weight of the heaviest route. All paths of an end must take one route. It frees the ends. */
static uint64_t heaviest_among(const Result *result, SubtreeVec ends, Direction direction, PathFrame *best)
{
    const SeriesList *series = &result->series;
    AUTO_FREE uint64_t *hashes = xcalloc(ends.count, sizeof *hashes);
    work_in_parts(result->analysis, ends.count, 0, direction == TOWARDS_CALLERS ? hash_from_leaves : hash_from_roots,
                  NULL, &(RouteSearch){result, subtrees_in(&ends), hashes});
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
