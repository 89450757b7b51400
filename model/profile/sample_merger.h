/* Where only each stack's cost is needed, the samples of one stack and event share a row. */
#pragma once

#include "model/profile/samples.h"

/* It serves one table, whose earlier rows stay as they are. A zeroed one is empty. */
typedef struct {
    IndexVec latest;  /* for each stack, its last row, or NONE */
    IndexVec earlier; /* for each row, the one of its stack before it */
} SampleMerger;

void sample_merger_add(SampleMerger *merger, Samples *samples, const Sample *more, size_t count);
void sample_merger_free(SampleMerger *merger);
