#include "model/query/totals/dso_costs.h"

#include "base/text.h"
#include "model/query/paths/recursion.h"

static int compare_costs(const void *left, const void *right, void *context)
{
    const DsoCost *a = left, *b = right;
    const Result *result = context;
    const Dso *dsos = result->profile->dsos.items;
    int order = cost_compare(&result->series, a->self, b->self);
    order = order ? order : cost_compare(&result->series, a->total, b->total);
    order = order ? order : text_compare(dsos[a->dso].path, dsos[b->dso].path);
    return order ? order : COMPARE(a->dso, b->dso);
}

typedef struct {
    const PathTable *paths;
    const uint32_t *dso_of_frame;
} DsoCounter;

static void count_dsos(const void *context, const Sums *sums, Subtrees subtrees)
{
    const DsoCounter *counter = context;
    vec_foreach (subtree, &subtrees) {
        sums_add_total(sums, counter->dso_of_frame[subtree->at.frame], subtree);
        if (path_frame_is_leaf(counter->paths, subtree->at))
            sums_add_self(sums, counter->dso_of_frame[subtree->at.frame], subtree->at.path);
    }
}

void dso_costs(const Result *result, DsoCosts *costs)
{
    const Profile *profile = result->profile;
    const SeriesList *series = &result->series;
    AUTO_FREE uint32_t *dso_of_frame = indices_new(profile->frames.count);
    for (uint32_t frame = 0; frame < profile->frames.count; frame++)
        dso_of_frame[frame] = frame_dso(profile, frame)->family;
    costs->sums = sum_rows(result, (PathWalk){&result->unfolded, .skips_recursion = true}, profile->dsos.count,
                           count_dsos, &(DsoCounter){&result->unfolded, dso_of_frame});

    AUTO_FREE DsoCost *all = xcalloc(profile->dsos.count, sizeof *all);
    for (uint32_t dso = 0; dso < profile->dsos.count; dso++)
        all[dso] =
            (DsoCost){dso, cost_row(series, costs->sums.self, dso), .total = cost_row(series, costs->sums.total, dso)};
    vec_foreach (location, &profile->locations)
        *(location->symbol ? &all[location->dso].has_named_code : &all[location->dso].has_unnamed_code) = true;
    for (uint32_t dso = 0; dso < profile->dsos.count && !result_is_cancelled(result); dso++)
        if (!cost_is_empty(series, all[dso].total))
            vec_push(&costs->dsos, all[dso]);
    costs->dsos.count = result_is_cancelled(result) ? 0 : costs->dsos.count;
    vec_sort_with(&costs->dsos, compare_costs, (void *)result);
}

void dso_costs_free(DsoCosts *costs)
{
    vec_free(&costs->dsos);
    sums_free(&costs->sums);
}
