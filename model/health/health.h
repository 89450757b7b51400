/* Why stacks are truncated or names are missing, and what to do about it. */
#pragma once

#include "model/health/finding.h"

/* Looks at the whole stacks of the samples that pass. Faults come first, each kind heaviest first. There are none if
 * cancelled. */
void health_examine(const Result *result, Findings *findings);
