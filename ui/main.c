/* Reads the command line, loads the profile, and hands it to one command. */
#include "base/file.h"
#include "base/text.h"
#include "model/load/sum/diff.h"
#include "model/profile/archive.h"
#include "model/profile/events.h"
#include "model/query/answer.h"
#include "model/query/filter/event_fields.h"
#include "model/query/missing_parts.h"
#include "ui/command_line.h"
#include "ui/completions.h"
#include "ui/export/export.h"
#include "ui/loading.h"
#include "ui/record/commands.h"
#include "ui/text/annotate.h"
#include "ui/text/diff_report.h"
#include "ui/text/doctor.h"
#include "ui/text/packed_sources.h"
#include "ui/text/report.h"
#include "ui/text/script.h"
#include "ui/text/spans.h"
#include "ui/tui/browser.h"
#include "ui/tui/live_browser.h"
#include "ui/tui/terminal_type.h"

#include <errno.h>
#include <locale.h>
#include <signal.h>
#include <unistd.h>

/* All that the program owns, so that one place frees it. */
typedef struct {
    Options options;
    Config config;
    char *demo_recording, *demo_symfs;
    const Profile *profile;
    Binaries binaries;
    Error error;
} Program;

static bool wants_browser(const Options *options)
{
    bool can_browse =
        command_records(options->command)
            ? record_can_be_watched(options)
            : (options->command == COMMAND_BROWSE || options->command == COMMAND_DIFF) && !options->output;
    return can_browse && !options->wants_stdio && !options->as_tree && !options->has_gate && !options->json &&
           isatty(STDOUT_FILENO) && terminal_has_screen();
}

