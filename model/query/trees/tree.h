/* Caller and callee trees over a result. A level is built when it is first opened. Which nodes are open is the
 * business of whoever shows the tree. */
#pragma once

#include "model/query/trees/key_search.h"

typedef uint32_t NodeId;

enum { TREE_ROOT };

typedef struct {
    Key key;
    NodeId parent, first_child;
    uint32_t child_count, depth;
    Cost *self;     /* of the paths through it, those whose leaf it is */
    Cost *total;    /* all paths through it. Below a function whose Self is being divided, that is a part of the Self */
    bool is_listed; /* a function in a list, whose lines are those of all its frames */
    bool divides_self;
    bool is_built, has_children;
    FrameMarks marks;
    bool ends_truncated; /* a truncated stack ends here */

    Subtrees subtrees; /* in memory of its own; see tree_subtrees */
    PathFrame witness;
} Node;

/* The subtrees of some rows of a list of functions, which one pass has found. */
typedef struct {
    NodeId first;
    Repeats repeats;
    VEC(SubtreeVec) of_row;
} RowBatch;

typedef struct {
    const Result *result;
    Direction direction;
    bool lists_functions; /* the first level has every key, with its own Self and Total */
    bool by_total;        /* their callers divide the Total, not the Self */
    VEC(Node) nodes;      /* opening a node moves them */
    Arena costs;          /* of all nodes but the root */
    Cost root_self[MOST_SERIES], root_total[MOST_SERIES];
    uint32_t *child_of_key; /* while a level is built; the markers come first */
    RowBatch batch;
} Tree;

/* These return NULL if cancelled. */

/* The tree that the query's order asks for: every function over its callers, or the roots over their callees. */
Tree *tree_new(const Result *result);
Tree *tree_of_functions(const Result *result, bool by_total);

/* The roots over their callees, or the leaves over their callers. */
Tree *tree_of_paths(const Result *result, Direction direction);

/* The same over just the paths whose leaf is `key`. */
Tree *tree_of_leaf(const Result *result, Key key, Direction direction);

/* One node, for `key`, over its callers or callees in all paths. Recursion counts once, from its far end. */
Tree *tree_of_key(const Result *result, Key key, Direction direction);
/* The same for a row of a list of functions. It is quicker for one row after another. */
Tree *tree_of_row(Tree *functions, NodeId row, Direction direction);

/* The direct callers of `key`, itself and its direct callees, each as a first level. A sample counts once in a row. */
void trees_of_neighbours(const Result *result, Key key, Tree *trees[NEIGHBOURHOODS]);
void tree_free(Tree *tree);

static inline const Node *tree_node(const Tree *tree, NodeId node)
{
    return &tree->nodes.items[node];
}

/* Builds the node's children, which are consecutive and in the query's order, and returns the node. If
 * cancelled, it stays unbuilt and has none. */
const Node *tree_open(Tree *tree, NodeId node);

/* Frees what an open node stands for, after which only its costs and its children may be asked for. */
void tree_leave(Tree *tree, NodeId node);

/* Frees all below a row of a list of functions, which must be the only one that was opened. All rows' callers together
 * can be far more than the profile has frames. */
void tree_close_row(Tree *functions, NodeId row);

/* These open the node, and return NONE if it has no such child. */
NodeId tree_heaviest_child(Tree *tree, NodeId node);
NodeId tree_find_child(Tree *tree, NodeId node, Key key);

/* What the node stands for. Those of a function in a list are valid until another's are asked for, and none if
 * cancelled. */
Subtrees tree_subtrees(Tree *tree, NodeId node);
/* The same, but for a function in a list just its leaves. */
Subtrees tree_own_subtrees(Tree *tree, NodeId node);

/* A frame on the node's heaviest own line. NONE if cancelled. */
uint32_t tree_line_frame(Tree *tree, NodeId node);
/* The heaviest path through that line. NO_PATH_FRAME if cancelled. */
PathFrame tree_witness(Tree *tree, NodeId node);
/* The same for its heaviest line in any file, among the frames that it stands for. */
PathFrame tree_heaviest_line(Tree *tree, NodeId node);

/* The cost that the node's children divide. */
static inline const Cost *node_cost(const Node *node)
{
    return node->is_listed && node->divides_self ? node->self : node->total;
}
