#include "ui/tui/rows.h"

#include "base/text.h"
#include "model/names/fit.h"
#include "ui/text/words.h"

static void choose_columns(View *view, int width)
{
    if (view->type->columns)
        view->columns = view->type->columns(view, width - 1);
}

/* They take a row from the area. */
static void draw_captions(const View *view, Canvas *canvas, Area *area)
{
    AUTO_BUFFER text = {0};
    Pen pen = pen_at(canvas, *area, 0);
    add_column_captions(&view->columns, &text);
    pen_printf(&pen, STYLE_HEADER, " %s", buffer_string(&text));
    area->y++;
    area->height--;
}

void view_draw(View *view, Canvas *canvas, Area area)
{
    enum { LEAST_FOR_CAPTIONS = 3 };
    choose_columns(view, area.width);
    if (view->columns.caption_count && view->list.count && area.height >= LEAST_FOR_CAPTIONS)
        draw_captions(view, canvas, &area);
    if (view->type->fit)
        view->type->fit(view, area.width, area.height);
    (view->type->draw ? view->type->draw : view_draw_rows)(view, canvas, area);
}

void view_draw_rows(View *view, Canvas *canvas, Area area)
{
    list_fit(&view->list, area.height - 1);
    Pen pen = pen_at(canvas, area, 0);
    pen_text(&pen, STYLE_HEADING, " ");
    view->type->draw_heading(view, &pen);
    for (int y = 1; y < area.height && view->list.top + (size_t)y <= view->list.count; y++) {
        if (y > view->app->height && app_is_cancelled(view->app)) /* only saving draws so many */
            break;
        size_t row = view->list.top + (size_t)y - 1;
        pen = pen_at(canvas, area, y);
        pen_text(&pen, STYLE_TEXT, row == view->list.cursor ? ">" : " ");
        view->type->draw_row(view, row, &pen);
    }
}

bool view_find(View *view, const RowSearch *search)
{
    enum { SEARCHED_WIDTH = 256 };
    if (view->type->find)
        return view->type->find(view, search);
    List *list = &view->list;
    Canvas line = {0};
    AUTO_BUFFER text = {0};
    bool found = false;
    choose_columns(view, view->app->width);
    for (size_t tried = 1; tried <= list->count && !found && !app_is_cancelled(view->app); tried++) {
        size_t row = (list->cursor + (search->forward ? tried : list->count - tried)) % list->count;
        canvas_resize(&line, SEARCHED_WIDTH, 1);
        Pen pen = pen_at(&line, (Area){0, 0, SEARCHED_WIDTH, 1}, 0);
        view->type->draw_row(view, row, &pen);
        text.count = 0;
        canvas_to_text(&line, &text);
        found = pattern_matches(search->pattern, buffer_string(&text));
        if (found)
            list_jump(list, row);
    }
    canvas_free(&line);
    if (found)
        view_cursor_moved(view);
    return found;
}

Style view_row_style(const View *view, size_t row, Style usual)
{
    return row == view->list.cursor && view->app->panes.focus == PANE_VIEW ? STYLE_SELECTED : usual;
}

Style frame_style(const Profile *profile, uint32_t frame, FrameMarks marks)
{
    return marks & MARK_INLINED ? STYLE_INLINE : dso_is_kernel(frame_dso(profile, frame)) ? STYLE_KERNEL : STYLE_TEXT;
}

void draw_cells(Pen *pen, const Columns *columns, const RowCosts *costs)
{
    for (const Column *column = columns->items; column < columns->items + columns->count; column++) {
        AUTO_BUFFER cell = {0};
        const Cost *cost = costs->parts[column->part];
        bool is_blank = !cell_has_samples(column, costs);
        add_cell(columns, column, is_blank ? &(RowCosts){0} : costs, &cell);
        cell.count--;
        pen_text(pen,
                 !is_blank && cost_share(cost, costs->whole, column->series) >= HOT_PERCENT ? STYLE_HOT : STYLE_TEXT,
                 buffer_string(&cell));
        pen_text(pen, STYLE_TEXT, " ");
    }
}

void draw_column_headings(Pen *pen, const Columns *columns)
{
    AUTO_BUFFER text = {0};
    add_column_headings(columns, &text);
    pen_text(pen, STYLE_HEADING, buffer_string(&text));
}

Columns view_columns_of_code(const View *view, int width)
{
    return columns_of_lines(view->result, OF_TOTAL, width);
}

void draw_line_cost(Pen *pen, const View *view, const LineCost *cost)
{
    RowCosts costs = row_costs_of_line(view->result, cost);
    draw_cells(pen, &view->columns, &costs);
}

void draw_name(Pen *pen, Style style, const char *name, bool is_truncated, int width)
{
    AUTO_BUFFER text = {0};
    int room = MIN(width, pen_room(pen)) - 2 * is_truncated;
    if (pen->skip || room < 1)
        buffer_add(&text, name);
    else
        name_fit(name, room, &text);
    buffer_add(&text, is_truncated ? " !" : "");
    pen_field(pen, style, buffer_string(&text), width);
}

void draw_line_and_text(const View *view, uint32_t frame, int where_width, Pen *pen)
{
    AUTO_BUFFER where = {0};
    add_where(view->profile, frame, &where);
    pen_field(pen, STYLE_WHERE, buffer_string(&where), where_width);
    const char *text = source_line_text(&view->result->analysis->sources, frame_line(view->profile, frame));
    pen_text(pen, STYLE_TEXT, " ");
    pen_text(pen, STYLE_TEXT, text ? text + strspn(text, " ") : "");
}

void draw_rule(Pen *pen, bool is_focused, const char *title)
{
    pen_text(pen, STYLE_TEXT, "-- ");
    pen_field(pen, is_focused ? STYLE_SELECTED : STYLE_HEADER, title, MIN(text_width(title), pen_room(pen)));
    pen_text(pen, STYLE_TEXT, " ");
    pen_repeat(pen, STYLE_TEXT, "-", pen_room(pen));
}

void draw_title(Pen *pen, const char *text)
{
    int start = pen->x, room = pen_room(pen), width = MIN(text_width(text), room);
    pen_field(pen, STYLE_HEADING, text, width);
    pen_repeat(pen, STYLE_HEADING, " ", room - (pen->x - start));
}

size_t fitting_length(const char *line, int width)
{
    const char *end = line, *space = NULL;
    for (int used = 0; *end && used < width; used++) {
        space = *end == ' ' && used > width / 2 ? end : space;
        utf8_next(&end);
    }
    return (size_t)((*end && *end != ' ' && space ? space : end) - line);
}

void add_hint(const App *app, Hint hint, Buffer *text)
{
    size_t start = text->count;
    config_add_keys(app->config, hint.action, 1, text);
    if (text->count > start)
        buffer_printf(text, " %s  ", hint.text);
}
