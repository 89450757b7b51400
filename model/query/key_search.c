#include "model/query/key_search.h"

#include "model/query/parts.h"

/* The whole search, or one part of it. */
typedef struct {
    const Result *result;
    Walk walk;
    SubtreeVisitor *visit;
    const uint32_t *list_of_key; /* NONE for the keys that are not sought */
    SubtreeVec *lists;
    size_t list_count;

    /* Only for neighbours. */
    Direction direction;
    uint32_t *listed; /* for each frame, the end of the paths on which it was found */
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

static void run_search(KeySearch *search, const Key *keys)
{
    const Result *result = search->result;
    AUTO_FREE uint32_t *list_of_key = indices_new(result->key_count);
    for (uint32_t i = 0; i < search->list_count; i++)
        list_of_key[keys[i]] = i;
    search->list_of_key = list_of_key;
    search->walk.cancel = result->analysis->cancel;
    work_in_parts(result->analysis, result->paths.count, result->profile->frames.count / 8, search_part, take_part,
                  search);
    search->list_of_key = NULL;
}

static void keep_sought(void *context, Subtrees subtrees)
{
    const KeySearch *part = context;
    vec_foreach (subtree, &subtrees) {
        uint32_t list = part->list_of_key[part->result->key_of_frame[subtree->at.frame]];
        if (list != NONE)
            vec_push(&part->lists[list], *subtree);
    }
}

void find_keys(const Result *result, Walk walk, const Key *keys, size_t count, SubtreeVec *found)
{
    AUTO_FREE bool *is_sought = xcalloc(result->key_count, sizeof(bool));
    for (size_t i = 0; i < count; i++)
        is_sought[keys[i]] = true;
    AUTO_FREE bool *locations = locations_with_keys(walk.paths, result->key_of_frame, is_sought);
    walk.locations = locations;
    run_search(&(KeySearch){result, walk, keep_sought, .lists = found, .list_count = count}, keys);
}

void find_key(const Result *result, Key key, SubtreeVec *found)
{
    if (key < result->key_count)
        find_keys(result, (Walk){&result->paths, .skips_recursion = true}, &key, 1, found);
}

void find_far_ends(const Result *result, Key key, Direction direction, SubtreeVec *found)
{
    SubtreeVec all = {0};
    find_keys(result, (Walk){&result->paths, .skips_recursion = direction == TOWARDS_CALLEES}, &key, 1, &all);
    subtrees_far_ends(subtrees_in(&all), direction, found);
    vec_free(&all);
}

void find_leaves(const Result *result, Key key, SubtreeVec *found)
{
    for (uint32_t path = key < result->key_count ? result->entries[key].first_leaf : NONE; path != NONE;
         path = result->next_leaves[path])
        vec_push(found, subtree_of_one_path(path_leaf(&result->paths, path)));
}

static bool is_sought(const KeySearch *part, const Subtree *subtree)
{
    return part->list_of_key[part->result->key_of_frame[subtree->at.frame]] != NONE;
}

/* A caller stands only for those of its paths that go on to the key. */
static void keep_neighbours(void *context, Subtrees subtrees)
{
    KeySearch *part = context;
    if (!part->listed)
        part->listed = xcalloc(part->result->profile->frames.count, sizeof *part->listed);
    VEC(const Subtree *) outer = {0};
    vec_foreach (callee, &subtrees) {
        while (outer.count && vec_last(&outer)->end <= callee->at.path)
            outer.count--;
        const Subtree *caller = outer.count ? vec_last(&outer) : NULL;
        vec_push(&outer, callee);
        if (!caller || !is_sought(part, part->direction == TOWARDS_CALLERS ? callee : caller))
            continue;
        Subtree neighbour = part->direction == TOWARDS_CALLERS ? *caller : *callee;
        neighbour.at.path = callee->at.path;
        neighbour.end = callee->end;
        uint32_t *listed = &part->listed[neighbour.at.frame];
        if (neighbour.end > *listed || path_frame_is_leaf(&part->result->paths, neighbour.at))
            vec_push(part->lists, neighbour);
        *listed = MAX(*listed, neighbour.end);
    }
    vec_free(&outer);
}

void find_neighbours(const Result *result, Key key, Direction direction, SubtreeVec *found)
{
    run_search(&(KeySearch){result,
                            {.paths = &result->paths},
                            keep_neighbours,
                            .lists = found,
                            .list_count = 1,
                            .direction = direction},
               &key);
}

bool *paths_with_keys(const Result *result, const bool *is_wanted)
{
    IndexVec keys = {0};
    for (Key key = 0; key < result->key_count; key++)
        if (is_wanted[key])
            vec_push(&keys, key);
    AUTO_FREE SubtreeVec *found = xcalloc(keys.count, sizeof *found);
    find_keys(result, (Walk){&result->paths, .skips_recursion = true}, keys.items, keys.count, found);
    /* First the end of the longest subtree that starts at each path, as they may lie within each other. */
    AUTO_FREE uint32_t *ends = xcalloc(result->paths.count, sizeof *ends);
    for (size_t i = 0; i < keys.count; i++) {
        vec_foreach (subtree, &found[i])
            ends[subtree->at.path] = MAX(ends[subtree->at.path], subtree->end);
        vec_free(&found[i]);
    }
    vec_free(&keys);
    bool *has_key = xcalloc(result->paths.count, sizeof *has_key);
    for (uint32_t path = 0, end = 0; path < result->paths.count; path++) {
        end = MAX(end, ends[path]);
        has_key[path] = path < end;
    }
    return has_key;
}
