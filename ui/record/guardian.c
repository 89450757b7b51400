#include "ui/record/guardian.h"

#include "base/file.h"
#include "base/processes.h"
#include "base/progress.h"
#include "ui/output_files.h"
#include "ui/record/causes.h"
#include "ui/record/probes/pins.h"
#include "ui/record/recorded_time.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* In seconds. To finish a file, perf may read all of it again. */
static const double tick = 0.25, patience_with_start = 5, patience_with_command = 3, patience_with_stream = 4,
                    patience_with_file = 120;

static volatile sig_atomic_t was_signalled;

typedef struct {
    PerfLaunch *launch;
    int line, output, log;
    PerfFiles files;
    pid_t perf;
    double spawned;
    RecordedTime time;
    ProbePins pins;
    Outcome outcome;
} GuardedPerf;

static void on_signal(int number)
{
    was_signalled |= number != SIGCHLD;
}

/* They are let in only while we wait, so that none is missed. */
static void catch_signals(void)
{
    static const int caught[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGCHLD};
    sigset_t held;
    sigemptyset(&held);
    for (size_t i = 0; i < ARRAY_LENGTH(caught); i++) {
        if (signal(caught[i], on_signal) == SIG_IGN && caught[i] == SIGHUP) /* as under nohup */
            signal(SIGHUP, SIG_IGN);
        sigaddset(&held, caught[i]);
    }
    sigprocmask(SIG_BLOCK, &held, NULL);
}

static bool spawn_perf(GuardedPerf *watch)
{
    const PerfLaunch *launch = watch->launch;
    PerfCommand command = plan_command(launch->plan, launch->output, launch->control[0]);
    watch->perf = perf_spawn(&command, &watch->files);
    perf_command_free(&command);
    return watch->perf > 0;
}

/* The output goes to a pipe, not a terminal, where a program would start a pager or wait for keys that never come. */
static bool choose_files(GuardedPerf *watch)
{
    PerfLaunch *launch = watch->launch;
    PerfFiles *files = &watch->files;
    *files = (PerfFiles){INHERITED, INHERITED, INHERITED, launch->control[0], launch->transcript};
    close_once(&launch->stream[0]);
    int output[2];
    if (!launch->transcript)
        return true;
    setsid();
    if (pipe2(output, O_CLOEXEC) != 0)
        return false;
    watch->output = output[0];
    fcntl(output[0], F_SETFL, O_NONBLOCK);
    files->input = isatty(STDIN_FILENO) ? open("/dev/null", O_RDONLY | O_CLOEXEC) : INHERITED;
    files->output = launch->stream[1] >= 0 ? launch->stream[1] : launch->keeps_output ? INHERITED : output[1];
    files->errors = output[1];
    return true;
}

/* False if there is nothing for now. */
static bool keep_output(GuardedPerf *watch)
{
    char bytes[1 << 14];
    ssize_t count = read(watch->output, bytes, sizeof bytes);
    if (count <= 0)
        return false;
    transcript_add(watch->launch->transcript, bytes, (size_t)count);
    if (watch->log < 0)
        watch->outcome.has_log = (watch->log = data_file_create_side(watch->launch->file, SIDE_LOG)) >= 0;
    watch->outcome.has_log = watch->outcome.has_log && file_write_all(watch->log, bytes, (size_t)count);
    return true;
}

static void stop(GuardedPerf *watch, StopReason reason)
{
    if (watch->outcome.stop)
        return;
    watch->outcome.stop = reason;
    watch->time.stopped = monotonic_seconds();
    kill(watch->perf, SIGTERM);
    kill(watch->perf, SIGCONT);
}

/* perf passes SIGTERM on to the command, and does not finish before that has ended. */
static void insist(const GuardedPerf *watch, double waited)
{
    IndexVec children = {0};
    if (waited > patience_with_command)
        process_list_children(watch->perf, &children);
    vec_foreach (child, &children)
        kill((pid_t)*child, SIGKILL);
    vec_free(&children);
    if (waited >
        (watch->launch->file->path && !watch->launch->plan->lacks_perf ? patience_with_file : patience_with_stream))
        kill(watch->perf, SIGKILL);
}

