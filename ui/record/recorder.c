#include "ui/record/recorder.h"

#include "base/file.h"
#include "base/text.h"
#include "model/load/record/runtime_folder.h"
#include "ui/options.h"
#include "ui/output.h"
#include "ui/output_files.h"
#include "ui/record/causes.h"
#include "ui/record/command_files.h"
#include "ui/record/runtimes/build_daemons.h"
#include "ui/record/runtimes/runtime.h"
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
    if (!launch->plan->lacks_perf)
        tell_user("", buffer_string(&line));
    if (recorder->spans.summary)
        tell_user("", recorder->spans.summary);
    if (!launch->plan->is_watched)
        tell_warnings(&recorder->notes);
}

static void *relay(void *argument)
{
    Recorder *recorder = argument;
    AddedRecords stacks = recorder->blocked_stacks.records;
    if (recorder->name)
        growing_file_relay(recorder->file.path, &recorder->preamble, stacks, recorder->relayed,
                           recorder->guardian.line);
    else
        added_records_join_stream(stacks, recorder->perfs_stream, recorder->relayed);
    close_once(&recorder->perfs_stream);
    close(recorder->relayed);
    return NULL;
}

/* perf writes a file itself, so nothing that the browser does can cost it a sample. A stream passes through us only to
 * gain our own records. */
static bool start_relay(Recorder *recorder, Error *error)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return fail(error, "cannot follow the recording: %s", strerror(errno));
    recorder->perfs_stream = recorder->stream;
    if (recorder->perfs_stream >= 0)
        fcntl(recorder->perfs_stream, F_SETPIPE_SZ, PIPE_SIZE);
    recorder->stream = ends[0];
    recorder->relayed = ends[1];
    int problem = start_thread_without_signals(&recorder->relay_thread, relay, recorder);
    if (problem)
        close_once(&recorder->relayed);
    return !problem || fail(error, "cannot follow the recording: %s", strerror(problem));
}

