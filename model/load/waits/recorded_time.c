/* Finds the time that a recording is known to cover. */
#include "model/load/waits/deriver.h"

/* A record whose time is far from every sample's would make a wait of years. */
static Range believable_times(Range known)
{
    enum { SLACK_SECONDS = 3600, SLACK_FACTOR = 10 };
    uint64_t slack = SLACK_SECONDS * SECOND + MIN(known.end - known.start, UINT64_MAX / 64) * SLACK_FACTOR;
    return (Range){known.start - MIN(slack, known.start), known.end + MIN(slack, FIRST_MADE_UP_TIME - 1 - known.end)};
}

static void drop_switches_outside(SwitchLog *log, Range times)
{
    Switches *switches = &log->switches;
    size_t first = vec_count_up_to(switches, time, times.start), end = vec_count_up_to(switches, time, times.end);
    log->damaged += switches->count - (end - first);
    if (first)
        vec_drop_front(switches, first);
    switches->count = end - first;
}

/* `time_range` has zeros if nothing is known yet. */
static Range widened(Range time_range, uint64_t time)
{
    return !time_is_real(time) ? time_range
           : time_range.end    ? (Range){MIN(time_range.start, time), MAX(time_range.end, time)}
                               : (Range){time, time};
}

/* The recorder read its own clock, which in a time namespace is not that of the records. */
static Range with_stated_time_range(Range time_range, Range stated)
{
    enum { LONGEST_SECONDS = 366 * 24 * 3600 };
    Range whole = widened(widened(time_range, stated.start), stated.end);
    bool fits = !time_range.end ||
                (stated.start <= time_range.end + SECOND && (!stated.end || stated.end + SECOND >= time_range.start));
    return fits && whole.end - whole.start < LONGEST_SECONDS * SECOND ? whole : time_range;
}

/* The last samples of a workload may come after perf was told to stop, so each source only widens the time range. */
void find_time_range(Deriver *deriver, SwitchLog *log)
{
    const Samples *rows = deriver->recorded;
    const EventAttr *attr = deriver->recording->events.attrs.items;
    const Lives *lives = deriver->ancestry->lives;
    size_t first = samples_before(rows, 1), end = samples_before(rows, FIRST_MADE_UP_TIME);
    while (first < end && is_of_blocked_thread(deriver, samples_get(rows, first)))
        first++;
    while (first < end && is_of_blocked_thread(deriver, samples_get(rows, end - 1)))
        end--;
    Range time_range = first < end ? (Range){rows->time[first], rows->time[end - 1]} : (Range){0};
    if (attr->clock == EVENT_CLOCK_MONOTONIC)
        time_range =
            with_stated_time_range(time_range, (Range){attr->starts_at_exec ? 0 : log->coverage.time_range.start,
                                                       log->coverage.time_range.end});
    time_range = widened(widened(time_range, log->window.start), log->window.end);
    if (!time_range.end && log->switches.count)
        time_range = widened(time_range, log->switches.items[log->switches.count / 2].time);
    Range believable = believable_times(time_range);
    drop_switches_outside(log, believable);
    if (log->switches.count)
        time_range = widened(widened(time_range, log->switches.items->time), vec_last(&log->switches).time);
    if (lives->last_change <= believable.end)
        time_range.end = MAX(time_range.end, lives->last_change);
    if (attr->starts_at_exec && !log->window.start && lives->first_exec > believable.start)
        time_range = widened(time_range, MIN(lives->first_exec, time_range.end));
    deriver->time_range = time_range;
}
