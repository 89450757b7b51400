/* A tree read as rows. Nothing is built beyond the rows that are visited. The browser and `report --tree` share it. */
#pragma once

#include "model/query/trees/tree.h"

typedef struct {
    NodeId node;
    uint32_t indent; /* grows only where the tree branches */
    char fold;       /* '+' closed, '-' open, ' ' nothing to open, or the only way on */
} OutlineRow;

typedef bool IsOpen(void *context, NodeId node);

/* Set the first five fields and zero the rest. */
typedef struct {
    Tree *tree;
    double inner_limit; /* the percent that rows below the first level need, as well as the query's own limit */
    IsOpen *is_open;    /* NULL if all are */
    void *context;
    bool ignores_limits;      /* of depth and percent */
    VEC(OutlineRow) laid_out; /* by node; the fold is 0 until it is known */
} Outline;

/* The row after or before a shown node. TREE_ROOT lies before the first and after the last. NONE if cancelled. */
NodeId outline_next(Outline *outline, NodeId node);
NodeId outline_previous(Outline *outline, NodeId node);
OutlineRow outline_row(Outline *outline, NodeId node);
/* As tree_close_row. */
void outline_close_row(Outline *outline, NodeId row);
void outline_free(Outline *outline);

bool node_is_shown(const Tree *tree, const Node *node, double inner_limit);

/* The heading of the names: what the levels mean. */
const char *outline_title(const Tree *tree);
