#include "ui/command_line.h"

#include "base/text.h"
#include "base/workers.h"
#include "model/query/missing_parts.h"
#include "ui/export/export.h"
#include "ui/option_table.h"
#include "ui/record/probes/span_setup.h"

#include <getopt.h>
#include <unistd.h>

enum { FIRST_LONG_CODE = 256, NEAR_MISS = 2 };

Options options_default(void)
{
    return (Options){.load.workers = workers_available(), .window = -1, .chain_threshold = 0.5};
}

void options_free(Options *options)
{
    vec_free(&options->inputs);
    vec_free(&options->record.command);
    vec_free(&options->record.events);
    vec_free(&options->load.search.debug_dirs);
    vec_free(&options->load.search.source_maps);
}

static const Option *find_option(const char *name)
{
    vec_foreach (option, option_table())
        if (text_equal(option->name, name))
            return option;
    return NULL;
}

static bool fail_unknown_option(const char *word, Error *error)
{
    const char *start = word + strspn(word, "-");
    AUTO_FREE char *name = xstrndup(start, strcspn(start, "="));
    const Option *nearest = NULL;
    size_t best = NEAR_MISS + 1;
    vec_foreach (option, option_table()) {
        size_t distance = !option->name || strlen(name) <= NEAR_MISS ? best
                          : starts_with(option->name, name)          ? MIN(edit_distance(option->name, name), NEAR_MISS)
                                                                     : edit_distance(option->name, name);
        nearest = distance < best ? option : nearest;
        best = MIN(best, distance);
    }
    if (nearest && !best && !nearest->argument && strchr(word, '='))
        return fail(error, "--%s takes no value", nearest->name);
    return nearest ? fail(error, "unknown option '%s'; did you mean --%s?", word, nearest->name)
                   : fail(error, "unknown option '%s'", word);
}

static bool apply(Options *options, const Option *option, const char *value, Error *error)
{
    return option->set(options, option, value, error) || fail(error, "--%s: %s", option->name, error->text);
}

bool options_set_default(Options *options, const char *name, const char *value, Error *error)
{
    const Option *option = find_option(name);
    if (!option)
        return fail_unknown_option(name, error);
    if (!(option->commands & 1U << COMMAND_BROWSE) || list_contains("input,demo,help,version,completion", name))
        return fail(error, "%s cannot have a default", name);
    if (!option->argument != !value)
        return fail(error, value ? "%s takes no value" : "%s needs a value", name);
    Options changed = *options;
    if (!apply(&changed, option, value, error))
        return false;
    if (changed.record.call_graph)
        return fail(error, "%s cannot be a default", value);
    *options = changed;
    return true;
}

/* The word that getopt_long has just read, if it was a long option. */
static const char *long_word(char **argv, const Option *option)
{
    return argv[optind - 1 - (option->argument && optarg == argv[optind - 1])];
}

/* True if the command is `record` or `top`. `first_operand` tells their word from the value of an -i. */
static bool take_recorder(Options *options, const char *first_operand)
{
    for (Command command = COMMAND_RECORD; command <= COMMAND_TOP && options->inputs.count; command++) {
        const char *word = options->inputs.items[0];
        if (word == first_operand && text_equal(word, command_table[command].name)) {
            options->command = command;
            vec_remove(&options->inputs, 0);
        }
    }
    return command_records(options->command);
}

/* Notes in `given` which options were used. Abbreviations are refused: a later option would make them ambiguous. */
static bool read_options(Options *options, int argc, char **argv, bool *given, Error *error)
{
    AUTO_FREE struct option *longs = xcalloc(option_table()->count + 1, sizeof *longs);
    AUTO_BUFFER letters = {0};
    buffer_add(&letters, "-:");
    for (size_t i = 0, count = 0; i < option_table()->count; i++) {
        const Option *option = &option_table()->items[i];
        if (option->name)
            longs[count++] = (struct option){option->name, option->argument ? required_argument : no_argument, NULL,
                                             FIRST_LONG_CODE + (int)i};
        if (option->letter)
            buffer_printf(&letters, "%c%s", option->letter, option->argument ? ":" : "");
    }
    optind = opterr = 0;
    const char *first_operand = NULL;
    for (int code; (code = getopt_long(argc, argv, buffer_string(&letters), longs, NULL)) != -1;) {
        if (code == 1 && take_recorder(options, first_operand)) {
            optind--; /* the user's command starts here, and the options after it are its own */
            break;
        }
        if (code == 1) {
            first_operand = first_operand ? first_operand : optarg;
            vec_push(&options->inputs, optarg);
            continue;
        }
        if (code == ':')
            return fail(error, "%s needs a value", argv[optind - 1]);
        if (code == '?')
            return optopt && optopt < FIRST_LONG_CODE ? fail(error, "unknown option '-%c'", optopt)
                                                      : fail_unknown_option(argv[optind - 1], error);
        const Option *option = option_table()->items + MAX(code - FIRST_LONG_CODE, 0);
        while (code < FIRST_LONG_CODE && option->letter != code)
            option++;
        if (code >= FIRST_LONG_CODE && !starts_with(long_word(argv, option) + 2, option->name))
            return fail_unknown_option(long_word(argv, option), error);
        given[option - option_table()->items] = true;
        if (!apply(options, option, option->argument ? optarg : NULL, error))
            return false;
    }
    StringVec *rest = take_recorder(options, first_operand) ? &options->record.command : &options->inputs;
    while (optind < argc)
        vec_push(rest, argv[optind++]);
    return true;
}

