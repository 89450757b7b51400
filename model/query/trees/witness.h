/* The frame that stands for a row: the heaviest path through its heaviest line. */
#pragma once

#include "model/query/trees/heaviest_line.h"

/* They are of one key. NO_PATH_FRAME if there are none. */
PathFrame witness_of_subtrees(const Result *result, Subtrees subtrees, LineChoice choice);
/* The same as for all subtrees of the key and its own line, without finding them. NO_PATH_FRAME if cancelled. */
PathFrame witness_of_key(const Result *result, Key key);
