#include "tests/fuzz/support.h"
#include "model/query/answer.h"

#include "base/file.h"
#include "base/text.h"
#include "model/code/assembly.h"
#include "model/profile/builder.h"
#include "model/query/missing_parts.h"
#include "model/query/time/timeline.h"
#include "model/query/totals/lines.h"
#include "model/query/totals/tasks.h"
#include "model/query/trees/tree.h"
#include "ui/command_line.h"
#include "ui/export/export.h"
#include "ui/text/doctor.h"
#include "ui/text/report.h"
#include "ui/text/script.h"
#include "unwind/unwinder.h"

#include "unwind/compile_rule.h"
#include <stdio.h>
#include <sys/mman.h>

void requirement_failed(const char *condition, const char *file, int line)
{
    fprintf(stderr, "%s:%d: not true: %s\n", file, line, condition);
    abort();
}

const SearchOptions *fixture_search(const char *arch)
{
    static char symfs[4096];
    static const SearchOptions search = {
        .symfs = symfs, .kallsyms = FIXTURES "/../fuzz/kallsyms", .no_debuginfod = true};
    snprintf(symfs, sizeof symfs, FIXTURES "/%s/symfs", arch);
    return &search;
}

int memory_file(const void *data, size_t size)
{
    int fd = memfd_create("input", MFD_CLOEXEC);
    REQUIRE(fd >= 0 && file_write_all(fd, data, size));
    return fd;
}

void require_safe_text(const char *text, size_t size)
{
    for (const char *at = text; at < text + size;) {
        if ((*at >= ' ' && *at <= '~') || *at == '\n' || *at == '\t')
            at++;
        else
            REQUIRE(!is_control(utf8_next(&at)));
    }
}

static unsigned choose(uint64_t *choices, unsigned count)
{
    *choices = hash_mix(*choices + 1);
    return (unsigned)(*choices % count);
}

static const char *rarely(uint64_t *choices, const char *value)
{
    return choose(choices, 12) ? NULL : value;
}

static Options choose_options(uint64_t *choices)
{
    Options options = options_default();
    Query *query = &options.query;
    query->order = choose(choices, 2);
    query->group_by = choose(choices, GROUP_KINDS);
    query->split_by = choose(choices, 3) ? SPLIT_NONE : choose(choices, SPLIT_FIELD);
    query->my_code = !choose(choices, 4);
    query->joins_instances = !choose(choices, 4);
    query->root = rarely(choices, "a");
    query->hide = (PatternList){{"e"}, !choose(choices, 8)};
    query->prune = (PatternList){{"o"}, !choose(choices, 8)};
    query->sort = choose(choices, 3);
    query->dso_mode = choose(choices, 3);
    query->children = choose(choices, 2);
    query->no_inline = !choose(choices, 4);
    query->no_kernel = !choose(choices, 8);
    query->fold_recursion = !choose(choices, 4);
    query->max_stack = choose(choices, 4) ? 0 : 2;
    query->dso = rarely(choices, "!lib");
    query->symbol = rarely(choices, "i");
    query->time = rarely(choices, "10%-90%");
    options.as_tree = choose(choices, 2);
    options.chain_style = choose(choices, CHAINS_NONE);
    options.srcline = choose(choices, 2);
    options.json = choose(choices, 2);
    options.address = choose(choices, 3);
    query->weight = choose(choices, 2);
    return options;
}

/* What the browser asks beyond the text commands. */
static void exercise_views(const Result *result)
{
    enum { SLICES = 7, MOST_NODES = 24 };
    Tasks tasks = {0};
    Timeline timeline = {0};
    REQUIRE(tasks_find(result, TASKS_BY_START, &tasks) &&
            timeline_cut(&timeline, result, slices_across(result_time(result), SLICES), tasks.row_of_thread,
                         tasks.rows.count));
    tasks_free(&tasks);
    timeline_free(&timeline);
    Tree *tree = tree_new(result);
    for (NodeId id = 1; id < MIN(tree->nodes.count, MOST_NODES); id++) {
        tree_heaviest_child(tree, id);
        if (key_is_marker(tree_node(tree, id)->key))
            continue;
        LineCosts lines = {0};
        uint64_t slices[SLICES] = {0};
        lines_of_subtrees(result, tree_subtrees(tree, id), &lines);
        AUTO_FREE bool *is_chosen = subtrees_mark_paths(&result->paths, tree_subtrees(tree, id));
        timeline_cut(&timeline, result, slices_across(result_time(result), SLICES), NULL, result->paths.count);
        timeline_add_chosen(&timeline, is_chosen, slices);
        timeline_free(&timeline);
        Tree *neighbours[NEIGHBOURHOODS];
        trees_of_neighbours(result, tree_node(tree, id)->key, neighbours);
        for (int list = 0; list < NEIGHBOURHOODS; list++)
            tree_free(neighbours[list]);
        line_costs_free(&lines);
    }
    tree_free(tree);
}

static void print_one(const Result *result, const Options *options, size_t command)
{
    static const char *const formats[] = {"folded", "pprof", "speedscope", "svg"};
    const Exporter *exporter = command < ARRAY_LENGTH(formats) ? exporter_find(formats[command]) : NULL;
    /* With no descriptor, the first flush fails and the command stops, as it does under `head`. */
    Output output = {.fd = -1};
    if (exporter)
        exporter->write(result, options->query.weight, &output);
    else if (command == ARRAY_LENGTH(formats))
        report_print(result, options, &output);
    else if (command == ARRAY_LENGTH(formats) + 1)
        script_print(result, options, &output);
    else
        doctor_describe(result, &output.text);
    if (!exporter || !exporter->is_binary)
        require_safe_text(buffer_string(&output.text), output.text.count);
    vec_free(&output.text);
}

