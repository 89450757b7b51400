/* Adds many stacks to a draft. In a big tree that waits for memory, and the stacks of a batch can wait together. */
#pragma once

#include "model/profile/builder.h"

/* It starts with only its draft set. */
typedef struct {
    Profile *draft;
    VEC(CallChain) chains; /* that are waiting; their locations lie one after another in the next */
    IndexVec locations;
    IndexVec numbers; /* of those that came before them */
} StackBatch;

/* Copies the chain, and returns its *ticket*: how many came before it. */
uint32_t stack_batch_add(StackBatch *batch, CallChain chain);

/* Either ends the batch. The first returns the number of each ticket's stack, in new memory. */
IndexVec stack_batch_finish(StackBatch *batch);
/* All of the draft's samples have tickets for stacks, and now get their numbers. */
void stack_batch_finish_samples(StackBatch *batch);
