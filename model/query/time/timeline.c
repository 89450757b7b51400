#include "model/query/time/timeline.h"

#include "model/profile/events.h"

static void build_timeline(Timeline *timeline, const Result *result, size_t slice_count)
{
    AUTO_FREE uint32_t *latest_of_path = indices_new(result->paths.count);
    const Slices slices = slices_across(result_time(result), slice_count);
    timeline->weights.count = 0;
    foreach_passing (at, result) {
        foreach_slice_part (part, result, &at.sample, &slices) {
            uint32_t *latest = &latest_of_path[at.path];
            if (*latest == NONE || timeline->weights.items[*latest].slice != part.slice) {
                *latest = vec_next_index(&timeline->weights);
                vec_push(&timeline->weights, (SliceWeight){at.path, part.slice, 0});
            }
            timeline->weights.items[*latest].weight += part.weight;
        }
    }
    timeline->slice_count = result_is_cancelled(result) ? 0 : slice_count;
}

bool timeline_of_paths(Timeline *timeline, const Result *result, const bool *is_chosen, size_t slice_count,
                       uint64_t *slices)
{
    if (timeline->slice_count != slice_count)
        build_timeline(timeline, result, slice_count);
    if (result_is_cancelled(result))
        return false;
    vec_foreach (part, &timeline->weights)
        slices[part->slice] += part->weight * is_chosen[part->row];
    return true;
}

void timeline_free(Timeline *timeline)
{
    vec_free(&timeline->weights);
    timeline->slice_count = 0;
}

uint32_t busiest_thread(const Result *result, const bool *is_chosen)
{
    AUTO_FREE uint64_t *weights = xcalloc(result->profile->threads.count, sizeof *weights);
    uint32_t best = NONE;
    foreach_passing (at, result) {
        if (!is_chosen[at.path])
            continue;
        weights[at.sample.thread] += at.sample.weight;
        best = best == NONE || weights[at.sample.thread] > weights[best] ? at.sample.thread : best;
    }
    return result_is_cancelled(result) ? NONE : best;
}

void waiters_on_paths(const Result *result, const bool *is_chosen, WordVec *waiters)
{
    const Profile *profile = result->profile;
    const Waiters *all = analysis_waiters(result->analysis);
    AUTO_FREE bool *is_listed = xcalloc(all->first_waits.count, sizeof(bool));
    for (size_t i = 0; i < profile->waits.count && !result_is_cancelled(result); i++) {
        const Sample wait = profile_sample(profile, profile_first_wait(profile) + i);
        uint32_t waiter = all->of_wait[i], path = is_listed[waiter] ? NONE : result_path_of(result, &wait);
        if (path != NONE && is_chosen[path]) {
            is_listed[waiter] = true;
            vec_push(waiters, waiter);
        }
    }
}
