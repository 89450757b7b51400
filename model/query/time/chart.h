/* A flame chart: for each slice of a track's time, the stack that took more than half of it. Neighbours that agree from
 * the root down to a level form a box there. */
#pragma once

#include "model/query/time/track.h"
#include "model/query/trees/tree.h"

typedef struct {
    uint32_t first_level, depth;
    uint32_t shared; /* the levels that it has in common with the column before it */
    bool is_mixed;   /* below its last level are callees, none of which took half */
    StateWeights weights;
} ChartColumn;

typedef struct {
    Slices slices;
    uint32_t most_levels;
    ChartColumn *columns;
    StackLevels levels;
} Chart;

/* Replaces what it held. */
void chart_lay_out(Chart *chart, const Result *result, const Track *track, Slices slices, uint32_t most_levels);
void chart_free(Chart *chart);

typedef struct {
    uint32_t first, last; /* columns */
    uint32_t level;
} ChartBox;

/* The column must reach that level. */
ChartBox chart_box_at(const Chart *chart, uint32_t column, uint32_t level);

static inline const StackLevel *chart_level(const Chart *chart, uint32_t column, uint32_t level)
{
    return &chart->levels.items[chart->columns[column].first_level + level];
}

/* How many levels nearly all columns have in common. */
uint32_t chart_trunk(const Chart *chart);

/* Its node in a tree from the roots; for a wait, that of its leaf. NONE if cancelled. */
NodeId chart_box_node(const Chart *chart, ChartBox box, Tree *tree);

/* The samples that a box stands for, with all of their time and weight. */
typedef struct {
    Range time;
    uint64_t weight;
    size_t count;
    uint64_t all_weight; /* with the others in that time */
} BoxSamples;

BoxSamples chart_box_samples(const Chart *chart, ChartBox box, const Track *track, Tree *tree);

/* The next or previous run of samples that have one of the keys, after the one at that time and wrapping around. */
typedef struct {
    Range time; /* empty if there is none, or if cancelled */
    uint32_t level;
    Key key;
} ChartMatch;

ChartMatch chart_search(const Result *result, const Track *track, const bool *is_wanted, uint64_t from, bool forward,
                        bool may_stay);
