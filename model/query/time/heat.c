#include "model/query/time/heat.h"

#include "base/sort.h"
#include "model/query/trees/key_search.h"

static bool is_mere_wait(const Result *result, const Sample *sample)
{
    return sample->wait && result_weighs_whole_lives(result);
}

/* 0 if it did not end before the recording did. */
static uint64_t wakeup_time(const Result *result, const Sample *sample)
{
    const uint64_t end = interval_time(sample->wait).end;
    return end < result_time_range(result).end ? end : 0;
}

static bool is_old(const Result *result, const Sample *sample)
{
    return result->series.is_diff &&
           thread_is_baseline(result->profile, &result->profile->threads.items[sample->thread]);
}

static void find_hot(Heat *heat)
{
    enum { ONE_IN = 20 };
    WordVec sorted = {0};
    for (uint32_t i = 0; i < heat->slices.count; i++) {
        heat->hottest = heat->weights[i] > heat->weights[heat->hottest] ? i : heat->hottest;
        if (heat->weights[i])
            vec_push(&sorted, heat->weights[i]);
    }
    sort_by_leading_key(sorted.items, sorted.count, sizeof(uint64_t));
    heat->hot = sorted.count ? sorted.items[sorted.count - 1 - sorted.count / ONE_IN] : 0;
    vec_free(&sorted);
}

void heat_measure(Heat *heat, const Result *result, Slices slices)
{
    heat_free(heat);
    heat->slices = slices;
    heat->weights = xcalloc(slices.count, sizeof(uint64_t));
    heat->has_wakeup = xcalloc(slices.count, sizeof(bool));
    const Range time = slices_all_time(slices);
    for (PassingSamples at = passing_near(result, time); passing_next(&at);) {
        if (is_old(result, &at.sample))
            continue;
        if (!is_mere_wait(result, &at.sample)) {
            foreach_slice_part (part, result, &at.sample, &slices)
                heat->weights[part.slice] += part.weight;
        } else if (range_holds(time, wakeup_time(result, &at.sample))) {
            heat->has_wakeup[slice_at(slices, wakeup_time(result, &at.sample))] = true;
        }
    }
    find_hot(heat);
    if (result_is_cancelled(result))
        heat_free(heat);
}

uint64_t heat_shortest_cell(const Result *result)
{
    enum { SAMPLES_IN_CELL = 4, LOOKED_AT = 256 };
    double sum = 0;
    size_t count = 0, seen = 0;
    for (PassingSamples at = passing_start(result); seen++ < LOOKED_AT && passing_next(&at);) {
        sum += at.sample.wait ? 0 : (double)period_in_time(result, &at);
        count += !at.sample.wait;
    }
    return count ? (uint64_t)fmin(SAMPLES_IN_CELL * sum / (double)count, 1e9) : 0;
}

void heat_free(Heat *heat)
{
    free(heat->weights);
    free(heat->has_wakeup);
    *heat = (Heat){0};
}

static HeatCell gather(const Result *result, Range time, bool of_wakeups)
{
    const Slices one = slices_across(time, 1);
    AUTO_FREE uint64_t *of_thread = xcalloc(result->profile->threads.count, sizeof *of_thread);
    HeatCell cell = {.busiest_thread = NONE};
    for (PassingSamples at = passing_near(result, time); passing_next(&at);) {
        const Sample *sample = &at.sample;
        if (is_mere_wait(result, sample) != of_wakeups || is_old(result, sample))
            continue;
        const uint64_t weight =
            of_wakeups ? range_holds(time, wakeup_time(result, sample)) : slice_part(result, sample, &one, NONE).weight;
        if (!weight)
            continue;
        vec_push(&cell.paths, (PathWeight){at.path, sample_state(sample), (double)weight});
        *(of_wakeups ? &cell.wakeups : &cell.weight) += weight;
        of_thread[sample->thread] += weight;
        if (cell.busiest_thread == NONE || of_thread[sample->thread] > of_thread[cell.busiest_thread])
            cell.busiest_thread = sample->thread;
    }
    return cell;
}

HeatCell heat_cell(const Result *result, Range time)
{
    const HeatCell cell = gather(result, time, false);
    return cell.weight ? cell : gather(result, time, true);
}

uint64_t heat_search(const Result *result, const bool *is_wanted, Range time, bool forward)
{
    AUTO_FREE Position *matches = find_furthest(result, is_wanted, TOWARDS_CALLERS);
    uint64_t found = 0, least_distance = UINT64_MAX;
    foreach_passing (at, result) {
        const uint64_t start = is_mere_wait(result, &at.sample) ? wakeup_time(result, &at.sample) : at.sample.time;
        /* What lies the other way wraps around to a great distance. */
        const uint64_t distance = forward ? start - time.end : time.start - 1 - start;
        if (matches[at.path] != NONE && time_is_real(start) && distance <= least_distance &&
            !is_old(result, &at.sample)) {
            found = start;
            least_distance = distance;
        }
    }
    return result_is_cancelled(result) ? 0 : found;
}
