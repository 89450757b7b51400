#include "ui/tui/hints.h"

#include "model/profile/events.h"
#include "ui/record/transcript.h"
#include "ui/text/words.h"
#include "ui/tui/menus.h"
#include "ui/tui/obstacles.h"
#include "ui/tui/rows.h"
#include "ui/tui/views/tree_hints.h"
#include "ui/tui/wait_keys.h"

/* Beside derived events, other keys matter more. */
static bool offers_side_by_side(const App *app)
{
    bool has_others = false, has_derived = false;
    vec_foreach (event, &app->result->profile->events) {
        has_others |= is_other_event(app->result, event);
        has_derived |= event->derivation != RECORDED;
    }
    return has_others && !has_derived && app->result->series.count == 1;
}

/* It must not depend on the cursor, or the line would change with every move. */
static bool would_help(const App *app, Action action)
{
    const Need need = action_info(action)->need;
    if (action == ACTION_VIEW_SOURCE)
        return app->view->type->key == ACTION_VIEW_TREE ? tree_starts_with_lines((const TreeView *)app->view)
                                                        : app->result->profile->sources.count > 0;
    if (action == ACTION_VIEW_THREADS && app->result->profile->thread_count < 2)
        return false;
    return need == NEED_FUNCTION || action_applies(app, action, &(Error){0});
}

/* The way between CPU time and wall time. */
static Hint hint_of_next_event(App *app)
{
    const Profile *profile = app->result->profile;
    AUTO_MENU menu = menu_of(app, ACTION_NEXT_EVENT);
    const Choice *next = menu_next(&menu);
    const bool has_waits = profile_wait_event(profile) != NONE, shows_waits = result_event(app->result)->derivation;
    if (!next || app_query(app)->events || app->view->type->is_aside)
        return (Hint){ACTION_NEXT_EVENT, NULL};
    if (shows_waits)
        return (Hint){ACTION_NEXT_EVENT, menu.current || derivation_named(next->value) ? NULL : "CPU time"};
    if (derivation_named(next->value))
        return (Hint){ACTION_NEXT_EVENT, next->value};
    const bool is_wanted = has_waits || (app->view->type->key == ACTION_VIEW_TREE && offers_side_by_side(app));
    return (Hint){ACTION_NEXT_EVENT, is_wanted ? "next event" : NULL};
}

static Hint hint_of_order(const App *app)
{
    return (Hint){ACTION_ORDER, view_order(app->view) == ORDER_CALLEE ? "top down" : "bottom up"};
}

static void add(Hints *hints, Hint hint)
{
    for (size_t i = 0; i < hints->count; i++)
        if (hints->items[i].action == hint.action)
            return;
    if (hint.text && hints->count < ARRAY_LENGTH(hints->items))
        hints->items[hints->count++] = hint;
}

Hints hints_for(App *app)
{
    const ViewType *type = app->view->type;
    const bool is_in_tree = type->key == ACTION_VIEW_TREE;
    Hints hints = {.count = 0};
    if (app->stream_status)
        add(&hints, (Hint){ACTION_PAUSE, app->is_paused ? "resume" : "pause"});
    Hint of_waits[MOST_WAIT_HINTS];
    for (size_t i = 0, count = wait_hints(app, of_waits); i < count; i++)
        add(&hints, of_waits[i]);
    add(&hints, hint_of_next_event(app));
    if (is_in_tree && may_serve_requests(app))
        add(&hints, (Hint){ACTION_VIEW_SPANS, "slow requests"});
    if (is_in_tree && transcript_has_text(app->options->record.transcript))
        add(&hints, (Hint){ACTION_VIEW_OUTPUT, "output"});
    add(&hints, app->view->first_hint);
    if (is_in_tree && offers_side_by_side(app))
        add(&hints, (Hint){ACTION_SIDE_BY_SIDE, "all events"});
    if (is_in_tree && app->undo.count)
        add(&hints, (Hint){ACTION_UNDO, "undo"});
    for (const Hint *hint = type->hints; hint < type->hints + MOST_HINTS && hint->text; hint++)
        if (would_help(app, hint->action))
            add(&hints, is_in_tree && hint->action == ACTION_ORDER ? hint_of_order(app) : *hint);
    return hints;
}

void hints_draw(App *app, Pen pen)
{
    AUTO_BUFFER text = {0};
    AUTO_BUFFER leave = {0};
    add_hint(app, (Hint){ACTION_QUIT, app->view->type->key == ACTION_VIEW_TREE ? "quit" : "leave"}, &leave);
    add_hint(app, (Hint){ACTION_HELP, "help"}, &text);
    add_hint(app, (Hint){ACTION_OPTION, "menu"}, &text);
    const Hints hints = hints_for(app);
    for (size_t i = 0; i < hints.count; i++) {
        size_t before = text.count;
        add_hint(app, hints.items[i], &text);
        text.count = (int)(text.count + leave.count) > pen_room(&pen) ? before : text.count;
    }
    pen_printf(&pen, STYLE_TEXT, " %s%s", buffer_string(&text), buffer_string(&leave));
}
