#include "ui/record/recorded_time.h"

#include "base/processes.h"
#include "base/progress.h"
#include "model/load/record/closing_records.h"

#include <math.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* perf forks the command early, and lets it go once all is ready. */
static bool command_has_started(pid_t perf)
{
    IndexVec children = {0};
    process_list_children(perf, &children);
    bool has_started = children.count && process_has_execed((int32_t)children.items[0]);
    vec_free(&children);
    return has_started;
}

/* From the first bytes of its file on, perf is busy until it waits for records. */
static bool waits_for_records(pid_t perf, const char *path)
{
    struct stat status;
    return path && stat(path, &status) == 0 && status.st_size && process_is_asleep(perf);
}

/* A duration is a `sleep`. */
static bool has_command(const RecordOptions *options)
{
    return options->command.count || options->duration > 0;
}

double recorded_time_watch(RecordedTime *time, const RecordOptions *options, pid_t perf, const char *path)
{
    if (time->began > 0 || !(has_command(options) || path))
        return INFINITY;
    if (has_command(options) ? command_has_started(perf) : waits_for_records(perf, path))
        time->began = monotonic_seconds();
    return SECONDS_BETWEEN_LOOKS;
}

/* perf takes a while to finish its file, so its own end is only a bound. A command's end is among the records. */
void recorded_time_save(const RecordedTime *time, const RecordOptions *options, int status, const char *path,
                        const Buffer *more_records)
{
    double ended = time->stopped;
    if (!options->command.count && options->duration > 0 && time->began > 0)
        ended = MIN(time->began + options->duration, ended > 0 ? ended : monotonic_seconds());
    Range time_range = {(uint64_t)(time->began * 1e9), (uint64_t)(ended * 1e9)};
    bool has_died = WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL;
    if ((!time_range.end && !more_records->count) || has_died)
        return;
    if (path) {
        add_time_range_to_file(path, time_range, more_records);
    } else {
        signal(SIGPIPE, SIG_IGN);
        add_time_range_to_stream(STDOUT_FILENO, time_range, more_records);
    }
}
