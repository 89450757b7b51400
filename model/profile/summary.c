#include "model/profile/summary.h"

#include "base/sort.h"
#include "model/profile/events.h"

#include "model/profile/id_uses.h"

static uint32_t run_of_row(const Profile *profile, size_t number)
{
    return profile->threads.items[profile_sample(profile, number).thread].run;
}

/* Appends the rows of each run, in numbers of samples. */
static void cut_into_runs(Profile *profile, Range table)
{
    for (size_t start = table.start, end; start < table.end; start = end) {
        end = profile->runs.count == 1 ? table.end : start + 1;
        while (end < table.end && run_of_row(profile, end) == run_of_row(profile, start))
            end++;
        vec_push(&profile->in_time_order, (Range){start, end});
    }
}

static void put_in_time_order(Profile *profile, bool are_recorded_sorted)
{
    const size_t derived = profile->samples.count, waits = profile_first_wait(profile), count = profile->waits.count;
    profile->in_time_order.count = 0;
    cut_into_runs(profile, (Range){0, derived});
    cut_into_runs(profile, (Range){derived, waits});
    cut_into_runs(profile, (Range){waits, waits + count});
    for (size_t i = 0, cuts = profile->in_time_order.count; i < cuts && (profile->has & NEEDS_SINGLE_SAMPLES); i++) {
        const Range rows = profile->in_time_order.items[i];
        if (rows.start < derived && are_recorded_sorted)
            continue;
        if (rows.start < derived)
            samples_sort(&profile->samples, rows);
        else if (rows.start < waits)
            samples_sort(&profile->derived, (Range){rows.start - derived, rows.end - derived});
        else
            sort_by_leading_key(profile->waits.items + (rows.start - waits), rows.end - rows.start, sizeof(Interval));
    }
    for (size_t i = 0, cuts = profile->in_time_order.count; i < cuts && profile->sample_count > waits + count; i++) {
        const Range rows = profile->in_time_order.items[i];
        if (rows.start >= waits)
            vec_push(&profile->in_time_order, (Range){rows.start + count, rows.end + count});
    }
}

static void number_samples(Profile *profile)
{
    size_t count = profile_first_wait(profile);
    for (size_t i = 0; i < ARRAY_LENGTH(profile->wait_events); i++) {
        uint32_t event = profile_event_derived_as(profile, i ? DERIVED_WOKEN_BY : DERIVED_OFF_CPU);
        profile->wait_events[i] = (uint16_t)event;
        count += event == NONE ? 0 : profile->waits.count;
        CHECK(i || event != NONE || !profile->waits.count);
    }
    profile->sample_count = (uint32_t)count;
}

typedef struct {
    uint64_t count, weight;
    bool overflows;
    uint64_t inverse_start, end; /* so that 0 stands for no time in both */
    Range samples;
} EventSum;

static void take_counts(const Profile *profile, const WordVec *counts, EventSum *sums)
{
    const Samples *rows = &profile->samples;
    const size_t first = samples_before(rows, 1), end = samples_before(rows, FIRST_MADE_UP_TIME);
    for (size_t i = 0; i < MIN(counts->count, profile->events.count); i++)
        if (counts->items[i])
            sums[i] = (EventSum){counts->items[i], .inverse_start = first < end ? ~rows->time[first] : 0,
                                 .end = first < end ? rows->time[end - 1] : 0, .samples = {0, rows->count}};
}

static inline void add_to_sum(EventSum *sum, size_t number, uint64_t count, uint64_t weight, Range time)
{
    if (!sum->count)
        sum->samples.start = number;
    sum->samples.end = number + 1;
    sum->count += count;
    sum->weight += weight;
    if ((sum->weight | weight) > INT64_MAX)
        sum->overflows = true;
    if (!time_is_real(time.start))
        return;
    if (~time.start > sum->inverse_start)
        sum->inverse_start = ~time.start;
    sum->end = MAX(sum->end, time.end);
}

static void sum_samples(const Samples *table, size_t first_number, EventSum *restrict sums)
{
    const Samples rows = *table;
    for (size_t row = 0; row < rows.count; row++) {
        const Sample sample = samples_get(&rows, row);
        add_to_sum(&sums[sample.event], first_number + row, 1 + (uint64_t)sample.merged, sample.weight,
                   (Range){sample.time, sample.time});
    }
}

/* woken-by has the same weights and times. */
static void sum_waits(Profile *profile, EventSum *sums)
{
    const Intervals waits = profile->waits;
    const size_t first = profile_first_wait(profile);
    EventSum sum = {0};
    uint64_t longest = 0;
    for (size_t i = 0; i < waits.count; i++) {
        add_to_sum(&sum, first + i, 1, waits.items[i].duration, interval_time(&waits.items[i]));
        longest = MAX(longest, waits.items[i].duration);
    }
    profile->longest_wait = longest;
    for (size_t i = 0; waits.count && i < ARRAY_LENGTH(profile->wait_events); i++) {
        if (profile->wait_events[i] != (uint16_t)NONE)
            sums[profile->wait_events[i]] = sum;
        sum.samples = (Range){sum.samples.end, sum.samples.end + waits.count};
    }
}

