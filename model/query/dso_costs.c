#include "model/query/dso_costs.h"

#include "base/text.h"

static int compare_costs(const void *left, const void *right, void *context)
{
    const DsoCost *a = left, *b = right;
    const Dso *dsos = ((const Profile *)context)->dsos.items;
    int order = COMPARE(cost_size(&b->self), cost_size(&a->self));
    order = order ? order : COMPARE(cost_size(&b->total), cost_size(&a->total));
    order = order ? order : text_compare(dsos[a->dso].path, dsos[b->dso].path);
    return order ? order : COMPARE(a->dso, b->dso);
}

void dso_costs(const Result *result, DsoCosts *costs)
{
    Profile *profile = result->profile;
    AUTO_FREE DsoCost *all = xcalloc(profile->dsos.count, sizeof *all);
    AUTO_FREE uint32_t *last_path = indices_new(profile->dsos.count);
    for (uint32_t i = 0; i < result->paths.count; i++) {
        const Path *path = &result->paths.items[i];
        for (uint32_t step = 0; step < path->length; step++) {
            uint32_t dso = dso_family(profile, frame_location(profile, path_frame(result, path, step))->dso);
            if (!step)
                cost_add(&all[dso].self, &path->cost);
            if (last_path[dso] != i)
                cost_add(&all[dso].total, &path->cost);
            last_path[dso] = i;
        }
    }
    vec_foreach (location, &profile->locations)
        *(location->symbol ? &all[location->dso].has_named_code : &all[location->dso].has_unnamed_code) = true;
    for (uint32_t dso = 0; dso < profile->dsos.count; dso++) {
        all[dso].dso = dso;
        if (last_path[dso] != NONE)
            vec_push(costs, all[dso]);
    }
    vec_sort_with(costs, compare_costs, profile);
}
