/* Completes stacks whose dump ran out from other stacks of the same thread.
 *
 * A truncated stack borrows the rest of one that passes its last frame: the same return address at the same stack
 * address. If that one is truncated too, it borrows in turn, until one is whole. If any two stacks of the thread go on
 * differently from one of these joints, nothing is borrowed. */
#pragma once

#include "base/intern.h"
#include "unwind/unwinder.h"

/* One distinct unwound stack of one thread. */
typedef struct Trace {
    const StackFrame *frames;
    size_t depth;
    uint64_t task;
    bool is_whole;

    /* A truncated one may go on with the frames of a lender, from this depth of it. */
    const struct Trace *lender;
    size_t lent_from;
} Trace;

/* Finds each truncated trace's lender. */
void stitch_traces(Trace *traces, size_t count);

/* Writes the trace's own frames and then the borrowed ones. Returns their count, or 0 if it cannot be completed. */
size_t stitch_frames(const Trace *trace, StackFrame frames[LIMIT_STACK_DEPTH]);
