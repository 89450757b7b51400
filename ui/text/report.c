#include "ui/text/report.h"

#include "base/text.h"
#include "base/turns.h"
#include "model/health/fp_chains.h"
#include "model/query/parts.h"
#include "ui/text/chains.h"
#include "ui/text/columns.h"
#include "ui/text/diff_words.h"
#include "ui/text/event_columns.h"
#include "ui/text/outline.h"
#include "ui/text/report_json.h"
#include "ui/text/states.h"
#include "ui/text/weights.h"
#include "ui/text/words.h"

#include <inttypes.h>

static void add_comment(Buffer *text, const char *lead, const char *value)
{
    buffer_printf(text, "# %s", lead);
    buffer_add_safe(text, value);
    buffer_add(text, "\n");
}

static void add_caveats(const Result *result, Buffer *text)
{
    const Cost *passed = result->passed;
    uint64_t early = chains_stopping_early(result);
    if (passed->count != result->all->count)
        buffer_printf(text, "# Passing the filters: %s of %s samples\n", samples_text(&result->series, passed, 0).text,
                      samples_text(&result->series, result->all, 0).text);
    const IdleThreads *idle = result->query.no_idle ? analysis_idle(result->analysis) : NULL;
    if (idle) {
        AUTO_BUFFER hidden = {0};
        idle_describe(idle, SIZE_MAX, &hidden);
        add_comment(text, "Hidden as idle: ", buffer_string(&hidden));
    }
    if (result->truncated->count)
        buffer_printf(text, "# Truncated: %.1f percent of stacks, so Totals are lower bounds (see cgbrowse doctor)\n",
                      cost_share(result->truncated, passed, 0));
    if (early)
        buffer_printf(text,
                      "# Truncated, it seems: %.1f percent of frame-pointer chains stop early, so Totals are lower "
                      "bounds (see cgbrowse doctor)\n",
                      percent_of(early, passed->weight));
    if (result->stitched->count)
        buffer_printf(text, "# Stitched: %.1f percent of stacks, whose inferred frames count in Totals\n",
                      cost_share(result->stitched, passed, 0));
}

static void add_time(const Result *result, Buffer *text)
{
    const Cost *whole = result_whole(result);
    const Unit unit = result->series.items->unit;
    buffer_add(text, unit == UNIT_COUNT ? "# Count: " : "# Time: ");
    add_weight((double)whole->weight, unit, text);
    buffer_add(text, result->series.has_states && whole->weight ? ", of which " : "");
    add_state_split(&result->series, whole, SPLIT_IN_FULL, text);
    buffer_add(text, "\n");
}

static void add_later_events(const Result *result, Buffer *text)
{
    const SeriesList *series = &result->series;
    const Cost *whole = result_whole(result);
    for (uint32_t i = 1; i < series_event_count(series); i++) {
        AUTO_FREE char *line = xprintf("%" PRIu32 " samples of event '%s', event count %" PRIu64, whole[i].count,
                                       series_event(result, i)->name, whole[i].weight);
        add_comment(text, "Beside it: ", line);
    }
    if (series->ratio.is_set) {
        buffer_add(text, "# Ratio of the whole: ");
        add_ratio(series, whole, true, text);
        buffer_printf(text, " (a ratio needs %d samples of each event, or else is -)\n", FEWEST_FOR_RATIO);
    }
}

static void add_preamble(const Result *result, Buffer *text)
{
    const Cost *whole = result_whole(result);
    AUTO_BUFFER line = {0};
    buffer_printf(text, "# Total Lost Samples: %" PRIu64 "\n#\n", profile_side(result->profile, false).lost);
    buffer_printf(&line, "%s  of event '%s'", samples_text(&result->series, whole, 0).text, result_event(result)->name);
    add_comment(text, "Samples: ", buffer_string(&line));
    buffer_printf(text, "# Event count (approx.): %s\n", exact_weight(result->series.items, whole->weight).text);
    if (result_event(result)->derivation && !result->series.is_diff)
        add_time(result, text);
    if (result->profile->runs.count > 1 && !profile_baseline(result->profile))
        buffer_printf(text, "# Runs: %zu, added up\n", result->profile->runs.count);
    add_later_events(result, text);
    line.count = 0;
    add_other_events(result, &line);
    if (line.count)
        add_comment(text, "Other events have samples too (see --event): ", buffer_string(&line));
    if (profile_run(result->profile)->has_waits && !(result->profile->has & NEEDS_DERIVED_EVENTS))
        buffer_printf(text, "# The time spent waiting is recorded too: see --event off-cpu%s\n",
                      profile_imported_run(result->profile) ? "" : ", or wall-time");
    if (result->series.is_diff)
        add_diff_preamble(result, text);
    line.count = 0;
    query_describe(&result->query, false, &line);
    add_comment(text, "Query: ", buffer_string(&line));
    add_caveats(result, text);
    buffer_add(text, "#\n");
}

