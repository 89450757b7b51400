/* How a diff's result and sides are put into words, the same in the browser, the reports and the flame graph. Nothing
 * here is yet made safe for a terminal. */
#pragma once

#include "model/query/result.h"
#include "ui/text/weights.h"

static inline double side_value(const SeriesList *series, const Cost *cost, uint32_t side)
{
    return weight_value(series->items, side_weight(series, cost, side));
}

static inline double change_value(const SeriesList *series, const Cost *cost)
{
    return weight_value(series->items, cost_change(series, cost));
}

/* Of such values, where they are given in full. Past these, a column would not hold them. */
static inline int shown_decimals(const SeriesList *series)
{
    return (int)MIN(series->items->decimals, 9);
}

/* "1.58 s -> 0.55 s (-65%)", or "(+2%, noise)". */
void add_change(const Result *result, const Cost *cost, Buffer *text);

/* "2 real changes", if the whole's is noise and so might be taken to mean that there are none; else nothing. */
void add_hidden_changes(const Result *result, Buffer *text);

/* Of a comparison of spans: "cause: flush", or why none is named. */
void add_main_cause(const Result *result, bool is_brief, Buffer *text);

/* "old.data -> new.data", "a.data +2 -> b.data +2" or "the rest -> 2-3". */
void add_sides(const Result *result, Buffer *text);

/* What a side's weights are, if they are no plain sums; else NULL. */
const char *sides_scaling(const SeriesList *series);

/* The `#` lines of a report that follow its result. These are safe to print. */
void add_diff_preamble(const Result *result, Buffer *text);
