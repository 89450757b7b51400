/* Derives off-cpu, wall-time, woken-by and latency. docs/reference/waits.md has their meanings. */
#pragma once

#include "model/load/perf/threads.h"

bool asks_for_switch_records(const Recording *recording);
/* Where nothing ever ran, the events are all that tells of what would have been recorded. */
bool would_sample_switches(const Recording *recording, const EventAttr *attr);
/* As far as the first pass over it tells. */
bool recording_has_waits(const Recording *recording);

/* What waits are derived from. */
typedef struct {
    Recording *recording; /* with the log of switches */
    const Profile *draft; /* whose first events are the recording's */
    Samples samples;      /* single ones, in time order */
    const StackTree *stacks;
    const Threads *threads;
    const Lives *lives;
    Range known_time; /* of a stream: from when to when it shows waits; either end is 0 if the records tell */
} WaitInput;

/* Publishing adds at most so many stacks, each with a location of its own. */
enum { MOST_WAIT_MARKS = 32 };

/* Takes out the rows that are no samples of perf's, but bring the stacks of threads that were blocked at the start. */
Samples take_blocked_stacks(Samples *samples, const Recording *recording);
