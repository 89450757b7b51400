/* Adds to a finished recording when it began and ended, and other records that perf reads past. */
#pragma once

#include "base/buffer.h"
#include "base/range.h"

/* The time range is in nanoseconds of CLOCK_MONOTONIC, and either end is 0 if unknown. `more` holds whole records. A
 * file that perf has not finished, that has another clock, or that has no room to grow, stays as it is. */
void add_time_range_to_file(const char *path, Range time_range, const Buffer *more);
void add_time_range_to_stream(int fd, Range time_range, const Buffer *more);
