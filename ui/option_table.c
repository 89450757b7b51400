#include "ui/option_table.h"

#include "base/text.h"

#include <math.h>

const CommandInfo command_table[COMMANDS] = {
    [COMMAND_BROWSE] = {"", "[FILE...]", "browse call chains; FILE defaults to perf.data"},
    [COMMAND_REPORT] = {"report", "[FILE...]", "print them, as perf report --stdio does"},
    [COMMAND_ANNOTATE] = {"annotate", "[FILE...]", "print the source of --symbol, with cost per line"},
    [COMMAND_SCRIPT] = {"script", "[FILE...]", "print each sample, as perf script does"},
    [COMMAND_EXPORT] = {"export", "[FILE...]", "write them for another tool"},
    [COMMAND_DIFF] = {"diff", "OLD NEW", "browse or print what changed between two runs"},
    [COMMAND_SPANS] = {"spans", "[FILE...]", "list the slowest requests, queries or pauses"},
    [COMMAND_DOCTOR] = {"doctor", "[FILE...]", "say why stacks or names are missing, and the fix"},
    [COMMAND_ARCHIVE] = {"archive", "[FILE...] -o OUT", "make one file that can be browsed anywhere"},
    [COMMAND_RECORD] = {"record", "[-- COMMAND]", "run perf record, and browse as it goes"},
    [COMMAND_TOP] = {"top", "[-- COMMAND]", "the same without a file: the last seconds"},
};

static const char *const format_names[] = {"folded", "pprof", "speedscope", "svg", NULL};
static const char *const view_names[] = {"tree",  "neighbours", "flame",  "threads",  "dsos", "samples", "spans",
                                         "chart", "heatmap",    "source", "assembly", "info", "help",    NULL};
static const char *const shell_names[] = {"bash", "zsh", NULL};
static const char *const call_graph_words[] = {"graph", "fractal", "flat", "folded", "none", "callee", "caller", NULL};
static const char *const address_names[] = {"runtime", "elf", "offset", NULL};
static const char *const style_names[] = {"graph", "fractal", "flat", "folded", "none", NULL};
static const char *const value_names[] = {"percent", "period", "count", NULL};

#define FIELD(Type) (*(Type *)((char *)options + option->field))

static bool find_choice(const char *const *choices, const char *word, unsigned *index)
{
    for (unsigned i = 0; choices[i]; i++) {
        if (text_equal(choices[i], word)) {
            *index = i;
            return true;
        }
    }
    return false;
}

static bool set_switch(Options *options, const Option *option, const char *value, Error *error)
{
    (void)value;
    (void)error;
    FIELD(bool) = true;
    return true;
}

static bool set_query_field(Options *options, const Option *option, const char *value, Error *error)
{
    if (!query_set(&options->query, option->name, value, error))
        return false;
    if (text_equal(option->name, "percent-limit"))
        options->chain_threshold = options->query.percent_limit;
    return true;
}

static bool set_text(Options *options, const Option *option, const char *value, Error *error)
{
    FIELD(const char *) = value;
    return *value || fail(error, "needs a value that is not empty");
}

static bool set_choice(Options *options, const Option *option, const char *value, Error *error)
{
    return find_choice(option->choices, value, &FIELD(unsigned)) ||
           fail(error, "'%s' is not one of %s", value, option->argument);
}

static bool set_word(Options *options, const Option *option, const char *value, Error *error)
{
    FIELD(const char *) = value;
    if (find_choice(option->choices, value, &(unsigned){0}))
        return true;
    AUTO_BUFFER words = {0};
    for (const char *const *choice = option->choices; *choice; choice++)
        buffer_printf(&words, "%s%s", words.count ? "|" : "", *choice);
    return fail(error, "'%s' is not one of %s", value, buffer_string(&words));
}

static bool set_shell(Options *options, const Option *option, const char *value, Error *error)
{
    bool good = set_choice(options, option, value, error);
    options->completion += good;
    return good;
}

static bool set_jobs(Options *options, const Option *option, const char *value, Error *error)
{
    enum { MOST_JOBS = 1024 };
    uint64_t count;
    if (!parse_unsigned(value, MOST_JOBS, &count) || !count)
        return fail(error, "'%s' is not a number from 1 to %d", value, MOST_JOBS);
    FIELD(size_t) = (size_t)count;
    return true;
}

