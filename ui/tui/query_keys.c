#include "ui/tui/query_keys.h"

#include "base/text.h"
#include "model/profile/events.h"
#include "model/profile/id_uses.h"
#include "model/query/filter/event_fields.h"
#include "model/query/keys.h"
#include "model/query/time/timeline.h"
#include "model/query/totals/pools.h"
#include "ui/tui/menus.h"
#include "ui/tui/obstacles.h"
#include "ui/tui/wait_keys.h"

#include <inttypes.h>

static uint32_t longest_path(const Result *result)
{
    PathFrames frames = {0};
    uint32_t longest = 1;
    foreach_path (path, result) {
        path_list(&result->paths, path, &frames);
        longest = MAX(longest, vec_next_index(&frames) + (result->paths.items[path].marker != MARKER_NONE));
    }
    vec_free(&frames);
    return longest;
}

/* 0 stands for no limit, which lies just above `most` - 1. */
static bool step_limit(App *app, uint32_t *limit, uint32_t most, bool up)
{
    if (up ? !*limit : *limit == 1) {
        app_say(app, up ? "there is no limit already" : "1 is the least");
        return false;
    }
    *limit = up ? (*limit + 1 >= most ? 0 : *limit + 1) : MAX(MIN(*limit ? *limit : most, most), 2) - 1;
    return true;
}

void query_suit_event(const Profile *profile, Query *query)
{
    uint32_t event = profile_find_event(profile, query->event, &(Error){0});
    if (event == NONE)
        return;
    if (text_equal(query->event, MEANWHILE_EVENT))
        query->states = NULL; /* they would now be the waker's */
    else
        query_take_event(query, &profile->events.items[event]);
    event_fields_drop_missing(profile, event, query);
}

static bool take_next_choice(App *app, Action action, Query *query)
{
    AUTO_MENU menu = menu_of(app, action);
    const Choice *next = menu_next(&menu);
    if (!next)
        app_say(app, "this input has nothing else to %s by", action == ACTION_GROUP_BY ? "group" : "split");
    return next && query_set(query, menu.option, next->value, &(Error){0});
}

static bool next_event(App *app, Query *query)
{
    if (query->events && series_event_count(&app->result->series) > 1)
        query->event = series_event(app->result, 1)->name;
    else if (take_next_choice(app, ACTION_NEXT_EVENT, query))
        query_suit_event(app->view->profile, query);
    return true;
}

static bool toggle_side_by_side(App *app, Query *query)
{
    AUTO_BUFFER list = {0};
    if (series_event_count(&app->result->series) > 1) {
        query_reset(query, query_field_named("ratio"));
        query->events = NULL;
        query_take_event(query, result_event(app->result));
        return true;
    }
    if (!events_list_usual(app->analysis->profile, app->result->filter.event, &list)) {
        app_say(app, "no other event has samples");
        return false;
    }
    app_say(app, "`:events A,B` chooses among them, and `:ratio A/B` adds a ratio");
    return query_set(query, "events", app_keep(app, buffer_string(&list)), &(Error){0});
}

static bool next_sort(App *app, Query *query)
{
    take_next_choice(app, ACTION_SORT, query);
    query->children &= query->sort != SORT_SELF;
    return true;
}

static bool toggle_this_dso(App *app, Query *query)
{
    const Profile *profile = app->analysis->profile;
    const Dso *dso = app->view->pointed.dso == NONE ? NULL : &profile->dsos.items[app->view->pointed.dso];
    size_t namesakes = 0;
    vec_foreach (other, &profile->dsos)
        namesakes += dso && other->name == dso->name && other->path != dso->path;
    const char *name = !dso ? NULL : namesakes || *dso->name == '!' ? dso->path : dso->name;
    query->dso = text_equal(query->dso, name) ? NULL : name;
    query->dsos = NULL;
    return true;
}

/* The thread that the cursor is on, or else its row's busiest. NULL if there is none. */
static const Thread *this_thread(App *app)
{
    View *view = app->view;
    uint32_t thread = view->pointed.thread;
    if (thread == NONE) {
        AUTO_FREE bool *is_chosen = view_cursor_paths(view);
        thread = busiest_thread(app->result, is_chosen);
    }
    return thread == NONE ? NULL : &view->profile->threads.items[thread];
}

static bool toggle_this_thread(App *app, Query *query)
{
    const Thread *thread = this_thread(app);
    const Profile *profile = app->analysis->profile;
    AUTO_BUFFER text = {0};
    AUTO_FREE IdUses *uses = id_uses_find(profile);
    if (thread && thread->tid >= 0)
        add_task_number(with_use(task_number(profile, thread_session(profile, thread), thread->tid),
                                 uses[thread - profile->threads.items].tid),
                        &text);
    query->tid = text_equal(query->tid, buffer_string(&text)) ? NULL : app_keep(app, buffer_string(&text));
    return true;
}

static const char *pool_of(App *app, const char *comm)
{
    Pools pools = {0};
    const uint32_t own = pools_add(&pools, comm, 0);
    vec_foreach (thread, &app->view->profile->threads)
        pools_add(&pools, thread->comm ? thread->comm : "", 0);
    const char *name = app_keep(app, buffer_string(&pools.items[own].name));
    pools_free(&pools);
    return name;
}

