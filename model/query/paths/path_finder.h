/* The stage of a result that makes its paths. */
#pragma once

#include "model/query/result.h"

/* Sets the paths as they are before folding, their running costs, and what passes. Of no use after a cancel. */
void find_paths(Result *result);
