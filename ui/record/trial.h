/* Finds out what perf accepts by asking it. Its version does not tell, as distributions backport much, and neither do
 * the user's rights, as the binary may have capabilities of its own. */
#pragma once

#include "ui/record/plan.h"

/* Makes the plan concede until perf opens its events. `preamble` gets what perf's stream says of them. */
bool plan_try(RecordPlan *plan, Buffer *preamble, Error *error);