static bool toggle_this_comm(App *app, Query *query)
{
    const Thread *thread = query->comm ? NULL : this_thread(app);
    if (!query->comm && (!thread || !thread->comm || !*thread->comm)) {
        app_say(app, "no command is known here");
        return false;
    }
    bool is_pool = app->view->pointed.is_pool || query->split_by == SPLIT_COMM;
    query->comm = !thread ? NULL : is_pool ? pool_of(app, thread->comm) : thread->comm;
    return true;
}

/* A pattern for just the cursor's function, or NULL. */
static const char *this_function(App *app)
{
    Error reason;
    if (need_is_met(app, NEED_FUNCTION, &reason))
        return frame_name(app->result, app->view->pointed.frame, false);
    app_say(app, "%s", reason.text);
    return NULL;
}

/* A function that is in the list already leaves it. */
static bool toggle_in_list(App *app, PatternList *list)
{
    const char *label = this_function(app);
    if (!label)
        return false;
    for (size_t i = 0; i < list->count; i++) {
        if (text_equal(list->items[i], label)) {
            memmove((void *)&list->items[i], (const void *)&list->items[i + 1], (--list->count - i) * sizeof(char *));
            return true;
        }
    }
    if (list->count == MOST_PATTERNS) {
        app_say(app, "there can be at most %d such filters", MOST_PATTERNS);
        return false;
    }
    list->items[list->count++] = label;
    return true;
}

static bool toggle_root(App *app, Query *query)
{
    const char *label = query->root && app->view->pointed.frame == NONE ? query->root : this_function(app);
    query->root = text_equal(query->root, label) ? NULL : label;
    return label;
}

static bool flip(bool *setting)
{
    *setting = !*setting;
    return true;
}

/* False if the action is no change of the query, or one that cannot be made. */
static bool change_query(App *app, Action action, Query *query)
{
    switch (action) {
    case ACTION_ORDER:
        query->order = view_order(app->view) == ORDER_CALLEE ? ORDER_CALLER : ORDER_CALLEE;
        query->order_is_chosen = true;
        return true;
    case ACTION_MAX_STACK_DOWN:
    case ACTION_MAX_STACK_UP:
        return step_limit(app, &query->max_stack, MAX(app->result->unfolded.deepest, 1), action == ACTION_MAX_STACK_UP);
    case ACTION_DEPTH_DOWN:
    case ACTION_DEPTH_UP:
        return step_limit(app, &query->depth, longest_path(app->result), action == ACTION_DEPTH_UP);
    case ACTION_GROUP_BY:
    case ACTION_SPLIT_BY:
        return take_next_choice(app, action, query);
    case ACTION_SORT:
        return next_sort(app, query);
    case ACTION_SIDE_BY_SIDE:
        return toggle_side_by_side(app, query);
    case ACTION_INLINES:
        return flip(&query->no_inline);
    case ACTION_FOLD_RECURSION:
        return flip(&query->fold_recursion);
    case ACTION_RELATIVE:
        query->percentage = query->percentage == PERCENT_ABSOLUTE ? PERCENT_RELATIVE : PERCENT_ABSOLUTE;
        return true;
    case ACTION_KERNEL:
        return next_kernel_frames(app, query);
    case ACTION_IDLE:
        return toggle_idle(app, query);
    case ACTION_NEXT_EVENT:
        return next_event(app, query);
    case ACTION_THIS_DSO:
        return toggle_this_dso(app, query);
    case ACTION_THIS_THREAD:
        return toggle_this_thread(app, query);
    case ACTION_THIS_COMM:
        return toggle_this_comm(app, query);
    case ACTION_MY_CODE:
        return flip(&query->my_code);
    case ACTION_JOIN_INSTANCES:
        return flip(&query->joins_instances);
    case ACTION_ROOT:
        return toggle_root(app, query);
    case ACTION_HIDE:
    case ACTION_PRUNE:
        return toggle_in_list(app, action == ACTION_HIDE ? &query->hide : &query->prune);
    case ACTION_FOCUS:
    case ACTION_DROP:
        return toggle_in_list(app, action == ACTION_FOCUS ? &query->focus : &query->drop);
    case ACTION_CLEAR_FILTERS:
        query_clear_filters(query);
        return true;
    default:
        return false;
    }
}

/* Whoever has not left the hottest row wants the hottest of their own, or the longest wait. */
void change_query_to(App *app, const Query *query)
{
    const Query *old = app_query(app);
    Bookmark bookmark = bookmark_of(app->view);
    bool wants_top = query->my_code > old->my_code || query->no_kernel > old->no_kernel ||
                     query->no_idle != old->no_idle ||
                     (!text_equal(query->event, old->event) &&
                      (derivation_named(query->event) || result_event(app->result)->derivation));
    if (wants_top && !app->view->list.cursor && query->order == ORDER_CALLEE && !app->view->type->is_aside)
        bookmark.selection = NO_SELECTION;
    app_set_query_at(app, query, bookmark);
}

bool query_key_act(App *app, Action action)
{
    Query query = *app_query(app);
    if (action == ACTION_WAKERS)
        return go_to_wakers_or_back(app);
    if (!change_query(app, action, &query))
        return app->message.count;
    if (!app_is_cancelled(app))
        change_query_to(app, &query);
    return true;
}
