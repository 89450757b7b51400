/* Among the causes of the slowest spans, the one to name, and the order of the others. */
#pragma once

#include "model/query/result.h"

/* Sets it in the noise of a result that compares spans. */
void find_main_cause(Result *result);

/* Negative if the first row comes first: causes before all else, and among functions by their Total, the main cause and
 * then the strongest. 0 if that does not settle it. */
int compare_causes(const Result *result, const Key keys[2], const Cost *const costs[2], bool are_totals);
