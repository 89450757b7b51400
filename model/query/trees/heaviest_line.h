/* The source line that a row points at. */
#pragma once

#include "model/query/result.h"

typedef enum {
    ANY_LINE, /* and a path counts for each of the subtrees that it is in */
    OWN_LINE, /* of the function's own file, by their Total */
} LineChoice;

typedef struct {
    uint32_t frame; /* the first that is on it */
    uint32_t event; /* of those side by side, the one that decided */
} ChosenLine;

/* Its own line, over all paths. It needs no pass over them. */
ChosenLine heaviest_line_of_key(const Result *result, Key key);
/* They are of one key, which is no marker. */
ChosenLine heaviest_line_of_subtrees(const Result *result, Subtrees subtrees, LineChoice choice);
