#include "model/query/time_sides.h"

#include "model/query/change.h"

bool series_divide_by_time(SeriesList *series, const Profile *profile, const Ranges *times, Error *error)
{
    if (series->is_diff || series_event_count(series) > 1)
        return fail(error, "--vs-rest does not go with %s", series->is_diff ? "a diff of runs" : "events side by side");
    double inside = 0, all = 0;
    vec_foreach (run, &profile->runs) {
        Range span = {run->start_time + run->time_shift, run->start_time + run->time_shift + run->duration};
        span = profile->runs.count == 1 ? event_span(profile, series->items->event) : span;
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
