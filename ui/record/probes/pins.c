#include "ui/record/probes/pins.h"

#include "base/progress.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <math.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

void probe_pins_start(ProbePins *pins, const UprobeGroup *probes, const RecordOptions *options)
{
    *pins = (ProbePins){probes->event_ids.count && !options->all_cpus ? probes : NULL, .is_of_command = !options->pids};
    if (pins->probes)
        members_start(&pins->members, options->pids);
}

/* The limit is raised only once perf runs, which would hand it on to the command. */
static bool leaves_spare_descriptors(int fd)
{
    enum { SPARE = 64 };
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0 || (rlim_t)fd + SPARE < limit.rlim_cur)
        return true;
    limit.rlim_cur = limit.rlim_max;
    return (rlim_t)fd + SPARE < limit.rlim_cur && setrlimit(RLIMIT_NOFILE, &limit) == 0;
}

static void pin_member(void *context, RecordedProcess *member)
{
    ProbePins *pins = context;
    member->is_followed = true;
    if (member->is_ours != pins->is_of_command || member->pid == pins->perf)
        return;
    vec_foreach (id, &pins->probes->event_ids) {
        struct perf_event_attr event = {
            .type = PERF_TYPE_TRACEPOINT, .size = sizeof event, .config = *id, .disabled = 1};
        const int fd = (int)syscall(SYS_perf_event_open, &event, member->pid, -1, -1, PERF_FLAG_FD_CLOEXEC);
        if (fd >= 0 && leaves_spare_descriptors(fd))
            vec_push(&pins->pins, (Pin){member->pid, fd});
        else if (fd >= 0)
            close(fd);
    }
}

static void drop_pins_of_ended(ProbePins *pins)
{
    size_t kept = 0;
    vec_foreach (pin, &pins->pins) {
        if (kill(pin->pid, 0) != 0 && errno == ESRCH)
            close(pin->fd);
        else
            pins->pins.items[kept++] = *pin;
    }
    pins->pins.count = kept;
}

static double cpu_seconds(void)
{
    struct timespec used = {0};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return (double)used.tv_sec + (double)used.tv_nsec / 1e9;
}

/* Looks get rarer where they are costly. */
double probe_pins_watch(ProbePins *pins, pid_t perf)
{
    static const double shortest_pause = 0.005, longest_pause = 0.1, pause_by_work = 20;
    if (!pins->probes)
        return INFINITY;
    if (monotonic_seconds() >= pins->next_look) {
        const double before = cpu_seconds();
        pins->perf = perf;
        members_update(&pins->members, pin_member, pins);
        drop_pins_of_ended(pins);
        const double pause = pause_by_work * (cpu_seconds() - before);
        pins->next_look = monotonic_seconds() + CLAMP(pause, shortest_pause, longest_pause);
    }
    return pins->next_look - monotonic_seconds();
}

void probe_pins_free(ProbePins *pins)
{
    vec_foreach (pin, &pins->pins)
        close(pin->fd);
    vec_free(&pins->pins);
    members_free(&pins->members);
}
