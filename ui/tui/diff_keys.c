#include "ui/tui/diff_keys.h"

#include "ui/tui/views/views.h"

/* From the top of the tree. Backspace returns to the place that was left. */
static void show_sorted(App *app, Query query, SortBy sort)
{
    const Selection none = NO_SELECTION;
    Bookmark left = bookmark_of(app->view);
    query.sort = sort;
    if (app_set_query_at(app, &query, (Bookmark){&tree_view, .selection = none}) && left.type != &tree_view)
        app_remember(app, left);
}

static void show_biggest_changes(App *app, Query query)
{
    query.children |= query.sort == SORT_TOTAL;
    show_sorted(app, query, SORT_MAGNITUDE);
}

void compare_with_rest(App *app, Query query)
{
    if (profile_baseline(app->analysis->profile)) {
        app_say(app, "this is a diff of runs; open one of them to compare times");
        return;
    }
    if (!query.time) {
        AUTO_BUFFER keys = {0};
        config_add_keys(app->config, ACTION_MARK_TIME, 1, &keys);
        buffer_add(&keys, " in view ");
        config_add_keys(app->config, ACTION_VIEW_THREADS, 1, &keys);
        app_say(app, "first choose a time range, with %s", buffer_string(&keys));
        return;
    }
    query.vs_rest = true;
    query.event = query.events || query.ratio ? result_event(app->result)->name : query.event;
    query.events = query.ratio = NULL;
    show_biggest_changes(app, query);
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
