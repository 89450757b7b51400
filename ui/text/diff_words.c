#include "ui/text/diff_words.h"

#include "base/text.h"
#include "model/query/keys.h"
#include "model/query/spans/causes.h"
#include "ui/text/inputs.h"
#include "ui/text/weights.h"

#include <inttypes.h>

/* The slowest spans are slower than the rest by their very choice. */
static bool is_called_noise(const Result *result, const Cost *cost)
{
    const bool is_whole = cost == result->passed || cost == result->all;
    return !(is_whole && result->series.compares_spans) && change_is_noise(&result->noise, cost);
}

/* Spans have taken their time even if no sample fell into it. */
static void add_unsampled(const Result *result, Cost sides[SIDES])
{
    if (sides[SERIES_NEW].weight != result->all[SERIES_NEW].weight ||
        sides[SERIES_OLD].weight != result->all[SERIES_OLD].weight)
        return;
    sides[SERIES_NEW].weight += result->filter.time.kept.unsampled;
    sides[SERIES_OLD].weight += result->filter.time.rest.unsampled;
}

void add_change(const Result *result, const Cost *cost, Buffer *text)
{
    const SeriesList *series = &result->series;
    Cost sides[SIDES] = {cost[0], cost[1]};
    if (cost == result->passed)
        add_unsampled(result, sides);
    double percent = change_percent(series, sides, sides);
    add_weight_pair(side_value(series, sides, SERIES_OLD), side_value(series, sides, SERIES_NEW), series->items->unit,
                    text);
    if (fabs(percent) < 0.05) {
        buffer_add(text, " (no change)");
        return;
    }
    if (isinf(percent))
        buffer_add(text, " (new");
    else
        buffer_printf(text, " (%+.*f%%", fabs(percent) < 9.95 || (percent <= -99.5 && percent > -100), percent);
    buffer_add(text, is_called_noise(result, cost) ? ", noise)" : ")");
}

void add_main_cause(const Result *result, bool is_brief, Buffer *text)
{
    const bool is_preempted = preemption_explains_most(&result->series, result->passed);
    if (result->noise.main_cause != NONE)
        buffer_printf(text, "cause: %s%s", key_name(result, result->noise.main_cause, false),
                      is_preempted && !is_brief ? ", and preemption" : "");
    else
        buffer_add(text, is_preempted ? "mostly preemption" : "no cause stands out");
}

void add_hidden_changes(const Result *result, Buffer *text)
{
    size_t count = result->noise.real_changes;
    if (count && change_is_noise(&result->noise, result->passed))
        buffer_printf(text, "%zu real change%s", count, count == 1 ? "" : "s");
}

static void add_time_side(const Result *result, uint32_t side, bool is_brief, Buffer *text)
{
    const size_t spans = result->filter.time.span_counts[side];
    if (!result->series.compares_spans)
        buffer_add(text, side == SERIES_OLD ? "the rest" : result->query.time);
    else if (side == SERIES_NEW && result->query.span)
        buffer_add(text, "one span");
    else
        buffer_printf(text, "%zu %s%s", spans, side == SERIES_OLD ? "other" : "slowest",
                      is_brief     ? ""
                      : spans == 1 ? " span"
                                   : " spans");
}

static void add_side(const Result *result, uint32_t side, bool is_brief, Buffer *text)
{
    const Series *series = &result->series.items[side];
    const Run *runs = result->profile->runs.items + series->first_run;
    if (sides_are_times(&result->series)) {
        add_time_side(result, side, is_brief, text);
        if (is_brief)
            return;
        buffer_add(text, " of ");
    }
    if (is_brief)
        add_side_name(&(Side){runs, .count = series->run_count}, text);
    for (uint32_t i = 0; !is_brief && i < series->run_count; i++)
        buffer_printf(text, "%s%s", i ? " " : "", series->run_count > 1 ? runs[i].name : runs[i].path);
}

void add_sides(const Result *result, Buffer *text)
{
    add_side(result, SERIES_OLD, true, text);
    buffer_add(text, " -> ");
    add_side(result, SERIES_NEW, true, text);
}

const char *sides_scaling(const SeriesList *series)
{
    return series->logged_time[SERIES_OLD] > 0 ? "each side is the mean of one span, with all threads added up"
           : series->compares_spans            ? "each side is the mean of one span"
           : sides_are_times(series)           ? "the rest is scaled to the length of the range"
           : sides_have_spread(series)         ? "each side is the mean of its runs"
                                               : NULL;
}

void add_diff_preamble(const Result *result, Buffer *text)
{
    const SeriesList *series = &result->series;
    const Cost *whole = result_whole(result);
    buffer_printf(text, "# Baseline: %s samples, event count %s, change %+.*f%s%s\n",
                  samples_text(series, whole, SERIES_OLD).text,
                  exact_weight(series->items, whole[SERIES_OLD].weight).text, shown_decimals(series),
                  change_value(series, whole), sides_scaling(series) ? " once scaled" : "",
                  is_called_noise(result, whole) ? " (noise)" : "");
    for (uint32_t side = SIDES; side--;) {
        AUTO_BUFFER name = {0};
        add_side(result, side, false, &name);
        buffer_add(text, side == SERIES_OLD ? "# Old: " : "# New: ");
        buffer_add_safe(text, buffer_string(&name));
        buffer_add(text, "\n");
    }
    buffer_add(text, "# A change in percent is that of the row's cost, in percent of the old whole.\n");
    double percent = change_percent(series, whole, whole);
    if (fabs(percent) >= 0.005)
        buffer_printf(
            text,
            "# Other percentages are shares of each side. The whole %s, so a row's share can %s while its cost %s.\n",
            percent > 0 ? "grew" : "shrank", percent > 0 ? "fall" : "rise", percent > 0 ? "rises" : "falls");
}