static bool take_command(Options *options, Error *error)
{
    const char *word = options->inputs.count ? options->inputs.items[0] : "";
    const char *nearest = NULL;
    for (Command command = COMMAND_REPORT; command < COMMANDS; command++) {
        if (command_records(command) && options->inputs.count < 2 && !record_options_are_given(&options->record))
            continue;
        if (text_equal(word, command_table[command].name) && !command_records(command)) {
            options->command = command;
            vec_remove(&options->inputs, 0);
            options->old_count -= options->old_count > 0;
            return true;
        }
        size_t distance = edit_distance(word, command_table[command].name);
        nearest = distance && distance <= NEAR_MISS ? command_table[command].name : nearest;
    }
    if (!*word || access(word, F_OK) == 0 || strpbrk(word, "./"))
        return true;
    if (nearest)
        return fail(error, "unknown command '%s'; did you mean '%s'?", word, nearest);
    return options->inputs.count < 2 || fail(error, "unknown command '%s'", word);
}

static bool check_sides(Options *options, Error *error)
{
    size_t count = options->inputs.count;
    if (options->has_vs)
        return (options->old_count && options->old_count < count) ||
               fail(error, "--vs needs inputs on both sides: OLD... --vs NEW...");
    options->old_count = 1;
    return count == 2 || fail(error, "diff needs two recordings: OLD NEW, or OLD... --vs NEW...");
}

static bool check_comparison(const Options *options, Error *error)
{
    const Query *query = &options->query;
    if (!options->has_vs && !query->vs_rest && options->command != COMMAND_DIFF)
        return !query_sorts_by_change(query) ||
               fail(error, "--sort %s needs two runs: use diff", sort_names[query->sort]);
    if (query->vs_rest && (options->has_vs || options->command == COMMAND_DIFF))
        return fail(error, "--vs-rest compares within one recording: use it with report, export or the browser");
    if (query->vs_rest && !query_picks_times(query))
        return fail(error, "--vs-rest needs --time RANGE or --slowest P");
    if (options->command == COMMAND_SCRIPT || options->command == COMMAND_DOCTOR ||
        options->command == COMMAND_ANNOTATE)
        return fail(error, "--vs-rest does not apply to %s", command_table[options->command].name);
    if (options->command == COMMAND_EXPORT && !text_equal(options->format, "svg"))
        return fail(error, "only --format svg can show a diff; for its numbers, use --json");
    return query_can_compare(query, error);
}

/* perf calls -p and -e --pid and --event. Here those are filters, which serve for both where nothing else does. */
static bool check_recording(Options *options, Error *error)
{
    RecordOptions *record = &options->record;
    Query *query = &options->query;
    if (!record_attaches(record) && !record->command.count && query->pid && is_pid_list(query->pid)) {
        record->pids = query->pid;
        query->pid = NULL; /* it would hide the children */
    }
    if (!record->events.count && !record->waits && query->event)
        vec_push(&record->events, query->event);
    if (options->inputs.count)
        return fail(error, "%s reads no file, such as '%s'; -o names the one that record writes",
                    command_table[options->command].name, options->inputs.items[0]);
    if (record->uses_ptrace && !(record->waits && record->pids))
        return fail(error, "--ptrace is for the blocked threads of a running process: give --waits and -p too");
    record->spans = query->spans;
    if (query->spans && spans_need_probes(query->spans, &record->events))
        query->spans = NULL; /* the probes are the recording's default */
    if (record->pids && record->all_cpus)
        return fail(error, "give -p or -a, not both");
    return record_attaches(record) || record->command.count ||
           fail(error, "%s needs -- COMMAND, -p PID or -a", command_table[options->command].name);
}

