#include "ui/record/causes.h"

#include "base/file.h"
#include "base/processes.h"
#include "base/text.h"
#include "ui/options.h"

#include <errno.h>
#include <sys/wait.h>
#include <unistd.h>

char *find_program(const char *name)
{
    if (strchr(name, '/')) {
        errno = access(name, X_OK) != 0 ? errno : is_directory(name) ? EISDIR : 0;
        return errno ? NULL : xstrdup(name);
    }
    AUTO_FREE char *folders = xstrdup(getenv("PATH") ? getenv("PATH") : "/bin:/usr/bin");
    int problem = ENOENT;
    for (char *rest = folders, *folder; (folder = strsep(&rest, ":"));) {
        AUTO_FREE char *path = path_join(*folder ? folder : ".", name);
        if (!is_regular_file(path))
            continue;
        if (access(path, X_OK) == 0)
            return xstrdup(path);
        problem = EACCES;
    }
    errno = problem;
    return NULL;
}

static int why_not_runnable(const char *name)
{
    AUTO_FREE char *path = find_program(name);
    return path ? 0 : errno;
}

typedef bool ProcessTest(int32_t pid);

static int32_t first_process(const RecordOptions *options, ProcessTest *test)
{
    for (char *rest = (char *)options->pids; rest && *rest; rest += *rest == ',') {
        int32_t pid = (int32_t)strtol(rest, &rest, 10);
        if (test(pid))
            return pid;
    }
    return 0;
}

static bool is_running(int32_t pid)
{
    return !process_has_ended(pid);
}

bool all_processes_have_ended(const RecordOptions *options)
{
    return !first_process(options, is_running);
}

bool any_process_has_ended(const RecordOptions *options)
{
    return first_process(options, process_has_ended);
}

static bool check_processes(const RecordOptions *options, Error *error)
{
    int32_t gone = first_process(options, process_has_ended);
    return !gone || fail(error, "no such process: %d is gone; find the pid with `pgrep NAME` or `ps -e`", gone);
}

bool check_perf(Error *error)
{
    return !why_not_runnable("perf") ||
           fail(error, "perf is not on PATH: install it with `dnf install perf`, `zypper install perf` or "
                       "`apt install linux-perf`");
}

int check_before_recording(const RecordOptions *options, Error *error)
{
    if (!check_processes(options, error))
        return EXIT_UNUSABLE;
    const char *program = options->command.count ? options->command.items[0] : NULL;
    int problem = program ? why_not_runnable(program) : 0;
    if (!problem)
        return EXIT_SUCCESS;
    if (problem == ENOENT && is_regular_file(program))
        error_set(error, "cannot run %s: it is not on PATH; did you mean ./%s?", program, program);
    else
        error_set(error, "cannot run %s: %s", program, strerror(problem));
    return problem == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}

bool complaint_is_of_permission(const char *complaint)
{
    return strstr(complaint, "perf_event_paranoid") || strstr(complaint, "No permission to enable") ||
           strstr(complaint, "Operation not permitted");
}

bool complaint_is_of_buffer(const char *complaint)
{
    return strstr(complaint, "error mapping pages") || strstr(complaint, "failed to mmap");
}

bool complaint_is_of_stream(const char *complaint)
{
    return strstr(complaint, "synthesize attrs");
}

bool complaint_is_of_descriptors(const char *complaint)
{
    return strstr(complaint, "Too many events are opened") || strstr(complaint, "Too many open files");
}

bool complaint_is_of_dropped_event(const char *complaint)
{
    return strstr(complaint, "Failure to open event");
}

static int stated_paranoid(const char *complaint, int otherwise)
{
    static const char *const leads[] = {"perf_event_paranoid setting is ", "The current value is "};
    for (size_t i = 0; i < ARRAY_LENGTH(leads); i++)
        if (strstr(complaint, leads[i]))
            return (int)strtol(strstr(complaint, leads[i]) + strlen(leads[i]), NULL, 10);
    return otherwise;
}

