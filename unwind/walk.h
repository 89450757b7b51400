/* The state of unwinding one sample. Private to unwind/. */
#pragma once

#include "unwind/expression.h"
#include "unwind/input.h"
#include "unwind/location_cache.h"
#include "unwind/unwinder.h"

typedef struct {
    Unwinder *unwinder;
    const Arch *arch;
    const UnwindInput *input;
    Space space;
    Dump dump;
    Registers registers;
    bool is_exact; /* the frame was interrupted rather than calling, so its link register is live */
    bool is_in_kernel;
    bool has_left_signal_stack; /* of a Go program, whose handlers all have one */
} StackWalk;

static inline bool unwinder_push(Unwinder *unwinder, RawLocation *location, uint64_t address, uint64_t sp)
{
    if (unwinder->depth == LIMIT_STACK_DEPTH)
        return false;
    unwinder->frames[unwinder->depth++] = (StackFrame){location, address, sp};
    return true;
}