static bool set_seconds(Options *options, const Option *option, const char *value, Error *error)
{
    enum { MOST_SECONDS = 1000000 };
    char *end;
    FIELD(double) = strtod(value, &end);
    return (end > value && !*end && FIELD(double) >= 0 && FIELD(double) <= MOST_SECONDS) ||
           fail(error, "'%s' is not a number of seconds from 0 to %d", value, MOST_SECONDS);
}

static bool add_text(Options *options, const Option *option, const char *value, Error *error)
{
    if (option->field == offsetof(Options, load.search.source_maps) && !strchr(value, '='))
        return fail(error, "'%s' does not have the form OLD=NEW", value);
    vec_push(&FIELD(StringVec), value);
    return true;
}

static bool set_vs(Options *options, const Option *option, const char *value, Error *error)
{
    (void)option;
    (void)value;
    if (options->has_vs)
        return fail(error, "give it once, between the old inputs and the new ones");
    options->has_vs = true;
    options->old_count = options->inputs.count;
    return true;
}

static bool set_fail_above(Options *options, const Option *option, const char *value, Error *error)
{
    (void)option;
    char *end;
    options->has_gate = true;
    options->fail_above = strtod(value, &end);
    return (end > value && (!*end || text_equal(end, "%")) && options->fail_above >= 0 &&
            isfinite(options->fail_above)) ||
           fail(error, "'%s' is not a percentage from 0 up", value);
}

static bool set_pids(Options *options, const Option *option, const char *value, Error *error)
{
    FIELD(const char *) = value;
    return is_pid_list(value) || fail(error, "'%s' is not a pid, or several with commas between them", value);
}

static bool set_frequency(Options *options, const Option *option, const char *value, Error *error)
{
    uint64_t rate;
    if (!parse_unsigned(value, INT32_MAX, &rate) || !rate)
        return fail(error, "'%s' is not a number of samples a second", value);
    FIELD(uint32_t) = (uint32_t)rate;
    return true;
}

static bool set_duration(Options *options, const Option *option, const char *value, Error *error)
{
    char *unit;
    double number = strtod(value, &unit);
    FIELD(double) = number * (!*unit || text_equal(unit, "s") ? 1
                              : text_equal(unit, "ms")        ? 1e-3
                              : text_equal(unit, "m")         ? 60
                              : text_equal(unit, "h")         ? 3600
                                                              : 0);
    return (FIELD(double) >= 1e-3 && FIELD(double) < 1e9) ||
           fail(error, "'%s' is not a time such as 30, 0.5 or 5m", value);
}

/* perf's syntax: words in any order. The first number is the threshold and the second the most branches. */
static bool set_call_graph(Options *options, const Option *option, const char *value, Error *error)
{
    (void)option;
    if (is_recording_mode(value)) {
        options->record.call_graph = value;
        return true;
    }
    AUTO_FREE char *copy = xstrdup(value);
    int numbers = 0;
    for (char *rest = copy, *word; (word = strsep(&rest, ","));) {
        uint64_t most;
        if (!*word || find_choice(style_names, word, &options->chain_style) ||
            (find_choice(order_names, word, &(unsigned){0}) && query_set(&options->query, "order", word, error)) ||
            find_choice(value_names, word, &options->chain_value) ||
            find_choice(group_names, text_equal(word, "srcline") ? "line" : word, &options->query.group_by))
            continue;
        if (numbers == 1 && parse_unsigned(word, INT32_MAX, &most))
            options->most_branches = (uint32_t)most;
        else if (numbers || !parse_percentage(word, &options->chain_threshold))
            return fail(
                error,
                "'%s' is not understood; give any of graph|fractal|flat|folded|none,THRESHOLD,BRANCHES,"
                "callee|caller,function|srcline|address,percent|period|count; or, to record, dwarf[,SIZE], fp or lbr",
                word);
        numbers++;
    }
    return true;
}

