#include "ui/record/recorder.h"

#include "base/file.h"
#include "base/text.h"
#include "ui/options.h"
#include "ui/output.h"
#include "ui/record/causes.h"
#include "ui/record/command_files.h"
#include "ui/record/trial.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

enum { EXIT_BY_SIGNAL = 128, PIPE_SIZE = 1 << 20 };

/* The browser shows the notes itself, and would hide them here until it is left. */
static void announce(const Recorder *recorder, const PerfLaunch *launch)
{
    PerfCommand command = plan_command(launch->plan, launch->output, launch->control[0]);
    AUTO_BUFFER line = {0};
    perf_command_spell(&command, &line);
    perf_command_free(&command);
    tell_user("", buffer_string(&line));
    if (!launch->plan->is_watched)
        tell_warnings(&recorder->notes);
}

static void *retell(void *argument)
{
    Recorder *recorder = argument;
    AddedRecords stacks = recorder->blocked_stacks.records;
    if (recorder->name)
        growing_file_retell(recorder->file.path, &recorder->preamble, stacks, recorder->retold,
                            recorder->guardian.line);
    else
        added_records_join_stream(stacks, recorder->perfs_stream, recorder->retold);
    close_once(&recorder->perfs_stream);
    close(recorder->retold);
    return NULL;
}

/* perf writes a file itself, so nothing that the browser does can cost it a sample. A stream passes through us only to
 * gain the stacks of blocked threads. */
static bool start_reteller(Recorder *recorder, Error *error)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return fail(error, "cannot follow the recording: %s", strerror(errno));
    recorder->perfs_stream = recorder->stream;
    if (recorder->perfs_stream >= 0)
        fcntl(recorder->perfs_stream, F_SETPIPE_SZ, PIPE_SIZE);
    recorder->stream = ends[0];
    recorder->retold = ends[1];
    sigset_t all, usual;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &usual);
    int problem = pthread_create(&recorder->reteller, NULL, retell, recorder);
    pthread_sigmask(SIG_SETMASK, &usual, NULL);
    if (problem)
        close_once(&recorder->retold);
    return !problem || fail(error, "cannot follow the recording: %s", strerror(problem));
}

static bool launch(Recorder *recorder, Plan *plan, Error *error)
{
    const RecordOptions *options = recorder->options;
    PerfLaunch launch = {.plan = plan,
                         .output = recorder->file.path ? recorder->file.path
                                   : recorder->name    ? recorder->name
                                                       : "-",
                         .file = &recorder->file,
                         .blocked_stacks = &recorder->blocked_stacks,
                         .transcript = recorder->transcript,
                         .stream = {-1, -1},
                         .keeps_output = text_equal(recorder->name, "-"),
                         .control = {-1, -1},
                         .runs_command = options->command.count,
                         .duration = options->command.count ? options->duration : 0};
    bool good = ((recorder->name || pipe2(launch.stream, O_CLOEXEC) == 0) &&
                 (!plan_needs_pings(plan) || pipe2(launch.control, O_CLOEXEC) == 0)) ||
                fail(error, "cannot start perf: %s", strerror(errno));
    if (good && (good = data_file_make_room(&recorder->file, &recorder->notes, error))) {
        announce(recorder, &launch);
        good = guardian_start(&recorder->guardian, &launch, error);
        if (!good)
            data_file_settle(&recorder->file, EXIT_FAILURE, false);
    }
    close_once(&recorder->file.reservation);
    close_once(&recorder->blocked_stacks.unready);
    recorder->stream = launch.stream[0];
    close_once(&launch.stream[1]);
    close_once(&launch.control[0]);
    close_once(&launch.control[1]);
    return good;
}

static bool try_and_launch(Recorder *recorder, Plan *plan, Error *error)
{
    const RecordOptions *options = recorder->options;
    descendants_find(&plan->descendants, options->pids);
    if (!plan_try(plan, &recorder->preamble, error))
        return false;
    descendants_find(&plan->descendants, options->pids); /* more may have come during the trial */
    plan_list_concessions(plan, &recorder->notes);
    blocked_stacks_prepare(&recorder->blocked_stacks, plan, &recorder->notes);
    if (plan->is_watched || !options->command.count)
        recorder->transcript = transcript_new();
    recorder->file.wants_side[SIDE_LOG] = plan->is_watched && options->command.count;
    command_files_count_as_read(options);
    return launch(recorder, plan, error);
}

