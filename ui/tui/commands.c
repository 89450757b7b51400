#include "ui/tui/commands.h"

#include "base/text.h"
#include "ui/text/words.h"
#include "ui/tui/take_away.h"
#include "ui/tui/terminal.h"

#include <inttypes.h>

static uint32_t deepest_stack(const App *app)
{
    uint32_t deepest = 1;
    vec_foreach (path, &app->result->paths)
        deepest = MAX(deepest, app->profile->stacks.items[path->stack].depth);
    return deepest;
}

static uint32_t longest_path(const App *app)
{
    uint32_t longest = 1;
    vec_foreach (path, &app->result->paths)
        longest = MAX(longest, path->length + (path_marker(path) != NONE));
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

static bool next_event(App *app, Query *query)
{
    const Profile *profile = app->profile;
    for (size_t step = 1; step < profile->events.count; step++) {
        const Event *event = &profile->events.items[(app->result->filter.event + step) % profile->events.count];
        if (event->sample_count) {
            query->event = event->name;
            return true;
        }
    }
    app_say(app, "no other event has samples");
    return false;
}

static bool has_selection(App *app)
{
    if (app->pointed.frame == NONE)
        app_say(app, "nothing is selected");
    return app->pointed.frame != NONE;
}

static bool toggle_this_dso(App *app, Query *query)
{
    const Dso *dso = app->pointed.dso == NONE ? NULL : &app->profile->dsos.items[app->pointed.dso];
    size_t namesakes = 0;
    vec_foreach (other, &app->profile->dsos)
        namesakes += dso && other->name == dso->name && other->path != dso->path;
    const char *name = !dso ? NULL : namesakes || *dso->name == '!' ? dso->path : dso->name;
    query->dso = text_equal(query->dso, name) ? NULL : name;
    query->dsos = NULL;
    return true;
}

static int64_t busiest_thread(App *app)
{
    Profile *profile = app->profile;
    Result *result = app->result;
    Occurrences steps = app->view->type->steps && app->view->list.count
                            ? app->view->type->steps(app->view)
                            : result_occurrences(result, result_key_for(result, app->pointed.frame));
    AUTO_FREE bool *is_chosen = xcalloc(result->paths.count, sizeof(bool));
    AUTO_FREE uint64_t *weights = xcalloc(profile->threads.count, sizeof *weights);
    vec_foreach (step, &steps)
        is_chosen[step->path] = true;
    uint32_t best = NONE;
    profile_foreach_sample (sample, profile) {
        const Path *path = result_path_of(result, sample);
        if (!path || !is_chosen[path - result->paths.items])
            continue;
        weights[sample->thread] += sample->period;
        best = best == NONE || weights[sample->thread] > weights[best] ? sample->thread : best;
    }
    return best == NONE ? (int64_t)NONE : profile->threads.items[best].tid;
}

static bool toggle_this_thread(App *app, Query *query)
{
    int64_t tid = app->pointed.tid != NONE ? app->pointed.tid : busiest_thread(app);
    AUTO_FREE char *text = tid == NONE || tid < 0 ? NULL : xprintf("%" PRId64, tid);
    query->tid = text_equal(query->tid, text) ? NULL : app_keep(app, text);
    return true;
}

/* A function that is in the list already leaves it. */
static bool toggle_in_list(App *app, PatternList *list)
{
    if (!has_selection(app))
        return false;
    const char *label = frame_name(app->result, app->pointed.frame, false);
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

static void clear_filters(Query *query)
{
    query->comm = query->pid = query->tid = query->cpu = query->time = query->dso = query->dsos = query->symbol = NULL;
    query->focus.count = query->drop.count = 0;
    query->no_kernel = false;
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
        query->order = query->order == ORDER_CALLEE ? ORDER_CALLER : ORDER_CALLEE;
        return true;
    case ACTION_MAX_STACK_DOWN:
    case ACTION_MAX_STACK_UP:
        return step_limit(app, &query->max_stack, deepest_stack(app), action == ACTION_MAX_STACK_UP);
    case ACTION_DEPTH_DOWN:
    case ACTION_DEPTH_UP:
        return step_limit(app, &query->depth, longest_path(app), action == ACTION_DEPTH_UP);
    case ACTION_GROUP_BY:
        query->group_by = (query->group_by + 1) % (GROUP_ADDRESS + 1);
        return true;
    case ACTION_SORT:
        query->sort = (query->sort + 1) % (app->profile->baseline_path ? SORT_CHANGE + 1U : SORT_CHANGE);
        query->children &= query->sort != SORT_SELF;
        return true;
    case ACTION_INLINES:
        return flip(&query->no_inline);
    case ACTION_FOLD_RECURSION:
        return flip(&query->fold_recursion);
    case ACTION_RELATIVE:
        return flip(&query->is_relative);
    case ACTION_KERNEL:
        return flip(&query->no_kernel);
    case ACTION_NEXT_EVENT:
        return next_event(app, query);
    case ACTION_THIS_DSO:
        return toggle_this_dso(app, query);
    case ACTION_THIS_THREAD:
        return toggle_this_thread(app, query);
    case ACTION_FOCUS:
    case ACTION_DROP:
        return toggle_in_list(app, action == ACTION_FOCUS ? &query->focus : &query->drop);
    case ACTION_CLEAR_FILTERS:
        clear_filters(query);
        return true;
    default:
        return false;
    }
}

static void find(App *app, bool forward)
{
    if (!app->search) {
        prompt_open(app, ACTION_FIND);
        return;
    }
    app_remember_spot(app);
    if (view_find(app->view, app->search, forward)) {
        app_cursor_moved(app);
        return;
    }
    app->history.count--;
    app_say(app,
            pattern_gave_up(app->search) ? "the pattern takes more work than the limit allows" : "no match for '%s'",
            vec_last(&app->prompt.histories[ACTION_FIND]));
}

static void leave_view(App *app)
{
    if (app->spot.type == &tree_view) {
        app->is_done = true;
        return;
    }
    /* An aside returns to where it was opened from, with that view's zoom or centre. */
    while (app->spot.type->is_aside && app->history.count && vec_last(&app->history).type == app->spot.type)
        app->history.count--;
    bool is_overlay = app->spot.type == &help_view || app->spot.type == &info_view;
    if (app->spot.type->is_aside && app->history.count && (is_overlay || !vec_last(&app->history).type->is_aside))
        app_go_back(app);
    else
        app_go(app, (Spot){app->spot.type->is_aside ? app->main_type : &tree_view, app->spot.selection, NONE});
}

static void run_other(App *app, Action action)
{
    switch (action) {
    case ACTION_FULL_NAMES:
        flip(&app->shows_full_names);
        break;
    case ACTION_PERCENT_OF_PARENT:
        flip(&app->shows_percent_of_parent);
        break;
    case ACTION_UNDO:
        app_undo(app);
        break;
    case ACTION_FIND_NEXT:
    case ACTION_FIND_PREVIOUS:
        find(app, action == ACTION_FIND_NEXT);
        break;
    case ACTION_COPY:
        copy_selection(app);
        break;
    case ACTION_SAVE:
        save_view(app);
        break;
    case ACTION_EDIT:
        edit_source(app);
        break;
    case ACTION_REDRAW:
        terminal_repaint();
        break;
    case ACTION_SUSPEND:
        terminal_suspend();
        break;
    case ACTION_BACK:
        app_go_back(app);
        break;
    case ACTION_CANCEL:
        if (app->spot.type == &help_view || app->spot.type == &info_view)
            leave_view(app);
        break;
    case ACTION_QUIT:
        leave_view(app);
        break;
    default:
        break;
    }
}

void command_run(App *app, Action action)
{
    const ViewType *type = view_type_for(action);
    Query query = *app_query(app);
    if (type && type == app->spot.type && type->is_aside)
        leave_view(app);
    else if (type)
        app_go(app, (Spot){type, app->spot.selection, NONE});
    else if (change_query(app, action, &query))
        app_set_query(app, &query);
    else if (!prompt_open(app, action))
        run_other(app, action);
}
