#include "ui/record/runtimes/jvm_follower.h"

#include "base/file.h"
#include "base/map.h"
#include "base/processes.h"
#include "base/progress.h"
#include "model/load/record/runtime_folder.h"
#include "ui/output_files.h"
#include "ui/record/runtimes/attach_safety.h"
#include "ui/record/runtimes/jvm_loops.h"
#include "ui/record/runtimes/jvm_time_zone.h"
#include "ui/record/spawn.h"

#include <poll.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

/* In seconds. `java -version` and its like are over before they are touched, and nobody misses the stacks of a JVM that
 * ends soon. */
static const double youngest = 0.15, between_tries = 0.02, patience = 10, too_short_to_miss = 1.5;
/* A program sets its time zone when it starts. */
static const double past_its_start = 60;

struct JvmFollower {
    int32_t pid;
    JvmOptions options;
    pthread_t thread;
    atomic_bool is_settled;
    bool has_kept, has_jfr;
    bool awaits_time_zone;
    Hotspot jvm;
    JvmLoops loops;
    FlightRecorder recorder;
    WallTime started;
};

/* False if the JVM or the recording ends first. */
static bool pause_for(const JvmFollower *self, double seconds)
{
    for (double end = monotonic_seconds() + seconds, left; (left = end - monotonic_seconds()) > 0;)
        if (poll(&(struct pollfd){self->options.stop, POLLIN, 0}, 1, (int)(1000 * MIN(left, 0.25)) + 1) > 0 ||
            process_has_ended(self->pid))
            return false;
    return true;
}

static double age(const JvmFollower *self)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (double)(wall_time_of(now) - self->started) / 1e9;
}

/* A hot loop is compiled within some hundredths of a second, and this thread comes once the options have been read. */
static void show_loops_in_time(JvmFollower *self)
{
    const double between_looks = 0.001;
    while (self->options.wants_jfr && self->options.flight.is_ours && !self->loops.visibility && age(self) < patience) {
        if (jvm_has_thread(self->pid, "VM Thread"))
            jvm_loops_show(&self->loops, &self->jvm, self->options.flight.is_ours);
        else if (!pause_for(self, MAX(between_looks, age(self) / 20)))
            return;
    }
}

static bool attach(JvmFollower *self, Error *error)
{
    if (!hotspot_open(&self->jvm, self->pid, self->options.stop, error))
        return false;
    show_loops_in_time(self);
    if (!pause_for(self, MIN(youngest - age(self), youngest)))
        return false;
    for (double deadline = monotonic_seconds() + patience;;) {
        const Attachment attachment = hotspot_attach(&self->jvm, error);
        if (attachment == STILL_STARTING)
            deadline = monotonic_seconds() + patience;
        if (attachment == ATTACHED || attachment == NOT_ATTACHABLE || monotonic_seconds() >= deadline ||
            !pause_for(self, between_tries))
            return attachment == ATTACHED;
    }
}

static char *map_path(const JvmFollower *self)
{
    return xprintf("%s/perf-%d.map", self->jvm.tmp, self->jvm.own_pid);
}

static char *kept_map_name(const JvmFollower *self)
{
    return xprintf("perf-%d.map", self->pid);
}

/* JDK 17 can only write /tmp/perf-PID.map, so one that is there already, as from an agent, is left to name the code. */
static bool keep_map(JvmFollower *self)
{
    AUTO_FREE char *path = map_path(self), *name = kept_map_name(self);
    AUTO_BUFFER answer = {0};
    struct stat status;
    if (lstat(path, &status) == 0)
        return true;
    bool is_whole = hotspot_run(&self->jvm, &answer, "Compiler.perfmap");
    int fd = hotspot_open_output(&self->jvm, path);
    if (fd >= 0) {
        self->has_kept |= is_whole && kept_files_copy(self->options.kept, fd, name);
        output_remove(path);
    }
    close_once(&fd);
    return is_whole;
}

/* Before JDK 17 a JVM cannot list its methods. JFR names them, so an empty map spares the warning of a missing one. */
static void keep_empty_map(JvmFollower *self)
{
    AUTO_FREE char *path = map_path(self), *name = kept_map_name(self);
    if (access(path, F_OK) != 0)
        kept_files_touch(self->options.kept, name);
}

static void note_failure(JvmFollower *self, const Error *error)
{
    self->is_settled = true;
    pause_for(self, MIN(too_short_to_miss - age(self), too_short_to_miss));
    if (*error->text && age(self) >= too_short_to_miss && !process_has_ended(self->pid))
        kept_files_add_line(self->options.kept, RUNTIME_NOTES, "no Java %s for JVM %d: %s",
                            self->options.wants_jfr ? "lines" : "names", self->pid, error->text);
}

