/* Stops a sleeping thread for a moment. It then goes back into its wait, and perf samples that with all registers. */
#pragma once

#include <sys/types.h>

/* A thread that is in no interruptible sleep, or that has a tracer, is left alone. Call it from a process that soon
 * ends: that lets go of a thread which was slow to stop. */
void ptrace_stop_briefly(pid_t tid);
