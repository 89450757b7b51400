/* Cost per source line and per instruction. Each list is left empty if cancelled. */
#pragma once

#include "model/code/assembly.h"
#include "model/query/result.h"

typedef struct {
    uint32_t frame; /* one of those on the line, or in the instruction */
    Cost *self, *total;
    uint32_t first_inlined, inlined_count; /* in a file's list, the lines of the code that is inlined at this one */
} LineCost;

typedef struct {
    VEC(LineCost) lines;  /* each level sorted by file and line, or by address */
    uint32_t outer_count; /* the lines of the first level, which come first */
    VEC(Cost) selves;
    Cost *totals;
} LineCosts;

/* The Total of the lines in the inline chains of subtrees that have one key. Where paths are folded, all frames of that
 * key on their paths count. */
void lines_of_subtrees(const Result *result, Subtrees subtrees, LineCosts *costs);
/* The same for all frames that have the key. */
void lines_of_key(const Result *result, Key key, LineCosts *costs);
/* A file's lines over all paths, and below each the lines of what is inlined there, to any depth. */
void lines_of_source(const Result *result, uint32_t source, LineCosts *costs);
/* The instructions of a listing, over all paths. */
void lines_of_code(const Result *result, const Listing *listing, LineCosts *costs);
void line_costs_free(LineCosts *costs);

/* Among the first level. NULL if the line has no cost. */
const LineCost *lines_find(const Profile *profile, const LineCosts *costs, SourceLine line);

/* The location that most samples had just inside one of the addresses from `start` to `end` of a DSO. NONE if there is
 * none, or if cancelled. */
uint32_t heaviest_callee(const Result *result, uint32_t dso, uint64_t start, uint64_t end);
