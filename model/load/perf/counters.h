/* Samples that read counters. */
#pragma once

#include "model/load/perf/chunk_join.h"
#include "model/load/perf/loader.h"

/* Turns the total that each sample read from its counter into what the counter gained since its previous reading, and
 * drops those that gained nothing. */
void subtract_counters(const Loader *loader, const JoinedChunks *joined);