static bool fail_for_permission(const RecordOptions *options, int paranoid, Error *error)
{
    int32_t foreign = first_process(options, process_is_anothers);
    int needed = options->all_cpus ? 0 : 2;
    if (foreign)
        return fail(error, "process %d is not yours to record: use sudo", foreign);
    if (paranoid > needed)
        return fail(error,
                    "kernel.perf_event_paranoid is %d, which forbids %s: use sudo, or `sudo sysctl "
                    "kernel.perf_event_paranoid=%d`",
                    paranoid, options->all_cpus ? "-a" : "recording", needed);
    return fail(error,
                "the kernel refuses to record this, with kernel.perf_event_paranoid at %d: use sudo, or lower it with "
                "sysctl; a container needs CAP_PERFMON",
                paranoid);
}

static bool is_chatter(const char *line)
{
    return starts_with(line, "[ perf record:") || strstr(line, "Ignored open failure") ||
           strstr(line, "/proc/schedstat") || complaint_is_of_dropped_event(line);
}

/* The gist comes before the usage. A line may underline the one above it. */
static void add_gist(const char *complaint, Buffer *gist)
{
    enum { ENOUGH = 200 };
    AUTO_FREE char *copy = xstrdup(complaint);
    for (char *rest = copy, *line; gist->count < ENOUGH && (line = text_next_line(&rest));) {
        line = text_trim(line);
        if (starts_with(line, "Usage:") || starts_with(line, "Run 'perf list'"))
            break;
        line = text_trim(line + (starts_with(line, "Error:") ? strlen("Error:") : strspn(line, "\\_")));
        if (*line && !is_chatter(line))
            buffer_printf(gist, "%s%s", !gist->count ? "" : strchr(".,:", vec_last(gist)) ? " " : "; ", line);
    }
}

/* perf passes over a thread that is gone when it opens the events. But if one is gone when it looks up the names, it
 * exits without a word. */
bool perf_missed_thread(const RecordOptions *options, const char *complaint, int status)
{
    AUTO_BUFFER gist = {0};
    add_gist(complaint, &gist);
    return options->pids && WIFEXITED(status) && WEXITSTATUS(status) && !any_process_has_ended(options) &&
           (strstr(complaint, "No such process") || (!gist.count && WEXITSTATUS(status) == UINT8_MAX));
}

bool fail_to_attach(Error *error)
{
    return fail(error, "perf cannot attach: each time it started, a thread or child of the process ended; record with "
                       "-a, and filter with --pid");
}

bool fail_as_perf_did(const RecordOptions *options, const Host *host, const char *complaint, int status, Error *error)
{
    if (!check_processes(options, error))
        return false;
    if (strstr(complaint, "No such process"))
        return fail(error, "no such process: it is gone; find the pid with `pgrep NAME` or `ps -e`");
    if (strstr(complaint, "No space left on device"))
        return fail_to_write("the recording", ENOSPC, error);
    if (complaint_is_of_buffer(complaint))
        return fail(error, "no memory may be locked for perf's buffers: end your other runs of perf, or raise "
                           "`ulimit -l` or kernel.perf_event_mlock_kb");
    if (complaint_is_of_permission(complaint))
        return fail_for_permission(options, stated_paranoid(complaint, host->paranoid), error);
    if (complaint_is_of_stream(complaint))
        return fail(error, "perf cannot stream so many threads on so many CPUs: use `record`, or -a with --pid");
    if (strstr(complaint, "perf not found for kernel"))
        return fail(error, "perf is not installed for this kernel: `apt install linux-tools-$(uname -r)`");
    if (complaint_is_of_descriptors(complaint))
        return fail(error, "perf needs a descriptor for each thread and CPU, and has too few: raise `ulimit -n`");
    AUTO_BUFFER gist = {0};
    add_gist(complaint, &gist);
    if (WIFSIGNALED(status))
        return fail(error, "perf was ended by a signal: %s", strsignal(WTERMSIG(status)));
    if (!gist.count)
        return fail(error, "perf failed with status %d; run it yourself, without -q, to see why", WEXITSTATUS(status));
    bool is_of_event = strstr(complaint, "event syntax error") || strstr(complaint, "not supported");
    return fail(error, "perf failed: %s%s", buffer_string(&gist), is_of_event ? " (`perf list` has the events)" : "");
}

bool fail_to_write(const char *path, int number, Error *error)
{
    bool lacks_room = number == ENOSPC || number == EDQUOT || number == EFBIG;
    return fail(error, "cannot write %s: %s; %s", path,
                number == ENOSPC ? "no space left, the disk is full" : strerror(number),
                lacks_room ? "free some, give another place with -o, or lower -F" : "give another place with -o");
}
