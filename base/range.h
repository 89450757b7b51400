/* A range of numbers, without its end. */
#pragma once

#include "base/vec.h"

typedef struct {
    uint64_t start, end;
} Range;
typedef VEC(Range) Ranges;

/* The least that holds both. One that is empty takes no room. */
static inline Range range_around(Range a, Range b)
{
    return a.start >= a.end ? b : b.start >= b.end ? a : (Range){MIN(a.start, b.start), MAX(a.end, b.end)};
}

static inline uint64_t range_length(Range range)
{
    return range.end - MIN(range.start, range.end);
}

/* It may be empty. */
static inline Range range_common(Range a, Range b)
{
    return (Range){MAX(a.start, b.start), MIN(a.end, b.end)};
}

static inline bool range_holds(Range range, uint64_t value)
{
    return value >= range.start && value < range.end;
}

static inline uint64_t range_middle(Range range)
{
    return range.start + range_length(range) / 2;
}
