#include "ui/tui/panes.h"

#include "model/code/sources.h"
#include "model/query/activity.h"
#include "model/query/lines.h"
#include "ui/text/words.h"

#include <inttypes.h>

enum { WIDE = 130, LOWEST_WITH_PANE = 14, TALL = 36, STRIP_ROWS = 3 };

static bool has_path_pane(const App *app)
{
    PaneChoice panes = app->view->type->panes;
    return panes == PANES_STACK || (panes == PANES_SOURCE && app->width >= WIDE);
}

static bool has_source_pane(const App *app)
{
    return app->view->type->panes == PANES_SOURCE && app->shows_source_pane && app->height >= LOWEST_WITH_PANE;
}

static Occurrences cursor_steps(App *app)
{
    return app->view->list.count && app->view->type->steps ? app->view->type->steps(app->view) : (Occurrences){0};
}

static void draw_rule(Pen *pen, bool is_focused, const char *title)
{
    pen_text(pen, STYLE_TEXT, "-- ");
    pen_field(pen, is_focused ? STYLE_SELECTED : STYLE_HEADER, title, MIN(text_width(title), pen_room(pen)));
    pen_text(pen, STYLE_TEXT, " ");
    pen_repeat(pen, STYLE_TEXT, "-", pen_room(pen));
}

void draw_missing_source(App *app, uint32_t source, Canvas *canvas, Area area)
{
    const SourceText *text = source_get(app->profile, source);
    AUTO_BUFFER sought = {0};
    vec_foreach (path, &text->tried)
        buffer_printf(&sought, "%s%s", sought.count ? ", " : "sought at ", *path);
    int row = canvas_wrap(canvas, area, 0, STYLE_TEXT,
                          text->is_too_big ? "The source file is bigger than the limit."
                                           : "Source not found. If it has moved, give --source-map OLD=NEW.");
    canvas_wrap(canvas, area, row, STYLE_TEXT, buffer_string(&sought));
}

static void draw_source_lines(App *app, const LineCosts *costs, Canvas *canvas, Area area)
{
    const Pointed *pointed = &app->pointed;
    const SourceText *text = source_get(app->profile, pointed->source);
    int64_t last = (int64_t)text->starts.count, centred = (int64_t)pointed->line - area.height / 2;
    int64_t first = CLAMP(centred + app->source_scroll, 1, MAX(last + 1 - area.height, 1));
    app->source_scroll = app->source_scroll ? (int)(first - centred) : 0;
    if (pointed->line > last) {
        canvas_wrap(canvas, area, 0, STYLE_WARNING, "The file has no such line: it is not the one that was compiled.");
        return;
    }
    /* Indentation that all lines share would only push their text off a narrow screen. */
    size_t indent = SIZE_MAX;
    for (int64_t line = first; line < first + area.height && line <= last; line++) {
        const char *start = source_text_line(text, (uint32_t)line);
        indent = start[strspn(start, " ")] ? MIN(indent, strspn(start, " ")) : indent;
    }
    for (int row = 0; row < area.height && first + row <= last; row++) {
        uint32_t line = (uint32_t)(first + row);
        const LineCost *cost = lines_find(app->profile, costs, pointed->source, line);
        Pen pen = pen_at(canvas, area, row);
        pen_text(&pen, STYLE_TEXT, line == pointed->line ? ">" : " ");
        draw_share(&pen, cost ? &cost->total : NULL, result_whole(app->result));
        pen_printf(&pen, STYLE_TEXT, "%*" PRIu32 "  ", last > 9999 ? 6 : 4, line);
        pen.skip = indent == SIZE_MAX ? 0 : (int)indent;
        pen_text(&pen, STYLE_TEXT, source_text_line(text, line));
    }
}

