#include "ui/text/columns.h"

const char *self_heading(const Query *query, const char *plain)
{
    return query_hides_frames(query) ? "Self*" : plain;
}

const char *total_heading(const Query *query, const char *plain)
{
    return query->max_stack ? "Tot>=" : plain;
}

void add_rounded(double value, bool with_sign, Buffer *text)
{
    const char *unit = " kMGTPE";
    for (; fabs(value) >= 999.5 && unit[1]; unit++)
        value /= 1000;
    int decimals = *unit == ' ' || fabs(value) >= 99.95 ? 0 : fabs(value) >= 9.995 ? 1 : 2;
    buffer_printf(text, with_sign && value != 0 ? "%+.*f%.*s" : "%.*f%.*s", decimals, value, *unit != ' ', unit);
}

static void add(Columns *columns, ColumnKind kind, CostPart part, uint32_t series, int width, const char *heading)
{
    columns->items[columns->count++] = (Column){kind, part, series, width, heading};
}

static bool ranks_by_self(const Query *query)
{
    return query->order == ORDER_CALLEE && !query_ranks_by_total(query);
}

Columns columns_of_tree(const Result *result, bool is_narrow, int decimals)
{
    const Query *query = &result->query;
    Columns columns = {.decimals = decimals};
    int width = 4 + decimals;
    if (!result->series.is_diff) {
        if (!is_narrow || ranks_by_self(query))
            add(&columns, COLUMN_SHARE, is_narrow ? OF_MAIN : OF_SELF, 0, width, self_heading(query, "Self%"));
        if (!is_narrow || !ranks_by_self(query))
            add(&columns, COLUMN_SHARE, is_narrow ? OF_MAIN : OF_TOTAL, 0, width, total_heading(query, "Tot%"));
        return columns;
    }
    add(&columns, COLUMN_SHARE, OF_MAIN, SERIES_OLD, width, "Old%");
    add(&columns, COLUMN_SHARE, OF_MAIN, SERIES_NEW, width, "New%");
    add(&columns, COLUMN_SHARE_CHANGE, OF_MAIN, 0, width + 2, "Diff% ");
    if (!is_narrow) {
        add(&columns, COLUMN_SUM, OF_MAIN, SERIES_OLD, 5, "Old");
        add(&columns, COLUMN_SUM, OF_MAIN, SERIES_NEW, 5, "New");
        add(&columns, COLUMN_SUM_CHANGE, OF_MAIN, 0, 6, "Change");
    }
    return columns;
}

Columns columns_of_share(CostPart part, uint32_t series, const char *heading)
{
    Columns columns = {.decimals = 1};
    add(&columns, COLUMN_SHARE, part, series, 5, heading);
    return columns;
}

Columns columns_of_lines(const Result *result)
{
    if (!result->series.is_diff)
        return columns_of_tree(result, false, 1);
    Columns columns = columns_of_share(OF_TOTAL, SERIES_OLD, "Old%");
    add(&columns, COLUMN_SHARE, OF_TOTAL, SERIES_NEW, 5, "New%");
    return columns;
}

Columns columns_of_listing(const Result *result, bool shows_samples)
{
    const Query *query = &result->query;
    Columns columns = {.decimals = 2, .is_listing = true};
    if (result->series.is_diff) {
        add(&columns, COLUMN_SHARE, OF_MAIN, SERIES_OLD, 8, "Before");
        add(&columns, COLUMN_SHARE, OF_MAIN, SERIES_NEW, 8, "After");
        add(&columns, COLUMN_SHARE_CHANGE, OF_MAIN, 0, 8, "Change");
        add(&columns, COLUMN_SUM, OF_MAIN, SERIES_OLD, 14, "Period before");
        add(&columns, COLUMN_SUM, OF_MAIN, SERIES_NEW, 14, "Period after");
        add(&columns, COLUMN_SUM_CHANGE, OF_MAIN, 0, 14, "Period change");
        add(&columns, COLUMN_NOISE, OF_MAIN, 0, 5, "Noise");
    } else {
        if (query_ranks_by_total(query))
            add(&columns, COLUMN_SHARE, OF_TOTAL, 0, 8, total_heading(query, "Children"));
        add(&columns, COLUMN_SHARE, OF_SELF, 0, 8, self_heading(query, columns.count ? "Self" : "Overhead"));
    }
    if (shows_samples)
        add(&columns, COLUMN_SAMPLES, OF_SELF, 0, 12, "Samples");
    return columns;
}

