#include "ui/tui/views/tree_rows.h"

#include "ui/tui/terminal.h"

static const double patience_seconds = 0.3;

/* A parent always has a lower number than its children. */
static uint64_t identity(TreeRows *rows, NodeId id)
{
    const Tree *tree = rows->tree;
    while (rows->identities.count <= id) {
        const Node *node = tree_node(tree, vec_next_index(&rows->identities));
        uint64_t above = node->parent == NONE ? tree->direction + 2ULL * tree->result->query.group_by
                                              : rows->identities.items[node->parent];
        vec_push(&rows->identities, hash_mix(above * 3 + node->key + 1));
    }
    return rows->identities.items[id];
}

bool tree_rows_is_open(TreeRows *rows, NodeId node, FoldKind kind)
{
    return map_get(rows->folds, identity(rows, node), kind) == true;
}

void tree_rows_set_open(TreeRows *rows, NodeId node, FoldKind kind, bool is_open)
{
    if (is_open != tree_rows_is_open(rows, node, kind))
        map_set(rows->folds, identity(rows, node), kind, is_open);
}

void tree_rows_open_ancestors(TreeRows *rows, NodeId node)
{
    while ((node = tree_node(rows->tree, node)->parent) != NONE)
        tree_rows_set_open(rows, node, FOLD_CHILDREN, true);
}

bool tree_rows_set_all_below(TreeRows *rows, NodeId top, bool is_open)
{
    enum { NODES_BETWEEN_LOOKS = 1024 };
    IndexVec queue = {0};
    vec_push(&queue, top);
    double started = monotonic_seconds();
    bool is_whole = true;
    for (size_t i = 0; i < queue.count && is_whole; i++) {
        NodeId id = queue.items[i];
        const Node *node = is_open ? tree_open(rows->tree, id) : tree_node(rows->tree, id);
        tree_rows_set_open(rows, id, FOLD_CHILDREN, is_open);
        for (NodeId child = node->first_child; child < node->first_child + node->child_count; child++)
            if (tree_node(rows->tree, child)->has_children &&
                node_is_shown(rows->tree, tree_node(rows->tree, child), 0))
                vec_push(&queue, child);
        is_whole = i % NODES_BETWEEN_LOOKS || monotonic_seconds() - started < patience_seconds || !terminal_has_input();
    }
    vec_free(&queue);
    return is_whole;
}

static bool has_open_children(const void *rows, NodeId node)
{
    return tree_rows_is_open((TreeRows *)rows, node, FOLD_CHILDREN);
}

/* The chain runs from the physical function inwards. A row that is that function heads it itself. */
static void add_chain(TreeRows *rows, OutlineRow row)
{
    const Profile *profile = rows->tree->result->profile;
    uint32_t own = occurrence_frame(rows->tree->result, tree_witness(rows->tree, row.node));
    const Location *location = frame_location(profile, own);
    bool heads_chain = own >= location_host_frame(location);
    vec_last(&rows->rows).shows_text = heads_chain;
    for (uint32_t frame = location_plain_frame(location) - heads_chain; frame-- > location->first_frame;)
        vec_push(&rows->rows, (TreeRow){{row.node, row.indent + 1, ' '}, frame, true});
}

void tree_rows_rebuild(TreeRows *rows)
{
    Outline outline = {0};
    outline_build(rows->tree, 0, has_open_children, rows, &outline);
    rows->rows.count = 0;
    vec_foreach (row, &outline) {
        vec_push(&rows->rows, (TreeRow){*row, NONE, false});
        if (!key_is_marker(tree_node(rows->tree, row->node)->key) && tree_rows_is_open(rows, row->node, FOLD_INLINES))
            add_chain(rows, *row);
    }
    vec_free(&outline);
}

size_t tree_rows_find(const TreeRows *rows, NodeId node)
{
    AUTO_FREE bool *is_ancestor = xcalloc(rows->tree->nodes.count, sizeof(bool));
    for (; node != NONE; node = tree_node(rows->tree, node)->parent)
        is_ancestor[node] = true;
    size_t found = 0;
    for (size_t i = 0; i < rows->rows.count; i++)
        found = is_ancestor[rows->rows.items[i].outline.node] && rows->rows.items[i].chain_frame == NONE ? i : found;
    return found;
}

void tree_rows_free(TreeRows *rows)
{
    tree_free(rows->tree);
    vec_free(&rows->identities);
    vec_free(&rows->rows);
}
