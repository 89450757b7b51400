/* Starts perf, which never outlives the process that did. */
#pragma once

#include "ui/record/plan.h"

#include <pthread.h>
#include <sys/types.h>

enum { INHERITED = -1 };

typedef struct {
    int input, output, errors; /* or INHERITED */
    int control;               /* stays open under its own number; or -1 */
    bool leaves_terminal;      /* for a session of its own, where no key or hang-up reaches it */
} PerfFiles;

/* -1 with errno set if there is no process. Call it from a thread that lasts. */
pid_t perf_spawn(const PerfCommand *command, const PerfFiles *files);

/* Closes *fd unless it is -1, which it then becomes. */
void close_once(int *fd);

/* Returns an errno, or 0. */
int start_thread_without_signals(pthread_t *thread, void *(*run)(void *), void *context);
