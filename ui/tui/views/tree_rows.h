/* The rows of the tree view, and which nodes are open.
 *
 * A node's state is kept in the App under a hash of the keys that lead to it, so it outlasts the tree: after a change
 * of filter, what was open still is. */
#pragma once

#include "ui/text/outline.h"
#include "ui/tui/app.h"

typedef enum { FOLD_CHILDREN, FOLD_INLINES } FoldKind;

typedef struct {
    OutlineRow outline;
    uint32_t chain_frame; /* in a row of an expanded inline chain; else NONE */
    bool shows_text;
} TreeRow;

typedef struct {
    Tree *tree;
    Map *folds;
    WordVec identities; /* of the nodes so far */
    VEC(TreeRow) rows;
} TreeRows;

bool tree_rows_is_open(TreeRows *rows, NodeId node, FoldKind kind);
void tree_rows_set_open(TreeRows *rows, NodeId node, FoldKind kind, bool is_open);
void tree_rows_open_ancestors(TreeRows *rows, NodeId node);

/* Opening stops, and returns false, if it takes long and the user presses a key. */
bool tree_rows_set_all_below(TreeRows *rows, NodeId node, bool is_open);

void tree_rows_rebuild(TreeRows *rows);

/* The row of the node, or of the nearest ancestor that has one, or the first. */
size_t tree_rows_find(const TreeRows *rows, NodeId node);
void tree_rows_free(TreeRows *rows);
