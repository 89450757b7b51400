#include "ui/text/cells.h"

#include "base/decimal.h"
#include "ui/text/weights.h"

#include <stdio.h>

void write_share(const CostCell *cell, Buffer *text)
{
    buffer_printf(text, "%.*f%s", cell->columns->decimals, cost_share(cell->cost, cell->whole, cell->series),
                  cell->columns->is_listing ? "%" : "");
}

void write_weight(const CostCell *cell, Buffer *text)
{
    add_weight((double)cell->cost[cell->series].weight, cell_unit(cell), text);
}

void write_exact_weight(const CostCell *cell, Buffer *text)
{
    buffer_add_fixed(text, cell->cost[cell->series].weight, cell->columns->result->series.items[cell->series].decimals);
}

void write_samples(const CostCell *cell, Buffer *text)
{
    buffer_add(text, samples_text(&cell->columns->result->series, cell->cost, cell->series).text);
}

const char *self_heading(const Query *query, const char *plain)
{
    return query_hides_frames(query) ? "Self*" : plain;
}

const char *total_heading(const Query *query, const char *plain)
{
    return query->max_stack ? "Tot>=" : plain;
}

static int width_with_spacing(const Columns *columns, size_t first, size_t count)
{
    int width = 0;
    for (size_t i = first; i < first + count; i++)
        width += columns->items[i].width + 1 + columns->is_listing;
    return width;
}

int columns_width(const Columns *columns)
{
    return width_with_spacing(columns, 0, columns->count);
}

void columns_caption(Columns *columns, size_t first, const char *text)
{
    Caption *caption = &columns->captions[columns->caption_count++];
    *caption = (Caption){.first = first, .count = columns->count - first};
    snprintf(caption->text, sizeof caption->text, "%s", text);
    /* One space more keeps neighbouring captions apart. */
    int lack = (int)strlen(caption->text) + 1 + (first || columns->is_listing) -
               width_with_spacing(columns, first, caption->count);
    columns->items[first].width += MAX(lack, 0);
}

void add_column_captions(const Columns *columns, Buffer *text)
{
    for (const Caption *caption = columns->captions; caption < columns->captions + columns->caption_count; caption++)
        buffer_printf(text, "%*s ", width_with_spacing(columns, caption->first, caption->count) - 1, caption->text);
}

void add_column_headings(const Columns *columns, Buffer *text)
{
    for (const Column *column = columns->items; column < columns->items + columns->count; column++)
        buffer_printf(text, columns->is_listing ? " %*s " : "%*s ", column->width, column->heading);
}

void add_commented_headings(const Columns *columns, Buffer *text)
{
    if (columns->caption_count) {
        buffer_add(text, "#");
        add_column_captions(columns, text);
        while (vec_last(text) == ' ')
            text->count--;
        buffer_add(text, "\n");
    }
    buffer_add(text, "#");
    add_column_headings(columns, text);
}

void add_cell(const Columns *columns, const Column *column, const RowCosts *costs, Buffer *text)
{
    buffer_add(text, columns->is_listing ? "  " : "");
    const size_t start = text->count;
    if (costs->parts[column->part])
        column->write(&(CostCell){columns, costs->parts[column->part], costs->whole, column->series}, text);
    buffer_align_right(text, start, (size_t)column->width);
    buffer_add(text, columns->is_listing ? "" : " ");
}

void add_cells(const Columns *columns, const RowCosts *costs, Buffer *text)
{
    for (size_t i = 0; i < columns->count; i++)
        add_cell(columns, &columns->items[i], costs, text);
}
