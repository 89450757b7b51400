#include "model/profile/summary.h"

#include "model/profile/id_uses.h"

typedef struct {
    uint64_t count, periods, bits;
    uint64_t inverse_start, end; /* so that 0 stands for no time in both */
    Range rows;
    bool has_waits;
} EventSum;

static void sum_events(const Profile *profile, EventSum *restrict sums)
{
    const Sample *samples = profile->sample_rows.items;
    for (size_t row = 0, count = profile->sample_rows.count; row < count; row++) {
        const Sample *sample = &samples[row];
        EventSum *sum = &sums[sample->event];
        if (!sum->rows.end)
            sum->rows.start = row;
        sum->rows.end = row + 1;
        sum->count += profile_row_count(profile, row);
        sum->periods += sample->period;
        sum->bits |= sum->periods | sample->period;
        sum->has_waits |= sample->state != STATE_RUNNING;
        if (time_is_real(sample->time)) {
            sum->inverse_start = MAX(sum->inverse_start, ~sample->time);
            sum->end = MAX(sum->end, sample_end(sample));
        }
    }
}

static Range span_of(const Profile *profile, const EventSum *sums, bool of_derived)
{
    Range span = {UINT64_MAX, 0};
    for (size_t i = 0; i < profile->events.count; i++)
        if (of_derived || !profile->events.items[i].derivation)
            span = (Range){MIN(span.start, ~sums[i].inverse_start), MAX(span.end, sums[i].end)};
    return (Range){MIN(span.start, span.end), span.end};
}

static void describe_events(Profile *profile, const EventSum *sums)
{
    profile->derived_span = span_of(profile, sums, true);
    Range recorded = span_of(profile, sums, false);
    recorded = recorded.end ? recorded : profile->derived_span;
    profile->start_time = recorded.start;
    profile->end_time = recorded.end;
    EventSum off_cpu = {0};
    profile->wait_rows = (Range){0};
    for (size_t i = 0; i < profile->events.count; i++) {
        if (sums[i].has_waits)
            profile->wait_rows = range_around(profile->wait_rows, sums[i].rows);
        if (profile->events.items[i].derivation == DERIVED_OFF_CPU)
            off_cpu = (EventSum){off_cpu.count + sums[i].count, .rows = range_around(off_cpu.rows, sums[i].rows)};
    }
    for (size_t i = 0; i < profile->events.count; i++) {
        Event *event = &profile->events.items[i];
        bool shares_waits = event->derivation == DERIVED_WALL_TIME;
        event->sample_count = sums[i].count + (shares_waits ? off_cpu.count : 0);
        event->rows = shares_waits ? range_around(sums[i].rows, off_cpu.rows) : sums[i].rows;
    }
}

/* Real periods never add up to 2^63. Sums that wrapped around would put shares above 100 percent. */
static void distrust_huge_periods(Profile *profile, const EventSum *sums)
{
    bool overflows = false;
    for (size_t i = 0; i < profile->events.count; i++) {
        overflows |= sums[i].bits > INT64_MAX;
        if (sums[i].bits > INT64_MAX)
            warnings_add(&profile->warnings, "the periods of %s are damaged, so each of its samples weighs 1",
                         profile->events.items[i].name);
    }
    for (size_t row = 0; overflows && row < profile->sample_rows.count; row++)
        if (sums[profile->sample_rows.items[row].event].bits > INT64_MAX)
            profile->sample_rows.items[row].period = profile_row_count(profile, row);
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

void profile_summarize(Profile *profile)
{
    AUTO_FREE EventSum *sums = xcalloc(profile->events.count, sizeof *sums);
    sum_events(profile, sums);
    describe_events(profile, sums);
    distrust_huge_periods(profile, sums);
    if (profile->runs.count == 1) {
        profile->runs.items->start_time = profile->derived_span.start;
        profile->runs.items->duration = profile->derived_span.end - profile->derived_span.start;
    }
    profile->has_several_sessions =
        profile_side(profile, false).session_count > 1 || profile_side(profile, true).session_count > 1;
    profile->thread_count = count_threads(profile);
    vec_foreach (function, &profile->functions) {
        profile->longest_name = MAX(profile->longest_name, strlen(function->name));
        profile->has_qualified_names =
            profile->has_qualified_names || (function->is_named && strpbrk(function->name, ":(/"));
    }
}
