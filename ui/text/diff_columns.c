#include "ui/text/diff_columns.h"

#include "model/query/diff/change.h"
#include "ui/text/diff_words.h"
#include "ui/text/weights.h"

static const SeriesList *series_of(const CostCell *cell)
{
    return &cell->columns->result->series;
}

static bool is_noise(const CostCell *cell)
{
    return change_is_noise(&cell->columns->result->noise, cell->cost);
}

/* A share can rise while the cost falls, so this is the change of the cost, in percent of the old whole. */
static void write_percent_change(const CostCell *cell, Buffer *text)
{
    const SeriesList *series = series_of(cell);
    double percent = change_percent(series, cell->cost, cell->whole);
    buffer_printf(text, "%+.*f%s", cell->columns->decimals,
                  isinf(percent) ? cost_share(cell->cost, cell->whole, SERIES_NEW) : percent,
                  cell->columns->is_listing ? "%" : "");
}

static void write_side(const CostCell *cell, Buffer *text)
{
    add_weight(side_value(series_of(cell), cell->cost, cell->series), cell_unit(cell), text);
}

static void write_exact_side(const CostCell *cell, Buffer *text)
{
    if (series_of(cell)->scales[cell->series] == 1)
        write_exact_weight(cell, text);
    else
        buffer_printf(text, "%.*f", shown_decimals(series_of(cell)),
                      side_value(series_of(cell), cell->cost, cell->series));
}

static void write_marked_change(const CostCell *cell, Buffer *text)
{
    add_weight_change(change_value(series_of(cell), cell->cost), cell_unit(cell), text);
    buffer_add(text, is_noise(cell) && !cost_is_empty(series_of(cell), cell->cost) ? " noise" : "      ");
}

static void write_exact_change(const CostCell *cell, Buffer *text)
{
    buffer_printf(text, "%+.*f", shown_decimals(series_of(cell)), change_value(series_of(cell), cell->cost));
}

static void write_noise(const CostCell *cell, Buffer *text)
{
    buffer_add(text, is_noise(cell) ? "noise" : "-");
}

static void add_both_sides(Columns *columns, CellWriter *write, CostPart part, int width, bool of_shares)
{
    static const char *const headings[][2][SIDES] = {
        {{"New", "Old"}, {"New%", "Old%"}}, {{"In", "Rest"}, {"In%", "Rest%"}}, {{"Slow", "Rest"}, {"Slow%", "Rest%"}}};
    const SeriesList *series = &columns->result->series;
    const size_t kind = series->compares_spans && !columns->result->query.span ? 2 : sides_are_times(series);
    for (uint32_t side = SIDES; side--;)
        columns_add(columns, write, part, side, width, headings[kind][of_shares][side]);
}

void diff_columns_of_tree(Columns *columns, bool is_narrow)
{
    bool is_printed = columns->decimals > 1;
    int width = 4 + columns->decimals, sum_width = weight_width(columns->result->series.items[SERIES_NEW].unit);
    add_both_sides(columns, write_share, OF_MAIN, width, true);
    if (is_printed)
        columns_add(columns, write_percent_change, OF_MAIN, 0, width + 1, "Diff%");
    if (!is_narrow)
        add_both_sides(columns, write_side, OF_MAIN, sum_width, false);
    columns_add(columns, write_marked_change, OF_MAIN, 0, sum_width + 7, "Change      ");
}

void diff_columns_of_lines(Columns *columns, CostPart main)
{
    add_both_sides(columns, write_share, main, 5, true);
}

void diff_columns_of_listing(Columns *columns)
{
    columns_add(columns, write_share, OF_MAIN, SERIES_OLD, 8, "Before");
    columns_add(columns, write_share, OF_MAIN, SERIES_NEW, 8, "After");
    columns_add(columns, write_percent_change, OF_MAIN, 0, 8, "Change");
    columns_add(columns, write_exact_side, OF_MAIN, SERIES_OLD, 14, "Period before");
    columns_add(columns, write_exact_side, OF_MAIN, SERIES_NEW, 14, "Period after");
    columns_add(columns, write_exact_change, OF_MAIN, 0, 14, "Period change");
    columns_add(columns, write_noise, OF_MAIN, 0, 5, "Noise");
}

Trend cost_trend(const Result *result, const Cost *cost)
{
    if (!result->series.is_diff)
        return TREND_NONE;
    return change_is_noise(&result->noise, cost)    ? TREND_NOISE
           : cost_change(&result->series, cost) > 0 ? TREND_WORSE
                                                    : TREND_BETTER;
}
