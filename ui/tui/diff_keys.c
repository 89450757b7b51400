#include "ui/tui/diff_keys.h"

#include "ui/text/diff_words.h"
#include "ui/tui/views/views.h"

bool show_in_view(App *app, const ViewType *type, const Query *query)
{
    const Selection none = NO_SELECTION;
    Bookmark left = bookmark_of(app->view);
    const bool is_shown = app_set_query_at(app, query, (Bookmark){type, .selection = none});
    if (is_shown && left.type != type)
        app_remember(app, left);
    return is_shown;
}

static bool show_sorted(App *app, Query query, SortBy sort)
{
    query.sort = sort;
    return show_in_view(app, &tree_view, &query);
}

static bool show_biggest_changes(App *app, Query query)
{
    query.children |= query.sort == SORT_TOTAL;
    return show_sorted(app, query, SORT_MAGNITUDE);
}

/* The main cause is to be the first row. */
static void show_main_cause(App *app)
{
    const Selection none = NO_SELECTION;
    Query query = *app_query(app);
    query.children |= app->result->noise.cause_is_spread;
    if (query.children != app_query(app)->children && !app_show(app, &query, (Bookmark){&tree_view, .selection = none}))
        return;
    AUTO_BUFFER text = {0};
    add_sides(app->result, &text);
    buffer_add(&text, "; ");
    add_main_cause(app->result, false, &text);
    if (!app->message.count)
        app_say(app, "%s", buffer_string(&text));
}

void compare_with_rest(App *app, Query query)
{
    if (profile_baseline(app->analysis->profile)) {
        app_say(app, "this is a diff of runs; open one of them to compare times");
        return;
    }
    if (!query_picks_times(&query)) {
        AUTO_BUFFER keys = {0};
        config_add_keys(app->config, ACTION_MARK_TIME, 1, &keys);
        buffer_add(&keys, " in view ");
        config_add_keys(app->config, ACTION_VIEW_THREADS, 1, &keys);
        buffer_add(&keys, ", or spans in view ");
        config_add_keys(app->config, ACTION_VIEW_SPANS, 1, &keys);
        app_say(app, "first choose a time range, with %s", buffer_string(&keys));
        return;
    }
    query.vs_rest = true;
    query.event = query.events || query.ratio ? result_event(app->result)->name : query.event;
    query.events = query.ratio = NULL;
    if (show_biggest_changes(app, query) && app->result->series.compares_spans)
        show_main_cause(app);
}

bool diff_key_act(App *app, Action action)
{
    Query query = *app_query(app);
    if (action == ACTION_VS_REST && query.vs_rest) {
        query.vs_rest = false;
        app_set_query(app, &query);
    } else if (action == ACTION_VS_REST) {
        compare_with_rest(app, query);
    } else if (action != ACTION_BIGGEST_CHANGES) {
        return false;
    } else if (!app->result->series.is_diff) {
        app_say(app, "nothing is compared: use `cgbrowse diff`, or set a time range against the rest");
    } else if (query.sort == SORT_MAGNITUDE && app->view->type == &tree_view) {
        show_sorted(app, query, query_usual_sort(&query));
    } else {
        show_biggest_changes(app, query);
    }
    return true;
}