#define ON(command) (1U << COMMAND_##command)
#define RECORDERS (ON(RECORD) | ON(TOP))
#define BROWSERS (ON(BROWSE) | ON(DIFF) | RECORDERS)
#define REPORTS (ON(BROWSE) | ON(DIFF) | ON(REPORT))
#define QUERIES (REPORTS | RECORDERS | ON(ANNOTATE) | ON(SCRIPT) | ON(EXPORT) | ON(DOCTOR))
#define ALL (QUERIES | ON(SPANS) | ON(ARCHIVE))
#define AT(field) offsetof(Options, field)

/* A row without a name starts the next section. */
// clang-format off
static const Option other_options[] = {
    {.help = "Shape"},
    {"call-graph", 'g', "SPEC", "as in perf report: graph,0.5,caller", QUERIES, set_call_graph, .choices = call_graph_words},
    {"stitch", 0, NULL, "complete truncated stacks from whole ones", ALL, set_switch, AT(load.stitch), .choices = NULL},
    {.help = "Numbers"},
    {.help = "Filters (patterns are PCRE2)"},
    {.help = "Files"},
    {"input", 'i', "FILE", "an input; - is standard input", ALL & ~RECORDERS, add_text, AT(inputs), .may_repeat = true},
    {"vs", 0, NULL, "diff, export: OLD... --vs NEW...", ON(DIFF) | ON(EXPORT), set_vs, .choices = NULL},
    {"demo", 0, NULL, "open the recording that comes with cgbrowse", ALL & ~ON(DIFF) & ~RECORDERS, set_switch, AT(wants_demo), .choices = NULL},
    {"symfs", 0, "DIR", "look for binaries and sources under DIR", ALL, set_text, AT(load.search.symfs), .choices = NULL},
    {"kallsyms", 0, "FILE", "the recorded kernel's symbols", ALL, set_text, AT(load.search.kallsyms), .choices = NULL},
    {"vmlinux", 0, "FILE", "the kernel, for its inline frames and lines", ALL, set_text, AT(load.search.vmlinux), .choices = NULL},
    {"buildid-dir", 0, "DIR", "perf's build-id cache (default ~/.debug)", ALL, set_text, AT(load.search.buildid_dir), .choices = NULL},
    {"debug-dir", 0, "DIR", "another place like /usr/lib/debug", ALL, add_text, AT(load.search.debug_dirs), .may_repeat = true},
    {"source-map", 0, "OLD=NEW", "sources that were under OLD are under NEW", ALL, add_text, AT(load.search.source_maps), .may_repeat = true},
    {"no-debuginfod", 0, NULL, "ignore $DEBUGINFOD_URLS", ALL, set_switch, AT(load.search.no_debuginfod), .choices = NULL},
    {"force", 'f', NULL, "trust other users' JIT maps and jitdumps", ALL, set_switch, AT(load.search.force), .choices = NULL},
    {"jobs", 'j', "N", "use at most N threads (default: all cores)", ALL, set_jobs, AT(load.workers), .choices = NULL},
    {.help = "Browser"},
    {"view", 0, "NAME", "open a view, such as flame, chart or heatmap", BROWSERS, set_word, AT(view), .choices = view_names},
    {"select", 0, "PATTERN", "the function to open it at", BROWSERS, set_text, AT(select), .choices = NULL},
    {"full-names", 0, NULL, "do not shorten names", BROWSERS, set_switch, AT(full_names), .choices = NULL},
    {"percent-of-parent", 0, NULL, "percentages are of the parent row", BROWSERS, set_switch, AT(percent_of_parent), .choices = NULL},
    {"window", 0, "SECONDS", "of a stream, keep only the last; 0 keeps all", ON(BROWSE) | ON(TOP), set_seconds, AT(window), .choices = NULL},
    {.help = "Recording (also --call-graph dwarf,SIZE|fp|lbr and -o FILE)"},
    {"attach", 'p', "PID", "record a running process, or a list of them", RECORDERS, set_pids, AT(record.pids), .choices = NULL},
    {"all-cpus", 'a', NULL, "record the whole machine", RECORDERS, set_switch, AT(record.all_cpus), .choices = NULL},
    {"waits", 0, NULL, "also record why and how long threads wait", RECORDERS, set_switch, AT(record.waits), .choices = NULL},
    {"ptrace", 0, NULL, "stop blocked threads briefly, for exact stacks", RECORDERS, set_switch, AT(record.uses_ptrace), .choices = NULL},
    {"no-setup", 0, NULL, "do not make Java, Node or Python name its code", RECORDERS, set_switch, AT(record.no_setup), .choices = NULL},
    {"perf-event", 'e', "EVENT", "what to sample, as in perf record", RECORDERS, add_text, AT(record.events), .may_repeat = true},
    {"freq", 'F', "N", "samples a second (default 999)", RECORDERS, set_frequency, AT(record.frequency), .choices = NULL},
    {"duration", 'd', "SECONDS", "stop after that long", RECORDERS, set_duration, AT(record.duration), .choices = NULL},
    {.help = "Output"},
    {"stdio", 0, NULL, "print the report instead of browsing", REPORTS | ON(RECORD), set_switch, AT(wants_stdio), .choices = NULL},
    {"tree", 0, NULL, "report: print the browser's tree", REPORTS, set_switch, AT(as_tree), .choices = NULL},
    {"show-nr-samples", 'n', NULL, "report: add a column of sample counts", REPORTS, set_switch, AT(shows_counts), .choices = NULL},
    {"srcline", 0, NULL, "script, report: add source lines", REPORTS | ON(SCRIPT), set_switch, AT(srcline), .choices = NULL},
    {"assembly", 0, NULL, "annotate: print instructions, not lines", ON(ANNOTATE), set_switch, AT(assembly), .choices = NULL},
    {"address", 0, "runtime|elf|offset", "script: which address to print", ON(SCRIPT), set_choice, AT(address), .choices = address_names},
    {"json", 0, NULL, "an object a sample in script, else one in all", ON(SCRIPT) | ON(REPORT) | ON(DIFF) | ON(SPANS), set_switch, AT(json), .choices = NULL},
    {"fail-above", 0, "P", "diff: status 3 on growth by P% of the old whole", ON(DIFF), set_fail_above, .choices = NULL},
    {"format", 0, "folded|pprof|speedscope|svg", "export: the format (default: by -o, or folded)", ON(EXPORT), set_word, AT(format), .choices = format_names},
    {"no-source", 0, NULL, "archive: leave the source files out", ON(ARCHIVE), set_switch, AT(no_source), .choices = NULL},
    {"output", 'o', "FILE", "write to FILE instead of standard output", ALL & ~ON(BROWSE) & ~ON(TOP), set_text, AT(output), .choices = NULL},
    {"completion", 0, "bash|zsh", "print the completion script for that shell", ALL, set_shell, AT(completion), .choices = shell_names},
    {"help", 'h', NULL, "show this text", ALL, set_switch, AT(wants_help), .choices = NULL},
    {"version", 0, NULL, "show the version", ALL, set_switch, AT(wants_version), .choices = NULL},
};
// clang-format on

