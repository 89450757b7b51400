#include "model/query/timeline.h"

static double slices_a_nanosecond(const Profile *profile, size_t slice_count)
{
    return (double)slice_count / ((double)(profile->end_time - profile->start_time) + 1);
}

uint32_t slice_of(const Profile *profile, const Sample *sample, size_t slice_count)
{
    uint64_t elapsed = CLAMP(sample->time, profile->start_time, profile->end_time) - profile->start_time;
    return (uint32_t)MIN((size_t)((double)elapsed * slices_a_nanosecond(profile, slice_count)), slice_count - 1);
}

double slice_start(const Profile *profile, size_t slice, size_t slice_count)
{
    return (double)slice / slices_a_nanosecond(profile, slice_count) / 1e9;
}

/* The cursor asks at every move, and there are far fewer bursts than samples. */
static void build_timeline(Result *result, size_t slice_count)
{
    AUTO_FREE uint32_t *latest_of_path = indices_new(result->paths.count);
    result->timeline.count = 0;
    foreach_passing_sample (sample, path, result) {
        uint32_t *latest = &latest_of_path[path], slice = slice_of(result->profile, sample, slice_count);
        if (*latest == NONE || result->timeline.items[*latest].slice != slice) {
            *latest = vec_next_index(&result->timeline);
            vec_push(&result->timeline, (Burst){path, slice, 0});
        }
        result->timeline.items[*latest].weight += sample->period;
    }
    result->timeline_slices = result_is_cancelled(result) ? 0 : slice_count;
}

static bool *choose_paths(const Result *result, Occurrences steps)
{
    bool *is_chosen = xcalloc(result->paths.count, sizeof(bool));
    foreach_until_cancelled (step, &steps, result)
        is_chosen[step->path] = true;
    return is_chosen;
}

bool timeline_of_steps(Result *result, Occurrences steps, size_t slice_count, uint64_t *slices)
{
    if (result->timeline_slices != slice_count)
        build_timeline(result, slice_count);
    AUTO_FREE bool *is_chosen = choose_paths(result, steps);
    if (result_is_cancelled(result))
        return false;
    vec_foreach (burst, &result->timeline)
        slices[burst->slice] += burst->weight * is_chosen[burst->path];
    return true;
}

uint32_t busiest_thread(const Result *result, Occurrences steps)
{
    AUTO_FREE bool *is_chosen = choose_paths(result, steps);
    AUTO_FREE uint64_t *weights = xcalloc(result->profile->threads.count, sizeof *weights);
    uint32_t best = NONE;
    foreach_passing_sample (sample, path, result) {
        if (!is_chosen[path])
            continue;
        weights[sample->thread] += sample->period;
        best = best == NONE || weights[sample->thread] > weights[best] ? sample->thread : best;
    }
    return result_is_cancelled(result) ? NONE : best;
}
