#include "model/query/result.h"

#include "model/profile/events.h"

const Result *result_shown_as(const Result *result, const Query *query)
{
    Result *copy = xmemdup(result, sizeof *result);
    copy->first->sharers++;
    copy->query = *query;
    return copy;
}

void result_free(const Result *finished)
{
    Result *result = finished ? finished->first : NULL;
    if (finished != result)
        free((void *)finished);
    if (!result || --result->sharers)
        return;
    filter_free(&result->filter);
    groups_free(&result->groups);
    if (result_is_folded(result))
        path_table_free(&result->unfolded);
    path_table_free(&result->paths);
    free(result->path_of_group);
    free(result->running.before);
    free(result->key_of_frame);
    free(result->source_of_key);
    free(result->entries);
    free(result->self_costs);
    free(result->total_costs);
    free(result->frame_selves);
    free(result->line_frames);
    free(result->line_of_frame);
    free(result->next_leaves);
    free(result->is_on_a_path);
    free(result);
}

RunningCosts running_costs_of(const Result *result, const bool *is_chosen)
{
    const SeriesList *series = &result->series;
    Cost *before = costs_new(series, result->paths.count + 1);
    for (uint32_t path = 0; path < result->paths.count; path++) {
        Cost *after =
            memcpy(cost_row(series, before, path + 1), cost_row(series, before, path), series->count * sizeof(Cost));
        cost_add_paths(result->running, after, path, path + is_chosen[path]);
    }
    return (RunningCosts){before, series->count};
}

void result_explain_emptiness(const Result *result, Buffer *text)
{
    const Profile *profile = result->profile;
    if (result->filter.is_of_wakers_time && !result->all->count) {
        buffer_add(text, "no recorded thread ended any of the waits that are chosen, or it left no sample in them");
    } else if (result->emptied_by > STAGE_EVENT) {
        buffer_add(text, "no sample passes");
        query_spell(&result->query, result->emptied_by, text);
    } else if (profile->sample_count) {
        buffer_printf(text, "the event %s has no samples", result_event(result)->name);
    } else if (profile_run(profile)->aux_kind) {
        buffer_printf(text, "the recording holds only undecoded AUX trace data (%s)", profile_run(profile)->aux_kind);
    } else {
        profile_explain_no_samples(profile, text);
    }
}
