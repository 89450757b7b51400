/* Carries processes from one slice of `perf record --switch-output` to the next. perf repeats only the mappings of the
 * processes that it was given, not those of their children, nor the names of the threads that it saw start. */
#pragma once

#include "base/intern.h"
#include "perfdata/recording.h"

/* A zeroed one is empty. */
typedef struct EarlierSlices {
    const char *host, *command;
    VEC(Change) changes; /* the mappings and names of the processes that still ran */
    Interner strings;
} EarlierSlices;

/* If the scanned recording is a slice, gives it the processes that it lacks, and keeps its own for the next. */
void earlier_slices_pass_on(EarlierSlices *earlier, Recording *recording);

void earlier_slices_free(EarlierSlices *earlier);
