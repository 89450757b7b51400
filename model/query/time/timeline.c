#include "model/query/time/timeline.h"

#include "base/sort.h"

bool timeline_cut(Timeline *timeline, const Result *result, Slices slices, const uint32_t *row_of_thread,
                  size_t row_count)
{
    timeline->weights.count = timeline->peak = 0;
    AUTO_FREE uint32_t *latest_weights = indices_new(row_count * STATES);
    for (PassingSamples at = passing_near(result, slices_all_time(slices)); passing_next(&at);) {
        const uint32_t row = row_of_thread ? row_of_thread[at.sample.thread] : at.path;
        const State state = counted_state(result, &at.sample);
        uint32_t *latest = &latest_weights[(size_t)row * STATES + state];
        foreach_slice_part (part, result, &at.sample, &slices) {
            if (*latest == NONE || timeline->weights.items[*latest].slice != part.slice) {
                *latest = vec_next_index(&timeline->weights);
                vec_push(&timeline->weights, (SliceWeight){row, 0, part.slice, state});
            }
            timeline->weights.items[*latest].weight += part.weight;
            timeline->peak = MAX(timeline->peak, timeline->weights.items[*latest].weight);
        }
    }
    if (row_of_thread)
        sort_by_leading_key(timeline->weights.items, timeline->weights.count, sizeof(SliceWeight));
    timeline->slices = result_is_cancelled(result) ? (Slices){0} : slices;
    return timeline->slices.count;
}

void timeline_free(Timeline *timeline)
{
    vec_free(&timeline->weights);
    *timeline = (Timeline){0};
}

void timeline_add_rows(const Timeline *timeline, uint32_t first, uint32_t end, StateWeights *slices)
{
    const SliceWeight *weights = timeline->weights.items;
    for (size_t i = vec_count_up_to(&timeline->weights, row, end - 1); i-- && weights[i].row >= first;)
        slices[weights[i].slice].in[weights[i].state] += weights[i].weight;
}

void timeline_add_chosen(const Timeline *timeline, const bool *is_chosen, uint64_t *slices)
{
    vec_foreach (part, &timeline->weights)
        slices[part->slice] += part->weight * is_chosen[part->row];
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
    AUTO_FREE bool *is_listed = xcalloc(all->all.count, sizeof(bool));
    for (size_t i = 0; i < profile->waits.count && !result_is_cancelled(result); i++) {
        const Sample wait = profile_sample(profile, profile_first_wait(profile) + i);
        uint32_t waiter = all->of_wait[i], path = is_listed[waiter] ? NONE : result_path_of(result, &wait);
        if (path != NONE && is_chosen[path]) {
            is_listed[waiter] = true;
            vec_push(waiters, waiter);
        }
    }
}
