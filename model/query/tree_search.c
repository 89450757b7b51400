#include "model/query/tree_search.h"

#include "model/query/labels.h"

bool *keys_matching(const Result *result, Pattern *pattern)
{
    Profile *profile = result->profile;
    AUTO_FREE bool *functions = xcalloc(profile->functions.count, sizeof(bool));
    for (uint32_t i = 0; i < profile->functions.count; i++)
        functions[i] = pattern_matches(pattern, profile->functions.items[i].name) ||
                       pattern_matches(pattern, function_label(profile, i, result->query.no_inline));
    bool *keys = xcalloc(result->key_count, sizeof(bool));
    for (uint32_t frame = 0; frame < profile->frames.count; frame++) {
        uint32_t shown = result->query.no_inline ? location_plain_frame(frame_location(profile, frame)) : frame;
        keys[result->key_of_frame[shown]] |= functions[frame_at(profile, frame)->function];
    }
    return keys;
}

typedef struct {
    Tree *tree;
    uint32_t *furthest; /* for each path, its last matching step in the tree's direction; or NONE */
} Search;

static bool leads_to_match(const Search *search, NodeId id)
{
    Tree *tree = search->tree;
    if (id == TREE_ROOT || tree->lists_functions)
        return id == TREE_ROOT;
    Occurrences steps = tree_occurrences(tree, id);
    vec_foreach (step, &steps) {
        uint32_t match = search->furthest[step->path];
        if (match != NONE && (tree->direction == TOWARDS_CALLEES ? match < step->step : match > step->step))
            return true;
    }
    return false;
}

static NodeId last_child(const Node *node)
{
    return node->first_child + node->child_count - 1;
}

static NodeId next_node(const Search *search, NodeId id)
{
    if (leads_to_match(search, id))
        return tree_open(search->tree, id)->first_child;
    for (; id != TREE_ROOT; id = tree_node(search->tree, id)->parent)
        if (id != last_child(tree_node(search->tree, tree_node(search->tree, id)->parent)))
            return id + 1;
    return TREE_ROOT;
}

static NodeId previous_node(const Search *search, NodeId id)
{
    NodeId parent = tree_node(search->tree, id)->parent;
    if (id != TREE_ROOT && id == tree_node(search->tree, parent)->first_child)
        return parent;
    for (id -= id != TREE_ROOT; leads_to_match(search, id);)
        id = last_child(tree_open(search->tree, id));
    return id;
}

NodeId tree_search(Tree *tree, NodeId start, const bool *matches, bool forward)
{
    const Result *result = tree->result;
    if (!result->paths.count)
        return NONE;
    Interruption *interruption = &result->profile->interruption;
    AUTO_FREE uint32_t *furthest = indices_new(result->paths.count);
    for (size_t i = 0; i < result->paths.count && !tree->lists_functions && !is_interrupted(interruption, i); i++)
        for (uint32_t step = 0; step < result->paths.items[i].length; step++)
            if (matches[path_key(result, &result->paths.items[i], step)] &&
                (furthest[i] == NONE || tree->direction == TOWARDS_CALLERS))
                furthest[i] = step;
    while (tree->lists_functions && tree_node(tree, start)->depth > 1)
        start = tree_node(tree, start)->parent;
    Search search = {tree, furthest};
    size_t round = 0;
    for (NodeId id = start, laps = 0; laps < 2 && !is_interrupted(interruption, round++); laps += id == TREE_ROOT) {
        id = (forward ? next_node : previous_node)(&search, id);
        Key key = tree_node(tree, id)->key;
        if (!key_is_marker(key) && matches[key])
            return id;
    }
    return NONE;
}
