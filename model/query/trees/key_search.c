#include "model/query/trees/key_search.h"

#include "model/query/parts.h"

/* The whole search, or one part of it. */
typedef struct {
    PathWalk walk;
    SubtreeVisitor *visit;
    SubtreeVec *lists;
    size_t list_count;
    const uint32_t *list_of_key; /* NONE where it is not sought */
    Key middle;                  /* of the neighbours */
    uint32_t *listed;            /* for each frame and list of neighbours, the end of the paths where it was found */
} KeySearch;

static void *search_part(void *context, uint32_t first, uint32_t end)
{
    KeySearch part = *(const KeySearch *)context;
    part.lists = xcalloc(part.list_count, sizeof(SubtreeVec));
    walk_paths(&part.walk, first, end, part.visit, &part);
    free(part.listed);
    return part.lists;
}

static void take_part(void *context, void *found)
{
    const KeySearch *whole = context;
    AUTO_FREE SubtreeVec *lists = found;
    for (size_t i = 0; i < whole->list_count; i++) {
        vec_append(&whole->lists[i], lists[i].items, lists[i].count);
        vec_free(&lists[i]);
    }
}

static void run_search(KeySearch *search)
{
    const Result *result = search->walk.result;
    work_in_parts(result->analysis, result->paths.count, result->profile->frames.count / 8, search_part, take_part,
                  search);
}

static bool *locations_with_keys(const Result *result, const bool *is_wanted)
{
    const PathTable *paths = &result->paths;
    bool *has_key = xcalloc(paths->location_count, sizeof(bool));
    for (uint32_t location = 0; location < paths->location_count; location++)
        for (uint32_t i = 0; i < shown_count(paths, location); i++)
            has_key[location] |= is_wanted[result->key_of_frame[shown_frames(paths, location)[i]]];
    return has_key;
}

static void keep_sought(void *context, Subtrees subtrees)
{
    const KeySearch *part = context;
    vec_foreach (subtree, &subtrees) {
        uint32_t list = part->list_of_key[key_at(part->walk.result, subtree->at)];
        if (list != NONE)
            vec_push(&part->lists[list], *subtree);
    }
}

void find_keys(const Result *result, const Key *keys, size_t count, Repeats repeats, SubtreeVec *found)
{
    AUTO_FREE uint32_t *list_of_key = indices_new(result->key_count);
    AUTO_FREE bool *is_wanted = xcalloc(result->key_count, sizeof(bool));
    for (uint32_t i = 0; i < count; i++) {
        list_of_key[keys[i]] = i;
        is_wanted[keys[i]] = true;
    }
    AUTO_FREE bool *locations = locations_with_keys(result, is_wanted);
    run_search(&(KeySearch){{result, repeats, locations}, keep_sought, found, count, .list_of_key = list_of_key});
}

SubtreeVec find_key(const Result *result, Key key, Repeats repeats)
{
    SubtreeVec found = {0};
    if (key != NONE)
        find_keys(result, &key, 1, repeats, &found);
    return found;
}

SubtreeVec find_far_ends(const Result *result, Key key, Direction direction)
{
    SubtreeVec all = find_key(result, key, repeats_for_far_ends(direction));
    const SubtreeVec ends = subtrees_far_ends(subtrees_in(&all), direction);
    vec_free(&all);
    return ends;
}

SubtreeVec find_leaves(const Result *result, Key key)
{
    SubtreeVec found = {0};
    for (uint32_t path = result->entries[key].first_leaf; path != NONE; path = result->next_leaves[path])
        vec_push(&found, subtree_of_one_path(path_leaf(&result->paths, path)));
    return found;
}

/* It stands only for the paths of `within`. */
static inline void keep_neighbour(const KeySearch *part, Neighbourhood list, PathFrame at, const Subtree *within)
{
    uint32_t *listed = &part->listed[(size_t)at.frame * NEIGHBOURHOODS + list];
    at.path = within->at.path;
    if (within->end > *listed || path_frame_is_leaf(&part->walk.result->paths, at))
        vec_push(&part->lists[list], (Subtree){at, .end = within->end});
    *listed = MAX(*listed, within->end);
}

static void keep_neighbours(void *context, Subtrees subtrees)
{
    KeySearch *part = context;
    const Key *keys = part->walk.result->key_of_frame;
    if (!part->listed)
        part->listed = xcalloc(part->walk.result->profile->frames.count * NEIGHBOURHOODS, sizeof *part->listed);
    VEC(const Subtree *) outer = {0};
    vec_foreach (callee, &subtrees) {
        while (outer.count && vec_last(&outer)->end <= callee->at.path)
            outer.count--;
        const Subtree *caller = outer.count ? vec_last(&outer) : NULL;
        vec_push(&outer, callee);
        if (caller && keys[caller->at.frame] == part->middle)
            keep_neighbour(part, NEIGHBOURS_CALLED, callee->at, callee);
        if (keys[callee->at.frame] != part->middle)
            continue;
        keep_neighbour(part, NEIGHBOURS_ITSELF, callee->at, callee);
        if (caller)
            keep_neighbour(part, NEIGHBOURS_CALLING, caller->at, callee);
    }
    vec_free(&outer);
}

void find_neighbours(const Result *result, Key key, SubtreeVec found[NEIGHBOURHOODS])
{
    run_search(&(KeySearch){{result, ALL_REPEATS, NULL}, keep_neighbours, found, NEIGHBOURHOODS, .middle = key});
}

typedef struct {
    PathWalk walk;
    const bool *is_wanted;
    Direction direction;
    Position *furthest; /* each part of the search writes only for its own paths */
} FurthestSearch;

static void note_furthest(void *context, Subtrees subtrees)
{
    const FurthestSearch *search = context;
    vec_foreach (subtree, &subtrees)
        if (search->is_wanted[key_at(search->walk.result, subtree->at)] &&
            (search->direction == TOWARDS_CALLEES || search->furthest[subtree->at.path] == NONE))
            for (uint32_t path = subtree->at.path; path < subtree->end; path++)
                search->furthest[path] = subtree->at.position;
}

static void *find_furthest_in_part(void *context, uint32_t first, uint32_t end)
{
    walk_paths(&((FurthestSearch *)context)->walk, first, end, note_furthest, context);
    return NULL;
}

Position *find_furthest(const Result *result, const bool *is_wanted, Direction direction)
{
    AUTO_FREE bool *locations = locations_with_keys(result, is_wanted);
    FurthestSearch search = {{result, direction == TOWARDS_CALLEES ? ALL_REPEATS : FEW_REPEATS, locations},
                             is_wanted,
                             direction,
                             indices_new(result->paths.count)};
    work_in_parts(result->analysis, result->paths.count, 0, find_furthest_in_part, NULL, &search);
    return search.furthest;
}
