/* Finds the things of one result in a result of another profile of the same program, as the browser must when a stream
 * has moved on. Usually the numbers have stayed, and only a way through the tree may be gone. After a compaction or a
 * reload, all goes by name. NONE stands for what is gone. */
#pragma once

#include "model/query/selection.h"

typedef struct {
    const Result *old, *new;
    bool keeps_numbers;    /* except those of made-up frames, which follow the others */
    Map first_frames;      /* of the new profile, by their function's identity */
    uint32_t *next_frames; /* with the same identity */
} Counterparts;

/* Both results must be of the same query. */
Counterparts counterparts_new(const Result *old, const Result *new, bool keeps_numbers);
void counterparts_free(Counterparts *counterparts);

uint32_t counterpart_dso(const Counterparts *counterparts, uint32_t dso);
/* If that very frame is gone, another of its function. */
uint32_t counterpart_frame(const Counterparts *counterparts, uint32_t frame);
SourceLine counterpart_line(const Counterparts *counterparts, SourceLine line);

typedef enum {
    ROUTE_IGNORED,   /* only the function is sought, which is quick */
    ROUTE_PREFERRED, /* if the way to it is gone, the function by another way */
    ROUTE_REQUIRED,  /* if the way to it is gone, the last function of that way that is left */
} RouteNeed;

Selection counterpart_selection(const Counterparts *counterparts, Selection selection, RouteNeed need);
