/* What one thread unwinds with. Unwinders use each other's rules, so all of a machine's are freed together. */
#pragma once

#include "base/limits.h"
#include "base/stack_end.h"
#include "unwind/machine.h"

typedef struct {
    RawLocation *location;
    uint64_t address; /* at run time; for a caller, one before its return address */
    uint64_t sp;      /* 0 unless the frame was unwound */
} StackFrame;

enum { RETURN_SLOTS = 32 };

typedef struct {
    Machine *machine;
    struct LocationCache *cache;

    /* The latest stack, leaf first. */
    StackFrame frames[LIMIT_STACK_DEPTH];
    size_t depth;
    size_t inferred_from; /* the frames from here on rest on a register that was searched for; SIZE_MAX if none */
    StackEnd end;

    /* Where the latest dump had its return addresses. A thread's next sample has most of them in the same places. */
    uint64_t return_slots[RETURN_SLOTS];
    size_t return_slot_count;
    Registers watched; /* of the innermost frame in the input's watched code; else none is known */
} Unwinder;

Unwinder *unwinder_new(Machine *machine);
/* For when the machine has changed in a way that no address space shows. */
void unwinder_forget_ranges(Unwinder *unwinder);
void unwinder_free(Unwinder *unwinder);