static bool check_operands(Options *options, Error *error)
{
    if (command_records(options->command))
        return check_recording(options, error);
    if (options->record.call_graph)
        return fail(error, "--call-graph %s is for record and top", options->record.call_graph);
    size_t count = options->inputs.count, from_standard_input = 0;
    vec_foreach (input, &options->inputs)
        from_standard_input += text_equal(*input, "-");
    if (from_standard_input > 1)
        return fail(error, "standard input (-) can be read only once");
    if (count && options->wants_demo)
        return fail(error, "give --demo alone, not also '%s'", vec_last(&options->inputs));
    if (options->command == COMMAND_ANNOTATE && !options->query.symbol)
        return fail(error, "annotate needs --symbol PATTERN");
    if (options->json && options->as_tree)
        return fail(error, "--json lists functions, and so does not go with --tree");
    if (options->command == COMMAND_DIFF || options->has_vs)
        return check_sides(options, error);
    if (options->command == COMMAND_ARCHIVE && !options->output)
        return fail(error, "archive needs -o FILE");
    if (!count)
        vec_push(&options->inputs, "perf.data");
    return true;
}

bool options_parse(Options *options, int argc, char **argv, Error *error)
{
    AUTO_FREE bool *given = xcalloc(option_table()->count, sizeof *given);
    if (!read_options(options, argc, argv, given, error))
        return false;
    if (options_ask_about_us(options))
        return true;
    if (!take_command(options, error))
        return false;
    for (size_t i = 0; i < option_table()->count; i++)
        if (given[i] && !(option_table()->items[i].commands & 1U << options->command))
            return fail(error, "--%s does not apply to %s", option_table()->items[i].name,
                        options->command == COMMAND_BROWSE ? "the browser" : command_table[options->command].name);
    const Exporter *by_name =
        options->command == COMMAND_EXPORT && options->output ? exporter_for_file(options->output) : NULL;
    if (by_name && !options->format)
        options->format = by_name->name;
    return check_comparison(options, error) && check_operands(options, error);
}

void options_help(Buffer *text)
{
    enum { HELP_COLUMN = 31 };
    buffer_add(text, "Usage: cgbrowse [COMMAND] [OPTIONS] [FILE...]\n\n"
                     "  What is hot?                 cgbrowse record -- ./program\n"
                     "  Which of my lines?           cgbrowse --my-code perf.data\n"
                     "  Why does it wait?            cgbrowse record --waits -- ./program\n"
                     "  Why are some requests slow?  cgbrowse record --waits -p PID, then press 7\n"
                     "  Why is it stuck?             cgbrowse top --waits -p PID\n"
                     "  When did it happen?          cgbrowse perf.data, then press 4, 8 or 9\n"
                     "  Who holds the memory?        heaptrack -o heap ./program; cgbrowse heap.zst\n"
                     "    in Go                      cgbrowse heap.pprof, from /debug/pprof/heap\n"
                     "    in Java                    cgbrowse --event jdk.OldObjectSample app.jfr\n"
                     "  What is it doing now?        cgbrowse top -p PID\n"
                     "  What changed?                cgbrowse diff old.data new.data\n"
                     "  Why are names missing?       cgbrowse doctor perf.data\n"
                     "  Nothing recorded yet?        cgbrowse --demo\n\nCommands:\n");
    for (size_t i = 0; i < COMMANDS; i++) {
        AUTO_FREE char *usage = xprintf("%s%s%s", command_table[i].name, i ? " " : "", command_table[i].operands);
        buffer_printf(text, "  %-*s%s\n", HELP_COLUMN - 2, usage, command_table[i].help);
    }
    vec_foreach (option, option_table()) {
        if (!option->name) {
            buffer_printf(text, "\n%s:\n", option->help);
            continue;
        }
        size_t start = text->count;
        buffer_printf(text, option->letter ? "  -%c, " : "  ", option->letter);
        buffer_printf(text, "--%s%s%s", option->name, option->argument ? " " : "",
                      option->argument ? option->argument : "");
        if (text->count - start >= HELP_COLUMN - 1) {
            buffer_add(text, "\n");
            start = text->count;
        }
        buffer_repeat(text, ' ', HELP_COLUMN - (text->count - start));
        buffer_printf(text, "%s\n", option->help);
    }
    buffer_add(text, "\nIn the browser, ? lists the keys.\nExit status: 0 done, 1 the input cannot be used, 2 wrong "
                     "usage, 3 --fail-above.\n");
}

static void spell(Buffer *text, const char *option, const char *value)
{
    if (value) {
        buffer_printf(text, " --%s", option);
        add_shell_word(text, value);
    }
}

static void spell_all(Buffer *text, const char *option, const char *const *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        spell(text, option, values[i]);
}

void load_options_spell(const LoadOptions *load, Buffer *text)
{
    const SearchOptions *search = &load->search;
    spell(text, "symfs", search->symfs);
    spell(text, "kallsyms", search->kallsyms);
    spell(text, "vmlinux", search->vmlinux);
    spell(text, "buildid-dir", search->buildid_dir);
    spell_all(text, "debug-dir", search->debug_dirs.items, search->debug_dirs.count);
    spell_all(text, "source-map", search->source_maps.items, search->source_maps.count);
    buffer_printf(text, "%s%s%s", load->stitch ? " --stitch" : "", search->force ? " --force" : "",
                  search->no_debuginfod ? " --no-debuginfod" : "");
}
