#include "model/query/trees/key_search.h"

#include "model/query/parts.h"

/* The whole search, or one part of it. */
typedef struct {
    const Result *result;
    PathWalk walk;
    SubtreeVisitor *visit;
    SubtreeVec *lists;
    size_t list_count;
    const uint32_t *list_of_frame; /* NONE where its key is not sought */
    uint32_t *listed;              /* for each frame and list of neighbours, the end of the paths where it was found */
    uint32_t *ends;                /* for each path, that of the longest subtree that was found to start there */
} KeySearch;

static void *search_part(void *context, uint32_t first, uint32_t end)
{
    KeySearch *part = xmemdup(context, sizeof *part);
    part->lists = xcalloc(part->list_count, sizeof(SubtreeVec));
    walk_paths(&part->walk, first, end, part->visit, part);
    free(part->listed);
    return part;
}

static void take_part(void *context, void *found)
{
    const KeySearch *whole = context;
    AUTO_FREE KeySearch *part = found;
    for (size_t i = 0; i < whole->list_count; i++) {
        vec_append(&whole->lists[i], part->lists[i].items, part->lists[i].count);
        vec_free(&part->lists[i]);
    }
    free(part->lists);
}

/* It frees `list_of_frame`. Unless it `sees_all`, the walk leaves out the locations that have no listed frame. */
static void run_search(KeySearch search, uint32_t *list_of_frame, bool sees_all)
{
    const Result *result = search.result;
    AUTO_FREE bool *locations = sees_all ? NULL : locations_with_frames(&result->paths, list_of_frame);
    search.walk = (PathWalk){&result->paths, locations, search.walk.skips_recursion, result->analysis->cancel};
    search.list_of_frame = list_of_frame;
    work_in_parts(result->analysis, result->paths.count, result->profile->frames.count / 8, search_part, take_part,
                  &search);
    free(list_of_frame);
}

uint32_t *frames_with_keys(const Result *result, const bool *is_wanted)
{
    uint32_t *lists = xreallocarray(NULL, result->profile->frames.count, sizeof *lists);
    for (size_t frame = 0; frame < result->profile->frames.count; frame++)
        lists[frame] = is_wanted[result->key_of_frame[frame]] ? 0 : NONE;
    return lists;
}

static uint32_t *list_frames_by_key(const Result *result, const Key *keys, size_t count)
{
    AUTO_FREE uint32_t *list_of_key = indices_new(result->key_count);
    uint32_t *lists = xreallocarray(NULL, result->profile->frames.count, sizeof *lists);
    for (uint32_t i = 0; i < count; i++)
        list_of_key[keys[i]] = i;
    for (size_t frame = 0; frame < result->profile->frames.count; frame++)
        lists[frame] = list_of_key[result->key_of_frame[frame]];
    return lists;
}

static void keep_sought(void *context, Subtrees subtrees)
{
    const KeySearch *part = context;
    vec_foreach (subtree, &subtrees) {
        uint32_t list = part->list_of_frame[subtree->at.frame];
        if (list != NONE)
            vec_push(&part->lists[list], *subtree);
    }
}

void find_keys(const Result *result, const Key *keys, size_t count, bool skips_recursion, SubtreeVec *found)
{
    run_search((KeySearch){result, {.skips_recursion = skips_recursion}, keep_sought, found, .list_count = count},
               list_frames_by_key(result, keys, count), false);
}

void find_key(const Result *result, Key key, SubtreeVec *found)
{
    if (key < result->key_count)
        find_keys(result, &key, 1, true, found);
}

void find_far_ends(const Result *result, Key key, Direction direction, SubtreeVec *found)
{
    SubtreeVec all = {0};
    find_keys(result, &key, 1, direction == TOWARDS_CALLEES, &all);
    subtrees_far_ends(subtrees_in(&all), direction, found);
    vec_free(&all);
}

void find_leaves(const Result *result, Key key, SubtreeVec *found)
{
    for (uint32_t path = key < result->key_count ? result->entries[key].first_leaf : NONE; path != NONE;
         path = result->next_leaves[path])
        vec_push(found, subtree_of_one_path(path_leaf(&result->paths, path)));
}

/* It stands only for the paths of `within`. */
static inline void keep_neighbour(const KeySearch *part, Neighbourhood list, PathFrame at, const Subtree *within)
{
    uint32_t *listed = &part->listed[(size_t)at.frame * NEIGHBOURHOODS + list];
    at.path = within->at.path;
    if (within->end > *listed || path_frame_is_leaf(&part->result->paths, at))
        vec_push(&part->lists[list], (Subtree){at, .end = within->end});
    *listed = MAX(*listed, within->end);
}

static void keep_neighbours(void *context, Subtrees subtrees)
{
    KeySearch *part = context;
    if (!part->listed)
        part->listed = xcalloc(part->result->profile->frames.count * NEIGHBOURHOODS, sizeof *part->listed);
    VEC(const Subtree *) outer = {0};
    vec_foreach (callee, &subtrees) {
        while (outer.count && vec_last(&outer)->end <= callee->at.path)
            outer.count--;
        const Subtree *caller = outer.count ? vec_last(&outer) : NULL;
        vec_push(&outer, callee);
        if (caller && part->list_of_frame[caller->at.frame] != NONE)
            keep_neighbour(part, NEIGHBOURS_CALLED, callee->at, callee);
        if (part->list_of_frame[callee->at.frame] == NONE)
            continue;
        keep_neighbour(part, NEIGHBOURS_ITSELF, callee->at, callee);
        if (caller)
            keep_neighbour(part, NEIGHBOURS_CALLING, caller->at, callee);
    }
    vec_free(&outer);
}

void find_neighbours(const Result *result, Key key, SubtreeVec found[NEIGHBOURHOODS])
{
    run_search((KeySearch){result, .visit = keep_neighbours, found, NEIGHBOURHOODS},
               list_frames_by_key(result, &key, 1), true);
}

/* Subtrees may lie within each other. Each part of the search writes only for its own paths. */
static void keep_longest(void *context, Subtrees subtrees)
{
    const KeySearch *part = context;
    vec_foreach (subtree, &subtrees)
        if (part->list_of_frame[subtree->at.frame] != NONE)
            part->ends[subtree->at.path] = MAX(part->ends[subtree->at.path], subtree->end);
}

bool *paths_with_keys(const Result *result, const bool *is_wanted)
{
    AUTO_FREE uint32_t *ends = xcalloc(result->paths.count, sizeof *ends);
    run_search((KeySearch){result, {.skips_recursion = true}, keep_longest, .ends = ends},
               frames_with_keys(result, is_wanted), false);
    bool *has_key = xcalloc(result->paths.count, sizeof *has_key);
    for (uint32_t path = 0, end = 0; path < result->paths.count; path++) {
        end = MAX(end, ends[path]);
        has_key[path] = path < end;
    }
    return has_key;
}