static void draw_source_pane(App *app, Canvas *canvas, Area area)
{
    const Pointed *pointed = &app->pointed;
    Pen rule = pen_at(canvas, area, 0);
    Area body = {area.x, area.y + 1, area.width, area.height - 1};
    LineCosts costs = {0};
    lines_of_occurrences(app->result, cursor_steps(app), &costs);
    const LineCost *own = lines_find(app->profile, &costs, pointed->source, pointed->line);
    const char *doubt = pointed->source == NONE ? NULL : source_doubt(app->profile, pointed->source);
    AUTO_BUFFER title = {0};
    add_where(app->profile, pointed->frame, &title);
    buffer_printf(&title, "  %s", frame_name(app->result, pointed->frame, false));
    if (doubt)
        buffer_printf(&title, "  ! %s", doubt);
    else if (own)
        buffer_printf(&title, "  %" PRIu32 " sample%s on this path", own->total.count,
                      own->total.count == 1 ? "" : "s");
    draw_rule(&rule, app->pane == PANE_SOURCE, buffer_string(&title));
    const Dso *dso = frame_dso(app->profile, pointed->frame);
    if (app->shows_full_names) {
        canvas_wrap(canvas, body, 0, STYLE_TEXT, frame_name(app->result, pointed->frame, true));
    } else if (pointed->source == NONE) {
        AUTO_FREE char *reason = xprintf("No source line: %s %s.", dso->path,
                                         dso->problem     ? "is not usable (i says why)"
                                         : dso->has_dwarf ? "has none for this code"
                                                          : "has no debug information");
        canvas_wrap(canvas, body, 0, STYLE_TEXT, reason);
    } else if (!source_is_found(source_get(app->profile, pointed->source))) {
        draw_missing_source(app, pointed->source, canvas, body);
    } else {
        draw_source_lines(app, &costs, canvas, body);
    }
    vec_free(&costs);
}

void draw_place_and_text(App *app, uint32_t frame, int where_width, Pen *pen)
{
    AUTO_BUFFER where = {0};
    add_where(app->profile, frame, &where);
    pen_field(pen, STYLE_WHERE, buffer_string(&where), where_width);
    const char *text = frame_line_text(app->profile, frame);
    pen_text(pen, STYLE_TEXT, " ");
    pen_text(pen, STYLE_TEXT, text ? text + strspn(text, " ") : "");
}

/* Rows are in the query's order. */
static uint32_t step_of_row(const App *app, const Path *path, size_t row)
{
    return (uint32_t)(app_query(app)->order == ORDER_CALLEE ? row : path->length - 1 - row);
}

static void draw_path_rows(App *app, const Path *path, Canvas *canvas, Area area)
{
    const List *list = &app->path_list;
    size_t end = MIN(list->top + (size_t)MAX(area.height, 0), list->count);
    int name_width = 0, where_width = 0;
    bool has_text = false;
    AUTO_BUFFER text = {0};
    for (size_t row = list->top; row < end; row++) {
        uint32_t frame = path_frame(app->result, path, step_of_row(app, path, row));
        text.count = 0;
        add_where(app->profile, frame, &text);
        where_width = MAX(where_width, text_width(buffer_string(&text)));
        name_width = MAX(name_width, text_width(frame_name(app->result, frame, false)) + 1);
        has_text |= frame_line_text(app->profile, frame) != NULL;
    }
    name_width = MIN(name_width, has_text ? area.width / 3 : area.width * 3 / 5);
    where_width = MIN(where_width, has_text ? area.width / 4 : area.width - name_width - 2);
    for (size_t row = list->top; row < end; row++) {
        uint32_t step = step_of_row(app, path, row), frame = path_frame(app->result, path, step);
        bool is_inlined = frame_is_guest(app->profile, frame);
        Pen pen = pen_at(canvas, area, (int)(row - list->top));
        text.count = 0;
        add_frame_marks(is_inlined, step >= path->inferred_from, &text);
        buffer_add(&text, frame_name(app->result, frame, false));
        pen_text(&pen, STYLE_TEXT, row == list->cursor ? ">" : " ");
        pen_field(&pen,
                  row == list->cursor && app->pane == PANE_PATH ? STYLE_SELECTED
                                                                : frame_style(app->profile, frame, is_inlined),
                  buffer_string(&text), name_width);
        pen_text(&pen, STYLE_TEXT, " ");
        draw_place_and_text(app, frame, where_width, &pen);
    }
}

static void draw_path_pane(App *app, Canvas *canvas, Area area)
{
    Occurrence step;
    if (!selection_find(&app->spot.selection, app->result, &step))
        return;
    const Path *path = &app->result->paths.items[step.path];
    List *list = &app->path_list;
    list->count = path->length;
    if (app->pane != PANE_PATH) {
        list->cursor = step_of_row(app, path, step.step);
        list->top = list->cursor - MIN(list->cursor, (size_t)area.height / 2);
    }
    list_fit(list, area.height - 1);
    AUTO_FREE char *title =
        xprintf("%s, %s first  %" PRIu32 " frames, %s%s", app->view->type->panes == PANES_STACK ? "stack" : "path",
                app_query(app)->order == ORDER_CALLEE ? "leaf" : "root", path->length,
                stack_end_is_truncated(path->end) ? "! " : "", stack_end_name(path->end));
    Pen rule = pen_at(canvas, area, 0);
    draw_rule(&rule, app->pane == PANE_PATH, title);
    draw_path_rows(app, path, canvas, (Area){area.x, area.y + 1, area.width, area.height - 1});
}

