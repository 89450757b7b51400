#include "ui/record/commands.h"

#include "base/file.h"
#include "base/text.h"
#include "ui/loading.h"
#include "ui/record/recorder.h"
#include "ui/tui/browser.h"
#include "ui/tui/live_browser.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

static Guardian stoppable; /* for the signal handler */

static void on_signal(int number)
{
    int saved = errno;
    (void)number;
    guardian_stop(&stoppable);
    errno = saved;
}

/* A second signal ends us at once, and the guardian finishes alone. */
static void await_through_signals(Recorder *recorder)
{
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP};
    struct sigaction before[ARRAY_LENGTH(signals)];
    stoppable = recorder->guardian;
    for (size_t i = 0; i < ARRAY_LENGTH(signals); i++) {
        sigaction(signals[i], NULL, &before[i]);
        if (signals[i] != SIGHUP || before[i].sa_handler != SIG_IGN)
            sigaction(signals[i], &(struct sigaction){.sa_handler = on_signal, .sa_flags = (int)SA_RESETHAND}, NULL);
    }
    recorder_await(recorder);
    for (size_t i = 0; i < ARRAY_LENGTH(signals); i++)
        sigaction(signals[i], &before[i], NULL);
}

static int conclude(Recorder *recorder, Error *error)
{
    await_through_signals(recorder);
    recorder_report(recorder);
    *error = recorder->has_failed ? recorder->ending : (Error){""};
    return recorder->status;
}

static const char *file_name(const Options *options)
{
    return options->command == COMMAND_TOP ? NULL : options->output ? options->output : "perf.data";
}

bool record_can_be_watched(const Options *options)
{
    return !options->output || (!text_equal(options->output, "-") &&
                                (is_regular_file(options->output) || access(options->output, F_OK) != 0));
}

static bool on_end(void *context, Error *note)
{
    Recorder *recorder = context;
    recorder_await(recorder);
    *note = recorder->ending;
    return recorder->outcome.file.fate == FILE_WHOLE;
}

static void stop(void *context)
{
    guardian_stop(&((Recorder *)context)->guardian);
}

static char *title_of(const Options *options)
{
    const RecordOptions *record = &options->record;
    int first_pid = record->pids ? (int)strcspn(record->pids, ",") : 0;
    return file_name(options) ? xstrdup(file_name(options))
           : record->all_cpus ? xstrdup("all CPUs")
           : record->pids     ? xprintf("pid %.*s%s", first_pid, record->pids, record->pids[first_pid] ? ",.." : "")
                              : xstrdup(path_base(record->command.items[0]));
}

static int browse_while_recording(Recorder *recorder, Options *options, const Config *config, Error *error)
{
    enum { USUAL_WINDOW = 10 };
    AUTO_FREE char *title = title_of(options);
    double window = options->window < 0 ? USUAL_WINDOW : options->window;
    LiveSource source = {.fd = recorder->stream,
                         .name = title,
                         .window = recorder->name ? 0 : window,
                         .saved_path = recorder->file.path,
                         .context = recorder,
                         .on_end = on_end,
                         .stop = stop};
    options->record.transcript = options->record.command.count ? recorder->transcript : NULL;
    options->load.notes = &recorder->notes;
    options->load.search.runtime_folder = recorder->runtime_folder;
    int status = browse_live(&source, recorder->name ? "recording" : "live", options, config, error);
    options->record.transcript = NULL;
    options->load.notes = NULL;
    options->load.search.runtime_folder = NULL;
    return status;
}

/* JFR's file can be read only when it is whole. */
static int browse_afterwards(Recorder *recorder, Options *options, const Config *config, Error *error)
{
    int status = conclude(recorder, error);
    if (recorder->has_failed)
        return status;
    Binaries binaries = {0};
    const char *path = recorder->file.path;
    options->load.needs = NEEDS_ALL;
    const Profile *profile = load_with_progress(&(Inputs){&path, 1}, &options->load, true, &binaries, error);
    int browsers_status = profile ? browser_run(profile, &binaries, options, config, error) : EXIT_UNUSABLE;
    binaries_free(&binaries);
    profile_free(profile);
    return browsers_status == EXIT_SUCCESS ? status : browsers_status;
}

int record_and_browse(Options *options, const Config *config, Error *error)
{
    Recorder recorder;
    int status = recorder_start(&recorder, &options->record, &options->load.search, file_name(options), true, error);
    if (status == EXIT_SUCCESS && *recorder.why_no_perf.text) {
        status = browse_afterwards(&recorder, options, config, error);
    } else if (status == EXIT_SUCCESS) {
        Error of_browser = {""};
        int browsers_status = browse_while_recording(&recorder, options, config, &of_browser);
        recorder_stop_watching(&recorder);
        status = conclude(&recorder, error);
        if (browsers_status != EXIT_SUCCESS && !recorder.has_failed) {
            *error = of_browser;
            status = browsers_status;
        }
    }
    recorder_free(&recorder);
    return status;
}

int record_unwatched(const Options *options, Error *error)
{
    if (options->command == COMMAND_TOP) {
        error_set(error, "top needs a terminal; without one, use `cgbrowse record` and then `cgbrowse report`");
        return EXIT_USAGE;
    }
    Recorder recorder;
    int status = recorder_start(&recorder, &options->record, &options->load.search, file_name(options), false, error);
    if (status == EXIT_SUCCESS)
        status = conclude(&recorder, error);
    recorder_free(&recorder);
    return status;
}
