#include "ui/text/report.h"

#include "base/text.h"
#include "ui/text/chains.h"
#include "ui/text/outline.h"
#include "ui/text/words.h"

#include <inttypes.h>

static void add_comment(Buffer *text, const char *lead, const char *value)
{
    buffer_printf(text, "# %s", lead);
    buffer_add_safe(text, value);
    buffer_add(text, "\n");
}

static void add_preamble(const Result *result, Buffer *text)
{
    const Profile *profile = result->profile;
    const Cost *whole = result_whole(result);
    AUTO_BUFFER line = {0};
    buffer_printf(text, "# Total Lost Samples: %" PRIu64 "\n#\n", MAX(profile->lost_samples, profile->lost_records));
    buffer_printf(&line, "%" PRIu32 "  of event '%s'", whole->count, profile->events.items[result->filter.event].name);
    add_comment(text, "Samples: ", buffer_string(&line));
    buffer_printf(text, "# Event count (approx.): %" PRIu64 "\n", whole->weight);
    if (profile->baseline_path) {
        buffer_printf(text, "# Baseline: %" PRIu32 " samples, event count %" PRIu64 ", change %+.0f%s\n",
                      whole->baseline_count, whole->baseline, cost_change(whole),
                      cost_change_is_noise(whole) ? " (noise)" : "");
        add_comment(text, "Old: ", profile->baseline_path);
        add_comment(text, "New: ", profile->path);
    }
    line.count = 0;
    add_settings(&result->query, false, &line);
    add_comment(text, "Query: ", buffer_string(&line));
    if (result->passed.count != result->all.count)
        buffer_printf(text, "# Passing the filters: %" PRIu32 " of %" PRIu32 " samples\n", result->passed.count,
                      result->all.count);
    if (result->cut.count)
        buffer_printf(text, "# Cut short: %.1f percent of stacks, so Totals are lower bounds (see cgbrowse doctor)\n",
                      percent_of(result->cut.weight, result->passed.weight));
    if (result->stitched.count)
        buffer_printf(text, "# Stitched: %.1f percent of stacks, whose inferred frames count in Totals\n",
                      percent_of(result->stitched.weight, result->passed.weight));
    buffer_add(text, "#\n");
}

static bool always_open(const void *context, NodeId node)
{
    (void)context;
    (void)node;
    return true;
}

static void print_tree(Result *result, const Options *options, Output *output)
{
    enum { NAME_WIDTH = 48 };
    const ColumnStyle style = {.decimals = 2};
    Tree *tree = tree_new(result);
    Outline rows = {0};
    outline_build(tree, options->chain_threshold, always_open, NULL, &rows);
    Buffer *text = &output->text;
    AUTO_BUFFER name = {0};
    buffer_add(text, "#");
    add_column_headings(tree, style, text);
    buffer_printf(text, "%-*s Where\n", NAME_WIDTH, outline_title(tree));
    for (size_t i = 0; i < rows.count && output_drain(output); i++) {
        const OutlineRow *row = &rows.items[i];
        const Node *node = tree_node(tree, row->node);
        name.count = 0;
        buffer_repeat(&name, ' ', 2 * (size_t)row->indent);
        buffer_printf(&name, "%c ", row->fold);
        add_frame_marks(node->is_inlined, node->is_inferred, &name);
        buffer_printf(&name, "%s%s", key_label(result, node->key, false), node->ends_cut ? " !" : "");
        if (!key_is_marker(node->key))
            buffer_repeat(&name, ' ', NAME_WIDTH + 1 - MIN(name.count, NAME_WIDTH));
        add_node_where(tree, row->node, &name);
        buffer_add(text, " ");
        add_columns(tree, row->node, style, text);
        buffer_add_safe(text, buffer_string(&name));
        buffer_add(text, "\n");
    }
    vec_free(&rows);
    tree_free(tree);
}

typedef struct {
    const char *heading;
    int width;
} Column;

typedef struct {
    Result *result;
    const Options *options;
    Tree *functions;
    bool by_total;
    VEC(Column) numbers;
    int dso_width;
} Listing;

static const Dso *dso_of(const Listing *listing, const Node *node)
{
    return frame_dso(listing->result->profile, listing->result->entries[node->key].frame);
}

static bool is_listed(const Listing *listing, const Node *node)
{
    const Cost *cost = listing->by_total ? &node->total : &node->self;
    return !cost_is_empty(cost) &&
           cost_percent(cost, result_whole(listing->result)) >= listing->result->query.percent_limit;
}

