#include "ui/option_table.h"

#include "base/text.h"
#include "model/query/ranges.h"
#include "ui/export/export.h"

const char *const order_names[] = {"callee", "caller", NULL};
const char *const group_names[] = {"function", "line", "address", NULL};
const char *const dso_mode_names[] = {"leaf", "stack", "frames", NULL};
const char *const sort_names[] = {"self", "total", "name", "change", NULL};
static const char *const percentage_names[] = {"absolute", "relative", NULL};
static const char *const address_names[] = {"runtime", "elf", "offset", NULL};
static const char *const weight_names[] = {"period", "samples", NULL};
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

static bool set_inline(Options *options, const Option *option, const char *value, Error *error)
{
    (void)value;
    (void)error;
    options->query.no_inline = starts_with(option->name, "no-");
    return true;
}

static bool set_children(Options *options, const Option *option, const char *value, Error *error)
{
    (void)value;
    (void)error;
    options->query.children = !starts_with(option->name, "no-");
    if (options->query.sort <= SORT_TOTAL)
        options->query.sort = options->query.children ? SORT_TOTAL : SORT_SELF;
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

static bool set_percentage(Options *options, const Option *option, const char *value, Error *error)
{
    unsigned index = 0;
    bool known = find_choice(percentage_names, value, &index);
    options->query.is_relative = index;
    return known || fail(error, "'%s' is not one of %s", value, option->argument);
}

static bool set_count(Options *options, const Option *option, const char *value, Error *error)
{
    uint64_t count;
    if (!parse_unsigned(value, INT32_MAX, &count))
        return fail(error, "'%s' is not a whole number from 0 up", value);
    FIELD(uint32_t) = (uint32_t)count;
    return true;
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

static bool set_percent_limit(Options *options, const Option *option, const char *value, Error *error)
{
    if (!parse_percentage(value, &FIELD(double)))
        return fail(error, "'%s' is not a percentage from 0 to 100", value);
    options->chain_threshold = FIELD(double);
    return true;
}

static bool set_numbers(Options *options, const Option *option, const char *value, Error *error)
{
    Ranges ranges = {0};
    bool good = option->field == offsetof(Options, query.time) ? ranges_parse_time(value, (Range){0}, &ranges, error)
                                                               : ranges_parse_numbers(value, &ranges, error);
    vec_free(&ranges);
    FIELD(const char *) = value;
    return good;
}

static bool set_format(Options *options, const Option *option, const char *value, Error *error)
{
    options->format = value;
    return exporter_find(value) || fail(error, "'%s' is not one of %s", value, option->argument);
}

static bool add_pattern(Options *options, const Option *option, const char *value, Error *error)
{
    PatternList *list = &FIELD(PatternList);
    if (list->count == MOST_PATTERNS)
        return fail(error, "can be given at most %d times", MOST_PATTERNS);
    list->items[list->count++] = value;
    return true;
}

static bool add_text(Options *options, const Option *option, const char *value, Error *error)
{
    if (option->field == offsetof(Options, load.search.source_maps) && !strchr(value, '='))
        return fail(error, "'%s' does not have the form OLD=NEW", value);
    vec_push(&FIELD(StringVec), value);
    return true;
}

/* perf's syntax: words in any order. The first number is the threshold and the second the most branches. */
static bool set_call_graph(Options *options, const Option *option, const char *value, Error *error)
{
    (void)option;
    AUTO_FREE char *copy = xstrdup(value);
    int numbers = 0;
    for (char *rest = copy, *word; (word = strsep(&rest, ","));) {
        uint64_t most;
        if (!*word || find_choice(style_names, word, &options->chain_style) ||
            find_choice(order_names, word, &options->query.order) ||
            find_choice(value_names, word, &options->chain_value) ||
            find_choice(group_names, text_equal(word, "srcline") ? "line" : word, &options->query.group_by))
            continue;
        if (numbers == 1 && parse_unsigned(word, INT32_MAX, &most))
            options->most_branches = (uint32_t)most;
        else if (numbers || !parse_percentage(word, &options->chain_threshold))
            return fail(error,
                        "'%s' is not understood; give any of graph|fractal|flat|folded|none,THRESHOLD,BRANCHES,"
                        "callee|caller,function|srcline|address,percent|period|count",
                        word);
        numbers++;
    }
    return true;
}

#define ON(command) (1U << COMMAND_##command)
#define REPORTS (ON(BROWSE) | ON(REPORT) | ON(DIFF))
#define QUERIES (REPORTS | ON(SCRIPT) | ON(EXPORT) | ON(DOCTOR))
#define ALL (QUERIES | ON(ARCHIVE))
#define AT(field) offsetof(Options, field)

// clang-format off
const Option option_table[] = {
    {.help = "Shape"},
    {"order", 0, "callee|caller", "leaf first (default), or root first", QUERIES, set_choice, AT(query.order), order_names},
    {"call-graph", 'g', "SPEC", "as in perf report: graph,0.5,caller", QUERIES, set_call_graph, 0, NULL},
    {"max-stack", 0, "N", "keep the N frames nearest the leaf (0: all)", QUERIES, set_count, AT(query.max_stack), NULL},
    {"depth", 0, "N", "show N levels; changes no number (0: all)", REPORTS, set_count, AT(query.depth), NULL},
    {"inline", 0, NULL, "show inline frames (default)", QUERIES, set_inline, 0, NULL},
    {"no-inline", 0, NULL, "show physical frames only", QUERIES, set_inline, 0, NULL},
    {"group-by", 0, "function|line|address", "what a row stands for", QUERIES, set_choice, AT(query.group_by), group_names},
    {"fold-recursion", 0, NULL, "keep a function once in each stack", QUERIES, set_switch, AT(query.fold_recursion), NULL},
    {"stitch", 0, NULL, "complete cut stacks from whole ones", ALL, set_switch, AT(load.stitch), NULL},

    {.help = "Numbers"},
    {"children", 0, NULL, "rank by Total, and divide it among chains", QUERIES, set_children, 0, NULL},
    {"no-children", 0, NULL, "rank by Self (default)", QUERIES, set_children, 0, NULL},
    {"sort", 0, "self|total|name|change", "the order of rows", REPORTS, set_choice, AT(query.sort), sort_names},
    {"percentage", 0, "absolute|relative", "of all samples, or of those that pass", QUERIES, set_percentage, 0, NULL},
    {"percent-limit", 0, "P", "hide rows and chains below P percent", REPORTS, set_percent_limit, AT(query.percent_limit), NULL},

    {.help = "Filters (patterns are PCRE2)"},
    {"dso", 0, "PATTERN", "keep matching DSOs; !PATTERN keeps the others", QUERIES, set_text, AT(query.dso), NULL},
    {"dsos", 0, "A,B", "keep the DSOs with these exact names", QUERIES, set_text, AT(query.dsos), NULL},
    {"dso-mode", 0, "leaf|stack|frames", "test the leaf, any frame, or hide frames", QUERIES, set_choice, AT(query.dso_mode), dso_mode_names},
    {"symbol", 0, "PATTERN", "keep samples taken in a matching function", QUERIES, set_text, AT(query.symbol), NULL},
    {"focus", 0, "PATTERN", "keep samples with it anywhere on the stack", QUERIES, add_pattern, AT(query.focus), NULL},
    {"drop", 0, "PATTERN", "drop samples with it anywhere on the stack", QUERIES, add_pattern, AT(query.drop), NULL},
    {"no-kernel", 0, NULL, "hide kernel frames; their caller gets the cost", QUERIES, set_switch, AT(query.no_kernel), NULL},
    {"comm", 0, "A,B", "keep threads with these names", QUERIES, set_text, AT(query.comm), NULL},
    {"pid", 0, "LIST", "keep these processes, as in 12,20-25", QUERIES, set_numbers, AT(query.pid), NULL},
    {"tid", 0, "LIST", "keep these threads", QUERIES, set_numbers, AT(query.tid), NULL},
    {"cpu", 0, "LIST", "keep these CPUs", QUERIES, set_numbers, AT(query.cpu), NULL},
    {"time", 0, "RANGE", "2-3 (s from the start), 81.5,82, 0%-10%, 10%/2", QUERIES, set_numbers, AT(query.time), NULL},
    {"event", 0, "NAME", "the event to show", QUERIES, set_text, AT(query.event), NULL},

    {.help = "Files"},
    {"input", 'i', "FILE", "the recording; - is standard input", ALL, add_text, AT(inputs), NULL},
    {"demo", 0, NULL, "open the recording that comes with cgbrowse", ALL & ~ON(DIFF), set_switch, AT(wants_demo), NULL},
    {"symfs", 0, "DIR", "seek binaries, debug files and sources in DIR", ALL, set_text, AT(load.search.symfs), NULL},
    {"kallsyms", 0, "FILE", "the recorded kernel's symbols", ALL, set_text, AT(load.search.kallsyms), NULL},
    {"vmlinux", 0, "FILE", "the kernel, for its inline frames and lines", ALL, set_text, AT(load.search.vmlinux), NULL},
    {"buildid-dir", 0, "DIR", "perf's build-id cache (default ~/.debug)", ALL, set_text, AT(load.search.buildid_dir), NULL},
    {"debug-dir", 0, "DIR", "another place like /usr/lib/debug", ALL, add_text, AT(load.search.debug_dirs), NULL},
    {"source-map", 0, "OLD=NEW", "seek sources that were under OLD under NEW", ALL, add_text, AT(load.search.source_maps), NULL},
    {"no-debuginfod", 0, NULL, "ignore $DEBUGINFOD_URLS", ALL, set_switch, AT(load.search.no_debuginfod), NULL},
    {"force", 'f', NULL, "trust JIT maps that belong to other users", ALL, set_switch, AT(load.search.force), NULL},
    {"jobs", 'j', "N", "use at most N threads (default: all cores)", ALL, set_jobs, AT(load.workers), NULL},

    {.help = "Output"},
    {"stdio", 0, NULL, "print the report instead of browsing", REPORTS, set_switch, AT(wants_stdio), NULL},
    {"tree", 0, NULL, "report: print the browser's tree", REPORTS, set_switch, AT(as_tree), NULL},
    {"show-nr-samples", 'n', NULL, "report: add a column of sample counts", REPORTS, set_switch, AT(shows_counts), NULL},
    {"srcline", 0, NULL, "script, report: add source lines", REPORTS | ON(SCRIPT), set_switch, AT(srcline), NULL},
    {"address", 0, "runtime|elf|offset", "script: which address to print", ON(SCRIPT), set_choice, AT(address), address_names},
    {"json", 0, NULL, "script: one JSON object a sample", ON(SCRIPT), set_switch, AT(json), NULL},
    {"format", 0, "folded|pprof|speedscope|svg", "export: the format (default folded)", ON(EXPORT), set_format, 0, NULL},
    {"weight", 0, "period|samples", "export: what the values count", ON(EXPORT), set_choice, AT(weight), weight_names},
    {"no-source", 0, NULL, "archive: leave the source files out", ON(ARCHIVE), set_switch, AT(no_source), NULL},
    {"output", 'o', "FILE", "write to FILE instead of standard output", ALL & ~ON(BROWSE), set_text, AT(output), NULL},
    {"help", 'h', NULL, "show this text", ALL, set_switch, AT(wants_help), NULL},
    {"version", 0, NULL, "show the version", ALL, set_switch, AT(wants_version), NULL},
};
// clang-format on

const size_t option_count = ARRAY_LENGTH(option_table);