static void print_tree(const Result *result, const Options *options, Output *output)
{
    enum { NAME_WIDTH = 48 };
    const Columns columns = columns_of_tree(result, ANY_ROOM, 2);
    Tree *tree = tree_new(result);
    Outline outline = {tree, .inner_limit = options->chain_threshold};
    Buffer *text = &output->text;
    AUTO_BUFFER name = {0};
    add_commented_headings(&columns, text);
    buffer_printf(text, "%-*s Where\n", NAME_WIDTH, outline_title(tree));
    NodeId function = NONE;
    for (NodeId id = TREE_ROOT; (id = outline_next(&outline, id)) != TREE_ROOT && output_drain(output);) {
        if (tree_node(tree, id)->is_listed) {
            if (function != NONE)
                outline_close_row(&outline, function);
            function = id;
        }
        OutlineRow row = outline_row(&outline, id);
        const Node *node = tree_node(tree, id);
        name.count = 0;
        buffer_repeat(&name, ' ', 2 * (size_t)row.indent);
        buffer_add(&name, (char[]){row.fold, ' ', '\0'});
        add_frame_marks(node->marks, &name);
        buffer_add(&name, key_name(result, node->key, false));
        buffer_add(&name, node->ends_truncated ? " !" : "");
        if (!key_is_marker(node->key) && !frame_is_made_up(result, result->entries[node->key].frame))
            buffer_repeat(&name, ' ', NAME_WIDTH + 1 - MIN(name.count, NAME_WIDTH));
        add_node_srcline(tree, id, &name);
        RowCosts costs = row_costs_of_node(tree, id, false);
        buffer_add(text, " ");
        add_cells(&columns, &costs, text);
        buffer_add_safe(text, buffer_string(&name));
        buffer_add(text, "\n");
    }
    outline_free(&outline);
    tree_free(tree);
}

typedef struct {
    const Result *result;
    const Options *options;
    Tree *functions;
    bool by_total;
    Columns columns;
    int dso_width;
    IndexVec parts; /* the rows at which they start, and the end. Only a part's first row may have chains. */
    Turns seeking;
} ReportRows;

static const Dso *dso_of(const ReportRows *listing, const Node *node)
{
    return frame_dso(listing->result->profile, listing->result->entries[node->key].frame);
}

static bool is_listed(const ReportRows *listing, const Node *node)
{
    const Result *result = listing->result;
    const Cost *cost = listing->by_total ? node->total : node->self;
    return !cost_is_empty(&result->series, cost) &&
           cost_percent(&result->series, cost, result_whole(result)) >= result->query.percent_limit;
}

static void add_headings(const ReportRows *listing, Buffer *text)
{
    const Query *query = &listing->result->query;
    const Columns *columns = &listing->columns;
    if (listing->result->series.is_diff)
        buffer_printf(text, "# Comparing %s\n",
                      listing->by_total ? total_heading(query, "Total") : self_heading(query, "Self"));
    add_commented_headings(columns, text);
    buffer_printf(text, " %-*s  Symbol\n#", listing->dso_width, "Shared Object");
    for (size_t i = 0; i <= columns->count; i++) {
        buffer_add(text, " ");
        buffer_repeat(text, '.', (size_t)(i < columns->count ? columns->items[i].width : listing->dso_width));
        buffer_add(text, " ");
    }
    buffer_add(text, " ......\n#\n");
}

/* As perf marks them. */
static int mode_letter(const Dso *dso)
{
    if (dso_kind_is_guest(dso->kind))
        return dso_is_kernel(dso) ? 'g' : 'u';
    return dso_is_kernel(dso) && !dso_is_unmapped(dso) ? 'k' : '.';
}