static void draw_strip(App *app, Canvas *canvas, Area area)
{
    size_t count = (size_t)MAX(area.width - 1, 1);
    AUTO_FREE uint64_t *slices = xcalloc(count, sizeof *slices);
    activity_of_steps(app->result, cursor_steps(app), count, slices);
    uint64_t peak = 1;
    for (size_t i = 0; i < count; i++)
        peak = MAX(peak, slices[i]);
    Pen rule = pen_at(canvas, area, 0), strip = pen_at(canvas, area, 1), axis = pen_at(canvas, area, 2);
    draw_rule(&rule, false, "when this row ran");
    pen_text(&strip, STYLE_TEXT, " ");
    for (size_t i = 0; i < count; i++)
        pen_level(&strip, STYLE_BAR, (double)slices[i] / (double)peak);
    pen_printf(&axis, STYLE_TEXT, " 0s%*.2fs", area.width - 4, slice_start(app->profile, count, count));
}

/* Cuts rows off the bottom of an area. */
static Area take_bottom(Area *area, int rows)
{
    area->height -= rows;
    return (Area){area->x, area->y + area->height, area->width, rows};
}

static Area take_side(Canvas *canvas, Area *area)
{
    int width = area->width * 9 / 20;
    area->width -= width;
    Area side = {area->x + area->width, area->y, width, area->height};
    for (int row = 0; row < side.height; row++) {
        Pen pen = pen_at(canvas, side, row);
        pen_text(&pen, STYLE_TEXT, " |");
    }
    return (Area){side.x + 2, side.y, side.width - 2, side.height};
}

void panes_draw(App *app, Canvas *canvas, Area area)
{
    bool has_frame = app->pointed.frame != NONE;
    if ((app->pane == PANE_SOURCE && !has_source_pane(app)) || (app->pane == PANE_PATH && !has_path_pane(app)))
        app->pane = PANE_VIEW;
    if (has_source_pane(app)) {
        Area pane = take_bottom(&area, MIN(app->pane == PANE_SOURCE ? area.height / 2
                                           : app->height >= TALL    ? 10
                                                                    : 4,
                                           area.height));
        if (has_frame)
            draw_source_pane(app, canvas, pane);
    }
    if (has_path_pane(app)) {
        Area pane = app->width >= WIDE ? take_side(canvas, &area) : take_bottom(&area, area.height * 3 / 5);
        if (app->view->type->steps && pane.height > 3 * STRIP_ROWS)
            draw_strip(app, canvas, take_bottom(&pane, STRIP_ROWS));
        draw_path_pane(app, canvas, pane);
    }
    view_draw(app->view, canvas, area);
}

static void next_pane(App *app)
{
    Occurrence step;
    if (selection_find(&app->spot.selection, app->result, &step))
        app->path_list.cursor = step_of_row(app, &app->result->paths.items[step.path], step.step);
    do
        app->pane = app->pane == PANE_VIEW ? PANE_PATH : app->pane == PANE_PATH ? PANE_SOURCE : PANE_VIEW;
    while ((app->pane == PANE_PATH && !has_path_pane(app)) || (app->pane == PANE_SOURCE && !has_source_pane(app)));
    if (app->pane == PANE_VIEW)
        app_cursor_moved(app);
}

static bool move_in_source(App *app, Action action)
{
    enum { FAR = 1 << 24 };
    List lines = {
        .count = 2 * (size_t)FAR, .cursor = (size_t)(FAR + app->source_scroll), .height = app->height / 2 - 2};
    bool is_movement = list_move(&lines, action);
    app->source_scroll = (int)lines.cursor - FAR;
    return is_movement;
}

static bool move_in_path(App *app, Action action)
{
    Occurrence step;
    if (!selection_find(&app->spot.selection, app->result, &step))
        return false;
    const Path *path = &app->result->paths.items[step.path];
    app->path_list.count = path->length;
    list_fit(&app->path_list, app->path_list.height);
    if (!list_move(&app->path_list, action))
        return false;
    app_point_at_frame(app, path_frame(app->result, path, step_of_row(app, path, app->path_list.cursor)));
    return true;
}

bool panes_act(App *app, Action action)
{
    if (action == ACTION_NEXT_PANE)
        next_pane(app);
    else if (action == ACTION_SOURCE_PANE)
        app->shows_source_pane = !app->shows_source_pane;
    else
        return app->pane != PANE_VIEW && (app->pane == PANE_SOURCE ? move_in_source : move_in_path)(app, action);
    return true;
}
