#include "model/query/trees/heaviest_route.h"

#include "model/query/parts.h"
#include "model/query/trees/key_search.h"

typedef struct {
    uint64_t hash;
    Subtree end;
} HashedRoute;

typedef VEC(HashedRoute) Routes;

typedef struct {
    const Result *result;
    Subtrees ends;
    Direction direction;
    Map by_hash;
    VEC(Cost) costs;
    uint64_t best_weight;
    PathFrame best;
} RouteSearch;

static uint64_t hash_key(uint64_t hash, Key key)
{
    return (hash << 23 | hash >> 41) * 0x9e3779b97f4a7c15U + key + 1;
}

static void find_routes_from_leaves(const RouteSearch *search, const Subtree *end, Routes *routes)
{
    const PathTable *paths = &search->result->paths;
    for (PathFrame at = end->at; at.path < end->end; at.path++) {
        HashedRoute route = {0, subtree_of_one_path(at)};
        for (PathFrame inner = path_leaf(paths, at.path); inner.position > at.position;
             inner = path_next(paths, inner, TOWARDS_CALLERS))
            route.hash = hash_key(route.hash, key_at(search->result, inner));
        vec_push(routes, route);
    }
}

/* One path's locations, and the hash of the route before each. The next path keeps those that it has in common. */
typedef struct {
    uint32_t locations[LIMIT_STACK_DEPTH];
    uint64_t before[LIMIT_STACK_DEPTH];
    Position known; /* up to its level */
} RouteHashes;

static uint64_t route_from_root(const Result *result, PathFrame end, Position fork, RouteHashes *hashes)
{
    const PathTable *paths = &result->paths;
    const Path *path = &paths->items[end.path];
    const Position from = MIN(MIN(fork, hashes->known), end.position);
    const uint32_t top = position_level(path->top), last = position_level(end.position);
    uint32_t level = from > path->top ? position_level(from) : top;
    uint64_t hash = level > top ? hashes->before[level] : hash_key(path->marker, path->made_up_root);
    hashes->known = end.position;
    stack_copy_from(path->stack, level, hashes->locations);
    for (; end.position != POSITION_ABOVE && level <= last; level++) {
        const uint32_t location = hashes->locations[level], *frames = shown_frames(paths, location),
                       count = level == last ? position_index(end.position) + 1 : shown_count(paths, location);
        hashes->before[level] = hash;
        for (uint32_t i = level == top ? position_index(path->top) : 0; i < count; i++)
            hash = hash_key(hash, result->key_of_frame[frames[i]]);
    }
    return hash;
}

static void *find_routes(void *context, uint32_t first, uint32_t end)
{
    const RouteSearch *search = context;
    Routes *routes = xcalloc(1, sizeof *routes);
    AUTO_FREE RouteHashes *known = xmalloc(sizeof *known);
    known->known = POSITION_ABOVE;
    for (uint32_t i = first; i < end && !result_is_cancelled(search->result); i++) {
        const Subtree *subtree = &search->ends.items[i];
        Position fork = NONE;
        for (uint32_t path = i > first ? subtree[-1].at.path : NONE; path < subtree->at.path; path++)
            fork = MIN(fork, search->result->paths.forks[path + 1]);
        if (search->direction == TOWARDS_CALLERS)
            find_routes_from_leaves(search, subtree, routes);
        else
            vec_push(routes, (HashedRoute){route_from_root(search->result, subtree->at, fork, known), *subtree});
    }
    return routes;
}

static void weigh_routes(void *context, void *found)
{
    RouteSearch *search = context;
    const SeriesList *series = &search->result->series;
    AUTO_FREE Routes *routes = found;
    enum { AHEAD = 8 };
    vec_foreach (route, routes) {
        if (route + AHEAD < routes->items + routes->count)
            map_expect(&search->by_hash, route[AHEAD].hash, 0);
        uint32_t fresh = (uint32_t)search->by_hash.count, index = map_intern(&search->by_hash, route->hash, 0, fresh);
        for (uint32_t i = 0; index == fresh && i < series->count; i++)
            vec_push(&search->costs, (Cost){0});
        Cost *cost = cost_row(series, search->costs.items, index);
        cost_add_paths(search->result->running, cost, route->end.at.path, route->end.end);
        if (cost_size(series, cost) > search->best_weight || search->best.path == NONE) {
            search->best_weight = cost_size(series, cost);
            search->best = route->end.at;
        }
    }
    vec_free(routes);
}

/* Returns the weight of the heaviest route. It frees the ends. */
static uint64_t heaviest_among(const Result *result, SubtreeVec *ends, Direction direction, PathFrame *best)
{
    RouteSearch search = {result, subtrees_in(ends), direction, .best = *best};
    map_reserve(&search.by_hash, ends->count);
    work_in_parts(result->analysis, ends->count, 0, find_routes, weigh_routes, &search);
    map_free(&search.by_hash);
    vec_free(&search.costs);
    vec_free(ends);
    *best = search.best;
    return search.best_weight;
}

/* Where the key has Self, that is what the user is after, unless recursion scatters it over routes that hardly count.
 * Otherwise recursion is entered once. */
PathFrame heaviest_route(const Result *result, Key key, Direction direction)
{
    enum { SCATTERED = 4 };
    PathFrame best = NO_PATH_FRAME;
    SubtreeVec ends = {0};
    find_leaves(result, key, &ends);
    uint64_t weight = heaviest_among(result, &ends, direction, &best);
    uint64_t self = cost_size(&result->series, key_self(result, key));
    if (best.path == NONE || (weight < self / SCATTERED && direction == TOWARDS_CALLEES)) {
        find_far_ends(result, key, direction, &ends);
        heaviest_among(result, &ends, direction, &best);
    }
    return result_is_cancelled(result) ? NO_PATH_FRAME : best;
}
