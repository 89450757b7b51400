#include "ui/text/columns.h"

#include "ui/text/event_columns.h"
#include "ui/text/states.h"
#include "ui/text/weights.h"

/* The widths of a row from which it has more to show. */
enum { ROOM_FOR_BOTH_PARTS = 46, ROOM_FOR_SUMS = 76, ROOM_BESIDE_CODE = 100, ROOM_FOR_FULL_STATES = 110 };

static bool has_several_events(const Result *result)
{
    return series_event_count(&result->series) > 1;
}

static void add_weight_and_state(Columns *columns, int room)
{
    const Result *result = columns->result;
    if (result_event(result)->derivation)
        columns_add(columns, write_weight, OF_MAIN, 0, weight_width(UNIT_NANOSECONDS),
                    result->series.items->unit == UNIT_COUNT ? "Count" : "Time");
    else if (result->series.items->unit == UNIT_BYTES)
        columns_add(columns, write_weight, OF_MAIN, 0, weight_width(UNIT_BYTES), "Bytes");
    else if (query_weight_field(&result->query) && !columns->is_listing) /* a listing keeps perf's columns */
        columns_add(columns, write_weight, OF_MAIN, 0, weight_width(UNIT_COUNT), "Sum");
    if (result->series.has_states && room >= ROOM_FOR_FULL_STATES)
        columns_add(columns, write_full_state, OF_MAIN, 0, FULL_STATE_COLUMN_WIDTH, "State");
    else if (result->series.has_states)
        columns_add(columns, write_state, OF_MAIN, 0, STATE_COLUMN_WIDTH, "State");
}

/* `main` says which of Self and Total the rows' main cost is. As the room shrinks, the other goes first. */
static void add_usual(Columns *columns, CostPart main, int room)
{
    const Query *query = &columns->result->query;
    int width = 4 + columns->decimals;
    if (has_several_events(columns->result)) {
        event_columns_of_view(columns, main, room);
        return;
    }
    Columns weights = {.result = columns->result};
    add_weight_and_state(&weights, room);
    bool has_both = room - columns_width(&weights) >= ROOM_FOR_BOTH_PARTS,
         has_any = !columns->result->series.has_states || room >= ROOM_FOR_BOTH_PARTS;
    if (has_both || (has_any && main == OF_SELF))
        columns_add(columns, write_share, has_both ? OF_SELF : OF_MAIN, 0, width, self_heading(query, "Self%"));
    if (has_both || (has_any && main == OF_TOTAL))
        columns_add(columns, write_share, has_both ? OF_TOTAL : OF_MAIN, 0, width, total_heading(query, "Tot%"));
    add_weight_and_state(columns, room);
}

Columns columns_of_tree(const Result *result, int room, int decimals)
{
    const Query *query = &result->query;
    Columns columns = {.result = result, .decimals = decimals};
    if (result->series.is_diff)
        diff_columns_of_tree(&columns, room < ROOM_FOR_SUMS);
    else
        add_usual(&columns, query->order == ORDER_CALLEE && !query_ranks_by_total(query) ? OF_SELF : OF_TOTAL, room);
    return columns;
}

Columns columns_of_neighbours(const Result *result, int room)
{
    Columns columns = {.result = result, .decimals = 1};
    if (result->series.is_diff)
        diff_columns_of_tree(&columns, true);
    else
        add_usual(&columns, OF_TOTAL, MAX(room, result_event(result)->derivation ? 0 : ROOM_FOR_BOTH_PARTS));
    return columns;
}

Columns columns_of_share(CostPart part, uint32_t series, const char *heading)
{
    Columns columns = {.decimals = 1};
    columns_add(&columns, write_share, part, series, 5, heading);
    return columns;
}

/* Code needs more of a row than a name does. */
Columns columns_of_lines(const Result *result, CostPart main, int room)
{
    Columns columns = {.result = result, .decimals = 1};
    if (result->series.is_diff)
        diff_columns_of_lines(&columns, main);
    else
        add_usual(&columns, main, room >= ROOM_BESIDE_CODE ? room : MAX(room * 3 / 4, ROOM_FOR_BOTH_PARTS));
    return columns;
}

Columns columns_of_listing(const Result *result, bool shows_samples)
{
    const Query *query = &result->query;
    Columns columns = {.result = result, .decimals = 2, .is_listing = true};
    if (has_several_events(result)) {
        event_columns_of_listing(&columns, shows_samples);
        return columns;
    }
    if (result->series.is_diff) {
        diff_columns_of_listing(&columns);
    } else {
        if (query_ranks_by_total(query))
            columns_add(&columns, write_share, OF_TOTAL, 0, 8, total_heading(query, "Children"));
        columns_add(&columns, write_share, OF_SELF, 0, 8, self_heading(query, columns.count ? "Self" : "Overhead"));
    }
    if (shows_samples)
        columns_add(&columns, write_samples, OF_SELF, 0, 12, "Samples");
    if (!result->series.is_diff)
        add_weight_and_state(&columns, ANY_ROOM);
    return columns;
}

RowCosts row_costs_of_node(const Tree *tree, NodeId id, bool of_parent)
{
    const Node *node = tree_node(tree, id);
    /* A caller's part of a function's Self stands under Self. */
    const Cost *self = node->is_listed                                    ? node->self
                       : node->divides_self                               ? node->total
                       : cost_is_empty(&tree->result->series, node->self) ? NULL
                                                                          : node->self;
    const Cost *total = node->is_listed || !node->divides_self ? node->total : NULL;
    return (RowCosts){{self, total, tree->lists_functions && !tree->by_total && self ? self : total},
                      of_parent && node->depth > 1 ? node_cost(tree_node(tree, node->parent))
                                                   : result_whole(tree->result)};
}

RowCosts row_costs_of_line(const Result *result, const LineCost *line)
{
    return line ? (RowCosts){{line->self, line->total, line->total}, result_whole(result)} : (RowCosts){0};
}

void add_shares(const Result *result, const Cost *cost, const Cost *whole, int decimals, Buffer *text)
{
    if (result->series.is_diff)
        buffer_printf(text, "%.*f%%>", decimals, cost_share(cost, whole, SERIES_OLD));
    for (uint32_t i = 0; i < series_event_count(&result->series); i++)
        buffer_printf(text, "%s%.*f%%", i ? "/" : "", decimals, cost_share(cost, whole, i));
}
