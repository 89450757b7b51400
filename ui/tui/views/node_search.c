#include "ui/tui/views/node_search.h"

#include "model/query/keys.h"
#include "ui/text/outline.h"
#include "ui/text/words.h"

typedef struct {
    Tree *tree;
    Pattern *pattern;
    const bool *named;
    Buffer where;
    const Position *furthest; /* for each path, its last candidate in the tree's direction; or NONE */
} NodeFinder;

static bool row_matches(NodeFinder *finder, NodeId node)
{
    if (finder->named[tree_node(finder->tree, node)->key])
        return true;
    finder->where.count = 0;
    add_node_where(finder->tree, node, &finder->where);
    return pattern_matches(finder->pattern, buffer_string(&finder->where));
}

/* Where is one of a key's frames, so only the keys with a matching frame need a closer look. */
static bool *find_candidates(NodeFinder *finder)
{
    const Result *result = finder->tree->result;
    bool *keys = xmemdup(finder->named, result->key_count * sizeof(bool));
    for (uint32_t frame = 0; frame < result->profile->frames.count && !result_is_cancelled(result); frame++) {
        if (!result->is_on_a_path[frame] || keys[result->key_of_frame[frame]])
            continue;
        finder->where.count = 0;
        add_frame_where(result, frame, &finder->where);
        keys[result->key_of_frame[frame]] = pattern_matches(finder->pattern, buffer_string(&finder->where));
    }
    return keys;
}

/* Only such nodes are opened. A list of functions has every key on its first level. */
static bool leads_to_candidate(void *context, NodeId id)
{
    const NodeFinder *finder = context;
    Tree *tree = finder->tree;
    const Subtrees subtrees = tree->lists_functions ? (Subtrees){0} : tree_subtrees(tree, id);
    vec_foreach (subtree, &subtrees) {
        const Position own = subtree->at.position, *match = finder->furthest + subtree->at.path;
        for (; match < finder->furthest + subtree->end; match++)
            if (*match != NONE && (tree->direction == TOWARDS_CALLEES ? *match > own : *match < own))
                return true;
    }
    return false;
}

/* In the order of the fully opened tree, and wrapping around. */
static NodeId next_match(NodeFinder *finder, NodeId start, const bool *candidates, bool forward)
{
    Tree *tree = finder->tree;
    AUTO_FREE Position *furthest =
        tree->lists_functions ? NULL : find_furthest(tree->result, candidates, tree->direction);
    finder->furthest = furthest;
    Outline outline = {tree, .is_open = leads_to_candidate, .context = finder, .ignores_limits = true};
    while (tree->lists_functions && tree_node(tree, start)->depth > 1)
        start = tree_node(tree, start)->parent;
    for (NodeId id = start, laps = 0; laps < 2; laps += id == TREE_ROOT) {
        id = (forward ? outline_next : outline_previous)(&outline, id);
        if (id == NONE)
            break;
        const Key key = tree_node(tree, id)->key;
        if (!key_is_marker(key) && candidates[key] && row_matches(finder, id))
            return id;
    }
    return NONE;
}

NodeId node_search(Tree *tree, NodeId start, const RowSearch *search)
{
    AUTO_FREE bool *named = keys_matching(tree->result, search->pattern);
    NodeFinder finder = {tree, search->pattern, .named = named};
    NodeId node = search->is_first ? next_match(&finder, start, named, search->forward) : NONE;
    if (node != NONE)
        return node;
    AUTO_FREE bool *candidates = find_candidates(&finder);
    /* The row that the cursor is on already may be the one that was asked for. */
    bool stays = search->is_first && start != TREE_ROOT && !key_is_marker(tree_node(tree, start)->key) &&
                 row_matches(&finder, start);
    node = stays ? start : next_match(&finder, start, candidates, search->forward);
    vec_free(&finder.where);
    return result_is_cancelled(tree->result) ? NONE : node;
}
