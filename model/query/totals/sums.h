/* The Total of rows, such as functions or lines. A row counts a path once, however often it is on it. */
#pragma once

#include "model/query/result.h"

typedef struct {
    Cost *totals;
    RunningCosts running;
    uint32_t *counted; /* for each row, the end of the paths that its Total has */
} Sums;

Sums sums_new(RunningCosts running, size_t rows);
/* Returns the totals, and frees the rest. */
Cost *sums_finish(Sums *sums);

/* Subtrees must come in order. */
static inline void sums_add(const Sums *sums, uint32_t row, const Subtree *subtree)
{
    const uint32_t first = MAX(subtree->at.path, sums->counted[row]);
    if (first >= subtree->end)
        return;
    sums->counted[row] = subtree->end;
    cost_add_paths(sums->running, sums->totals + (size_t)row * sums->running.width, first, subtree->end);
}

/* Appends the rows that a frame counts for. */
typedef void RowLister(void *context, uint32_t frame, IndexVec *rows);

/* The ways in which a frame was met. */
enum { MET_AT_ALL = 1, MET_WITH_CALLER = 2 };

typedef struct {
    const PathTable *paths;
    RunningCosts running;
    RowLister *list_rows;
    void *context;
    size_t least_rows;
    _Atomic uint8_t *ways; /* if not NULL, it gets those of each frame that counts for a row */
} RowCounting;

/* The totals over all paths, up to the highest row that is listed. In new memory, and of no use after a cancel. */
Cost *sum_rows(const Analysis *analysis, const RowCounting *counting);
