#include "ui/tui/path_pane.h"

#include "model/query/time/timeline.h"
#include "ui/text/words.h"
#include "ui/tui/rows.h"
#include "ui/tui/views/time_drawing.h"

enum { TIMELINE_ROWS = 3 };

/* Rows are in the query's order. It works both ways. */
static size_t index_of_row(const App *app, size_t length, size_t row)
{
    return app_query(app)->order == ORDER_CALLEE ? row : length - 1 - row;
}

/* Lists the selected path, and returns the selection's row in it. NONE if there is none. */
static uint32_t list_selected_path(App *app, PathFrames *frames)
{
    PathFrame selected;
    if (!selection_find(&app->view->selection, app->result, &selected))
        return NONE;
    path_list(&app->result->paths, selected.path, frames);
    app->panes.path_list.count = frames->count;
    return (uint32_t)index_of_row(app, frames->count, path_frames_find(frames, selected.position));
}

static void draw_path_rows(App *app, const PathFrames *frames, Canvas *canvas, Area area)
{
    const List *list = &app->panes.path_list;
    size_t end = MIN(list->top + (size_t)MAX(area.height, 0), list->count);
    int name_width = 0, where_width = 0;
    bool has_text = false;
    AUTO_BUFFER text = {0};
    for (size_t row = list->top; row < end; row++) {
        uint32_t frame = frames->items[index_of_row(app, frames->count, row)].frame;
        text.count = 0;
        add_where(app->view->profile, frame, &text);
        where_width = MAX(where_width, text_width(buffer_string(&text)));
        name_width = MAX(name_width, text_width(frame_name(app->result, frame, false)) + 1);
        has_text |= source_line_text(&app->analysis->sources, frame_line(app->view->profile, frame)) != NULL;
    }
    name_width = MIN(name_width, has_text ? area.width / 3 : area.width * 3 / 5);
    where_width = MIN(where_width, has_text ? area.width / 4 : area.width - name_width - 2);
    for (size_t row = list->top; row < end; row++) {
        const PathFrame at = frames->items[index_of_row(app, frames->count, row)];
        const uint32_t frame = at.frame;
        const FrameMarks marks = marks_at(app->result, at);
        Pen pen = pen_at(canvas, area, (int)(row - list->top));
        text.count = 0;
        add_frame_marks(marks, &text);
        buffer_add(&text, frame_name(app->result, frame, false));
        pen_text(&pen, STYLE_TEXT, row == list->cursor ? ">" : " ");
        pen_label(&pen,
                  row == list->cursor && app->panes.focus == PANE_PATH ? STYLE_SELECTED
                                                                       : frame_style(app->view->profile, frame, marks),
                  buffer_string(&text), name_width);
        pen_text(&pen, STYLE_TEXT, " ");
        draw_line_and_text(app->view, frame, where_width, &pen);
    }
}

static void draw_path(App *app, Canvas *canvas, Area area)
{
    PathFrames frames = {0};
    uint32_t selected_row = list_selected_path(app, &frames);
    if (selected_row == NONE)
        return;
    const Path *path = &app->result->paths.items[frames.items->path];
    List *list = &app->panes.path_list;
    if (app->panes.focus != PANE_PATH) {
        list->cursor = selected_row;
        list->top = list->cursor - MIN(list->cursor, (size_t)area.height / 2);
    }
    list_fit(list, area.height - 1);
    AUTO_FREE char *title =
        xprintf("%s, %s first  %zu frames, %s%s", app->view->type->panes == PANES_STACK ? "stack" : "path",
                app_query(app)->order == ORDER_CALLEE ? "leaf" : "root", frames.count,
                stack_end_is_truncated(path->end) ? "! " : "", stack_end_name(path->end));
    Pen rule = pen_at(canvas, area, 0);
    draw_rule(&rule, app->panes.focus == PANE_PATH, title);
    draw_path_rows(app, &frames, canvas, (Area){area.x, area.y + 1, area.width, area.height - 1});
    vec_free(&frames);
}

static void draw_timeline(App *app, Canvas *canvas, Area area)
{
    size_t count = (size_t)MAX(area.width - 1, 1);
    AUTO_FREE uint64_t *slices = xcalloc(count, sizeof *slices);
    Timeline *timeline = &app->panes.timeline;
    if (timeline->slices.count != count)
        timeline_cut(timeline, app->result, slices_across(result_time(app->result), count), NULL,
                     app->result->paths.count);
    AUTO_FREE bool *is_chosen = view_cursor_paths(app->view);
    if (app_is_cancelled(app))
        return;
    timeline_add_chosen(timeline, is_chosen, slices);
    uint64_t peak = 1;
    for (size_t i = 0; i < count; i++)
        peak = MAX(peak, slices[i]);
    Pen rule = pen_at(canvas, area, 0), bars = pen_at(canvas, area, 1), axis = pen_at(canvas, area, 2);
    draw_rule(&rule, false, app->result->filter.wait_places ? "when this row's time was spent" : "when this row ran");
    pen_text(&bars, STYLE_TEXT, " ");
    for (size_t i = 0; i < count; i++)
        pen_level(&bars, STYLE_BAR, (double)slices[i] / (double)peak);
    AUTO_BUFFER start = {0};
    add_seconds(app->result, result_time(app->result).start, 10000000, &start);
    pen_printf(&axis, STYLE_TEXT, " %s%*.2fs", buffer_string(&start), area.width - 2 - (int)start.count,
               seconds_from_first_sample(app->result->profile, result_time(app->result).end));
}

void path_pane_draw(App *app, Canvas *canvas, Area area)
{
    if (app->view->type->place && app->view->list.count && area.height > 3 * TIMELINE_ROWS)
        draw_timeline(app, canvas, area_take_bottom(&area, TIMELINE_ROWS));
    draw_path(app, canvas, area);
}

void path_pane_enter(App *app)
{
    PathFrames frames = {0};
    uint32_t row = list_selected_path(app, &frames);
    if (row != NONE)
        app->panes.path_list.cursor = row;
    vec_free(&frames);
}

bool path_pane_move(App *app, Action action)
{
    PathFrames frames = {0};
    if (list_selected_path(app, &frames) == NONE)
        return false;
    List *list = &app->panes.path_list;
    list_fit(list, list->height);
    bool has_moved = list_move(list, action);
    if (has_moved)
        app->view->pointed =
            pointed_at_frame(app->view->profile, frames.items[index_of_row(app, frames.count, list->cursor)].frame);
    vec_free(&frames);
    return has_moved;
}
