/* Times are counted in nanoseconds. */
#pragma once

#include <stdint.h>

enum { MICROSECOND = 1000, MILLISECOND = 1000 * MICROSECOND, SECOND_DECIMALS = 9 };

/* It has 64 bits, so that its multiples do not overflow. */
#define SECOND INT64_C(1000000000)
