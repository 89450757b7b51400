/* For formats in which a sample is a node of a tree of calls. Only the nodes that are sampled become stacks. */
#pragma once

#include "model/profile/stack_batch.h"
#include "readers/named_tables.h"

typedef struct {
    uint32_t parent;   /* or NONE */
    uint32_t location; /* NONE if the node is no frame */
    uint32_t ticket;   /* of its stack in the batch; NONE until it is sampled */
} CallNode;

typedef struct {
    VEC(CallNode) nodes;
    StackBatch stacks;
    size_t cut_stacks;
} CallTree;

/* The node NONE has an empty stack. Parents that go round in a circle give a stack that is cut at the limit. */
void call_tree_add_sample(CallTree *tree, uint32_t node, Sample sample, NamedTables *tables);
/* Gives the samples their stacks. False if too many of those were cut. */
bool call_tree_finish(CallTree *tree, Error *error);
