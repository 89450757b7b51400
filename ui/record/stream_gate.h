/* Holds perf's stream back until perf records, as a start that fails has written part of it already. */
#pragma once

#include "base/buffer.h"

#include <pthread.h>
#include <sys/types.h>

typedef struct {
    int from, to; /* -1 where there is no gate */
    Buffer held;
    pthread_t thread;
    bool is_open;
    _Atomic bool has_passed_held;
    int problem; /* the errno of a write that failed */
} StreamGate;

/* Returns the end of a new pipe for perf to write to, or -1. */
int stream_gate_make_pipe(StreamGate *gate);

/* Takes what has come. Returns whether that shows perf to be past its start. `perf` is 0 once it has ended. */
bool stream_gate_hold(StreamGate *gate, pid_t perf);

/* Passes on what is held and all that follows, in a thread. */
void stream_gate_open(StreamGate *gate);

/* Waits until all has passed, or drops it if the gate was never opened. Returns the errno of a failure, or 0. */
int stream_gate_finish(StreamGate *gate);