RowCosts row_costs_of_node(const Tree *tree, NodeId id, bool of_parent)
{
    const Node *node = tree_node(tree, id);
    bool is_function = tree->lists_functions && node->depth == 1;
    /* A caller's part of a function's Self stands under Self. */
    const Cost *self = is_function                                        ? node->self
                       : node->divides_self                               ? node->total
                       : cost_is_empty(&tree->result->series, node->self) ? NULL
                                                                          : node->self;
    const Cost *total = is_function || !node->divides_self ? node->total : NULL;
    return (RowCosts){{self, total, tree->lists_functions && !tree->by_total && self ? self : total},
                      of_parent && node->depth > 1 ? node_cost(tree, tree_node(tree, node->parent))
                                                   : result_whole(tree->result)};
}

void add_column_headings(const Columns *columns, Buffer *text)
{
    for (const Column *column = columns->items; column < columns->items + columns->count; column++)
        buffer_printf(text, columns->is_listing ? " %*s " : "%*s ", column->width, column->heading);
}

static void add_number(const Columns *columns, const Column *column, const Cost *cost, const Cost *whole, Buffer *text)
{
    bool is_listing = columns->is_listing;
    if (column->kind == COLUMN_SHARE)
        buffer_printf(text, "%.*f%s", columns->decimals, cost_share(cost, whole, column->series),
                      is_listing ? "%" : "");
    else if (column->kind == COLUMN_SHARE_CHANGE)
        buffer_printf(text, "%+.*f%s", columns->decimals,
                      cost_share(cost, whole, SERIES_NEW) - cost_share(cost, whole, SERIES_OLD),
                      is_listing                   ? "%"
                      : cost_change_is_noise(cost) ? "~"
                                                   : " ");
    else if (column->kind == COLUMN_NOISE)
        buffer_add(text, cost_change_is_noise(cost) ? "noise" : "-");
    else if (column->kind == COLUMN_SAMPLES || (column->kind == COLUMN_SUM && is_listing))
        buffer_add_decimal(text, column->kind == COLUMN_SUM ? cost[column->series].weight : cost[column->series].count,
                           0);
    else if (is_listing)
        buffer_printf(text, "%+.0f", cost_change(cost));
    else
        add_rounded(column->kind == COLUMN_SUM ? (double)cost[column->series].weight : cost_change(cost),
                    column->kind != COLUMN_SUM, text);
}

void add_cell(const Columns *columns, const Column *column, const RowCosts *costs, Buffer *text)
{
    AUTO_BUFFER number = {0};
    if (costs->parts[column->part])
        add_number(columns, column, costs->parts[column->part], costs->whole, &number);
    buffer_printf(text, columns->is_listing ? "  %*s" : "%*s ", column->width, buffer_string(&number));
}

void add_cells(const Columns *columns, const RowCosts *costs, Buffer *text)
{
    for (size_t i = 0; i < columns->count; i++)
        add_cell(columns, &columns->items[i], costs, text);
}

void add_shares(const Result *result, const Cost *cost, const Cost *whole, int decimals, Buffer *text)
{
    if (result->series.is_diff)
        buffer_printf(text, "%.*f%%>", decimals, cost_share(cost, whole, SERIES_OLD));
    buffer_printf(text, "%.*f%%", decimals, cost_share(cost, whole, 0));
}

Trend cost_trend(const Result *result, const Cost *cost)
{
    if (!result->series.is_diff)
        return TREND_NONE;
    return cost_change_is_noise(cost) || cost_is_empty(&result->series, cost) ? TREND_NOISE
           : cost_change(cost) > 0                                            ? TREND_WORSE
                                                                              : TREND_BETTER;
}
