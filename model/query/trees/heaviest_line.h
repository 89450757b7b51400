/* The frame that stands for a row: the heaviest path through its heaviest line. */
#pragma once

#include "model/query/result.h"

typedef enum {
    ANY_LINE, /* and a path counts for each of the subtrees that it is in */
    OWN_LINE, /* of the function's own file, by their Total */
} LineChoice;

/* A frame on the key's heaviest own line, over all paths. It needs no pass over them. */
uint32_t key_line_frame(const Result *result, Key key);
/* The heaviest path through that line. NO_PATH_FRAME if cancelled. */
PathFrame key_witness(const Result *result, Key key);

/* The subtrees are of one key. NO_PATH_FRAME if there are none. */
PathFrame heaviest_line(const Result *result, Subtrees subtrees, LineChoice choice);
