#include "ui/tui/views/node_search.h"

#include "model/query/trees/tree_search.h"
#include "ui/text/words.h"

typedef struct {
    Tree *tree;
    Pattern *pattern;
    const bool *named;
    Buffer where;
} NodeFinder;

static bool row_matches(void *context, NodeId node)
{
    NodeFinder *finder = context;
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

NodeId node_search(Tree *tree, NodeId start, const RowSearch *search)
{
    AUTO_FREE bool *named = keys_matching(tree->result, search->pattern);
    NodeId node = search->is_first ? tree_search(tree, start, named, NULL, NULL, search->forward) : NONE;
    if (node != NONE)
        return node;
    NodeFinder finder = {tree, search->pattern, .named = named};
    AUTO_FREE bool *candidates = find_candidates(&finder);
    /* The row that the cursor is on already may be the one that was asked for. */
    bool stays = search->is_first && start != TREE_ROOT && !key_is_marker(tree_node(tree, start)->key) &&
                 row_matches(&finder, start);
    node = stays ? start : tree_search(tree, start, candidates, row_matches, &finder, search->forward);
    vec_free(&finder.where);
    return result_is_cancelled(tree->result) ? NONE : node;
}
