/* Hands what the stacks cost on from one snapshot of a stream to the next, so that only the samples that came and went
 * in between are weighed. */
#pragma once

#include "model/query/analysis.h"

/* Before the first query of `analysis`. It does nothing unless the two profiles share their samples' memory. */
void carry_costs_over(Analysis *analysis, const Analysis *earlier);
