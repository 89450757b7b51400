#include "model/query/diff/time_sides.h"

#include "model/query/diff/change.h"

static void divide_by_spans(SeriesList *series, const TimeChoice *time)
{
    const Series whole = series->items[0];
    *series = (SeriesList){SERIES_FIRST_SPAN_BATCH + time->batch_count, .is_diff = true, .compares_spans = true,
                           .has_waits = series->has_waits};
    for (uint32_t side = 0; side < SIDES; side++) {
        series->scales[side] = 1 / (double)time->span_counts[side];
        series->logged_time[side] = series->has_waits && whole.unit == UNIT_NANOSECONDS ? time->logged_time[side] : 0;
    }
    for (uint32_t i = 0; i < series->count; i++)
        series->items[i] = whole;
}

static bool divide_by_range(SeriesList *series, const Profile *profile, const Ranges *times, Error *error)
{
    const uint32_t event = series->items->event;
    const bool is_derived = event != NONE && profile->events.items[event].derivation;
    double inside = 0, all = 0;
    vec_foreach (run, &profile->runs) {
        const Range span = run_time_in_profile(run, is_derived);
        inside += (double)ranges_overlap(times, span);
        all += (double)(span.end - span.start);
    }
    if (inside == 0 || inside == all)
        return fail(error, "--vs-rest: %s",
                    all == 0      ? "the input has no times"
                    : inside == 0 ? "the time range lies outside the recording"
                                  : "the time range is the whole recording, so there is no rest");
    const Series whole = series->items[0];
    *series = (SeriesList){.count = SIDES, .is_diff = true, .scales = {1, inside / (all - inside)}};
    series->items[SERIES_NEW] = series->items[SERIES_OLD] = whole;
    return true;
}

bool series_divide_by_time(SeriesList *series, const Filter *filter, Error *error)
{
    if (series->is_diff || series_event_count(series) > 1)
        return fail(error, "--vs-rest does not go with %s", series->is_diff ? "a diff of runs" : "events side by side");
    if (!filter->time.batch_count)
        return divide_by_range(series, filter->profile, &filter->times, error);
    divide_by_spans(series, &filter->time);
    return true;
}
