/* The rows of the tree view around its cursor, and which nodes are open. However much is open, only a few screens of
 * rows exist at a time. */
#pragma once

#include "model/query/totals/hidden_calls.h"
#include "ui/text/outline.h"
#include "ui/tui/folds.h"

typedef struct {
    OutlineRow outline;
    uint32_t detail;     /* 0 for the node's own row; those that `x` adds below it count from 1 */
    uint32_t frame;      /* that a detail names */
    uint32_t line_frame; /* whose line stands beside a detail */
    const Cost *self;    /* of a hidden call */
    bool shows_text;
} TreeRow;

typedef VEC(TreeRow) TreeRowVec;

/* Set the outline's tree and the folds, and zero the rest. */
typedef struct {
    Outline outline;
    Folds *folds;
    WordVec identities; /* of the nodes so far */
    WordVec key_identities;
    Map known_keys;
    VEC(HiddenCalls) hidden_calls;
    Map hidden_calls_by_node;
    TreeRowVec rows;
} TreeRows;

bool tree_rows_is_open(TreeRows *rows, NodeId node, FoldKind kind);
void tree_rows_set_open(TreeRows *rows, NodeId node, FoldKind kind, bool is_open);
void tree_rows_open_ancestors(TreeRows *rows, NodeId node);

/* What the node's Self went into, among frames that are hidden. NULL if cancelled. */
const HiddenCalls *tree_rows_hidden_calls(TreeRows *rows, NodeId node);

/* The node if it has a row, else its nearest ancestor that has, else the first row's. TREE_ROOT if there is no row, and
 * NONE if cancelled. */
NodeId tree_rows_nearest(TreeRows *rows, NodeId node);
/* Lists the rows from `margin` before the node's to `margin` after, and returns the place of its own. If cancelled, it
 * changes nothing and returns SIZE_MAX. */
size_t tree_rows_list_around(TreeRows *rows, NodeId node, size_t margin);
void tree_rows_free(TreeRows *rows);