static void on_tick(GuardedPerf *watch, double now)
{
    const PerfLaunch *launch = watch->launch;
    static const char ping[] = "ping\n";
    if (launch->control[1] >= 0)
        file_write_all(launch->control[1], ping, strlen(ping));
    if (data_file_fills_disk(launch->file))
        stop(watch, STOP_FOR_DISK);
    double started = watch->time.began > 0 ? watch->time.began : watch->spawned + patience_with_start;
    if (launch->duration > 0 && now - started >= launch->duration)
        stop(watch, STOP_IN_TIME);
    if (launch->plan->lacks_perf && !launch->runs_command && all_processes_have_ended(launch->plan->options))
        stop(watch, STOP_IN_TIME);
    if (watch->outcome.stop)
        insist(watch, now - watch->time.stopped);
}

/* The command's orphans become our children, and are reaped here too. Returns whether there is any child left. */
static bool reap(GuardedPerf *watch)
{
    int status;
    pid_t child;
    while ((child = waitpid(-1, &status, WNOHANG)) > 0) {
        if (child == watch->perf) {
            watch->outcome.status = status;
            watch->perf = 0;
        } else if (child == watch->launch->blocked_stacks->pid) {
            watch->launch->blocked_stacks->pid = 0;
        }
    }
    return !child;
}

/* Until a signal comes at the latest. Returns whether `line` can be read. */
static bool await_news(GuardedPerf *watch, int line, double seconds)
{
    sigset_t none;
    sigemptyset(&none);
    struct pollfd waits[] = {{line, POLLIN, 0}, {watch->output, POLLIN, 0}};
    ppoll(waits, ARRAY_LENGTH(waits), &(struct timespec){0, (long)(MAX(seconds, 0) * 1e9)}, &none);
    if (waits[1].revents)
        keep_output(watch);
    return waits[0].revents;
}

/* Returns how many seconds may pass until the next call. */
static double watch_start(GuardedPerf *watch)
{
    const RecordOptions *options = watch->launch->plan->options;
    const char *path = watch->launch->file->path;
    double pause = recorded_time_watch(&watch->time, options, watch->perf, path),
           pause_for_stacks =
               blocked_stacks_watch(watch->launch->blocked_stacks, &watch->time, options, watch->perf, path);
    return MIN(pause, pause_for_stacks);
}

static void watch_over(GuardedPerf *watch)
{
    watch->spawned = monotonic_seconds();
    if (watch->launch->plan->lacks_perf)
        watch->time.began = watch->spawned;
    for (double next_tick = watch->spawned + tick; reap(watch) && watch->perf;) {
        const double pause_for_pins = probe_pins_watch(&watch->pins, watch->perf), pause_for_start = watch_start(watch),
                     pause = MIN(pause_for_pins, pause_for_start);
        if (await_news(watch, watch->outcome.stop ? -1 : watch->line, MIN(pause, next_tick - monotonic_seconds())) ||
            was_signalled)
            stop(watch, STOP_ASKED);
        double now = monotonic_seconds();
        if (now >= next_tick) {
            on_tick(watch, now);
            next_tick = now + tick;
        }
    }
    if (!watch->outcome.stop && poll(&(struct pollfd){watch->line, POLLIN, 0}, 1, 0) > 0)
        watch->outcome.stop = STOP_ASKED;
}

/* A child of the process of -p may have ended just before perf looked for it. perf then exits as if out of memory. */
static bool is_worth_another_start(GuardedPerf *watch)
{
    const PerfLaunch *launch = watch->launch;
    struct stat status;
    bool has_done_nothing = launch->file->path
                                ? stat(launch->file->path, &status) == 0 && !status.st_size
                                : !launch->runs_command && watch->outcome.status == W_EXITCODE((uint8_t)-ENOMEM, 0);
    return !watch->outcome.stop && !launch->plan->lacks_perf && has_done_nothing &&
           descendants_drop_ended(&launch->plan->descendants);
}

static size_t signal_descendants(int number)
{
    IndexVec pids = {0};
    vec_push(&pids, (uint32_t)getpid());
    process_add_descendants(&pids);
    size_t count = 0;
    for (size_t i = 1; i < pids.count; i++) {
        count += kill((pid_t)pids.items[i], number) == 0;
        kill((pid_t)pids.items[i], SIGCONT);
    }
    vec_free(&pids);
    return count;
}

