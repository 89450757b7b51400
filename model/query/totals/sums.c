#include "model/query/totals/sums.h"

#include "model/query/parts.h"

Sums sums_new(const Result *result, size_t rows)
{
    return (Sums){rows, costs_new(&result->series, rows), costs_new(&result->series, rows), result->running,
                  xcalloc(rows, sizeof(uint32_t))};
}

void sums_free(Sums *sums)
{
    free(sums->self);
    free(sums->total);
    free(sums->counted);
}

static inline __attribute__((always_inline)) void add_totals(Sums sums, uint32_t width, const uint32_t *row_of_frame,
                                                             Subtrees subtrees)
{
    sums.running.width = width;
    vec_foreach (subtree, &subtrees)
        sums_add_total(&sums, row_of_frame[subtree->at.frame], subtree);
}

/* The compiler makes a tighter loop for the usual single series. */
void sums_add_totals(const Sums *sums, const uint32_t *row_of_frame, Subtrees subtrees)
{
    if (sums->running.width == 1)
        add_totals(*sums, 1, row_of_frame, subtrees);
    else
        add_totals(*sums, sums->running.width, row_of_frame, subtrees);
}

/* The whole, or one part of it. */
typedef struct {
    const Result *result;
    PathWalk walk;
    RowCounter *count;
    const void *context;
    Sums sums;
} SumJob;

static void count_subtrees(void *context, Subtrees subtrees)
{
    const SumJob *part = context;
    part->count(part->context, &part->sums, subtrees);
}

static void *sum_part(void *context, uint32_t first, uint32_t end)
{
    SumJob *part = xmemdup(context, sizeof *part);
    part->sums = sums_new(part->result, part->sums.rows);
    walk_paths(&part->walk, first, end, count_subtrees, part);
    return part;
}

static void take_part(void *context, void *found)
{
    const Sums *whole = &((const SumJob *)context)->sums;
    AUTO_FREE SumJob *part = found;
    for (size_t i = 0; i < whole->rows * whole->running.width; i++) {
        cost_add_one(&whole->self[i], &part->sums.self[i]);
        cost_add_one(&whole->total[i], &part->sums.total[i]);
    }
    sums_free(&part->sums);
}

Sums sum_rows(const Result *result, PathWalk walk, size_t rows, RowCounter *count, const void *context)
{
    walk.cancel = result->analysis->cancel;
    SumJob whole = {result, walk, count, context, sums_new(result, rows)};
    work_in_parts(result->analysis, result->paths.count, walk.paths->location_count / 8 + rows * result->series.count,
                  sum_part, take_part, &whole);
    return whole.sums;
}
