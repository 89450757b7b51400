/* Why stacks are truncated or names are missing, and what to do about it. */
#pragma once

#include "model/health/finding.h"

/* Looks at the whole stacks of the samples that pass. Faults come first, each kind heaviest first. There are none if
 * cancelled. */
void health_examine(const Result *result, Findings *findings);

/* The Self of all rows that show an address for lack of a name. 0 if cgbrowse did not look the names up itself. */
uint64_t self_without_names(const Result *result);
