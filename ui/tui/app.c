#include "ui/tui/app.h"

#include "ui/tui/commands.h"
#include "ui/tui/panes.h"

#include <stdarg.h>
#include <stdio.h>

enum { LONGEST_MEMORY = 1000 };

const char *app_keep(App *app, const char *text)
{
    return text && *text ? intern_string(&app->profile->strings, text) : NULL;
}

void app_say(App *app, const char *format, ...)
{
    Error message;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message.text, sizeof message.text, format, arguments);
    va_end(arguments);
    app->message.count = 0;
    buffer_add(&app->message, message.text);
}

void app_point_at_frame(App *app, uint32_t frame)
{
    app->pointed = (Pointed){NONE, NONE, 0, NONE, NONE};
    if (frame != NONE)
        app->pointed = (Pointed){frame, frame_at(app->profile, frame)->source, frame_at(app->profile, frame)->line,
                                 frame_location(app->profile, frame)->dso, NONE};
    app->source_scroll = 0;
}

void app_select(App *app, Selection selection)
{
    app->spot.selection = selection;
    app_point_at_frame(app, selection.frame);
}

void app_cursor_moved(App *app)
{
    View *view = app->view;
    if (view->type->moved && view->list.count)
        view->type->moved(view);
}

static void free_view(View *view)
{
    view->type->close(view);
    free(view);
}

static void close_view(App *app)
{
    if (app->view != app->before.view)
        free_view(app->view);
    app->view = NULL;
}

/* The cursor stays on the same line of the screen. */
static void open_view(App *app, List before)
{
    const ViewType *type = app->spot.type;
    View *view = app->view = xcalloc(1, type->size);
    *view = (View){type, app, {.height = before.height, .shift = before.shift}};
    app->pane = PANE_VIEW;
    app->main_type = type->is_aside ? app->main_type : type;
    type->open(view);
    if (before.count)
        view->list.top = view->list.cursor - MIN(view->list.cursor, before.cursor - MIN(before.top, before.cursor));
    if (view->list.cursor < (size_t)MAX(before.height, 0) && !before.top)
        view->list.top = 0;
    /* While inlines are off, an inline frame is shown as its host. It stays selected, for when they are on again. */
    Selection kept = app->spot.selection;
    app_cursor_moved(app);
    if (kept.frame != NONE &&
        (result_key_for(app->result, kept.frame) == result_key_for(app->result, app->spot.selection.frame)) &&
        kept.direction == app->spot.selection.direction && app_query(app)->no_inline)
        app->spot.selection = kept;
}

void app_reopen_view(App *app)
{
    List before = app->view->list;
    close_view(app);
    open_view(app, before);
}

void app_remember_spot(App *app)
{
    if (app->history.count == LONGEST_MEMORY)
        vec_remove(&app->history, 0);
    vec_push(&app->history, app->spot);
}

static void enter_spot(App *app, Spot spot)
{
    close_view(app);
    if (!spot.type->is_aside || spot.selection.frame != app->spot.selection.frame)
        app_point_at_frame(app, spot.selection.frame);
    app->spot = spot;
    open_view(app, (List){.height = app->height * 2 / 3});
}

void app_go(App *app, Spot spot)
{
    app_remember_spot(app);
    enter_spot(app, spot);
}

void app_go_back(App *app)
{
    if (app->history.count)
        enter_spot(app, app->history.items[--app->history.count]);
    else
        app_say(app, "there is no previous place");
}

static bool apply_query(App *app, const Query *query)
{
    Error error;
    List before = app->view->list;
    if (result_restyle(app->result, query)) {
        app_reopen_view(app);
        return true;
    }
    Result *result = result_new(app->profile, query, &error);
    if (!result) {
        app_say(app, "%s", error.text);
        return false;
    }
    if (app->profile->interruption.has_happened) {
        result_free(result);
        return false;
    }
    close_view(app);
    if (app->result != app->before.result)
        result_free(app->result);
    app->result = result;
    open_view(app, before);
    return true;
}

bool app_set_query(App *app, const Query *query)
{
    Setting before = {*app_query(app), app->spot.selection};
    if (!apply_query(app, query))
        return false;

    vec_push(&app->undo, before);
    return true;
}

void app_undo(App *app)
{
    if (!app->undo.count) {
        app_say(app, "there is nothing to undo");
        return;
    }
    Setting before = app->undo.items[--app->undo.count];
    app_select(app, before.selection);
    apply_query(app, &before.query);
}

App *app_new(Profile *profile, const Options *options, const Config *config, Error *error)
{
    Result *result = result_new(profile, &options->query, error);
    if (!result)
        return NULL;
    App *app = xcalloc(1, sizeof *app);
    *app = (App){.profile = profile,
                 .options = options,
                 .config = config,
                 .result = result,
                 .spot = {&tree_view, NO_SELECTION, NONE},
                 .shows_source_pane = config->source_pane,
                 .time_cursor = NONE,
                 .time_mark = NONE};
    app_point_at_frame(app, NONE);
    open_view(app, (List){0});
    if (config->mistakes.count || profile->warnings.count)
        app_say(app, "%s", (config->mistakes.count ? config->mistakes : profile->warnings).items[0]);
    return app;
}

void app_free(App *app)
{
    close_view(app);
    result_free(app->result);
    vec_free(&app->undo);
    vec_free(&app->history);
    map_free(&app->folds);
    prompt_free(&app->prompt);
    pattern_free(app->search);
    vec_free(&app->message);
    free(app);
}

static void obey(App *app, Press press)
{
    if (app->prompt.question) {
        prompt_press(app, press);
        return;
    }
    Action action = config_action(app->config, press);
    View *view = app->view;
    if (panes_act(app, action) || (view->type->act && view->type->act(view, action)))
        return;
    if (list_move(&view->list, action)) {
        list_fit(&view->list, view->list.height);
        app_cursor_moved(app);
    } else {
        command_run(app, action);
    }
}

static Standing standing_of(const App *app)
{
    return (Standing){app->view, app->result,        *app_query(app),  app->spot,      app->main_type,  app->pointed,
                      app->pane, app->source_scroll, app->time_cursor, app->time_mark, app->undo.count, app->history};
}

static void exchange_standing(App *app)
{
    Standing now = standing_of(app), before = app->before;
    app->view = before.view;
    app->result = before.result;
    app->result->query = before.query;
    app->spot = before.spot;
    app->main_type = before.main_type;
    app->pointed = before.pointed;
    app->pane = before.pane;
    app->source_scroll = before.source_scroll;
    app->time_cursor = before.time_cursor;
    app->time_mark = before.time_mark;
    app->undo.count = before.undo_count;
    app->history = before.history;
    app->before = now;
}

void app_press(App *app, Press press)
{
    Interruption *interruption = &app->profile->interruption;
    *interruption = (Interruption){.ask = app->user_gives_up};
    app->before = standing_of(app);
    app->history = (Spots){0};
    vec_append(&app->history, app->before.history.items, app->before.history.count);
    app->message.count = 0;
    obey(app, press);
    if (interruption->has_happened) {
        exchange_standing(app);
        app_say(app, "interrupted; nothing has changed");
    }
    if (app->before.view != app->view)
        free_view(app->before.view);
    if (app->before.result != app->result)
        result_free(app->before.result);
    vec_free(&app->before.history);
    app->before = (Standing){0};
    if (app->undo.count > LONGEST_MEMORY)
        vec_remove(&app->undo, 0);
    *interruption = (Interruption){0};
}
