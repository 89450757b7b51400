/* Which placements of a dump, or lines of a map, cover a runtime address. It answers in logarithmic time however often
 * they overlap. */
#pragma once

#include "symbols/jit_dump.h"

/* A segment tree whose leaves are the ranges between edges. Each node lists, in time order, the placements that
 * cover all of it but not all of its parent. */
typedef struct {
    const JitPlacement *placements;
    VEC(struct { uint64_t address; }) edges;
    uint32_t *list_starts; /* by node, and one more */
    uint32_t *lists;
    bool *has_several_names; /* by node */
} JitTimeline;

typedef struct {
    uint64_t first, last; /* the addresses that have this same answer */
    uint32_t count;
    uint32_t earliest, latest; /* or NONE; `latest` is among the first `placed` */
    bool has_several_names;
} JitCoverage;

JitTimeline jit_timeline_new(const JitPlacements *placements);
JitCoverage jit_timeline_find(const JitTimeline *timeline, uint64_t address, uint32_t placed);
void jit_timeline_free(JitTimeline *timeline);