static void start_jfr(JvmFollower *self)
{
    Error error = {""};
    self->awaits_time_zone = false;
    if (flight_recorder_start(&self->recorder, &self->jvm, self->options.flight, &error))
        jvm_loops_keep_hidden(&self->loops, &self->jvm, self->options.kept);
    else
        note_failure(self, &error);
}

/* JFR knows threads by their ids in the JVM's namespace. */
static void keep_thread_ids(JvmFollower *self, Map *known)
{
    IndexVec tids = {0};
    if (self->jvm.own_pid != self->pid)
        process_list_threads(self->pid, &tids);
    vec_foreach (tid, &tids) {
        if (map_get(known, *tid, 0) == NONE)
            kept_files_add_line(self->options.kept, RUNTIME_THREADS, "%u %d", *tid, process_own_pid((int32_t)*tid));
        map_set(known, *tid, 0, true);
    }
    vec_free(&tids);
}

/* Listing the methods holds up the compilers, so it gets a small share of the time. */
static void attend(JvmFollower *self)
{
    enum { LONGEST_PAUSE = 3, PAUSE_PER_LIST = 20 };
    Map threads = {0};
    bool lists = self->options.wants_map;
    double first = monotonic_seconds();
    for (bool goes_on = true, is_last = false; !is_last;) {
        is_last = !goes_on;
        double before = monotonic_seconds();
        if (goes_on && self->awaits_time_zone && jvm_has_time_zone(&self->jvm)) {
            start_jfr(self);
            first = before = monotonic_seconds();
        }
        lists = lists && keep_map(self);
        if (self->options.wants_jfr)
            keep_thread_ids(self, &threads);
        else if (!lists && !self->is_settled && !process_has_ended(self->pid))
            note_failure(self, &(Error){"before JDK 17, only `cgbrowse record` can name methods"});
        self->is_settled = true;
        double now = monotonic_seconds(), pause = MIN(0.3 + (now - first) / 3, LONGEST_PAUSE);
        goes_on = goes_on && pause_for(self, MAX(pause, PAUSE_PER_LIST * (now - before)));
    }
    map_free(&threads);
}

static void *follow(void *argument)
{
    JvmFollower *self = argument;
    Error error = {""};
    const bool is_attached = attach(self, &error);
    if (!is_attached)
        note_failure(self, &error);
    if (is_attached && self->options.wants_jfr) {
        jvm_loops_show(&self->loops, &self->jvm, self->options.flight.is_ours);
        jvm_loops_mark_old_code(&self->loops, &self->jvm);
        self->awaits_time_zone = age(self) < past_its_start && jvm_may_set_time_zone(&self->jvm);
        if (!self->awaits_time_zone)
            start_jfr(self);
    }
    if (is_attached)
        attend(self);
    self->is_settled = true;
    if (self->awaits_time_zone && age(self) >= too_short_to_miss)
        kept_files_add_line(self->options.kept, RUNTIME_NOTES,
                            "no Java lines for JVM %d: it may set user.timezone, which JFR would undo; run it with "
                            "-Duser.timezone=ZONE",
                            self->pid);
    self->has_jfr = flight_recorder_finish(&self->recorder, &self->jvm, self->options.kept);
    if (self->has_jfr && self->options.wants_map)
        keep_empty_map(self);
    if (is_attached && self->options.flight.is_ours && process_has_ended(self->pid))
        hotspot_remove_socket(&self->jvm);
    hotspot_close(&self->jvm);
    return NULL;
}

JvmFollower *jvm_follower_start(int32_t pid, const JvmOptions *options)
{
    JvmFollower *self = xcalloc(1, sizeof *self);
    self->pid = pid;
    self->options = *options;
    self->started = process_start_time(pid);
    if (pthread_create(&self->thread, NULL, follow, self) == 0)
        return self;
    free(self);
    return NULL;
}

bool jvm_follower_is_settled(const JvmFollower *follower)
{
    return follower->is_settled;
}

void jvm_follower_finish(JvmFollower *follower, JvmTally *tally)
{
    pthread_join(follower->thread, NULL);
    tally->count += follower->has_kept || follower->has_jfr;
    tally->has_jfr |= follower->has_jfr;
    if (follower->loops.set && strlen(follower->loops.set) > strlen(tally->flags))
        snprintf(tally->flags, sizeof tally->flags, "%s", follower->loops.set);
    free(follower);
}
