/* Decides which DSOs and functions of merged profiles stand for each other. */
#pragma once

#include "model/load/sum/merge_code.h"

/* Gives the DSOs their families, points the frames of matching functions at one, and warns where that cannot be done.
 */
void match_runs(const CodeMerge *merge);
