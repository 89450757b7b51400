#include "model/query/totals/sums.h"

#include "model/query/parts.h"
#include "model/query/paths/branches.h"

Sums sums_new(RunningCosts running, size_t rows)
{
    return (Sums){xcalloc(rows * running.width, sizeof(Cost)), running, xcalloc(rows, sizeof(uint32_t))};
}

Cost *sums_finish(Sums *sums)
{
    free(sums->counted);
    return sums->totals;
}

typedef struct {
    uint32_t counted; /* the end of the paths for which all its rows have counted it; NONE if it has no rows */
    uint32_t first_row;
} LocationRows;

/* The whole, or one part of it. */
typedef struct {
    RowCounting counting;
    Cancel *cancel;
    size_t row_count;
    IndexVec rows;
    uint32_t *first_of_frame; /* among those, for each frame that is shown, and one more */
    LocationRows *locations;  /* for each, and one more */
    Sums sums;
} SumJob;

static void list_rows(SumJob *job)
{
    const PathTable *paths = job->counting.paths;
    job->first_of_frame = xcalloc(shown_total(paths) + 1, sizeof(uint32_t));
    job->locations = xcalloc(paths->location_count + 1, sizeof(LocationRows));
    for (uint32_t location = 0; location < paths->location_count && !is_cancelled(job->cancel); location++) {
        for (uint32_t i = paths->first_shown[location]; i < paths->first_shown[location + 1]; i++) {
            job->counting.list_rows(job->counting.context, paths->shown_frames[i], &job->rows);
            job->first_of_frame[i + 1] = vec_next_index(&job->rows);
        }
        job->locations[location].counted = job->locations[location].first_row == job->rows.count ? NONE : 0;
        job->locations[location + 1].first_row = vec_next_index(&job->rows);
    }
    job->row_count = job->counting.least_rows;
    vec_foreach (row, &job->rows)
        job->row_count = MAX(job->row_count, *row + (size_t)1);
}

static inline void note_ways(const SumJob *job, uint32_t shown, uint8_t ways)
{
    _Atomic uint8_t *known = job->counting.ways ? &job->counting.ways[job->counting.paths->shown_frames[shown]] : NULL;
    if (known && ways & ~atomic_load_explicit(known, memory_order_relaxed))
        *known |= ways;
}

/* The frames of one of a branch's locations, up to the index `last`. */
static void count_frames(const SumJob *job, const PathBranch *branch, const uint32_t *location, uint32_t last)
{
    if (job->locations[*location].counted > branch->path)
        return;
    const uint32_t *shown = &job->counting.paths->first_shown[*location];
    const bool is_first = location == branch->locations;
    const uint32_t first = shown[0] + (is_first ? position_index(branch->first) : 0),
                   end = MIN(shown[0] + last + 1, shown[1]);
    for (uint32_t i = first; i < end; i++)
        note_ways(job, i, i == first && is_first && branch->is_start ? MET_AT_ALL : MET_AT_ALL | MET_WITH_CALLER);
    for (uint32_t i = job->first_of_frame[MIN(first, end)]; i < job->first_of_frame[end]; i++)
        sums_add(&job->sums, job->rows.items[i], &(Subtree){.at.path = branch->path, .end = branch->end});
}

/* The hottest loop of a query. What it reads must fit into registers. */
static inline __attribute__((always_inline)) void count_locations(const SumJob *job, uint32_t width,
                                                                  const PathBranch *branch, const uint32_t *location,
                                                                  const uint32_t *limit)
{
    const uint32_t path = branch->path, end = branch->end, *rows = job->rows.items;
    LocationRows *locations = job->locations;
    uint32_t *counted = job->sums.counted;
    Cost *totals = job->sums.totals, cost[MOST_SERIES];
    for (uint32_t i = 0; i < width; i++)
        cost[i] = cost_between((RunningCosts){job->sums.running.before + i, width}, path, end);
    for (; location < limit; location++) {
        LocationRows *own = &locations[*location];
        if (own->counted > path)
            continue;
        own->counted = end;
        const uint32_t *row = rows + own->first_row, *row_end = rows + own[1].first_row;
        do {
            const size_t number = *row;
            if (counted[number] > path)
                continue;
            counted[number] = end;
            for (uint32_t i = 0; i < width; i++)
                cost_add_one(&totals[number * width + i], &cost[i]);
        } while (++row < row_end);
    }
}

/* A location that shows in part stands for no other. Nor does a path's first, as its repeats have callers. */
static void count_branches(void *context, PathBranches branches)
{
    const SumJob *job = context;
    vec_foreach (branch, &branches) {
        const uint32_t *first = branch->locations, *last = first + branch_levels(branch) - 1,
                       last_index = position_index(branch->last);
        if (branch->is_start || position_index(branch->first)) {
            count_frames(job, branch, first, first == last ? last_index : LIMIT_INLINE_DEPTH);
            first++;
        }
        const bool ends_in_part = first <= last && last_index + 1 < shown_count(job->counting.paths, *last);
        const uint32_t width = job->sums.running.width, *limit = last + !ends_in_part;
        /* The compiler makes tighter loops for the usual numbers of series. */
        if (width == 1)
            count_locations(job, 1, branch, first, limit);
        else if (width == SIDES)
            count_locations(job, SIDES, branch, first, limit);
        else
            count_locations(job, width, branch, first, limit);
        if (ends_in_part)
            count_frames(job, branch, last, last_index);
    }
}

static void *sum_part(void *context, uint32_t first, uint32_t end)
{
    SumJob part = *(const SumJob *)context;
    const PathTable *paths = part.counting.paths;
    part.sums = sums_new(part.counting.running, part.row_count);
    part.locations = xmemdup(part.locations, (paths->location_count + 1) * sizeof(LocationRows));
    walk_branches(paths, first, end, part.cancel, count_branches, &part);
    for (uint32_t location = 0; part.counting.ways && location < paths->location_count; location++)
        if (part.locations[location].counted && part.locations[location].counted != NONE)
            for (uint32_t i = paths->first_shown[location]; i < paths->first_shown[location + 1]; i++)
                note_ways(&part, i, MET_AT_ALL | MET_WITH_CALLER);
    free(part.locations);
    return sums_finish(&part.sums);
}

static void take_part(void *context, void *found)
{
    const SumJob *whole = context;
    AUTO_FREE Cost *totals = found;
    for (size_t i = 0; i < whole->row_count * whole->counting.running.width; i++)
        cost_add_one(&whole->sums.totals[i], &totals[i]);
}

Cost *sum_rows(const Analysis *analysis, const RowCounting *counting)
{
    SumJob whole = {*counting, .cancel = analysis->cancel};
    list_rows(&whole);
    whole.sums = sums_new(counting->running, whole.row_count);
    work_in_parts(analysis, counting->paths->count,
                  counting->paths->location_count / 4 + whole.row_count * counting->running.width, sum_part, take_part,
                  &whole);
    vec_free(&whole.rows);
    free(whole.first_of_frame);
    free(whole.locations);
    return sums_finish(&whole.sums);
}
