/* The inputs of a profile. */
#pragma once

#include "base/range.h"

/* What an input may tell of its samples. A recording has it all. Archives store these numbers. */
typedef enum {
    RUN_THREADS = 1,
    RUN_TIMES = 2,
    RUN_CPUS = 4,
    RUN_ADDRESSES = 8,
    RUN_DSOS = 16,
    RUN_LINES = 32,
    RUN_SINGLE_SAMPLES = 64, /* without them, a row is a stack with its sum */
    RUN_COUNTS = 128,        /* without them, the number of rows is no number of samples */
    RUN_EVENT_NAMES = 256,   /* without them, only the user knows what the values count */
    RUN_ALL = 511
} RunParts;

/* One input. Any string but the path and the name may be NULL. */
typedef struct {
    const char *path; /* of the file that was read */
    const char *name; /* no other run has it: the path, or the one that the run had before it shared an archive */
    const char *host, *kernel_release, *perf_version, *arch, *cpu, *command;
    const char *aux_kind; /* of trace data that is not decoded */
    const char *format;   /* its reader's name; NULL for perf.data, the only one whose stacks we make and can check */
    RunParts lacks;
    bool can_unwind; /* the architecture is one that we know */
    bool is_archive;
    bool has_waits;   /* off-cpu can be derived from it, whether or not it was */
    bool is_baseline; /* it is on the old side of a diff, whose runs come last */
    uint32_t session; /* the first of the runs that share its pids and its clock: slices of one `perf record` */
    uint64_t lost_records, lost_samples;
    uint64_t start_time, duration; /* of its samples, by its own clock */
    Range sampled; /* the part of that from its first recorded sample to its last, which leaves out waits beyond them */
    uint64_t last_exit;   /* of a process, by the same clock; 0 if unknown */
    uint64_t clock_start; /* the Unix time at which that clock read 0; 0 if unknown */
    uint64_t time_shift;  /* was added to the times of its samples and threads, and may have wrapped around */
} Run;

/* By the profile's clock. Derived events reach beyond the recorded samples. */
static inline Range run_time_in_profile(const Run *run, bool of_derived)
{
    const Range own = of_derived ? (Range){run->start_time, run->start_time + run->duration} : run->sampled;
    return (Range){own.start + run->time_shift, own.end + run->time_shift};
}

static inline bool run_has(const Run *run, RunParts parts)
{
    return !(run->lacks & parts);
}

/* The runs that are added up: all of them, or one side of a diff. */
typedef struct {
    const Run *items;
    size_t count;
    uint32_t session_count;
    uint64_t lost_records, lost_samples;
    uint64_t lost;     /* newer perf repeats lost records as lost samples, so each run's greater number */
    uint64_t duration; /* of the longest session */
} Side;
