/* Restates a sample record in the unwinder's terms, which know nothing of the file format. */
#pragma once

#include "perfdata/recording.h"
#include "unwind/sample_stack.h"

/* Holds the arrays that the UnwindInput points to. */
typedef struct {
    ChainEntry chain[LIMIT_STACK_DEPTH + 1];
    uint64_t registers[64];
    bool has_deferred_part;  /* the chain is completed from another record of the same thread */
    uint64_t missing_cookie; /* of that record, if the recording lacks it; otherwise 0 */
} UnwindInputStorage;

/* How many of the recording's changes came before the sample. */
Moment sample_moment(const Recording *recording, const RawSample *sample);

/* The times, or in a recording without them the positions, that lie strictly between two changes. */
typedef struct {
    uint64_t after, before;
} MomentBounds;

MomentBounds moment_bounds(const Recording *recording, Moment moment);

/* A quick test that the sample is at that moment. False may mean either. */
static inline bool moment_holds(MomentBounds bounds, const Recording *recording, const RawSample *sample)
{
    uint64_t place = recording->is_timed ? sample->time : sample->position;
    return place > bounds.after && place < bounds.before;
}

UnwindInput unwind_input_of(const Recording *recording, const RawSample *sample, Space space, Space kernel_space,
                            UnwindInputStorage *storage);

/* Asks for the memory that unwinding the sample will read. */
void expect_dump(const Unwinder *unwinder, const RawSample *sample);
