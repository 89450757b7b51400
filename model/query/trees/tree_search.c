#include "model/query/trees/tree_search.h"

#include "model/query/keys.h"

bool *keys_matching(const Result *result, Pattern *pattern)
{
    const Profile *profile = result->profile;
    bool *keys = xcalloc(result->key_count, sizeof(bool));
    if (!query_rows_are_functions(&result->query)) {
        for (Key key = 0; key < result->key_count && !result_is_cancelled(result); key++)
            keys[key] = result->entries[key].frame != NONE && pattern_matches(pattern, key_name(result, key, true));
        return keys;
    }
    enum { UNTRIED, MISSES, MATCHES };
    AUTO_FREE uint8_t *functions = xcalloc(profile->functions.count, 1);
    for (uint32_t frame = 0; frame < profile->frames.count && !result_is_cancelled(result); frame++) {
        uint8_t *function = &functions[frame_at(profile, frame)->function];
        if (*function == UNTRIED)
            *function = pattern_matches(pattern, frame_function(profile, frame)->name) ||
                                pattern_matches(pattern, frame_name(result, frame, false))
                            ? MATCHES
                            : MISSES;
        uint32_t shown = result->query.no_inline ? location_plain_frame(frame_location(profile, frame)) : frame;
        keys[result->key_of_frame[shown]] |= *function == MATCHES;
    }
    return keys;
}

typedef struct {
    Tree *tree;
    const Position *furthest; /* for each path, its last match in the tree's direction; or NONE */
} TreeSearch;

static bool leads_to_match(const TreeSearch *search, NodeId id)
{
    Tree *tree = search->tree;
    if (id == TREE_ROOT || tree->lists_functions)
        return id == TREE_ROOT;
    Subtrees subtrees = tree_subtrees(tree, id);
    vec_foreach (subtree, &subtrees) {
        const Position own = subtree->at.position;
        for (const Position *match = search->furthest + subtree->at.path; match < search->furthest + subtree->end;
             match++)
            if (*match != NONE && (tree->direction == TOWARDS_CALLEES ? *match > own : *match < own))
                return true;
    }
    return false;
}

static NodeId last_child(const Node *node)
{
    return node->first_child + node->child_count - 1;
}

static NodeId next_node(const TreeSearch *search, NodeId id)
{
    if (leads_to_match(search, id))
        return tree_open(search->tree, id)->first_child;
    for (; id != TREE_ROOT; id = tree_node(search->tree, id)->parent)
        if (id != last_child(tree_node(search->tree, tree_node(search->tree, id)->parent)))
            return id + 1;
    return TREE_ROOT;
}

static NodeId previous_node(const TreeSearch *search, NodeId id)
{
    NodeId parent = tree_node(search->tree, id)->parent;
    if (id != TREE_ROOT && id == tree_node(search->tree, parent)->first_child)
        return parent;
    for (id -= id != TREE_ROOT; leads_to_match(search, id) && tree_open(search->tree, id)->child_count;)
        id = last_child(tree_open(search->tree, id));
    return id;
}

NodeId tree_search(Tree *tree, NodeId start, const bool *matches, NodeTest *test, void *context, bool forward)
{
    const Result *result = tree->result;
    if (!result->paths.count)
        return NONE;
    AUTO_FREE Position *furthest = tree->lists_functions ? NULL : find_furthest(result, matches, tree->direction);
    const TreeSearch search = {tree, furthest};
    while (tree->lists_functions && tree_node(tree, start)->depth > 1)
        start = tree_node(tree, start)->parent;
    for (NodeId id = start, laps = 0; laps < 2; laps += id == TREE_ROOT) {
        id = (forward ? next_node : previous_node)(&search, id);
        if (result_is_cancelled(result))
            break;
        Key key = tree_node(tree, id)->key;
        if (!key_is_marker(key) && matches[key] && (!test || test(context, id)))
            return id;
    }
    return NONE;
}
