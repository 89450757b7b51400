/* Gives the threads of a recording their starts and their parents. */
#pragma once

#include "model/load/lives.h"
#include "model/profile/builder.h"

typedef struct {
    const Lives *lives;
    Map sampled_processes; /* by pid, and the number of the life */
} Ancestry;

/* Adds the threads that the samples refer to. One whose id was used again becomes several. Free the result. */
Ancestry add_threads(ProfileBuilder *builder, const Lives *lives, const Threads *threads, Samples *samples);

/* The thread that had the id at that time, under its last name unless that is the time of its fork. It needs no sample.
 */
Thread thread_at(const Ancestry *ancestry, int32_t tid, uint64_t time);
void ancestry_free(Ancestry *ancestry);
