#include "model/query/result.h"

#include "model/profile/events.h"

void result_free(Result *result)
{
    if (!result)
        return;
    filter_free(&result->filter);
    free(result->paths);
    stack_costs_release(result->stack_costs);
    vec_free(&result->own_costs);
    vec_free(&result->splits);
    free(result->latest_splits);
    map_free(&result->earlier_splits);
    vec_free(&result->pieces.list);
    vec_free(&result->pieces.frames);
    arena_free(&result->folded_pieces);
    free(result->key_of_frame);
    free(result->source_of_key);
    free(result->entries);
    free(result->self_costs);
    free(result->total_costs);
    free(result->frame_uses);
    vec_free(&result->timeline);
    key_index_free(&result->leaves);
    key_index_free(&result->somewhere);
    vec_free(&result->expected_keys);
    free(result->heaviest_lines[0]);
    free(result->heaviest_lines[1]);
    free(result);
}

void key_index_free(KeyIndex *index)
{
    free(index->items);
    free(index->of_key);
    *index = (KeyIndex){0};
}

void path_list_steps(const Result *result, uint32_t path, OccurrenceVec *steps)
{
    steps->count = 0;
    foreach_step (step, path, result)
        vec_push(steps, step);
}

uint32_t steps_inside(const Result *result, Occurrence step)
{
    uint32_t count = 0;
    foreach_step_from (inner, step_towards(result, step, TOWARDS_CALLEES), TOWARDS_CALLEES, result)
        count++;
    return count;
}

Occurrence step_with_key(const Result *result, Occurrence start, Direction direction, Key key)
{
    while (start.step != NONE && step_key(result, start) != key)
        start = step_towards(result, start, direction);
    return start;
}

static size_t path_start_from(Occurrences all, size_t index)
{
    while (index < all.count && !starts_its_path(all, index))
        index++;
    return index;
}

Occurrences occurrences_part(Occurrences all, size_t first, size_t end)
{
    first = path_start_from(all, first);
    return all.count ? (Occurrences){all.items + first, path_start_from(all, end) - first} : all;
}

void result_explain_emptiness(const Result *result, Buffer *text)
{
    const Profile *profile = result->profile;
    if (result->emptied_by > STAGE_EVENT) {
        buffer_add(text, "no sample passes");
        query_spell(&result->query, result->emptied_by, text);
    } else if (profile->sample_rows.count) {
        buffer_printf(text, "the event %s has no samples", result_event(result)->name);
    } else if (profile_run(profile)->aux_kind) {
        buffer_printf(text, "the recording holds only undecoded AUX trace data (%s)", profile_run(profile)->aux_kind);
    } else {
        profile_explain_no_samples(profile, text);
    }
}
