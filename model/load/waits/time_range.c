#include "model/load/waits/time_range.h"

#include "perfdata/perf_options.h"

/* A record whose time is far from every sample's would make a wait of years. */
static Range believable_times(Range known)
{
    enum { SLACK_SECONDS = 3600, SLACK_FACTOR = 10 };
    uint64_t slack = SLACK_SECONDS * SECOND + MIN(known.end - known.start, UINT64_MAX / 64) * SLACK_FACTOR;
    return (Range){known.start - MIN(slack, known.start), known.end + MIN(slack, FIRST_MADE_UP_TIME - 1 - known.end)};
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
Range find_time_range(const WaitInput *input)
{
    const Samples *rows = &input->samples;
    const EventAttr *attr = input->recording->events.attrs.items;
    const SwitchLog *log = &input->recording->switch_log;
    const Lives *lives = input->lives;
    const size_t first = samples_before(rows, 1), end = samples_before(rows, FIRST_MADE_UP_TIME);
    Range time_range = first < end ? (Range){rows->time[first], rows->time[end - 1]} : (Range){0};
    if (attr->clock == EVENT_CLOCK_MONOTONIC)
        time_range =
            with_stated_time_range(time_range, (Range){attr->starts_at_exec ? 0 : log->coverage.time_range.start,
                                                       log->coverage.time_range.end});
    time_range = widened(widened(time_range, input->known_time.start), input->known_time.end);
    const Switches all = switch_log_between(log, (Range){0, UINT64_MAX});
    if (!time_range.end && all.count)
        time_range = widened(time_range, all.items[all.count / 2].time);
    const Range believable = believable_times(time_range);
    const Switches switches = switch_log_between(log, (Range){believable.start + 1, believable.end + 1});
    if (switches.count)
        time_range = widened(widened(time_range, switches.items->time), vec_last(&switches).time);
    if (lives->last_change <= believable.end)
        time_range.end = MAX(time_range.end, lives->last_change);
    if (attr->starts_at_exec && lives->first_exec > believable.start)
        time_range = widened(time_range, MIN(lives->first_exec, time_range.end));
    /* A wait that starts with a slice's last record, or ends with its first, needs a row to be joined by. */
    if (time_range.start > 1 && perf_writes_slices(input->recording->origin.command))
        return (Range){time_range.start - 1, MIN(time_range.end + 1, FIRST_MADE_UP_TIME - 1)};
    return time_range;
}
