/* The frame that stands for a row: the heaviest path through its heaviest line. */
#pragma once

#include "model/query/trees/heaviest_line.h"

/* They are of one key. NO_PATH_FRAME if there are none. */
PathFrame witness_of_subtrees(const Result *result, Subtrees subtrees, LineChoice choice);
/* For all subtrees of a key, which need no repeats: the innermost frame of that line on that path. */
PathFrame witness_of_key(const Result *result, Subtrees subtrees);