/* Those of another user cannot be ended, and one that hangs in the kernel need not be waited for. */
static void end_leftovers(GuardedPerf *watch)
{
    enum { MOST_READS = 64, MOST_KILLS = 20 };
    watch->outcome.leftovers = reap(watch) ? signal_descendants(SIGTERM) : 0;
    double deadline = monotonic_seconds() + patience_with_command;
    while (watch->outcome.leftovers && reap(watch) && monotonic_seconds() < deadline)
        await_news(watch, -1, tick);
    for (int i = 0; i < MOST_KILLS && reap(watch) && signal_descendants(SIGKILL); i++)
        await_news(watch, -1, tick);
    for (int i = 0; i < MOST_READS && watch->output >= 0 && keep_output(watch); i++) {
    }
}

static RuntimeWatch *watch_runtimes(const PerfLaunch *launch)
{
    const RecordPlan *plan = launch->plan;
    return runtime_watch_start(&(RuntimeWatchOptions){plan->options, &plan->setup, launch->runtime_folder,
                                                      .is_temporary = !launch->file->path,
                                                      .has_perf = !plan->lacks_perf});
}

static _Noreturn void guard(PerfLaunch *launch, int line)
{
    GuardedPerf watch = {launch, line, .output = -1, .log = -1, .outcome.status = W_EXITCODE(EXIT_FAILURE, 0)};
    catch_signals();
    if (launch->control[1] >= 0)
        fcntl(launch->control[1], F_SETFL, O_NONBLOCK);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    const pid_t parent = getppid();
    blocked_stacks_start(launch->blocked_stacks, launch->plan);
    bool starts = choose_files(&watch);
    RuntimeWatch *runtimes = watch_runtimes(launch);
    probe_pins_start(&watch.pins, launch->probes, launch->plan->options);
    for (; starts && spawn_perf(&watch); starts = is_worth_another_start(&watch)) {
        runtime_watch_spare_perf(runtimes, watch.perf);
        watch_over(&watch);
    }
    Buffer stacks = {0};
    watch.outcome.blocked_threads = blocked_stacks_finish(launch->blocked_stacks, &stacks);
    if ((launch->file->path || launch->keeps_output) && !launch->plan->lacks_perf)
        recorded_time_save(&watch.time, launch->plan->options, watch.outcome.status, launch->file->path, &stacks);
    vec_free(&stacks);
    probe_pins_free(&watch.pins);
    close_once(&launch->stream[1]);
    end_leftovers(&watch);
    watch.outcome.runtimes = runtime_watch_finish(runtimes, launch->file->path);
    runtime_setup_remove_files(&launch->plan->setup);
    launch->file->has_side[SIDE_RUNTIMES] = watch.outcome.runtimes.has_folder;
    if (launch->runtime_folder && !launch->file->path && getppid() != parent)
        output_remove_folder(launch->runtime_folder);
    watch.outcome.file = data_file_settle(launch->file, launch->plan->lacks_perf ? 0 : watch.outcome.status,
                                          watch.outcome.stop == STOP_FOR_DISK);
    close_once(&launch->file->reservation);
    file_write_all(line, &watch.outcome, sizeof watch.outcome);
    _exit(EXIT_SUCCESS);
}

bool guardian_start(Guardian *guardian, PerfLaunch *launch, Error *error)
{
    int ends[2] = {-1, -1};
    guardian->pid = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0 ? fork() : -1;
    if (!guardian->pid) {
        close(ends[0]);
        guard(launch, ends[1]);
    }
    bool good = guardian->pid > 0 || fail(error, "cannot start perf: %s", strerror(errno));
    guardian->line = ends[0];
    close_once(&ends[1]);
    return good;
}

void guardian_stop(const Guardian *guardian)
{
    shutdown(guardian->line, SHUT_WR);
}

bool guardian_await(Guardian *guardian, Outcome *outcome)
{
    ssize_t count;
    while ((count = recv(guardian->line, outcome, sizeof *outcome, MSG_WAITALL)) < 0 && errno == EINTR) {
    }
    while (waitpid(guardian->pid, NULL, 0) < 0 && errno == EINTR) {
    }
    return count == sizeof *outcome;
}
