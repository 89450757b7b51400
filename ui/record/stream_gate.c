#include "ui/record/stream_gate.h"

#include "base/file.h"
#include "base/processes.h"
#include "model/load/record/growing_file.h"
#include "ui/record/spawn.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <unistd.h>

enum { STEP = 1 << 20 };

int stream_gate_make_pipe(StreamGate *gate)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return -1;
    fcntl(ends[0], F_SETPIPE_SZ, STEP);
    gate->from = ends[0];
    return ends[1];
}

/* False at the end. */
static bool take_some(StreamGate *gate)
{
    vec_reserve(&gate->held, STEP);
    const ssize_t count = read(gate->from, gate->held.items + gate->held.count, STEP);
    gate->held.count += (size_t)MAX(count, 0);
    return count > 0;
}

static bool has_more(const StreamGate *gate)
{
    return poll(&(struct pollfd){gate->from, POLLIN, 0}, 1, 0) > 0;
}

/* An old perf writes nothing more if the process is idle. It then sleeps, and not because its pipe is full. */
bool stream_gate_hold(StreamGate *gate, pid_t perf)
{
    if (perf && gate->held.count && process_is_asleep(perf) && !has_more(gate))
        return true;
    while (has_more(gate) && take_some(gate))
        if (stream_is_past_start(&gate->held))
            return true;
    return false;
}

static bool pass_held(StreamGate *gate)
{
    if (!file_write_all(gate->to, gate->held.items, gate->held.count))
        gate->problem = errno;
    gate->held.count = 0;
    return !gate->problem;
}

/* splice spares a copy, but not every file takes it. */
static void *pass_all(void *argument)
{
    StreamGate *gate = argument;
    bool goes_on = pass_held(gate);
    gate->has_passed_held = true;
    while (goes_on)
        goes_on = splice(gate->from, NULL, gate->to, NULL, STEP, 0) > 0 || (take_some(gate) && pass_held(gate));
    close_once(&gate->from);
    return NULL;
}

void stream_gate_open(StreamGate *gate)
{
    stream_gate_hold(gate, 0);
    const int problem = start_thread_without_signals(&gate->thread, pass_all, gate);
    gate->is_open = !problem;
    if (problem) {
        gate->problem = problem;
        close_once(&gate->from);
    }
}

/* That the reader has left is no failure. */
int stream_gate_finish(StreamGate *gate)
{
    if (gate->is_open)
        pthread_join(gate->thread, NULL);
    close_once(&gate->from);
    buffer_free(&gate->held);
    return gate->problem == EPIPE ? 0 : gate->problem;
}
