#include "model/profile/stack_batch.h"

enum { CHAINS_IN_BATCH = 256 };

static void add_waiting_chains(StackBatch *batch)
{
    const uint32_t *locations = batch->locations.items;
    vec_foreach (chain, &batch->chains) {
        chain->locations = locations;
        locations += chain->depth;
    }
    stack_tree_add_all(&batch->draft->stacks, batch->chains.items, batch->chains.count, &batch->numbers);
    batch->chains.count = batch->locations.count = 0;
}

uint32_t stack_batch_add(StackBatch *batch, CallChain chain)
{
    if (batch->chains.count == CHAINS_IN_BATCH)
        add_waiting_chains(batch);
    vec_append(&batch->locations, chain.locations, chain.depth);
    vec_push(&batch->chains, chain);
    return (uint32_t)(batch->numbers.count + batch->chains.count - 1);
}

IndexVec stack_batch_finish(StackBatch *batch)
{
    add_waiting_chains(batch);
    vec_free(&batch->chains);
    vec_free(&batch->locations);
    return batch->numbers;
}

void stack_batch_finish_samples(StackBatch *batch)
{
    IndexVec numbers = stack_batch_finish(batch);
    Samples *samples = &batch->draft->samples;
    for (size_t row = 0; row < samples->count; row++)
        samples->stack[row] = numbers.items[samples->stack[row]];
    vec_free(&numbers);
}