int recorder_start(Recorder *recorder, const RecordOptions *options, const SearchOptions *search, const char *name,
                   bool is_watched, Error *error)
{
    *recorder = (Recorder){options,
                           name,
                           host_examine(),
                           .file.reservation = -1,
                           .guardian.line = -1,
                           .stream = -1,
                           .retold = -1,
                           .perfs_stream = -1,
                           .blocked_stacks = NO_BLOCKED_STACKS};
    signal(SIGCHLD, SIG_DFL); /* were it ignored, no child would leave a status */
    int status = check_before_recording(options, error);
    if (status != EXIT_SUCCESS)
        return status;
    if (name && !data_file_check(&recorder->file, name, error))
        return EXIT_UNUSABLE;
    Plan plan = plan_choose(options, &recorder->host, recorder->file.path, is_watched);
    bool good = try_and_launch(recorder, &plan, error);
    vec_free(&plan.descendants.pids);
    bool is_retold = is_watched && (name || recorder->blocked_stacks.records.file >= 0);
    if (!good || (is_retold && !start_reteller(recorder, error)))
        return EXIT_UNUSABLE;
    if (recorder->file.path)
        recorder->keeper = binary_keeper_start(recorder->file.path, recorder->guardian.line, search);
    if (is_watched)
        fcntl(recorder->stream, F_SETPIPE_SZ, PIPE_SIZE);
    return EXIT_SUCCESS;
}

static void describe_failure(Recorder *recorder)
{
    const Outcome *outcome = &recorder->outcome;
    Error *ending = &recorder->ending;
    AUTO_BUFFER complaint = {0};
    if (recorder->transcript && !recorder->options->command.count)
        transcript_read(recorder->transcript, &complaint);
    if (outcome->file.write_problem)
        fail_to_write(recorder->name, outcome->file.write_problem, ending);
    else
        fail_as_perf_did(recorder->options, &recorder->host, buffer_string(&complaint), outcome->status, ending);
    if (outcome->file.fate == FILE_PARTIAL)
        error_set(ending, "%s. The %" PRIu64 " samples so far are in %s", ending->text, outcome->file.tally.samples,
                  outcome->file.path);
}

/* perf ends as its command did. */
static void describe_commands_end(Recorder *recorder)
{
    int status = recorder->outcome.status;
    const char *program = path_base(recorder->options->command.items[0]);
    bool was_planned = recorder->outcome.stop == STOP_IN_TIME || (recorder->outcome.stop && recorder->transcript);
    recorder->status = was_planned ? 0 : WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_BY_SIGNAL + WTERMSIG(status);
    if (recorder->outcome.stop)
        error_set(&recorder->ending, "%s was stopped", program);
    else if (WIFEXITED(status))
        error_set(&recorder->ending, "%s exited with status %d", program, WEXITSTATUS(status));
    else
        error_set(&recorder->ending, "%s was ended by a signal: %s", program, strsignal(WTERMSIG(status)));
}

/* Without a file, only a status that cannot be the command's tells of a failure. When the process that perf is attached
 * to ends, perf ends its `sleep` with SIGTERM, and then itself likewise. */
static bool has_failed(const Recorder *recorder)
{
    const Outcome *outcome = &recorder->outcome;
    if (recorder->file.path)
        return outcome->file.fate != FILE_WHOLE;
    return !recorder->options->command.count && !outcome->stop && outcome->status &&
           !(WIFSIGNALED(outcome->status) && WTERMSIG(outcome->status) == SIGTERM);
}

