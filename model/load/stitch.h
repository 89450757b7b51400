/* Completes stacks whose dump ran out from whole stacks of the same thread.
 *
 * A cut stack borrows the rest of a whole one that has the same last frames: the same return addresses at the same
 * stack addresses. If any two stacks of the thread go on differently from there, it borrows nothing. */
#pragma once

#include "base/intern.h"
#include "unwind/unwinder.h"

/* One distinct unwound stack of one thread. */
typedef struct {
    const StackFrame *frames;
    size_t depth;
    uint64_t task;
    bool is_whole;

    /* Set for a cut one that could be completed. */
    const StackFrame *borrowed;
    size_t borrowed_depth;
} Trace;

void stitch_traces(Trace *traces, size_t count);
