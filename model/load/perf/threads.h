/* Gives the threads of a recording their starts and their parents. */
#pragma once

#include "model/load/perf/lives.h"
#include "model/profile/builder.h"

typedef struct {
    const Lives *lives;
    Map sampled_processes; /* by pid, and the number of the life */
} Ancestry;

/* Makes several of a thread whose id was used again, and gives the samples the new numbers. */
void threads_split_by_life(Threads *threads, const Lives *lives, Samples *samples);

/* Adds threads that have been split. Free the result. */
Ancestry add_threads(Profile *draft, const Lives *lives, const Threads *threads);

/* The thread that had the id at that time, under its last name unless that is the time of its fork. It needs no sample.
 */
Thread thread_at(const Ancestry *ancestry, int32_t tid, uint64_t time);
void ancestry_free(Ancestry *ancestry);