static bool has_chains(const ReportRows *listing, const Node *node)
{
    const Result *result = listing->result;
    return listing->options->chain_style != CHAINS_NONE &&
           (result_event(result)->call_graph != CALL_GRAPH_NONE || result->query.split_by) &&
           cost_percent(&result->series, listing->by_total ? node->total : node->self, result_whole(result)) >=
               listing->options->chain_threshold;
}

static void print_function(const ReportRows *listing, NodeId id, OutputPart *output)
{
    const Result *result = listing->result;
    const Node *node = tree_node(listing->functions, id);
    const Dso *dso = dso_of(listing, node);
    Buffer *text = &output->text;
    const RowCosts costs = {{node->self, node->total, listing->by_total ? node->total : node->self},
                            result_whole(result)};
    add_cells(&listing->columns, &costs, text);
    buffer_add(text, "  ");
    size_t start = text->count;
    buffer_add_safe(text, dso->name);
    buffer_repeat(text, ' ', (size_t)listing->dso_width - MIN(text->count - start, (size_t)listing->dso_width));
    buffer_printf(text, "  [%c] ", mode_letter(dso));
    add_chain_name(listing->functions, id, listing->options, text);
    buffer_add(text, "\n");
}

/* NULL if it has none. The callers of Totals are sought for many rows at once, so the parts take turns at that. */
static Tree *chains_of_part(ReportRows *listing, size_t part)
{
    const Result *result = listing->result;
    const NodeId id = listing->parts.items[part];
    const Node *node = tree_node(listing->functions, id);
    const Direction direction = result->query.order == ORDER_CALLEE ? TOWARDS_CALLERS : TOWARDS_CALLEES;
    if (!listing->by_total)
        return has_chains(listing, node) ? tree_of_leaf(result, node->key, direction) : NULL;
    turns_wait(&listing->seeking, part);
    Tree *chains = has_chains(listing, node) ? tree_of_row(listing->functions, id, direction) : NULL;
    turns_pass(&listing->seeking);
    return chains;
}

static void print_part(void *context, OutputPart *part, size_t worker)
{
    (void)worker;
    ReportRows *listing = context;
    const NodeId *bounds = &listing->parts.items[part->index];
    Tree *chains = chains_of_part(listing, part->index);
    for (NodeId id = bounds[0]; id < bounds[1] && output_part_drain(part); id++) {
        if (is_listed(listing, tree_node(listing->functions, id)))
            print_function(listing, id, part);
        if (chains && id == bounds[0])
            chains_print(chains, listing->options, part);
    }
    tree_free(chains);
}

/* Lines are found for many rows at once, which the list of functions then keeps. Each thread holds a tree.
 */
static size_t count_printers(const ReportRows *listing)
{
    enum { MOST_PRINTERS = 4 };
    const Result *result = listing->result;
    if (listing->options->srcline)
        return 1;
    return MIN(workers_for_parts(result->analysis, result->paths.count / result->analysis->least_part), MOST_PRINTERS);
}

static void print_functions(const Result *result, const Options *options, Output *output)
{
    ReportRows listing = {.result = result,
                          .options = options,
                          .by_total = query_ranks_by_total(&result->query),
                          .columns = columns_of_listing(result, options->shows_counts),
                          .seeking = TURNS_INITIALIZER,
                          .dso_width = (int)strlen("Shared Object")};
    listing.functions = tree_of_functions(result, listing.by_total);
    NodeId end = tree_node(listing.functions, TREE_ROOT)->child_count + 1;
    for (NodeId id = 1; id < end; id++) {
        const Node *node = tree_node(listing.functions, id);
        key_name(result, node->key, true); /* the names are made on first use, which must not be by two threads */
        if (!is_listed(&listing, node))
            continue;
        listing.dso_width = MAX(listing.dso_width, (int)strlen(dso_of(&listing, node)->name));
        if (!listing.parts.count || has_chains(&listing, node))
            vec_push(&listing.parts, id);
    }
    vec_push(&listing.parts, end);
    add_headings(&listing, &output->text);
    output_in_parts(output, count_printers(&listing), listing.parts.count - 1, print_part, &listing);
    vec_free(&listing.parts);
    tree_free(listing.functions);
}

void report_print(const Result *result, const Options *options, Output *output)
{
    if (options->json) {
        report_print_json(result, output);
        return;
    }
    add_preamble(result, &output->text);
    (options->as_tree ? print_tree : print_functions)(result, options, output);
}
