#include "ui/tui/views/tree_rows.h"

#include "model/query/keys.h"

static uint64_t identity_of_key(TreeRows *rows, Key key)
{
    uint32_t index = map_intern(&rows->known_keys, key, 0, vec_next_index(&rows->key_identities));
    if (index == rows->key_identities.count)
        vec_push(&rows->key_identities, key_identity(rows->outline.tree->result, key));
    return rows->key_identities.items[index];
}

/* A parent always has a lower number than its children. */
static uint64_t identity(TreeRows *rows, NodeId id)
{
    const Tree *tree = rows->outline.tree;
    const Query *query = &tree->result->query;
    while (rows->identities.count <= id) {
        const Node *node = tree_node(tree, vec_next_index(&rows->identities));
        uint64_t above =
            node->parent == NONE ? tree->direction + 2ULL * query->group_by : rows->identities.items[node->parent];
        vec_push(&rows->identities,
                 hash_mix(above * 3 + (node->parent == NONE ? 1 : identity_of_key(rows, node->key))));
    }
    return rows->identities.items[id];
}

bool tree_rows_is_open(TreeRows *rows, NodeId node, FoldKind kind)
{
    uint32_t mark = folds_latest(rows->folds, identity(rows, node), kind);
    for (NodeId above = node; kind == FOLD_CHILDREN && above != NONE;
         above = tree_node(rows->outline.tree, above)->parent)
        mark = MAX(mark, folds_latest(rows->folds, identity(rows, above), FOLD_ALL_BELOW));
    return folds_mark_opens(rows->folds, mark);
}

void tree_rows_set_open(TreeRows *rows, NodeId node, FoldKind kind, bool is_open)
{
    folds_mark(rows->folds, identity(rows, node), kind, is_open);
}

void tree_rows_open_ancestors(TreeRows *rows, NodeId node)
{
    const Tree *tree = rows->outline.tree;
    while ((node = tree_node(tree, node)->parent) != NONE && !result_is_cancelled(tree->result))
        if (node != TREE_ROOT && !tree_rows_is_open(rows, node, FOLD_CHILDREN))
            tree_rows_set_open(rows, node, FOLD_CHILDREN, true);
}

const HiddenCalls *tree_rows_hidden_calls(TreeRows *rows, NodeId node)
{
    Tree *tree = rows->outline.tree;
    uint32_t index = map_get(&rows->hidden_calls_by_node, node, 0);
    if (index != NONE)
        return &rows->hidden_calls.items[index];
    HiddenCalls found = {0};
    if (query_hides_frames(&tree->result->query) || tree->result->filter.wait_places)
        hidden_calls_find(tree->result, tree_own_subtrees(tree, node), &found);
    if (result_is_cancelled(tree->result)) {
        hidden_calls_free(&found);
        return NULL;
    }
    map_set(&rows->hidden_calls_by_node, node, 0, vec_next_index(&rows->hidden_calls));
    vec_push(&rows->hidden_calls, found);
    return &vec_last(&rows->hidden_calls);
}

/* The chain runs from the physical function inwards. A row that is that function heads it itself. */
static void add_chain(TreeRows *rows, OutlineRow row, TreeRowVec *list)
{
    const Result *result = rows->outline.tree->result;
    PathFrame witness = tree_witness(rows->outline.tree, row.node);
    if (witness.path == NONE)
        return;
    uint32_t own = witness.frame, detail = 0;
    const Location *location = frame_location(result->profile, own);
    bool heads_chain = own >= location_host_frame(location);
    vec_last(list).shows_text = heads_chain;
    for (uint32_t frame = location_plain_frame(location) - heads_chain; frame-- > location->first_frame;)
        vec_push(list, (TreeRow){{row.node, row.indent + 1, ' '}, ++detail, frame, frame, NULL, true});
}

static void add_rows(TreeRows *rows, NodeId node, TreeRowVec *list)
{
    enum { MOST_HIDDEN_CALLS = 12 };
    OutlineRow row = outline_row(&rows->outline, node);
    vec_push(list, (TreeRow){.outline = row});
    if (key_is_marker(tree_node(rows->outline.tree, node)->key) || !tree_rows_is_open(rows, node, FOLD_INLINES))
        return;
    const HiddenCalls *hidden = tree_rows_hidden_calls(rows, node);
    if (hidden && !hidden->calls.count)
        add_chain(rows, row, list);
    for (uint32_t i = 0; hidden && i < MIN(hidden->calls.count, MOST_HIDDEN_CALLS); i++) {
        const HiddenCall *call = &hidden->calls.items[i];
        vec_push(list, (TreeRow){{node, row.indent + 1, ' '}, i + 1, call->callee, call->caller, call->cost, true});
    }
}

static bool has_open_children(void *rows, NodeId node)
{
    return tree_rows_is_open(rows, node, FOLD_CHILDREN);
}

NodeId tree_rows_nearest(TreeRows *rows, NodeId node)
{
    const Tree *tree = rows->outline.tree;
    rows->outline.is_open = has_open_children;
    rows->outline.context = rows;
    NodeId nearest = node == NONE ? TREE_ROOT : node;
    for (NodeId at = nearest; at != TREE_ROOT && !result_is_cancelled(tree->result); at = tree_node(tree, at)->parent) {
        NodeId parent = tree_node(tree, at)->parent;
        if (!node_is_shown(tree, tree_node(tree, at), 0) || (parent != TREE_ROOT && !has_open_children(rows, parent)))
            nearest = parent;
    }
    return result_is_cancelled(tree->result) ? NONE
           : nearest == TREE_ROOT            ? outline_next(&rows->outline, TREE_ROOT)
                                             : nearest;
}

size_t tree_rows_list_around(TreeRows *rows, NodeId node, size_t margin)
{
    NodeId at = node;
    for (NodeId before = node, left = (NodeId)margin;
         left && (before = outline_previous(&rows->outline, before)) != NONE && before != TREE_ROOT; left--)
        at = before;
    TreeRowVec list = {0};
    size_t place = SIZE_MAX;
    for (size_t after = 0; at != NONE && at != TREE_ROOT && after <= margin; at = outline_next(&rows->outline, at)) {
        place = at == node ? list.count : place;
        after += place != SIZE_MAX;
        add_rows(rows, at, &list);
    }
    if (result_is_cancelled(rows->outline.tree->result)) {
        vec_free(&list);
        return SIZE_MAX;
    }
    vec_free(&rows->rows);
    rows->rows = list;
    return place;
}

void tree_rows_free(TreeRows *rows)
{
    tree_free(rows->outline.tree);
    outline_free(&rows->outline);
    vec_free(&rows->identities);
    vec_free(&rows->key_identities);
    map_free(&rows->known_keys);
    vec_foreach (calls, &rows->hidden_calls)
        hidden_calls_free(calls);
    vec_free(&rows->hidden_calls);
    map_free(&rows->hidden_calls_by_node);
    vec_free(&rows->rows);
}
