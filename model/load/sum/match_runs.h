/* Decides which DSOs and functions of merged profiles stand for each other. */
#pragma once

#include "model/load/sum/merge_code.h"

/* Gives the DSOs their families, points the frames of matching functions at one, and warns where that cannot be done.
 * There are `parts` for each DSO. */
void match_runs(Profile *draft, const PartRange *parts);
