/* Reads the command line, loads the profile, and hands it to one command. */
#include "base/file.h"
#include "base/text.h"
#include "model/load/diff.h"
#include "model/profile/archive.h"
#include "ui/export/export.h"
#include "ui/loading.h"
#include "ui/text/doctor.h"
#include "ui/text/report.h"
#include "ui/text/script.h"
#include "ui/tui/browser.h"

#include <errno.h>
#include <locale.h>
#include <signal.h>
#include <unistd.h>

enum { MOST_WARNINGS = 12 };

/* All that a run owns, so that one place frees it. */
typedef struct {
    Options options;
    Config config;
    char *demo_recording, *demo_symfs;
    Profile *profile;
    Error error;
} Run;

static bool wants_browser(const Options *options)
{
    const char *terminal = getenv("TERM");
    return (options->command == COMMAND_BROWSE || options->command == COMMAND_DIFF) && !options->wants_stdio &&
           !options->as_tree && !options->output && isatty(STDOUT_FILENO) && terminal && *terminal &&
           !text_equal(terminal, "dumb");
}

/* The data lies at the same place from the program whatever the prefix, and the build links to it from there too. */
static bool find_demo(Run *run)
{
    static const char *const places[] = {"share/cgbrowse/demo", CGBROWSE_DATA_FROM_BIN "/demo"};
    AUTO_FREE char *program = realpath("/proc/self/exe", NULL), *directory = path_directory(program ? program : ".");
    for (size_t i = 0; i < ARRAY_LENGTH(places); i++) {
        AUTO_FREE char *demo = path_normalize(path_join(directory, places[i]));
        if (is_directory(demo)) {
            run->options.inputs.items[0] = run->demo_recording = path_join(demo, "perf.data");
            run->options.load.search.symfs = run->demo_symfs = path_join(demo, "symfs");
            return true;
        }
    }
    return fail(&run->error, "the demo is not installed in %s/%s", directory, places[1]);
}

static void warn_of_wrong_paths(const SearchOptions *search)
{
    const char *const named[][2] = {{"--symfs", search->symfs},
                                    {"--kallsyms", search->kallsyms},
                                    {"--vmlinux", search->vmlinux},
                                    {"--buildid-dir", search->buildid_dir}};
    for (size_t i = 0; i < ARRAY_LENGTH(named); i++) {
        if (named[i][1] && access(named[i][1], R_OK) != 0) {
            AUTO_FREE char *text = xprintf("%s %s: %s", named[i][0], named[i][1], strerror(errno));
            tell_user("warning: ", text);
        }
    }
}

static int load(Run *run, bool is_interactive)
{
    Options *options = &run->options;
    if (options->wants_demo && !find_demo(run))
        return EXIT_UNUSABLE;
    warn_of_wrong_paths(&options->load.search);
    run->profile = load_with_progress(vec_last(&options->inputs), &options->load, is_interactive, &run->error);
    if (!run->profile)
        return EXIT_UNUSABLE;
    if (options->command == COMMAND_DIFF) {
        Profile *old = load_with_progress(options->inputs.items[0], &options->load, is_interactive, &run->error);
        bool good = old && profile_add_baseline(run->profile, old, options->query.event, &run->error);
        profile_free(old);
        if (!good)
            return EXIT_UNUSABLE;
    }
    const Warnings *warnings = &run->profile->warnings;
    for (size_t i = 0; i < MIN(warnings->count, MOST_WARNINGS) && options->command != COMMAND_DOCTOR; i++)
        tell_user("warning: ", warnings->items[i]);
    if (warnings->count > MOST_WARNINGS && options->command != COMMAND_DOCTOR) {
        AUTO_FREE char *rest = xprintf("and %zu more, which `cgbrowse doctor` lists", warnings->count - MOST_WARNINGS);
        tell_user("warning: ", rest);
    }
    return EXIT_SUCCESS;
}