static void add_headings(Listing *listing, Buffer *text)
{
    static const Column diff_columns[] = {{"Before", 8},         {"After", 8},         {"Change", 8},
                                          {"Period before", 14}, {"Period after", 14}, {"Period change", 14},
                                          {"Noise", 5}};
    const Query *query = &listing->result->query;
    if (listing->result->profile->baseline_path) {
        vec_append(&listing->numbers, diff_columns, ARRAY_LENGTH(diff_columns));
        buffer_printf(text, "# Comparing %s\n",
                      listing->by_total ? total_heading(query, "Total") : self_heading(query, "Self"));
    } else {
        if (listing->by_total)
            vec_push(&listing->numbers, (Column){total_heading(query, "Children"), 8});
        vec_push(&listing->numbers, (Column){self_heading(query, listing->by_total ? "Self" : "Overhead"), 8});
    }
    if (listing->options->shows_counts)
        vec_push(&listing->numbers, (Column){"Samples", 12});
    buffer_add(text, "#");
    vec_foreach (column, &listing->numbers)
        buffer_printf(text, " %*s ", column->width, column->heading);
    buffer_printf(text, " %-*s  Symbol\n#", listing->dso_width, "Shared Object");
    vec_push(&listing->numbers, (Column){"", listing->dso_width});
    vec_foreach (column, &listing->numbers) {
        buffer_add(text, " ");
        buffer_repeat(text, '.', (size_t)column->width);
        buffer_add(text, " ");
    }
    buffer_add(text, " ......\n#\n");
}

static void add_numbers(const Listing *listing, const Node *node, Buffer *text)
{
    const Cost *whole = result_whole(listing->result), *cost = listing->by_total ? &node->total : &node->self;
    double after = percent_of(cost->weight, whole->weight), before = percent_of(cost->baseline, whole->baseline);
    if (listing->result->profile->baseline_path)
        buffer_printf(text, "  %7.2f%%  %7.2f%%  %+7.2f%%  %14" PRIu64 "  %14" PRIu64 "  %+14.0f  %5s", before, after,
                      after - before, cost->baseline, cost->weight, cost_change(cost),
                      cost_change_is_noise(cost) ? "noise" : "-");
    else if (listing->by_total)
        buffer_printf(text, "  %7.2f%%  %7.2f%%", after, percent_of(node->self.weight, whole->weight));
    else
        buffer_printf(text, "  %7.2f%%", after);
    if (listing->options->shows_counts)
        buffer_printf(text, "  %12" PRIu32, node->self.count);
}

static void print_function(const Listing *listing, NodeId id, Output *output)
{
    Result *result = listing->result;
    const Node *node = tree_node(listing->functions, id);
    const Dso *dso = dso_of(listing, node);
    Buffer *text = &output->text;
    add_numbers(listing, node, text);
    buffer_add(text, "  ");
    size_t start = text->count;
    buffer_add_safe(text, dso->name);
    buffer_repeat(text, ' ', (size_t)listing->dso_width - MIN(text->count - start, (size_t)listing->dso_width));
    buffer_printf(text, "  [%c] ", dso_is_kernel(dso) ? 'k' : '.');
    add_chain_name(listing->functions, id, listing->options, text);
    buffer_add(text, "\n");

    const Cost *cost = listing->by_total ? &node->total : &node->self;
    if (listing->options->chain_style == CHAINS_NONE ||
        result->profile->events.items[result->filter.event].call_graph == CALL_GRAPH_NONE ||
        cost_percent(cost, result_whole(result)) < listing->options->chain_threshold)
        return;
    Direction direction = result->query.order == ORDER_CALLEE ? TOWARDS_CALLERS : TOWARDS_CALLEES;
    Tree *chains = (listing->by_total ? tree_of_key : tree_of_leaf)(result, node->key, direction);
    chains_print(chains, listing->options, output);
    tree_free(chains);
}

static void print_functions(Result *result, const Options *options, Output *output)
{
    Listing listing = {.result = result,
                       .options = options,
                       .by_total = query_ranks_by_total(&result->query),
                       .dso_width = (int)strlen("Shared Object")};
    listing.functions = tree_of_functions(result, listing.by_total);
    NodeId end = tree_node(listing.functions, TREE_ROOT)->child_count + 1;
    for (NodeId id = 1; id < end; id++)
        if (is_listed(&listing, tree_node(listing.functions, id)))
            listing.dso_width =
                MAX(listing.dso_width, (int)strlen(dso_of(&listing, tree_node(listing.functions, id))->name));
    add_headings(&listing, &output->text);
    for (NodeId id = 1; id < end && output_drain(output); id++)
        if (is_listed(&listing, tree_node(listing.functions, id)))
            print_function(&listing, id, output);
    vec_free(&listing.numbers);
    tree_free(listing.functions);
}

void report_print(Result *result, const Options *options, Output *output)
{
    add_preamble(result, &output->text);
    (options->as_tree ? print_tree : print_functions)(result, options, output);
}
