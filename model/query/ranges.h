/* The lists that --time, --cpu, --pid and --tid take. */
#pragma once

#include "base/error.h"
#include "base/range.h"

/* Numbers and spans, as in 0,2-5. The ranges exclude their ends. */
bool ranges_parse_numbers(const char *text, Ranges *ranges, Error *error);

/* 2-3 is in seconds from the first sample. As in perf, 81.5,82 is absolute, and 10%/2 and 0%-10% are shares of the
 * recording. `span` runs from the first sample to the last. */
bool ranges_parse_time(const char *text, Range span, Ranges *ranges, Error *error);

static inline bool ranges_hold(const Ranges *ranges, uint64_t value)
{
    vec_foreach (range, ranges)
        if (value >= range->start && value < range->end)
            return true;
    return false;
}