static Range time_range_of(const Profile *profile, const EventSum *sums, bool of_derived)
{
    Range time_range = {UINT64_MAX, 0};
    for (size_t i = 0; i < profile->events.count; i++)
        if (of_derived || !profile->events.items[i].derivation)
            time_range = (Range){MIN(time_range.start, ~sums[i].inverse_start), MAX(time_range.end, sums[i].end)};
    return (Range){MIN(time_range.start, time_range.end), time_range.end};
}

static void describe_events(Profile *profile, const EventSum *sums)
{
    profile->derived_time_range = time_range_of(profile, sums, true);
    Range recorded = time_range_of(profile, sums, false);
    /* A diff drops the events that it does not compare, but its runs start and end as they did. */
    vec_foreach (run, &profile->runs) {
        if (!run->start_time || !profile_baseline(profile))
            continue;
        recorded = range_around(recorded, run_time_in_profile(run, false));
        profile->derived_time_range = range_around(profile->derived_time_range, run_time_in_profile(run, true));
    }
    recorded = recorded.end ? recorded : profile->derived_time_range;
    profile->start_time = recorded.start;
    profile->end_time = recorded.end;
    const EventSum off_cpu = profile->waits.count ? sums[*profile->wait_events] : (EventSum){0};
    for (size_t i = 0; i < profile->events.count; i++) {
        Event *event = &profile->events.items[i];
        bool shares_waits = event->derivation == DERIVED_WALL_TIME;
        event->sample_count = sums[i].count + (shares_waits ? off_cpu.count : 0);
        event->samples = shares_waits ? range_around(sums[i].samples, off_cpu.samples) : sums[i].samples;
    }
}

static bool weigh_one_if_damaged(void *sums, Sample *sample)
{
    if (((const EventSum *)sums)[sample->event].overflows)
        sample->weight = 1 + sample->merged;
    return true;
}

/* Real periods never add up to 2^63. Sums that wrapped around would put shares above 100 percent. */
static void distrust_huge_periods(Profile *profile, bool are_recorded_sound, EventSum *sums)
{
    bool overflows = false;
    for (size_t i = 0; i < profile->events.count; i++) {
        overflows |= sums[i].overflows;
        if (sums[i].overflows)
            warnings_add(&profile->warnings, "the periods of %s are damaged, so each of its samples weighs 1",
                         profile->events.items[i].name);
    }
    if (!overflows)
        return;
    if (!are_recorded_sound)
        samples_edit(&profile->samples, weigh_one_if_damaged, sums);
    samples_edit(&profile->derived, weigh_one_if_damaged, sums);
    for (size_t i = 0; i < profile->waits.count && sums[*profile->wait_events].overflows; i++)
        profile->waits.items[i].duration = 1;
}

static uint32_t count_threads(const Profile *profile)
{
    Map tids = {0};
    AUTO_FREE IdUses *uses = id_uses_find(profile);
    vec_foreach (thread, &profile->threads)
        if (!thread_is_baseline(profile, thread) && thread->pid != NO_THREAD)
            map_set(&tids, with_use((uint32_t)thread->tid, uses[thread - profile->threads.items].tid),
                    thread_session(profile, thread), 0);
    uint32_t count = (uint32_t)tids.count;
    map_free(&tids);
    return count;
}

static void describe_times_of_runs(Profile *profile)
{
    if (profile->runs.count == 1) {
        profile->runs.items->start_time = profile->derived_time_range.start;
        profile->runs.items->duration = range_length(profile->derived_time_range);
        profile->runs.items->sampled = (Range){profile->start_time, profile->end_time};
    }
    /* An archive of several does not say, but their sessions were lined up by their first samples. */
    vec_foreach (run, &profile->runs)
        if (run->start_time && !run->sampled.end)
            run->sampled =
                (Range){MAX(run->start_time, profile->start_time - run->time_shift), run->start_time + run->duration};
}

void profile_summarize(Profile *profile, const WordVec *recorded_counts)
{
    AUTO_FREE EventSum *sums = xcalloc(profile->events.count, sizeof *sums);
    number_samples(profile);
    put_in_time_order(profile, recorded_counts);
    if (recorded_counts)
        take_counts(profile, recorded_counts, sums);
    else
        sum_samples(&profile->samples, 0, sums);
    sum_samples(&profile->derived, profile->samples.count, sums);
    sum_waits(profile, sums);
    describe_events(profile, sums);
    distrust_huge_periods(profile, recorded_counts, sums);
    describe_times_of_runs(profile);
    profile->has_several_sessions =
        profile_side(profile, false).session_count > 1 || profile_side(profile, true).session_count > 1;
    profile->thread_count = count_threads(profile);
    vec_foreach (function, &profile->functions) {
        profile->longest_name = MAX(profile->longest_name, strlen(function->name));
        profile->has_qualified_names =
            profile->has_qualified_names || (function->is_named && strpbrk(function->name, ":(/"));
    }
}
