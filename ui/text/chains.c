#include "ui/text/chains.h"

#include "base/text.h"
#include "ui/text/columns.h"
#include "ui/text/weights.h"
#include "ui/text/words.h"

#include <inttypes.h>

enum { MARGIN = 12, BRANCH_WIDTH = 11 };

void add_chain_name(Tree *tree, NodeId id, const Options *options, Buffer *text)
{
    const Node *node = tree_node(tree, id);
    AUTO_BUFFER name = {0};
    add_key_title(tree->result, node->key, true, &name);
    if (options->srcline && tree->result->query.group_by == GROUP_FUNCTION && !key_is_marker(node->key)) {
        buffer_add(&name, frame_is_made_up(tree->result, tree->result->entries[node->key].frame) ? "" : " ");
        add_node_srcline(tree, id, &name);
    }
    buffer_add_safe(text, buffer_string(&name));
    add_marks_in_words(node->marks, text);
}

static void add_value(const Tree *tree, const Options *options, const Cost *cost, const Cost *whole, Buffer *text)
{
    if (tree->result->series.is_diff || options->chain_value == VALUE_PERCENT)
        add_shares(tree->result, cost, whole, 2, text);
    else
        for (uint32_t i = 0; i < series_event_count(&tree->result->series); i++)
            buffer_printf(text, "%s%s", i ? "/" : "",
                          options->chain_value == VALUE_COUNT
                              ? samples_text(&tree->result->series, cost, i).text
                              : exact_weight(&tree->result->series.items[i], cost[i].weight).text);
}

/* What a branch's percentage is of. */
static const Cost *whole_for(const Tree *tree, const Options *options, const Node *node)
{
    return options->chain_style == CHAINS_FRACTAL ? tree_node(tree, node->parent)->total : result_whole(tree->result);
}

typedef struct {
    NodeId node;
    size_t margin; /* how much of the left margin it keeps */
    bool is_branch, is_last;
} Pending;

typedef VEC(Pending) PendingVec;

/* A child that takes all of its parent's cost just goes on below it. */
static void push_children(Tree *tree, const Options *options, NodeId parent, size_t margin, PendingVec *pending)
{
    const Node *node = tree_open(tree, parent);
    tree_leave(tree, parent);
    uint32_t depth = tree->result->query.depth,
             count = options->most_branches ? MIN(node->child_count, options->most_branches) : node->child_count;
    size_t before = pending->count;
    for (NodeId id = node->first_child + count; id-- > node->first_child && (!depth || node->depth < depth);) {
        const Node *child = tree_node(tree, id);
        bool takes_all =
            cost_samples(&tree->result->series, child->total) == cost_samples(&tree->result->series, node->total);
        if (takes_all || cost_percent(&tree->result->series, child->total, whole_for(tree, options, child)) >=
                             options->chain_threshold)
            vec_push(pending, (Pending){id, margin, !takes_all, pending->count == before});
    }
}

static void print_graph(Tree *tree, const Options *options, OutputPart *output)
{
    PendingVec pending = {0};
    AUTO_BUFFER margin = {0};
    Buffer *text = &output->text;
    buffer_repeat(&margin, ' ', MARGIN);
    push_children(tree, options, TREE_ROOT, margin.count, &pending);
    while (pending.count && output_part_drain(output)) {
        Pending next = pending.items[--pending.count];
        const Node *node = tree_node(tree, next.node);
        margin.count = next.margin;
        if (next.is_branch || node->depth == 1)
            buffer_printf(text, "%s|\n", buffer_string(&margin));
        buffer_add(text, buffer_string(&margin));
        if (next.is_branch) {
            buffer_add(text, next.is_last ? " --" : "|--");
            add_value(tree, options, node->total, whole_for(tree, options, node), text);
            buffer_add(text, "--");
            buffer_printf(&margin, "%-*s", BRANCH_WIDTH, next.is_last ? "" : "|");
        } else if (node->depth == 1) {
            buffer_add(text, "---");
            buffer_add(&margin, "   ");
        }
        add_chain_name(tree, next.node, options, text);
        buffer_add(text, "\n");
        push_children(tree, options, next.node, margin.count, &pending);
    }
    buffer_add(text, "\n");
    vec_free(&pending);
}

typedef struct {
    NodeId node;
    Cost *cost; /* of the chains that end there */
} ChainEnd;

static int heaviest_ending_first(const void *left, const void *right, void *series)
{
    const ChainEnd *a = left, *b = right;
    int order = cost_compare(series, a->cost, b->cost);
    return order ? order : COMPARE(a->node, b->node);
}

static void print_whole_chain(Tree *tree, const Options *options, const ChainEnd *ending, Buffer *text)
{
    bool is_folded = options->chain_style == CHAINS_FOLDED;
    IndexVec nodes = {0};
    for (NodeId id = ending->node; id != TREE_ROOT; id = tree_node(tree, id)->parent)
        vec_push(&nodes, id);
    buffer_repeat(text, ' ', is_folded ? 0 : MARGIN);
    add_value(tree, options, ending->cost, result_whole(tree->result), text);
    for (size_t i = nodes.count; i--;) {
        buffer_add(text, !is_folded ? "\n                " : i + 1 == nodes.count ? " " : ";");
        add_chain_name(tree, nodes.items[i], options, text);
    }
    buffer_add(text, is_folded ? "\n" : "\n\n");
    vec_free(&nodes);
}

/* Opening a node appends its children, so one pass over the nodes visits the whole tree. */
static void print_list(Tree *tree, const Options *options, OutputPart *output)
{
    const Cost *whole = result_whole(tree->result);
    const SeriesList *series = &tree->result->series;
    VEC(ChainEnd) endings = {0};
    Arena costs = {0};
    for (NodeId id = 1; id < tree->nodes.count; id++) {
        if (cost_percent(series, tree_node(tree, id)->total, whole) < options->chain_threshold)
            continue;
        ChainEnd ending = {id, arena_copy(&costs, tree_node(tree, id)->total, series->count * sizeof(Cost))};
        const Node *node = tree_node(tree, id)->depth == tree->result->query.depth ? &(Node){0} : tree_open(tree, id);
        for (NodeId child = node->first_child; child < node->first_child + node->child_count; child++)
            cost_subtract(series, ending.cost, tree_node(tree, child)->total);
        if (!cost_is_empty(series, ending.cost) && cost_percent(series, ending.cost, whole) >= options->chain_threshold)
            vec_push(&endings, ending);
    }
    vec_sort_with(&endings, heaviest_ending_first, (void *)series);
    for (size_t i = 0;
         i < endings.count && (!options->most_branches || i < options->most_branches) && output_part_drain(output); i++)
        print_whole_chain(tree, options, &endings.items[i], &output->text);
    vec_free(&endings);
    arena_free(&costs);
}

void chains_print(Tree *tree, const Options *options, OutputPart *output)
{
    bool is_list = options->chain_style == CHAINS_FLAT || options->chain_style == CHAINS_FOLDED;
    (is_list ? print_list : print_graph)(tree, options, output);
}
