/* Finds the time that a recording is known to cover. */
#include "model/load/waits/deriver.h"

static const uint64_t second = 1000000000;

/* A record whose time is far from every sample's would make a wait of years. */
static Range believable_times(Range known)
{
    enum { SLACK_SECONDS = 3600, SLACK_FACTOR = 10 };
    uint64_t slack = SLACK_SECONDS * second + MIN(known.end - known.start, UINT64_MAX / 64) * SLACK_FACTOR;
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

/* `span` has zeros if nothing is known yet. */
static Range widened(Range span, uint64_t time)
{
    return !time_is_real(time) ? span
           : span.end          ? (Range){MIN(span.start, time), MAX(span.end, time)}
                               : (Range){time, time};
}

/* The recorder read its own clock, which in a time namespace is not that of the records. */
static Range with_stated_span(Range span, Range stated)
{
    enum { LONGEST_SECONDS = 366 * 24 * 3600 };
    Range whole = widened(widened(span, stated.start), stated.end);
    bool fits = !span.end || (stated.start <= span.end + second && (!stated.end || stated.end + second >= span.start));
    return fits && whole.end - whole.start < LONGEST_SECONDS * second ? whole : span;
}

/* The last samples of a workload may come after perf was told to stop, so each source only widens the span. */
void find_span(Deriver *deriver, SwitchLog *log)
{
    const Samples *rows = deriver->recorded;
    const EventAttr *attr = deriver->recording->events.attrs.items;
    const Lives *lives = deriver->ancestry->lives;
    size_t first = samples_before(rows, 1), end = samples_before(rows, FIRST_MADE_UP_TIME);
    while (first < end && is_of_blocked_thread(deriver, samples_get(rows, first)))
        first++;
    while (first < end && is_of_blocked_thread(deriver, samples_get(rows, end - 1)))
        end--;
    Range span = first < end ? (Range){rows->time[first], rows->time[end - 1]} : (Range){0};
    if (attr->clock == EVENT_CLOCK_MONOTONIC)
        span = with_stated_span(span,
                                (Range){attr->starts_at_exec ? 0 : log->coverage.span.start, log->coverage.span.end});
    span = widened(widened(span, log->window.start), log->window.end);
    if (!span.end && log->switches.count)
        span = widened(span, log->switches.items[log->switches.count / 2].time);
    Range believable = believable_times(span);
    drop_switches_outside(log, believable);
    if (log->switches.count)
        span = widened(widened(span, log->switches.items->time), vec_last(&log->switches).time);
    if (lives->last_change <= believable.end)
        span.end = MAX(span.end, lives->last_change);
    if (attr->starts_at_exec && !log->window.start && lives->first_exec > believable.start)
        span = widened(span, MIN(lives->first_exec, span.end));
    deriver->span = span;
}
