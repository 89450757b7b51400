#include "ui/record/ptrace_stop.h"

#include "base/processes.h"
#include "base/progress.h"

#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

static bool await_stop(pid_t tid, int *status)
{
    enum { NAP_MICROSECONDS = 50 };
    const double patience = 0.5, deadline = monotonic_seconds() + patience;
    pid_t stopped;
    while (!(stopped = waitpid(tid, status, WNOHANG | __WALL)) && monotonic_seconds() < deadline)
        usleep(NAP_MICROSECONDS);
    return stopped == tid && WIFSTOPPED(*status);
}

/* Unlike PTRACE_ATTACH this sends no SIGSTOP, which would stay behind if we were killed. */
void ptrace_stop_briefly(pid_t tid)
{
    enum { EVENT_SHIFT = 16 };
    int status;
    if (!process_is_asleep(tid) || ptrace(PTRACE_SEIZE, tid, NULL, NULL) != 0)
        return;
    ptrace(PTRACE_INTERRUPT, tid, NULL, NULL);
    /* A signal of its own may have stopped it first, and must still reach it. */
    if (await_stop(tid, &status))
        ptrace(PTRACE_DETACH, tid, NULL, (uintptr_t)(status >> EVENT_SHIFT ? 0 : WSTOPSIG(status)));
    else
        _exit(EXIT_FAILURE);
}
