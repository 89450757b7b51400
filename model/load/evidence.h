/* Restates a sample record in the unwinder's terms, which know nothing of the file format. */
#pragma once

#include "perfdata/recording.h"
#include "unwind/unwinder.h"

/* Holds the arrays that the Evidence points to. */
typedef struct {
    ChainEntry chain[LIMIT_STACK_DEPTH + 1];
    uint64_t registers[64];
} EvidenceStorage;

/* How many of the recording's changes came before the sample. */
Moment sample_moment(const Recording *recording, const RawSample *sample);

Evidence evidence_of(const Recording *recording, const Machine *machine, const RawSample *sample, Moment moment,
                     EvidenceStorage *storage);
