#include "readers/call_tree.h"

enum { MOST_CUT_STACKS = 500 };

static uint32_t ticket_of(CallTree *tree, uint32_t node, NamedTables *tables)
{
    CallNode *nodes = tree->nodes.items;
    if (node != NONE && nodes[node].ticket != NONE)
        return nodes[node].ticket;
    /* Cut stacks share no roots, so a few bytes of input would make thousands of frames each time. */
    uint32_t locations[LIMIT_STACK_DEPTH], depth = 0, at = tree->cut_stacks > MOST_CUT_STACKS ? NONE : node;
    for (size_t steps = 0; at != NONE && steps < LIMIT_STACK_DEPTH; at = nodes[at].parent, steps++)
        if (nodes[at].location != NONE)
            locations[depth++] = nodes[at].location;
    tree->cut_stacks += at != NONE;
    if (!depth)
        locations[depth++] = named_no_stack(tables);
    const uint32_t ticket =
        stack_batch_add(&tree->stacks, (CallChain){locations, depth, depth, at == NONE ? END_RECORDED : END_MAX_STACK});
    if (node != NONE)
        nodes[node].ticket = ticket;
    return ticket;
}

void call_tree_add_sample(CallTree *tree, uint32_t node, Sample sample, NamedTables *tables)
{
    tree->stacks.draft = tables->draft;
    sample.stack = ticket_of(tree, node, tables);
    samples_add(&tables->draft->samples, &sample);
}

bool call_tree_finish(CallTree *tree, Error *error)
{
    if (tree->stacks.draft)
        stack_batch_finish_samples(&tree->stacks);
    return tree->cut_stacks <= MOST_CUT_STACKS ||
           fail(error, "more than %d of its stacks are deeper than the limit of %d frames", MOST_CUT_STACKS,
                LIMIT_STACK_DEPTH);
}
