#include "readers/call_tree.h"

enum { MOST_CUT_STACKS = 500 };

uint32_t call_tree_stack(CallTree *tree, uint32_t node, NamedTables *tables)
{
    CallNode *nodes = tree->nodes.items;
    if (node != NONE && nodes[node].stack != NONE)
        return nodes[node].stack;
    /* Cut stacks share no roots, so a few bytes of input would make thousands of frames each time. */
    uint32_t locations[LIMIT_STACK_DEPTH], depth = 0, at = tree->cut_stacks > MOST_CUT_STACKS ? NONE : node;
    for (size_t steps = 0; at != NONE && steps < LIMIT_STACK_DEPTH; at = nodes[at].parent, steps++)
        if (nodes[at].location != NONE)
            locations[depth++] = nodes[at].location;
    tree->cut_stacks += at != NONE;
    uint32_t stack = named_stack(tables, depth ? locations : NULL, depth, at == NONE ? END_RECORDED : END_MAX_STACK);
    if (node != NONE)
        nodes[node].stack = stack;
    return stack;
}

bool call_tree_check_depth(const CallTree *tree, Error *error)
{
    return tree->cut_stacks <= MOST_CUT_STACKS ||
           fail(error, "more than %d of its stacks are deeper than the limit of %d frames", MOST_CUT_STACKS,
                LIMIT_STACK_DEPTH);
}
