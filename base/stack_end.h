/* Why a stack goes no further. The unwinder says it and the profile keeps it. Archives store these numbers. */
#pragma once

#include <stdbool.h>

typedef enum {
    END_COMPLETE,
    END_DUMP_EXHAUSTED,
    END_NO_BINARY,
    END_NO_CFI,
    END_NO_MAPPING,
    END_BAD_FRAME,
    END_MAX_STACK,
    END_RECORDED,
    END_STITCHED,
    END_STACK_SWITCH, /* the callers are on another stack than the one that was dumped */
    END_DEFERRED,     /* the kernel was to deliver the user part later, and has not */
    END_NO_REGISTERS, /* it was read from /proc, which lacks a register that the next step needs */
    END_JFR_DEPTH,    /* JFR kept only the innermost frames */
    END_KINDS,
} StackEnd;

static inline bool stack_end_is_truncated(StackEnd end)
{
    return (end >= END_DUMP_EXHAUSTED && end <= END_BAD_FRAME) || end >= END_STACK_SWITCH;
}
