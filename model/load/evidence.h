/* Restates a sample record in the unwinder's terms, which know nothing of the file format. */
#pragma once

#include "perfdata/recording.h"
#include "unwind/unwinder.h"

/* Holds the arrays that the Evidence points to. */
typedef struct {
    ChainEntry chain[LIMIT_STACK_DEPTH + 1];
    uint64_t registers[64];
    bool has_deferred_part; /* the chain was completed from another record of the same thread */
} EvidenceStorage;

/* How many of the recording's changes came before the sample. A right guess saves the search. */
Moment sample_moment(const Recording *recording, const RawSample *sample, Moment guess);

Evidence evidence_of(const Recording *recording, const RawSample *sample, Space space, Space kernel_space,
                     EvidenceStorage *storage);