enum { SCRIPT = 5 }; /* among the commands of print_one */

static void exercise_field(Analysis *analysis, const Format *format, uint64_t *choices)
{
    const EventField *field = &format->items[choose(choices, (unsigned)format->count)];
    AUTO_FREE char *name = xprintf(FIELD_PREFIX "%s", field->name);
    Options options = options_default();
    options.json = true;
    options.query.event = analysis->profile->events.items[format->event].name;
    options.query.split_by = SPLIT_FIELD;
    options.query.weight = field_is_number(field) ? WEIGHT_FIELD : WEIGHT_PERIOD;
    options.query.split_field = options.query.weight_field = name;
    const Result *result = result_new(analysis, &options.query, &(Error){0}); /* an archive's names may be ambiguous */
    REQUIRE(!result || result->all->weight <= INT64_MAX);
    for (size_t command = 0; result && command <= SCRIPT; command++)
        print_one(result, &options, command);
    result_free(result);
    options_free(&options);
}

static void exercise_derived_event(Analysis *analysis, const Event *event, uint64_t *choices)
{
    enum { SLICES = 7 };
    Options options = options_default();
    Query *query = &options.query;
    options.json = true;
    query->event = event->name;
    query->time = choose(choices, 2) ? "10%-60%" : NULL;
    query->no_idle = choose(choices, 2);
    query->split_by = choose(choices, 2) ? SPLIT_STATE : SPLIT_THREAD;
    query->waiting_in = (PatternList){{"a"}, event->derivation == DERIVED_WOKEN_BY && choose(choices, 2)};
    query->slowest = choose(choices, 2) ? 30 : 0;
    query->spans = query->slowest > 0 ? rarely(choices, "waits") : NULL;
    const Result *result = result_new(analysis, query, &(Error){0}); /* an archive's events may be any mix */
    /* Samples within spans are scaled to their running time. */
    REQUIRE(!result || query->slowest > 0 || result->passed->weight <= result->all->weight);
    Tasks tasks = {0};
    Timeline timeline = {0};
    if (result && tasks_find(result, TASKS_BY_COST, &tasks))
        timeline_cut(&timeline, result, slices_across(result_time(result), SLICES), tasks.row_of_thread,
                     tasks.rows.count);
    for (size_t command = 0; result && command <= SCRIPT + 1; command++)
        print_one(result, &options, command);
    tasks_free(&tasks);
    timeline_free(&timeline);
    result_free(result);
    options_free(&options);
}

void exercise_profile(const Profile *profile, uint64_t choices)
{
    enum { COMMANDS = 7 };
    Options options = choose_options(&choices);
    Analysis *analysis = analysis_new(profile, fixture_search("x86_64"), 2);
    for (uint32_t frame = 0; frame < profile->frames.count; frame++)
        source_line_text(&analysis->sources, frame_line(profile, frame));
    for (size_t command = 0; command < COMMANDS; command++) {
        Query query = options.query;
        query.all_events = query.keeps_repeats = command == SCRIPT;
        query.fold_recursion &= command != SCRIPT;
        if (command == SCRIPT)
            query.group_by = GROUP_FUNCTION;
        Error error;
        if (!query_suits_inputs(profile, &query, &error)) {
            query.split_by = SPLIT_RUN;
            query.group_by = GROUP_FUNCTION;
            query.weight = WEIGHT_PERIOD;
            query.dso = query.time = NULL;
        }
        const Result *result = result_new(analysis, &query, &error);
        REQUIRE(result);
        REQUIRE(result->passed->count <= result->all->count);
        print_one(result, &options, command);
        if (!command)
            exercise_views(result);
        result_free(result);
    }
    vec_foreach (event, &profile->events)
        if (event->derivation)
            exercise_derived_event(analysis, event, &choices);
    vec_foreach (format, &profile->formats)
        if (format->count)
            exercise_field(analysis, format, &choices);
    analysis_free(analysis);
    options_free(&options);
}

static void exercise_assembly(DsoFiles *dso, const ResolvedLocation *place)
{
    enum { MOST_BYTES = 64 };
    Profile *draft = builder_new("program", NEEDS_ALL);
    builder_add_dso(draft, (Dso){.path = "program", .name = "program", .has_file = true});
    const Profile *profile = builder_finish(draft);
    Binaries binaries = {.of_dso = {.items = &dso, .count = 1}};
    Sources sources = {.profile = profile, .search = fixture_search("none")};
    Disassembler disassembler = {.sources = &sources, .binaries = &binaries, .workers = 1};
    Error error;
    disassemble(&disassembler, 0, place->start, MIN(place->end, place->start + MOST_BYTES), &error);
    disassembler_free(&disassembler);
    sources_free(&sources);
    profile_free(profile);
}

void exercise_locations(DsoFiles *dso, ResolvedLocation *locations, size_t count, uint64_t choice)
{
    const Arch *arch = arch_by_elf_machine(dso->file->header.e_machine);
    Interner rules = {0};
    for (size_t i = 0; i < count && arch; i++)
        rule_compile(arch, dso, locations[i].address, &rules);
    interner_free(&rules);
    ResolvedStrings store = {0};
    TaskQueue queue = task_queue_new(1);
    resolve_locations(&(ResolveRequest){.dso = dso, .locations = locations, .count = count}, 1, &queue, NULL, &store);
    if (count)
        exercise_assembly(dso, &locations[choice % count]);
    resolved_strings_free(&store);
}
