/* A tree flattened into rows, and the columns of numbers beside them. The browser and `report --tree` share it. */
#pragma once

#include "model/query/tree.h"

typedef struct {
    NodeId node;
    uint32_t indent; /* grows only where the tree branches */
    char fold;       /* '+' closed, '-' open, ' ' nothing to open, or the only way on */
} OutlineRow;

typedef VEC(OutlineRow) Outline;

typedef bool IsOpen(const void *context, NodeId node);

/* Rows below the first level need `inner_limit` percent, as well as the query's own limit. */
void outline_build(Tree *tree, double inner_limit, IsOpen *is_open, const void *context, Outline *rows);
bool node_is_shown(const Tree *tree, const Node *node, double inner_limit);

typedef struct {
    bool of_parent;
    bool is_narrow; /* only the column that matters most */
    int decimals;
} ColumnStyle;

/* Both are equally wide, and end in a space. */
void add_column_headings(const Tree *tree, ColumnStyle style, Buffer *text);
void add_columns(const Tree *tree, NodeId node, ColumnStyle style, Buffer *text);

/* Before, after and change, as shares and then, unless narrow, as sums of periods. A change that may be noise gets "~".
 */
void add_diff_headings(ColumnStyle style, Buffer *text);
void add_diff_columns(const Cost *cost, const Cost *whole, ColumnStyle style, Buffer *text);

/* The heading of the names: what the levels mean. */
const char *outline_title(const Tree *tree);