/* What goes to standard output or a device has no files beside it, and so no runtime is set up for it. */
static void set_up_runtimes(Recorder *recorder, RecordPlan *plan)
{
    if (recorder->file.wants_side[SIDE_RUNTIMES] && recorder->file.path)
        recorder->runtime_folder = side_file_path(recorder->file.path, SIDE_RUNTIMES);
    else if (!recorder->name && !recorder->options->no_setup)
        recorder->runtime_folder = output_create_temporary_folder(getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp");
    if (recorder->runtime_folder && !plan->lacks_perf)
        plan->setup = runtime_setup_choose(recorder->options, &recorder->notes);
    build_daemons_note(recorder->options, &recorder->notes);
}

static bool launch(Recorder *recorder, RecordPlan *plan, Error *error)
{
    const RecordOptions *options = recorder->options;
    PerfLaunch launch = {.plan = plan,
                         .output = recorder->file.path ? recorder->file.path
                                   : recorder->name    ? recorder->name
                                                       : "-",
                         .file = &recorder->file,
                         .blocked_stacks = &recorder->blocked_stacks,
                         .probes = &recorder->spans.probes,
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
        set_up_runtimes(recorder, plan);
        launch.runtime_folder = recorder->runtime_folder;
        announce(recorder, &launch);
        good = guardian_start(&recorder->guardian, &launch, error);
        if (!good) {
            runtime_setup_remove_files(&plan->setup);
            data_file_settle(&recorder->file, EXIT_FAILURE, false);
        }
    }
    close_once(&recorder->file.reservation);
    close_once(&recorder->blocked_stacks.unready);
    recorder->stream = launch.stream[0];
    close_once(&launch.stream[1]);
    close_once(&launch.control[0]);
    close_once(&launch.control[1]);
    return good;
}

/* Where perf is absent or forbidden, a JVM can still record itself. */
static bool fall_back_on_jfr(Recorder *recorder, RecordPlan *plan, const Error *why)
{
    const RecordOptions *options = recorder->options;
    if (!recorder->file.path || options->no_setup || options->all_cpus || options->events.count || options->spans ||
        !target_may_run(options, RUNS_HOTSPOT))
        return false;
    recorder->why_no_perf = *why;
    plan->lacks_perf = true;
    plan->is_watched = false;
    plan->waits = WAITS_NONE;
    warnings_add(&recorder->notes, "only Java is recorded, by JFR: %s", why->text);
    return true;
}

static bool try_and_launch(Recorder *recorder, RecordPlan *plan, Error *error)
{
    const RecordOptions *options = recorder->options;
    descendants_find(&plan->descendants, options->pids);
    if (!(check_perf(error) && plan_try(plan, &recorder->preamble, error)) && !fall_back_on_jfr(recorder, plan, error))
        return false;
    plan->descendants.failed_starts = 0;
    descendants_find(&plan->descendants, options->pids); /* more may have come during the trial */
    if (!plan->lacks_perf)
        plan_list_concessions(plan, &recorder->notes);
    blocked_stacks_prepare(&recorder->blocked_stacks, plan, &recorder->notes);
    if (plan->is_watched || !options->command.count)
        recorder->transcript = transcript_new();
    recorder->file.wants_side[SIDE_LOG] = plan->is_watched && options->command.count;
    recorder->file.wants_side[SIDE_RUNTIMES] = !options->no_setup;
    command_files_count_as_read(options);
    return launch(recorder, plan, error);
}

static void await_start(Recorder *recorder)
{
    if (recorder->has_started)
        return;
    recorder->has_started = true;
    const size_t missed = guardian_await_start(&recorder->guardian);
    Warnings notes = {0};
    if (missed)
        warnings_add(recorder->is_watched ? &recorder->notes : &notes,
                     "%zu young thread%s not recorded: too many ended while perf attached; use -a", missed,
                     missed == 1 ? " is" : "s are");
    tell_warnings(&notes);
    warnings_free(&notes);
    if (recorder->file.path && !*recorder->why_no_perf.text)
        recorder->keeper = binary_keeper_start(recorder->file.path, recorder->guardian.line, recorder->search);
}

int recorder_start(Recorder *recorder, const RecordOptions *options, const SearchOptions *search, const char *name,
                   bool is_watched, Error *error)
{
    *recorder = (Recorder){options,      name,          host_examine(),    .file.reservation = -1, .guardian.line = -1,
                           .stream = -1, .relayed = -1, .perfs_stream = -1};
    recorder->search = search;
    recorder->is_watched = is_watched;
    recorder->blocked_stacks = NO_BLOCKED_STACKS;
    signal(SIGCHLD, SIG_DFL); /* were it ignored, no child would leave a status */
    int status = check_before_recording(options, error);
    if (status != EXIT_SUCCESS)
        return status;
    if (name && !data_file_check(&recorder->file, name, error))
        return EXIT_UNUSABLE;
    if (!span_setup_begin(&recorder->spans, options, &recorder->host, search, error))
        return EXIT_UNUSABLE;
    RecordPlan plan = plan_choose(options, &recorder->host, recorder->file.path, is_watched);
    plan.span_events = recorder->spans.events;
    plan.guards_probes = recorder->spans.probes.event_ids.count && host_loses_probe_steps(&recorder->host);
    bool good = try_and_launch(recorder, &plan, error);
    descendants_free(&plan.descendants);
    runtime_setup_free(&plan.setup);
    if (!good || !plan.is_watched)
        return good ? EXIT_SUCCESS : EXIT_UNUSABLE;
    await_start(recorder);
    if ((name || recorder->blocked_stacks.records.file >= 0) && !start_relay(recorder, error))
        return EXIT_UNUSABLE;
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
        fail_to_write(recorder->file.path ? recorder->name : "the recording", outcome->file.write_problem, ending);
    else if (outcome->missed_thread)
        fail_to_attach(ending);
    else if (*recorder->why_no_perf.text)
        error_set(ending, "JFR has recorded nothing, and %s", recorder->why_no_perf.text);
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
    if (outcome->cannot_attach || outcome->file.write_problem)
        return true;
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
    await_start(recorder);
    bool is_known = guardian_await(&recorder->guardian, &recorder->outcome);
    span_setup_end(&recorder->spans);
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

static void report_runtimes(const Recorder *recorder)
{
    const char *kept = recorder->outcome.file.side_paths[SIDE_RUNTIMES];
    const size_t jvms = recorder->outcome.runtimes.jvms.count;
    Warnings notes = {0};
    runtime_folder_add_notes(*kept ? kept : recorder->runtime_folder, &notes);
    tell_warnings(&notes);
    warnings_free(&notes);
    AUTO_BUFFER line = {0};
    if (jvms)
        buffer_printf(&line, "attached to %zu JVM%s and ran %s; --no-setup leaves JVMs alone", jvms,
                      jvms == 1 ? "" : "s",
                      !recorder->outcome.runtimes.jvms.has_jfr ? "Compiler.perfmap"
                      : *recorder->why_no_perf.text            ? "JFR.start"
                                                               : "JFR.start and Compiler.perfmap");
    if (jvms)
        tell_user("", buffer_string(&line));
    line.count = 0;
    buffer_printf(&line, "set %s there, so that JFR sees loops", recorder->outcome.runtimes.jvms.flags);
    if (jvms && *recorder->outcome.runtimes.jvms.flags)
        tell_user("", buffer_string(&line));
    const size_t pythons = recorder->outcome.runtimes.pythons;
    line.count = 0;
    buffer_printf(&line, "read the stacks of %zu Python%s from memory; --no-setup leaves that out", pythons,
                  pythons == 1 ? "" : "s");
    if (pythons)
        tell_user("", buffer_string(&line));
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
    report_runtimes(recorder);
    span_setup_report(recorder->options, recorder->has_failed ? NULL : recorder->file.path);
    if (recorder->has_failed || !recorder->file.path)
        return;
    line.count = 0;
    if (*recorder->why_no_perf.text)
        buffer_add(&line, "wrote JFR's recording");
    else
        buffer_printf(&line, "wrote %" PRIu64 " samples", file->tally.samples);
    buffer_printf(&line, " to %s (%.1f MB)", recorder->file.path, (double)file->size / 1e6);
    size_t blocked = recorder->outcome.blocked_threads;
    if (blocked)
        buffer_printf(&line, ", with the stack%s of %zu blocked thread%s", blocked == 1 ? "" : "s", blocked,
                      blocked == 1 ? "" : "s");
    if (*file->side_paths[SIDE_RUNTIMES] && !*recorder->why_no_perf.text)
        buffer_printf(&line, ", and the names of generated code to %s", file->side_paths[SIDE_RUNTIMES]);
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
    span_setup_end(&recorder->spans);
    if (recorder->relayed >= 0)
        pthread_join(recorder->relay_thread, NULL);
    close_once(&recorder->guardian.line);
    close_once(&recorder->perfs_stream);
    blocked_stacks_close(&recorder->blocked_stacks);
    transcript_free(recorder->transcript);
    if (recorder->runtime_folder && !recorder->name)
        output_remove_folder(recorder->runtime_folder);
    const FileOutcome *file = &recorder->outcome.file;
    if (file->fate == FILE_ABSENT && *file->side_paths[SIDE_RUNTIMES]) /* its notes have been told */
        output_remove_folder(file->side_paths[SIDE_RUNTIMES]);
    free(recorder->runtime_folder);
    data_file_free(&recorder->file);
    warnings_free(&recorder->notes);
    warnings_free(&recorder->lost_binaries);
    buffer_free(&recorder->preamble);
}
