/* Whether a cost is a cause of the slowest spans. Those are slower than the rest by their very choice, so it is not
 * enough that it is greater there. docs/reference/spans.md explains the test. */
#pragma once

#include "model/query/cost.h"

bool cost_is_cause(const SeriesList *series, const Cost *whole, const Cost *cost);

/* Whether the slowest differ from the rest mostly in how long they were preempted. */
bool preemption_explains_most(const SeriesList *series, const Cost *whole);

/* How well it tells the slowest from the rest: high for much of their time and little of the rest's, and about 0 for a
 * caller of all. */
double cause_strength(const SeriesList *series, const Cost *whole, const Cost *cost);