static int print_query(Run *run, Output *output)
{
    const Options *options = &run->options;
    const Exporter *exporter = options->command == COMMAND_EXPORT ? exporter_find(options->format) : NULL;
    Query query = options->query;
    query.all_events = options->command == COMMAND_SCRIPT;
    query.keeps_repeats = options->command == COMMAND_SCRIPT || (exporter && exporter->follows_script);
    query.fold_recursion &= options->command != COMMAND_SCRIPT;
    Result *result = result_new(run->profile, &query, &run->error);
    if (!result)
        return EXIT_USAGE;
    if (!result->paths.count) {
        AUTO_BUFFER reason = {0};
        result_explain_emptiness(result, &reason);
        tell_user("warning: ", buffer_string(&reason));
    }
    if (exporter)
        exporter->write(result, options->weight, output);
    else if (options->command == COMMAND_SCRIPT)
        script_print(result, options, output);
    else if (options->command == COMMAND_DOCTOR)
        doctor_describe(result, &output->text);
    else
        report_print(result, options, output);
    result_free(result);
    return EXIT_SUCCESS;
}

static bool prints_lines(const Options *options)
{
    bool is_rich_export = options->command == COMMAND_EXPORT && !exporter_find(options->format)->follows_script;
    return options->command == COMMAND_ARCHIVE || is_rich_export || options->srcline || options->json ||
           options->as_tree || options->query.group_by == GROUP_LINE;
}

static int produce(Run *run, Output *output)
{
    const Options *options = &run->options;
    if (options->wants_help || options->wants_version) {
        if (options->wants_help)
            options_help(&output->text);
        else
            buffer_add(&output->text, "cgbrowse " CGBROWSE_VERSION "\n");
        return EXIT_SUCCESS;
    }
    bool is_binary = options->command == COMMAND_ARCHIVE ||
                     (options->command == COMMAND_EXPORT && exporter_find(options->format)->is_binary);
    if (is_binary && isatty(output->fd)) {
        error_set(&run->error, "will not write binary data to a terminal; give -o FILE");
        return EXIT_USAGE;
    }
    run->options.load.search.skips_lines = !prints_lines(options);
    bool is_report = options->command == COMMAND_REPORT || options->command == COMMAND_BROWSE;
    run->options.load.may_merge_samples = is_report && !query_filters_samples(&options->query);
    int status = load(run, false);
    if (status != EXIT_SUCCESS)
        return status;
    if (options->command != COMMAND_ARCHIVE)
        return print_query(run, output);
    archive_write(run->profile, !options->no_source, &output->text);
    return EXIT_SUCCESS;
}

static int print(Run *run)
{
    Output output;
    bool asks_about_us = run->options.wants_help || run->options.wants_version;
    if (!output_open(&output, asks_about_us ? NULL : run->options.output, &run->options.inputs, &run->error))
        return EXIT_UNUSABLE;
    int status = produce(run, &output);
    if (status == EXIT_SUCCESS)
        return output_finish(&output, &run->error) ? EXIT_SUCCESS : EXIT_UNUSABLE;
    output_abandon(&output);
    return status;
}

/* The configuration's defaults are for the browser only, so that a script prints the same for everyone. */
static int browse(Run *run, int argc, char **argv)
{
    options_free(&run->options);
    run->options = options_default();
    config_load(&run->config, &run->options);
    vec_foreach (mistake, &run->config.mistakes)
        tell_user("warning: ", *mistake);
    if (!options_parse(&run->options, argc, argv, &run->error))
        return EXIT_USAGE;
    int status = load(run, true);
    return status == EXIT_SUCCESS ? browser_run(run->profile, &run->options, &run->config, &run->error) : status;
}

int main(int argc, char **argv)
{
    setlocale(LC_CTYPE, "");
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    file_tolerate_shrinking();

    Run run = {.options = options_default()};
    int status = EXIT_USAGE;
    if (!options_parse(&run.options, argc, argv, &run.error))
        error_set(&run.error, "%s (see --help)", run.error.text);
    else if (wants_browser(&run.options) && !run.options.wants_help && !run.options.wants_version)
        status = browse(&run, argc, argv);
    else
        status = print(&run);
    if (status != EXIT_SUCCESS)
        tell_user("", run.error.text);

    profile_free(run.profile);
    config_free(&run.config);
    options_free(&run.options);
    free(run.demo_recording);
    free(run.demo_symfs);
    return status;
}
