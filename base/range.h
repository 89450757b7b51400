/* A span of numbers, without its end. */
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