static void add_query_fields(OptionTable *table, HelpSection section)
{
    for (const QueryField *field = query_fields; field < query_fields + query_field_count; field++) {
        if (!field->name || field->section != section)
            continue;
        unsigned commands = field->is_for_rows || field->is_for_sums ? REPORTS | RECORDERS | ON(ANNOTATE) : QUERIES;
        commands |= field->is_for_sums ? ON(EXPORT) : 0;
        commands |=
            list_contains("comm,pid,tid,no-idle,time,state,spans,idle-in,slowest,span", field->name) ? ON(SPANS) : 0;
        vec_push(table, (Option){field->name, 0, field->argument, field->help, commands, set_query_field, 0,
                                 field->choices, field->type == FIELD_PATTERNS});
        if (field->opposite)
            vec_push(table, (Option){field->opposite, .help = field->opposite_help, .commands = commands,
                                     .set = set_query_field});
    }
}

const OptionTable *option_table(void)
{
    static OptionTable table;
    HelpSection section = 0;
    for (size_t i = table.count ? ARRAY_LENGTH(other_options) : 0; i < ARRAY_LENGTH(other_options); i++) {
        vec_push(&table, other_options[i]);
        if (!other_options[i].name)
            add_query_fields(&table, section++);
    }
    return &table;
}
