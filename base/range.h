/* A span of numbers, without its end. */
#pragma once

#include "base/vec.h"

typedef struct {
    uint64_t start, end;
} Range;
typedef VEC(Range) Ranges;
