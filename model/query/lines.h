/* Cost per source line and per instruction. */
#pragma once

#include "model/query/result.h"

typedef struct {
    uint32_t frame; /* one of those on the line, or at the address */
    Cost self, total;
    bool has_inlined_code;
} LineCost;

/* Sorted by file and line, or by address. */
typedef VEC(LineCost) LineCosts;

/* The lines of the steps' inline chains. Total is what passes through each. */
void lines_of_occurrences(const Result *result, Occurrences steps, LineCosts *lines);

/* The lines, or addresses, of some frames of inline chains, over all paths. */
void lines_of_frames(const Result *result, const IndexVec *frames, bool by_address, LineCosts *lines);

/* These append the frames that lie in a file; that are inlined at one line of `frames`; that host a symbol's code. */
void frames_in_source(const Profile *profile, uint32_t source, IndexVec *frames);
void frames_inlined_at(const Profile *profile, const IndexVec *frames, uint32_t source, uint32_t line, IndexVec *inner);
void frames_in_symbol(const Profile *profile, const Location *location, IndexVec *frames);

/* NULL if the line has no cost. */
const LineCost *lines_find(const Profile *profile, const LineCosts *lines, uint32_t source, uint32_t line);
