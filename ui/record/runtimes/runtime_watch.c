#include "ui/record/runtimes/runtime_watch.h"

#include "base/file.h"
#include "base/processes.h"
#include "base/progress.h"
#include "model/load/live/cpu_budget.h"
#include "model/load/record/runtime_folder.h"
#include "ui/output_files.h"
#include "ui/record/runtimes/code_files.h"
#include "ui/record/runtimes/python_sampler.h"
#include "ui/record/spawn.h"

#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <stdatomic.h>
#include <unistd.h>

struct RuntimeWatch {
    RuntimeWatchOptions given;
    KeptFiles kept;
    Members members;
    CodeFiles files;
    VEC(JvmFollower *) jvms;
    PythonSampler *pythons;
    atomic_int perf; /* its pid; 0 until that is known */
    int stop[2];
    pthread_t thread;
    bool has_thread;
    WallTime clock_origin;
};

/* perf is linked with Python, and so is its child until that runs the command. */
static bool may_be_perf(const RuntimeWatch *watch, int32_t pid)
{
    const int32_t perf = watch->perf, parent = process_parent(pid);
    if (!perf)
        return parent == getpid() || process_parent(parent) == getpid();
    return pid == perf || (parent == perf && !process_has_execed(pid));
}

static void on_look(void *context, RecordedProcess *member)
{
    RuntimeWatch *watch = context;
    if (member->is_ours)
        code_files_watch_folder_of(&watch->files, member->pid);
    if (member->runtime == RUNS_PYTHON && watch->given.has_perf && !may_be_perf(watch, member->pid))
        python_sampler_add(watch->pythons, member->pid);
    if (member->runtime != RUNS_HOTSPOT)
        return;
    const JvmOptions options = {&watch->kept, watch->stop[0], !watch->given.is_temporary, watch->given.has_perf,
                                .flight = {watch->given.options->waits, member->is_ours}};
    JvmFollower *follower = jvm_follower_start(member->pid, &options);
    if (follower)
        vec_push(&watch->jvms, follower);
    member->is_followed = true;
}

/* With many processes, a round takes long, and so they get rarer. A JVM's flags must be set soon after its start. */
static double pause_after_round(const RuntimeWatch *watch, double cost)
{
    const double usual = MAX(0.02, 50 * cost), at_start = MAX(0.002, 10 * cost);
    return watch->given.setup->expects_jvm && members_are_starting(&watch->members) ? at_start : usual;
}

static void *run(void *argument)
{
    RuntimeWatch *watch = argument;
    struct pollfd waits[] = {{watch->stop[0], POLLIN, 0}, {watch->files.news, POLLIN, 0}};
    for (double next = 0; !waits[0].revents;) {
        code_files_update(&watch->files);
        if (monotonic_seconds() >= next) {
            double before = thread_cpu_seconds();
            members_update(&watch->members, on_look, watch);
            next = monotonic_seconds() + pause_after_round(watch, thread_cpu_seconds() - before);
        }
        poll(waits, ARRAY_LENGTH(waits), (int)(1000 * MAX(next - monotonic_seconds(), 0)) + 1);
    }
    return NULL;
}

/* Starting JFR is work for the JVM, which is better left out of the recording. */
static void await_running_jvms(RuntimeWatch *watch)
{
    enum { PATIENCE_SECONDS = 8, PAUSE_MICROSECONDS = 5000 };
    members_update(&watch->members, on_look, watch);
    double deadline = monotonic_seconds() + PATIENCE_SECONDS;
    vec_foreach (jvm, &watch->jvms)
        while (!jvm_follower_is_settled(*jvm) && monotonic_seconds() < deadline)
            usleep(PAUSE_MICROSECONDS);
}

RuntimeWatch *runtime_watch_start(const RuntimeWatchOptions *options)
{
    int stop[2];
    if (!options->folder || pipe2(stop, O_CLOEXEC) != 0)
        return NULL;
    RuntimeWatch *watch = xcalloc(1, sizeof *watch);
    *watch = (RuntimeWatch){*options,
                            {options->folder, options->is_temporary, PTHREAD_MUTEX_INITIALIZER},
                            .stop = {stop[0], stop[1]},
                            .clock_origin = clock_origin(CLOCK_MONOTONIC)};
    watch->pythons = python_sampler_new(&watch->kept, stop[0], options->options->waits);
    members_start(&watch->members, options->options->pids);
    code_files_start(&watch->files, options->setup, &watch->members, &watch->kept);
    if (options->options->pids)
        await_running_jvms(watch);
    watch->has_thread = pthread_create(&watch->thread, NULL, run, watch) == 0;
    return watch;
}

void runtime_watch_spare_perf(RuntimeWatch *watch, int32_t pid)
{
    if (watch)
        watch->perf = pid;
}

/* JFR's files are rows of chunks that stand alone, so several make one. */
static void move_jfr_to(const char *recording, const char *folder)
{
    JfrFiles files = runtime_folder_list_jfr(folder);
    int to = open(recording, O_WRONLY | O_APPEND | O_CLOEXEC);
    vec_foreach (file, &files) {
        int from = file_open_regular(file->path);
        if (append_file(to, from))
            output_remove(file->path);
        close_once(&from);
    }
    close_once(&to);
    jfr_files_free(&files);
}

RuntimeOutcome runtime_watch_finish(RuntimeWatch *watch, const char *recording)
{
    RuntimeOutcome outcome = {0};
    if (!watch)
        return outcome;
    file_write_all(watch->stop[1], "", 1);
    if (watch->has_thread)
        pthread_join(watch->thread, NULL);
    code_files_finish(&watch->files, record_attaches(watch->given.options) ? NULL : recording);
    vec_foreach (jvm, &watch->jvms)
        jvm_follower_finish(*jvm, &outcome.jvms);
    outcome.pythons = python_sampler_finish(watch->pythons);
    outcome.has_folder = watch->kept.exists;
    struct stat status;
    if (outcome.has_folder && recording && !watch->given.has_perf)
        move_jfr_to(recording, watch->kept.path);
    if (outcome.has_folder && recording && stat(recording, &status) == 0)
        kept_files_add_line(&watch->kept, RUNTIME_RECORDING, "%" PRIu64 " %" PRId64, (uint64_t)status.st_size,
                            watch->clock_origin);
    vec_free(&watch->jvms);
    members_free(&watch->members);
    close(watch->stop[0]);
    close(watch->stop[1]);
    free(watch);
    return outcome;
}
