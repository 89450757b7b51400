/* Watches when perf begins and ends to record. Its own records do not show the time in which all threads sleep. */
#pragma once

#include "base/buffer.h"
#include "ui/record/plan.h"

#include <sys/types.h>

/* In the seconds of monotonic_seconds(), and 0 while unknown. */
typedef struct {
    double began, stopped; /* the latter is when perf was told to */
} RecordedTime;

#define SECONDS_BETWEEN_LOOKS 0.005

/* Call it often while perf starts. Returns how many seconds may pass until the next call. `path` is NULL for a pipe. */
double recorded_time_watch(RecordedTime *time, const RecordOptions *options, pid_t perf, const char *path);

/* Call it as soon as perf has ended with `status`. Without a path, the recording is on standard output. */
void recorded_time_save(const RecordedTime *time, const RecordOptions *options, int status, const char *path,
                        const Buffer *more_records);
