#include "model/query/filter/passing.h"

PassingSamples passing_start(const Result *result)
{
    CHECK(result->profile->has & NEEDS_SINGLE_SAMPLES);
    const Range all = event_samples(result->profile, result->filter.event);
    const size_t first_wait = CLAMP(profile_first_wait(result->profile), all.start, all.end);
    return (PassingSamples){.result = result, .samples = {all.start, first_wait}, .waits = {first_wait, all.end}};
}

/* Each run is in time order by itself. This reaches from the first of them that has the time to the last. */
static Range narrow(const Profile *profile, Range rows, Range time)
{
    Range kept = {0};
    vec_foreach (run, &profile->in_time_order) {
        const Range part = range_common(*run, rows);
        if (range_length(part))
            kept = range_around(kept, (Range){profile_find_time(profile, part, time.start),
                                              profile_find_time(profile, part, time.end)});
    }
    return kept;
}

PassingSamples passing_near(const Result *result, Range time)
{
    const Profile *profile = result->profile;
    PassingSamples at = passing_start(result);
    at.samples = narrow(profile, at.samples, time);
    at.waits = narrow(profile, at.waits, (Range){time.start - MIN(time.start, profile->longest_wait), time.end});
    return at;
}

static bool is_earlier(const Profile *profile, size_t first, size_t second)
{
    const Sample a = profile_sample(profile, first), b = profile_sample(profile, second);
    const uint32_t a_run = profile->threads.items[a.thread].run, b_run = profile->threads.items[b.thread].run;
    return a_run != b_run ? a_run < b_run : a.time < b.time;
}

static inline __attribute__((always_inline)) void move_to(PassingSamples *at, size_t number)
{
    const Result *result = at->result;
    Sample sample = filter_sample(&result->filter, number);
    at->number = (uint32_t)number;
    at->path = result_path_of(result, &sample);
    sample.weight = filter_weight(&result->filter, &sample);
    at->sample = sample;
}

bool passing_next(PassingSamples *at)
{
    do {
        const bool has_sample = at->samples.start < at->samples.end, has_wait = at->waits.start < at->waits.end;
        if ((!has_sample && !has_wait) || result_is_cancelled(at->result))
            return false;
        bool takes_wait =
            has_wait && (!has_sample || is_earlier(at->result->profile, at->waits.start, at->samples.start));
        move_to(at, takes_wait ? at->waits.start++ : at->samples.start++);
    } while (at->path == NONE);
    return true;
}

PassingSamples passing_at(const Result *result, uint32_t number)
{
    PassingSamples at = {.result = result};
    move_to(&at, number);
    return at;
}

PassingSamples passing_in_turn(const Result *result, const IndexVec *numbers, size_t index)
{
    const size_t count = index % STACKS_IN_STEP ? 0 : MIN(numbers->count - index, STACKS_IN_STEP);
    const Path *paths[STACKS_IN_STEP];
    const Stack *stacks[STACKS_IN_STEP];
    for (size_t i = 0; i < count; i++)
        __builtin_prefetch(paths[i] = &result->paths.items[passing_at(result, numbers->items[index + i]).path]);
    for (size_t i = 0; i < count; i++)
        stacks[i] = paths[i]->stack;
    stacks_expect(stacks, count);
    return passing_at(result, numbers->items[index]);
}
