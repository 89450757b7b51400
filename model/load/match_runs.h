/* Decides which DSOs and functions of two runs stand for each other. */
#pragma once

#include "model/load/copy_run.h"

/* Gives the DSOs their families, points the frames of matching functions at one, and warns where that cannot be done.
 */
void match_runs(ProfileBuilder *builder, const RunOffsets *old);
