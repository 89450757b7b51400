#include "ui/tui/panes.h"

#include "model/names/fit.h"
#include "model/query/keys.h"
#include "ui/tui/path_pane.h"
#include "ui/tui/rows.h"
#include "ui/tui/source_pane.h"

enum { WIDE = 130, LOWEST_WITH_PANE = 14, TALL = 36 };

static bool has_path_pane(const App *app)
{
    PaneChoice panes = app->view->type->panes;
    return panes == PANES_STACK || (panes == PANES_SOURCE_AND_PATH && app->width >= WIDE);
}

bool has_source_pane(const App *app)
{
    PaneChoice panes = app->view->type->panes;
    return (panes == PANES_SOURCE || panes == PANES_SOURCE_AND_PATH) && app->height >= LOWEST_WITH_PANE &&
           app->shows_source_pane;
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

/* As many as the profile's longest name takes, so that the rows above stay where they are. C names need none.
 * Whoever hides the source pane wants few bytes for a move, which a long name would double. */
static int count_name_rows(const App *app)
{
    enum { ALWAYS_FITS = 36, BESIDE_A_TITLE = 8 };
    const Profile *profile = app->analysis->profile;
    int most = app->height >= TALL ? 3 : 2;
    if (app->view->type->panes == PANES_NONE || app->height < LOWEST_WITH_PANE || !app->shows_source_pane ||
        (app->shows_full_names && has_source_pane(app)))
        return 0;
    if (!profile->has_qualified_names &&
        profile->longest_name <= (has_source_pane(app) ? (size_t)app->width * 3 / 4 - BESIDE_A_TITLE : ALWAYS_FITS))
        return 0;
    return (int)MIN(profile->longest_name / (size_t)MAX(app->width - 1, 1) + 1, (size_t)most);
}

static void draw_full_name(const App *app, Canvas *canvas, Area area)
{
    const View *view = app->view;
    Key key = result_key_for(app->result, view->pointed.frame);
    if (view->pointed.frame == NONE || !area.height)
        return;
    AUTO_BUFFER fitted = {0};
    const char *name = key != NONE && !query_rows_are_functions(app_query(app))
                           ? key_name(app->result, key, true)
                           : frame_name(app->result, view->pointed.frame, true);
    name_fit(name, MAX(area.height * (area.width - 1), 1), &fitted);
    canvas_wrap(canvas, area, 0, STYLE_HEADER, buffer_string(&fitted));
}

/* A word that would be broken in two starts the next row. */
static void add_wrapped_words(char *words, int width, Buffer *text)
{
    int column = 0;
    for (char *word; (word = strsep(&words, " "));) {
        int length = text_width(word), gap = column > 0;
        gap = column + gap + length > width && length <= width ? width - column : gap;
        buffer_repeat(text, ' ', (size_t)gap);
        buffer_add(text, word);
        column = (column + gap + length) % width;
        column = column || !length ? column : width;
    }
}

static void draw_details(const App *app, Canvas *canvas, Area *area)
{
    AUTO_BUFFER details = {0};
    AUTO_BUFFER text = {0};
    if (app->height < LOWEST_WITH_PANE || !app->view->type->details || !app->view->type->details(app->view, &details))
        return;
    add_wrapped_words(buffer_string(&details), MAX(area->width - 1, 1), &text);
    canvas_wrap(canvas, area_take_bottom(area, app->height >= TALL ? 3 : 2), 0, STYLE_HEADER, buffer_string(&text));
}

void panes_draw(App *app, Canvas *canvas, Area area)
{
    Panes *panes = &app->panes;
    if ((panes->focus == PANE_SOURCE && !has_source_pane(app)) || (panes->focus == PANE_PATH && !has_path_pane(app)))
        panes->focus = PANE_VIEW;
    draw_details(app, canvas, &area);
    int name_rows = count_name_rows(app);
    draw_full_name(app, canvas, area_take_bottom(&area, name_rows));
    if (has_source_pane(app))
        source_pane_draw(app, canvas, &area,
                         panes->focus == PANE_SOURCE ? area.height / 2
                         : app->height >= TALL       ? 10
                                                     : 4,
                         !name_rows);
    if (has_path_pane(app))
        path_pane_draw(app, canvas,
                       app->width >= WIDE ? take_side(canvas, &area) : area_take_bottom(&area, area.height * 3 / 5));
    /* A pane whose work was cancelled may have left more room than it will next time. */
    const size_t top = app->view->list.top;
    view_draw(app->view, canvas, area);
    if (app->analysis->cancel && app->analysis->cancel->was_seen)
        app->view->list.top = top;
}

static void next_pane(App *app)
{
    PaneKind focus = app->panes.focus;
    path_pane_enter(app);
    do
        focus = focus == PANE_VIEW ? PANE_PATH : focus == PANE_PATH ? PANE_SOURCE : PANE_VIEW;
    while ((focus == PANE_PATH && !has_path_pane(app)) || (focus == PANE_SOURCE && !has_source_pane(app)));
    if (focus == PANE_VIEW)
        view_cursor_moved(app->view);
    app->panes.focus = focus;
}

bool panes_act(App *app, Action action)
{
    PaneKind focus = app->panes.focus;
    if (focus == PANE_SOURCE && source_pane_move(app, action))
        return true;
    app->panes.source_scroll = 0;
    if (action == ACTION_NEXT_PANE)
        next_pane(app);
    else if (action == ACTION_SOURCE_PANE)
        app->shows_source_pane = !app->shows_source_pane;
    else
        return focus == PANE_PATH && path_pane_move(app, action);
    return true;
}
