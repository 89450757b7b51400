#include "model/query/totals/dso_costs.h"

#include "base/text.h"
#include "model/query/totals/sums.h"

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

static void list_dso(void *profile, uint32_t frame, IndexVec *rows)
{
    vec_push(rows, frame_dso(profile, frame)->family);
}

void dso_costs(const Result *result, DsoCosts *costs)
{
    const Profile *profile = result->profile;
    const SeriesList *series = &result->series;
    costs->totals = sum_rows(result->analysis, &(RowCounting){&result->unfolded, result->running, list_dso,
                                                              (void *)profile, .least_rows = profile->dsos.count});
    costs->selves = costs_new(series, profile->dsos.count);
    for (uint32_t frame = 0; frame < profile->frames.count; frame++)
        cost_add(series, cost_row(series, costs->selves, frame_dso(profile, frame)->family), frame_self(result, frame));

    AUTO_FREE DsoCost *all = xcalloc(profile->dsos.count, sizeof *all);
    for (uint32_t dso = 0; dso < profile->dsos.count; dso++)
        all[dso] = (DsoCost){dso, cost_row(series, costs->selves, dso), .total = cost_row(series, costs->totals, dso)};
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
    free(costs->selves);
    free(costs->totals);
}
