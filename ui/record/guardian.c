#include "ui/record/guardian.h"

#include "base/file.h"
#include "base/processes.h"
#include "base/progress.h"
#include "ui/output_files.h"
#include "ui/record/causes.h"
#include "ui/record/probes/pins.h"
#include "ui/record/recorded_time.h"
#include "ui/record/stream_gate.h"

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
    bool has_started; /* to record; before that, what it writes reaches nobody */
    bool is_dropped;  /* what it wrote, because it never started */
    StreamGate gate;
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
    PerfFiles files = watch->files;
    if (watch->gate.to >= 0 && (files.output = stream_gate_make_pipe(&watch->gate)) < 0)
        return false;
    PerfCommand command = plan_command(launch->plan, launch->output, launch->control[0]);
    watch->perf = perf_spawn(&command, &files);
    perf_command_free(&command);
    if (watch->gate.to >= 0)
        close(files.output);
    return watch->perf > 0;
}

/* The output goes to a pipe, not a terminal, where a program would start a pager or wait for keys that never come. */
static bool choose_files(GuardedPerf *watch)
{
    PerfLaunch *launch = watch->launch;
    PerfFiles *files = &watch->files;
    *files = (PerfFiles){INHERITED, INHERITED, INHERITED, launch->control[0], launch->transcript};
    close_once(&launch->stream[0]);
    if (launch->plan->options->pids)
        watch->gate.to = launch->keeps_output ? STDOUT_FILENO : launch->stream[1];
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

static void keep_last_output(GuardedPerf *watch)
{
    enum { MOST_READS = 64 };
    for (int i = 0; i < MOST_READS && watch->output >= 0 && keep_output(watch); i++) {
    }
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

/* Our parent waits for this before it reads anything of perf's. */
static void announce_start(GuardedPerf *watch)
{
    const size_t missed_threads = descendants_count_missed(&watch->launch->plan->descendants);
    watch->has_started = true;
    send(watch->line, &missed_threads, sizeof missed_threads, MSG_NOSIGNAL);
    if (watch->gate.from >= 0)
        stream_gate_open(&watch->gate);
}

/* A perf that cannot keep up is never seen to wait for records, but its file grows beyond what any start writes. */
static bool is_past_start(GuardedPerf *watch)
{
    enum { LARGEST_START = 64 << 20 };
    return watch->time.began > 0 || watch->launch->file->size > LARGEST_START ||
           (watch->gate.from >= 0 && stream_gate_hold(&watch->gate, watch->perf));
}

/* Returns how many seconds may pass until the next call. */
static double watch_start(GuardedPerf *watch)
{
    const PerfLaunch *launch = watch->launch;
    const double pause = recorded_time_watch(&watch->time, launch->plan->options, watch->perf, launch->file->path);
    if (!watch->has_started && is_past_start(watch))
        announce_start(watch);
    /* In a stream, the stacks must follow the mappings. */
    if (!watch->has_started || (watch->gate.is_open && !watch->gate.has_passed_held))
        return launch->file->path || watch->gate.to >= 0 ? SECONDS_BETWEEN_LOOKS : pause;
    blocked_stacks_release(launch->blocked_stacks, launch->plan);
    return pause;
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

/* Only what perf has written can tell its own status from that of a command that ended at once. */
static bool has_failed_to_start(GuardedPerf *watch)
{
    const PerfLaunch *launch = watch->launch;
    if (watch->has_started || !watch->outcome.status || is_past_start(watch))
        return false;
    if (launch->file->path) {
        const RecordingTally tally = recording_tally(launch->file->path);
        return !tally.is_finished && !tally.samples;
    }
    const int code = WEXITSTATUS(watch->outcome.status);
    return !launch->runs_command || (watch->gate.to >= 0 && (code == UINT8_MAX || code == (uint8_t)-ENOMEM));
}

/* perf would take a file that is not empty for an older recording, and put it in the place of the real one. */
static bool drop_output(GuardedPerf *watch)
{
    const DataFile *file = watch->launch->file;
    stream_gate_finish(&watch->gate);
    return watch->is_dropped = !file->path || ftruncate(file->reservation, 0) == 0;
}

/* perf gives up if a thread or a child of the process of -p ends while it attaches. Its warnings may hide that
 * cause, and the trial has ruled out most others. */
static bool is_worth_another_start(GuardedPerf *watch)
{
    const PerfLaunch *launch = watch->launch;
    RecordPlan *plan = launch->plan;
    watch->is_dropped = false;
    if (!has_failed_to_start(watch))
        return false;
    AUTO_BUFFER complaint = {0};
    keep_last_output(watch);
    if (launch->transcript)
        transcript_read(launch->transcript, &complaint);
    const int status = watch->outcome.status;
    const bool missed_one = perf_missed_thread(plan->options, buffer_string(&complaint), status),
               may_have = status == W_EXITCODE(UINT8_MAX, 0) ||
                          (WIFEXITED(status) && descendants_drop_ended(&plan->descendants));
    if (!(missed_one || may_have) || !drop_output(watch) || watch->outcome.stop || any_process_has_ended(plan->options))
        return false;
    if (!descendants_prepare_retry(&plan->descendants, plan->options->pids)) {
        watch->outcome.cannot_attach = true;
        watch->outcome.missed_thread = missed_one;
        return false;
    }
    if (launch->transcript)
        transcript_clear(launch->transcript);
    return true;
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
    enum { MOST_KILLS = 20 };
    watch->outcome.leftovers = reap(watch) ? signal_descendants(SIGTERM) : 0;
    double deadline = monotonic_seconds() + patience_with_command;
    while (watch->outcome.leftovers && reap(watch) && monotonic_seconds() < deadline)
        await_news(watch, -1, tick);
    for (int i = 0; i < MOST_KILLS && reap(watch) && signal_descendants(SIGKILL); i++)
        await_news(watch, -1, tick);
    keep_last_output(watch);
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
    GuardedPerf watch = {launch,
                         line,
                         .output = -1,
                         .log = -1,
                         .gate = {.from = -1, .to = -1},
                         .outcome.status = W_EXITCODE(EXIT_FAILURE, 0)};
    catch_signals();
    if (launch->control[1] >= 0)
        fcntl(launch->control[1], F_SETFL, O_NONBLOCK);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    const pid_t parent = getppid();
    blocked_stacks_start(launch->blocked_stacks, launch->plan);
    bool starts = choose_files(&watch);
    RuntimeWatch *runtimes = watch_runtimes(launch);
    probe_pins_start(&watch.pins, launch->probes, launch->plan->options);
    if (!launch->plan->options->pids || launch->plan->lacks_perf)
        announce_start(&watch);
    for (; starts && spawn_perf(&watch); starts = is_worth_another_start(&watch)) {
        runtime_watch_spare_perf(runtimes, watch.perf);
        watch_over(&watch);
    }
    if (!watch.has_started)
        announce_start(&watch);
    const bool was_killed = WIFSIGNALED(watch.outcome.status) && WTERMSIG(watch.outcome.status) == SIGKILL;
    const int stream_problem = was_killed ? 0 : stream_gate_finish(&watch.gate); /* its reader may be stuck */
    Buffer stacks = {0};
    watch.outcome.blocked_threads = blocked_stacks_finish(launch->blocked_stacks, &stacks);
    if ((launch->file->path || launch->keeps_output) && !launch->plan->lacks_perf && !watch.is_dropped)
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
    if (stream_problem)
        watch.outcome.file.write_problem = stream_problem;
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

static bool receive(const Guardian *guardian, void *message, size_t size)
{
    ssize_t count;
    while ((count = recv(guardian->line, message, size, MSG_WAITALL)) < 0 && errno == EINTR) {
    }
    return count == (ssize_t)size;
}

size_t guardian_await_start(const Guardian *guardian)
{
    size_t missed_threads;
    return receive(guardian, &missed_threads, sizeof missed_threads) ? missed_threads : 0;
}

bool guardian_await(Guardian *guardian, Outcome *outcome)
{
    const bool is_whole = receive(guardian, outcome, sizeof *outcome);
    while (waitpid(guardian->pid, NULL, 0) < 0 && errno == EINTR) {
    }
    return is_whole;
}
