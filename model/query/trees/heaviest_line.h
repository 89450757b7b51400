/* The frame that stands for a row: the heaviest path through its heaviest line. */
#pragma once

#include "model/query/result.h"

typedef enum {
    ANY_LINE, /* and a path counts for each of the subtrees that it is in */
    OWN_LINE, /* of the function's own file, by their Total */
} LineChoice;

/* The subtrees are of one key. NO_PATH_FRAME if there are none. */
PathFrame heaviest_line(const Result *result, Subtrees subtrees, LineChoice choice);