/* A perf whose pipe is closed dies at once, without having ended the command. */
void recorder_stop_watching(Recorder *recorder)
{
    char unwanted[1 << 16];
    guardian_stop(&recorder->guardian);
    struct pollfd waits[] = {{recorder->stream, POLLIN, 0}, {recorder->guardian.line, POLLIN, 0}};
    while (!recorder->name && recorder->stream >= 0 && poll(waits, ARRAY_LENGTH(waits), -1) > 0 && !waits[1].revents &&
           read(recorder->stream, unwanted, sizeof unwanted) > 0) {
    }
    close_once(&recorder->stream);
}

void recorder_await(Recorder *recorder)
{
    if (recorder->has_ended || recorder->guardian.pid <= 0)
        return;
    recorder->has_ended = true;
    bool is_known = guardian_await(&recorder->guardian, &recorder->outcome);
    binary_keeper_finish(recorder->keeper, &recorder->lost_binaries);
    recorder->has_failed = !is_known || has_failed(recorder);
    recorder->status = recorder->has_failed ? EXIT_UNUSABLE : EXIT_SUCCESS;
    if (!is_known)
        error_set(&recorder->ending, "the process that watched over perf was killed");
    else if (recorder->has_failed)
        describe_failure(recorder);
    else if (recorder->options->command.count)
        describe_commands_end(recorder);
    else if (!recorder->outcome.stop && recorder->options->pids && all_processes_have_ended(recorder->options))
        error_set(&recorder->ending, "process %s has ended", recorder->options->pids);
    else
        error_set(&recorder->ending, "the recording has ended");
}

static void replay_output(const Recorder *recorder)
{
    AUTO_BUFFER text = {0};
    bool is_cut = transcript_read(recorder->transcript, &text);
    file_write_all(STDERR_FILENO, text.items, text.count);
    AUTO_FREE char *where = recorder->outcome.has_log ? xprintf("all of the command's output is in %s",
                                                                recorder->outcome.file.side_paths[SIDE_LOG])
                            : is_cut                  ? xstrdup("that is only the end of the command's output")
                                                      : NULL;
    if (where)
        tell_user("", where);
}

void recorder_report(const Recorder *recorder)
{
    const FileOutcome *file = &recorder->outcome.file;
    if (recorder->transcript && recorder->options->command.count)
        replay_output(recorder);
    AUTO_BUFFER line = {0};
    size_t leftovers = recorder->outcome.leftovers;
    buffer_printf(&line, "ended %zu process%s that the command left running", leftovers, leftovers == 1 ? "" : "es");
    if (leftovers && recorder->options->command.count && !recorder->outcome.stop)
        tell_user("", buffer_string(&line));
    if (recorder->has_failed || !recorder->file.path)
        return;
    line.count = 0;
    buffer_printf(&line, "wrote %" PRIu64 " samples to %s (%.1f MB)", file->tally.samples, recorder->file.path,
                  (double)file->size / 1e6);
    size_t blocked = recorder->outcome.blocked_threads;
    if (blocked)
        buffer_printf(&line, ", with the stack%s of %zu blocked thread%s", blocked == 1 ? "" : "s", blocked,
                      blocked == 1 ? "" : "s");
    if (recorder->file.has_old)
        buffer_printf(&line, "; the older one is %s", recorder->file.old);
    tell_user("", buffer_string(&line));
    line.count = 0;
    buffer_printf(&line, "%" PRIu64 " records were lost; lower -F, or give --call-graph dwarf,4096 or fp",
                  file->tally.lost);
    if (file->tally.lost)
        tell_user("warning: ", buffer_string(&line));
    tell_warnings(&recorder->lost_binaries);
}

void recorder_free(Recorder *recorder)
{
    close_once(&recorder->stream);
    guardian_stop(&recorder->guardian);
    recorder_await(recorder);
    if (recorder->retold >= 0)
        pthread_join(recorder->reteller, NULL);
    close_once(&recorder->guardian.line);
    close_once(&recorder->perfs_stream);
    blocked_stacks_close(&recorder->blocked_stacks);
    transcript_free(recorder->transcript);
    data_file_free(&recorder->file);
    warnings_free(&recorder->notes);
    warnings_free(&recorder->lost_binaries);
    buffer_free(&recorder->preamble);
}
