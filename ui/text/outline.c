#include "ui/text/outline.h"

#include "ui/text/words.h"

bool node_is_shown(const Tree *tree, const Node *node, double inner_limit)
{
    const Query *query = &tree->result->query;
    const Cost *cost = tree->lists_functions && node->depth == 1 && !tree->by_total ? &node->self : &node->total;
    double limit = fmax(query->percent_limit, node->depth > 1 ? inner_limit : 0);
    return (!query->depth || node->depth <= query->depth) && cost_percent(cost, result_whole(tree->result)) >= limit;
}

/* Pushed last first, so that they come off in order. */
static void push_children(Tree *tree, NodeId parent, uint32_t indent, double inner_limit, Outline *pending)
{
    const Node *node = tree_open(tree, parent);
    size_t before = pending->count;
    for (NodeId child = node->first_child + node->child_count; child-- > node->first_child;)
        if (node_is_shown(tree, tree_node(tree, child), inner_limit))
            vec_push(pending, (OutlineRow){child, indent, '-'});
    if (pending->count == before + 1 && parent != TREE_ROOT)
        vec_last(pending).fold = ' ';
}

void outline_build(Tree *tree, double inner_limit, IsOpen *is_open, const void *context, Outline *rows)
{
    Outline pending = {0};
    rows->count = 0;
    push_children(tree, TREE_ROOT, 0, inner_limit, &pending);
    while (pending.count) {
        OutlineRow row = pending.items[--pending.count];
        const Node *node = tree_node(tree, row.node);
        if (!node->has_children)
            row.fold = ' ';
        else if (node->depth == tree->result->query.depth || !is_open(context, row.node))
            row.fold = '+';
        else
            push_children(tree, row.node, row.indent + (row.fold == '-'), inner_limit, &pending);
        vec_push(rows, row);
    }
    vec_free(&pending);
}

static int column_width(ColumnStyle style)
{
    return 4 + style.decimals;
}

static bool shows_self_only(const Tree *tree)
{
    return tree->lists_functions && !tree->by_total;
}

void add_diff_headings(ColumnStyle style, Buffer *text)
{
    int width = column_width(style);
    buffer_printf(text, "%*s %*s %*s  ", width, "Old%", width, "New%", width + 1, "Diff%");
    if (!style.is_narrow)
        buffer_printf(text, "%5s %5s %6s ", "Old", "New", "Change");
}

static void add_sum(double value, bool with_sign, Buffer *text)
{
    AUTO_BUFFER number = {0};
    add_rounded(value, with_sign, &number);
    buffer_printf(text, "%*s ", 5 + with_sign, buffer_string(&number));
}

void add_diff_columns(const Cost *cost, const Cost *whole, ColumnStyle style, Buffer *text)
{
    int width = column_width(style), decimals = style.decimals;
    double before = percent_of(cost->baseline, whole->baseline), after = percent_of(cost->weight, whole->weight);
    buffer_printf(text, "%*.*f %*.*f %+*.*f%c ", width, decimals, before, width, decimals, after, width + 1, decimals,
                  after - before, cost_change_is_noise(cost) ? '~' : ' ');
    if (style.is_narrow)
        return;
    add_sum((double)cost->baseline, false, text);
    add_sum((double)cost->weight, false, text);
    add_sum(cost_change(cost), true, text);
}

void add_column_headings(const Tree *tree, ColumnStyle style, Buffer *text)
{
    const Query *query = &tree->result->query;
    if (tree->result->profile->baseline_path) {
        add_diff_headings(style, text);
        return;
    }
    if (!style.is_narrow || shows_self_only(tree))
        buffer_printf(text, "%*s ", column_width(style), self_heading(query, "Self%"));
    if (!style.is_narrow || !shows_self_only(tree))
        buffer_printf(text, "%*s ", column_width(style), total_heading(query, "Tot%"));
}

static void add_share(const Cost *cost, const Cost *whole, ColumnStyle style, Buffer *text)
{
    if (cost)
        buffer_printf(text, "%*.*f ", column_width(style), style.decimals, percent_of(cost->weight, whole->weight));
    else
        buffer_repeat(text, ' ', (size_t)column_width(style) + 1);
}

void add_columns(const Tree *tree, NodeId id, ColumnStyle style, Buffer *text)
{
    const Node *node = tree_node(tree, id), *parent = tree_node(tree, node->parent);
    bool is_function = tree->lists_functions && node->depth == 1;
    const Cost *whole = style.of_parent && node->depth > 1 ? node_cost(tree, parent) : result_whole(tree->result);
    /* A caller's part of a function's Self stands under Self. */
    const Cost *self = is_function                  ? &node->self
                       : node->divides_self         ? &node->total
                       : cost_is_empty(&node->self) ? NULL
                                                    : &node->self;
    const Cost *total = is_function || !node->divides_self ? &node->total : NULL;
    const Cost *foremost = shows_self_only(tree) && self ? self : total;
    if (tree->result->profile->baseline_path) {
        add_diff_columns(foremost, whole, style, text);
    } else if (style.is_narrow) {
        add_share(foremost, whole, style, text);
    } else {
        add_share(self, whole, style, text);
        add_share(total, whole, style, text);
    }
}

const char *outline_title(const Tree *tree)
{
    static const char *const titles[][2] = {
        [GROUP_FUNCTION] = {"Function, then who calls it", "Function, then what it calls"},
        [GROUP_LINE] = {"Line, then who calls it", "Line, then what it calls"},
        [GROUP_ADDRESS] = {"Address, then who calls it", "Address, then what it calls"},
    };
    return titles[tree->result->query.group_by][tree->direction];
}