/* The data lies at the same place from the program whatever the prefix, and the build links to it from there too. */
static bool find_demo(Program *program)
{
    static const char *const places[] = {"share/cgbrowse/demo", CGBROWSE_DATA_FROM_BIN "/demo"};
    AUTO_FREE char *self = realpath("/proc/self/exe", NULL), *directory = path_directory(self ? self : ".");
    for (size_t i = 0; i < ARRAY_LENGTH(places); i++) {
        AUTO_FREE char *demo = path_normalize(path_join(directory, places[i]));
        if (is_directory(demo)) {
            program->options.inputs.items[0] = program->demo_recording = path_join(demo, "perf.data");
            program->options.load.search.symfs = program->demo_symfs = path_join(demo, "symfs");
            program->options.load.search.no_debuginfod = true; /* no server has its kernel or its headers */
            return true;
        }
    }
    return fail(&program->error, "the demo is not installed in %s/%s", directory, places[1]);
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

static const char *compared_event(const Options *options, const Profile *old, const Profile *new)
{
    const char *usual = options->query.event;
    Error lack;
    return usual && profile_find_event(old, usual, &lack) != NONE && profile_find_event(new, usual, &lack) != NONE
               ? usual
               : options->load.event;
}

static int load(Program *program, bool is_interactive)
{
    Options *options = &program->options;
    if (options->wants_demo && !find_demo(program))
        return EXIT_UNUSABLE;
    warn_of_wrong_paths(&options->load.search);
    const Inputs old_side = {options->inputs.items, options->old_count},
                 new_side = {old_side.paths + old_side.count, options->inputs.count - old_side.count};
    options->load.shared = options->inputs.count > 1 ? shared_binaries_new() : NULL;
    /* The configuration's event must not rename the values of folded text, or be required of every input. */
    Query *asked = is_interactive ? &options->asked : &options->query;
    options->load.event = asked->event;
    options->load.span_event = query_span_event(&options->query);
    program->profile =
        load_with_progress(&new_side, &options->load, is_interactive,
                           is_interactive || options->assembly ? &program->binaries : NULL, &program->error);
    if (!program->profile)
        return EXIT_UNUSABLE;
    if (options->command != COMMAND_SCRIPT)
        event_fields_choose_event(program->profile, asked);
    if (old_side.count) {
        options->load.event = asked->event;
        const Profile *old = load_with_progress(&old_side, &options->load, is_interactive, NULL, &program->error);
        if (old)
            program->profile = profile_compare(old, program->profile, compared_event(options, old, program->profile),
                                               &options->load.search, &program->error);
        if (!old || !program->profile)
            return EXIT_UNUSABLE;
    }
    shared_binaries_settle(options->load.shared);
    if (options->command != COMMAND_DOCTOR)
        tell_warnings(&program->profile->warnings);
    return EXIT_SUCCESS;
}

static int print_query(Program *program, Analysis *analysis, Output *output)
{
    const Options *options = &program->options;
    const Exporter *exporter = options->command == COMMAND_EXPORT ? exporter_find(options->format) : NULL;
    Query query = options->query;
    query.all_events = options->command == COMMAND_SCRIPT;
    query.keeps_wait_frames = options->command == COMMAND_SCRIPT || options->command == COMMAND_DOCTOR || exporter;
    query.keeps_repeats = options->command == COMMAND_SCRIPT || (exporter && exporter->follows_script);
    query.fold_recursion &= options->command != COMMAND_SCRIPT;
    bool annotates = options->command == COMMAND_ANNOTATE;
    query.group_by = options->command == COMMAND_SCRIPT || annotates ? GROUP_FUNCTION : query.group_by;
    query.symbol = annotates ? NULL : query.symbol;
    /* Some formats hold the periods as well. */
    if (exporter && query.weight == WEIGHT_SAMPLES && !profile_run_without(analysis->profile, RUN_COUNTS))
        query.weight = WEIGHT_PERIOD;
    const Result *result = result_new(analysis, &query, &program->error);
    if (!result)
        return EXIT_USAGE;
    if (*result->filter.note.text)
        tell_user("warning: ", result->filter.note.text);
    if (!result->paths.count) {
        AUTO_BUFFER reason = {0};
        result_explain_emptiness(result, &reason);
        tell_user("warning: ", buffer_string(&reason));
    }
    int status = EXIT_SUCCESS;
    if (annotates)
        status = annotate_print(result, &program->binaries, options, output, &program->error);
    else if (exporter)
        exporter->write(result, result->series.values ? WEIGHT_PERIOD : options->query.weight, output);
    else if (options->command == COMMAND_SCRIPT)
        script_print(result, options, output);
    else if (options->command == COMMAND_DOCTOR)
        doctor_describe(result, &output->text);
    else if (result->series.is_diff)
        status = diff_print(result, options, output, &program->error);
    else
        report_print(result, options, output);
    result_free(result);
    return status;
}

/* What a text command will read. */
static Needs needs_of(const Options *options)
{
    Command command = options->command;
    if (command == COMMAND_ARCHIVE || command == COMMAND_SPANS)
        return NEEDS_ALL;
    bool is_rich_export = command == COMMAND_EXPORT && !exporter_find(options->format)->follows_script;
    bool prints_lines = is_rich_export || options->srcline || options->json || options->as_tree;
    bool only_weighs_stacks = command == COMMAND_REPORT || command == COMMAND_BROWSE || command == COMMAND_ANNOTATE;
    bool checks_lines = command == COMMAND_DOCTOR || command == COMMAND_ANNOTATE;
    return query_needs(&options->query) | (command == COMMAND_SCRIPT && options->json ? NEEDS_FIELDS : 0) |
           (command == COMMAND_DOCTOR ? NEEDS_DERIVED_EVENTS : 0) | (prints_lines || checks_lines ? NEEDS_LINES : 0) |
           (only_weighs_stacks ? 0 : NEEDS_SINGLE_SAMPLES);
}

static void describe_us(const Options *options, Buffer *text)
{
    if (options->wants_help)
        options_help(text);
    else if (options->wants_version)
        buffer_add(text, "cgbrowse " CGBROWSE_VERSION "\n");
    else
        completion_script(options->completion, text);
}

static int produce(Program *program, Output *output)
{
    const Options *options = &program->options;
    if (options_ask_about_us(options)) {
        describe_us(options, &output->text);
        return EXIT_SUCCESS;
    }
    bool is_binary = options->command == COMMAND_ARCHIVE ||
                     (options->command == COMMAND_EXPORT && exporter_find(options->format)->is_binary);
    if (is_binary && isatty(output->fd)) {
        error_set(&program->error, "will not write binary data to a terminal; give -o FILE");
        return EXIT_USAGE;
    }
    program->options.load.needs = needs_of(options);
    int status = load(program, false);
    if (status != EXIT_SUCCESS)
        return status;
    if (options->command == COMMAND_SCRIPT && !require_parts(program->profile, RUN_SINGLE_SAMPLES, &program->error))
        return EXIT_UNUSABLE;
    Analysis *analysis = analysis_new(program->profile, &options->load.search, options->load.workers);
    if (options->command == COMMAND_ARCHIVE)
        archive_write(program->profile, options->no_source ? NULL : source_read_for_archive, &analysis->sources,
                      &output->text);
    else if (options->command == COMMAND_SPANS)
        status = spans_print(analysis, options, output, &program->error);
    else
        status = print_query(program, analysis, output);
    tell_of_packed_sources(&analysis->sources.packed);
    analysis_free(analysis);
    return status;
}

static OutputKind kind_of_output(const Options *options)
{
    /* Its roots are what the program passed, such as the text of a query. */
    if (options->query.split_by == SPLIT_FIELD)
        return OUTPUT_DETAILS;
    switch (options->command) {
    case COMMAND_ARCHIVE:
        return OUTPUT_ARCHIVE;
    case COMMAND_ANNOTATE:
    case COMMAND_SCRIPT:
    case COMMAND_SPANS:
    case COMMAND_DOCTOR:
        return OUTPUT_DETAILS;
    case COMMAND_EXPORT:
        return exporter_find(options->format)->has_addresses ? OUTPUT_DETAILS : OUTPUT_SUMMARY;
    default:
        return OUTPUT_SUMMARY;
    }
}

/* So a clash with -o shows before a long load, and also where this load would not have needed the file. */
static void spare_named_files(const Options *options)
{
    const char *name = path_base(options->output);
    vec_foreach (input, &options->inputs) {
        AUTO_FREE char *part = starts_with(name, "data") ? path_join(*input, name) : NULL;
        output_spare(is_directory(*input)      ? part
                     : options->wants_demo     ? NULL
                     : text_equal(*input, "-") ? "/dev/stdin"
                                               : *input);
    }
    output_spare(options->load.search.kallsyms);
    output_spare(options->load.search.vmlinux);
    output_spare(query_span_log(&options->query));
}

static int print(Program *program)
{
    const Options *options = &program->options;
    const char *path = options_ask_about_us(options) ? NULL : options->output;
    if (path)
        spare_named_files(options);
    Output output;
    if (!output_open(&output, path, kind_of_output(options), &program->error))
        return EXIT_UNUSABLE;
    int status = produce(program, &output);
    if (status == EXIT_SUCCESS || status == EXIT_REGRESSION)
        return output_finish(&output, &program->error) ? status : EXIT_UNUSABLE;
    output_abandon(&output);
    return status;
}

static int browse_loaded(Program *program)
{
    program->options.load.needs = NEEDS_ALL;
    int status = load(program, true);
    return status == EXIT_SUCCESS
               ? browser_run(program->profile, &program->binaries, &program->options, &program->config, &program->error)
               : status;
}

/* One pipe is browsed as it arrives, if what it starts with allows that. */
static int browse_inputs(Program *program)
{
    Options *options = &program->options;
    const char *path = options->inputs.items[0];
    OpenedInput pipe = {.fd = -1};
    int status;
    if (options->inputs.count == 1 && !options->wants_demo && live_peek(path, &pipe)) {
        double window = MAX(options->window, 0);
        LiveSource source = {pipe.fd, &pipe.head, path, window, .spools = !(window > 0)};
        warn_of_wrong_paths(&options->load.search);
        status = browse_live(&source, "live", options, &program->config, &program->error);
    } else {
        options->load.opened = pipe.fd < 0 ? NULL : &pipe;
        status = browse_loaded(program);
        options->load.opened = NULL;
    }
    if (pipe.fd >= 0)
        close(pipe.fd);
    vec_free(&pipe.head);
    return status;
}

/* The configuration's defaults are for the browser only, so that a script prints the same for everyone. */
static int browse(Program *program, int argc, char **argv)
{
    if (terminal_is_ascii_only())
        setlocale(LC_CTYPE, "C");
    const Query asked = program->options.query;
    options_free(&program->options);
    program->options = options_default();
    program->options.asked = asked;
    config_load(&program->config, &program->options);
    vec_foreach (mistake, &program->config.mistakes)
        tell_user("warning: ", *mistake);
    if (!options_parse(&program->options, argc, argv, &program->error))
        return EXIT_USAGE;
    return command_records(program->options.command)
               ? record_and_browse(&program->options, &program->config, &program->error)
               : browse_inputs(program);
}

static int run(Program *program, int argc, char **argv)
{
    if (options_ask_about_us(&program->options))
        return print(program);
    if (wants_browser(&program->options))
        return browse(program, argc, argv);
    if (command_records(program->options.command))
        return record_unwatched(&program->options, &program->error);
    return print(program);
}

int main(int argc, char **argv)
{
    setlocale(LC_CTYPE, "");
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    file_tolerate_shrinking();

    Program program = {.options = options_default()};
    int status = EXIT_USAGE;
    if (options_parse(&program.options, argc, argv, &program.error))
        status = run(&program, argc, argv);
    else
        error_set(&program.error, "%s (see --help)", program.error.text);
    if (status != EXIT_SUCCESS && *program.error.text)
        tell_user("", program.error.text);

    binaries_free(&program.binaries);
    shared_binaries_free(program.options.load.shared);
    profile_free(program.profile);
    config_free(&program.config);
    options_free(&program.options);
    free(program.demo_recording);
    free(program.demo_symfs);
    return status;
}
