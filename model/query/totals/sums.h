/* Self and Total of rows, such as functions or lines. A row counts a path once, however often it is on it. */
#pragma once

#include "model/query/result.h"

typedef struct {
    size_t rows;
    Cost *self, *total;
    RunningCosts running;
    uint32_t *counted; /* for each row, the end of the paths that its Total has */
} Sums;

Sums sums_new(const Result *result, size_t rows);
void sums_free(Sums *sums);

/* Subtrees must come in order. It has no branch, as no predictor knows which of them lie within others. */
static inline void sums_add_total(const Sums *sums, uint32_t row, const Subtree *subtree)
{
    uint32_t first = MAX(subtree->at.path, sums->counted[row]), end = MAX(subtree->end, first);
    sums->counted[row] = end;
    cost_add_paths(sums->running, sums->total + (size_t)row * sums->running.width, first, end);
}

/* The same for many, each to the row of its frame. */
void sums_add_totals(const Sums *sums, const uint32_t *row_of_frame, Subtrees subtrees);

static inline void sums_add_self(const Sums *sums, uint32_t row, uint32_t path)
{
    cost_add_paths(sums->running, sums->self + (size_t)row * sums->running.width, path, path + 1);
}

/* Adds subtrees to the rows that they count for. Any thread may call it, each with sums of its own. */
typedef void RowCounter(const void *context, const Sums *sums, Subtrees subtrees);

/* Over all paths. Of no use after a cancel. */
Sums sum_rows(const Result *result, PathWalk walk, size_t rows, RowCounter *count, const void *context);
