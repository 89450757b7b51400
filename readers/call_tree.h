/* For formats in which a sample is a node of a tree of calls. Only the nodes that are sampled become stacks. */
#pragma once

#include "readers/named_tables.h"

typedef struct {
    uint32_t parent;   /* or NONE */
    uint32_t location; /* NONE if the node is no frame */
    uint32_t stack;    /* NONE until it is asked for */
} CallNode;

typedef struct {
    VEC(CallNode) nodes;
    size_t cut_stacks;
} CallTree;

/* The node NONE has an empty stack. Parents that go round in a circle give a stack that is cut at the limit. */
uint32_t call_tree_stack(CallTree *tree, uint32_t node, NamedTables *tables);
/* False if too many stacks were cut, and those that were given since are not to be used. */
bool call_tree_check_depth(const CallTree *tree, Error *error);
