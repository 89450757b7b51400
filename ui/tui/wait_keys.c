#include "ui/tui/wait_keys.h"

#include "model/health/wait_advice.h"
#include "model/profile/events.h"
#include "model/query/keys.h"
#include "model/query/spans/widening.h"
#include "model/query/time/timeline.h"
#include "model/query/waits/waiters.h"
#include "ui/tui/views/views.h"

void query_take_event(Query *query, const Event *event)
{
    query->event = event->name;
    if (!event->derivation)
        query->states = NULL;
    if (event->derivation != DERIVED_WOKEN_BY)
        query_reset(query, query_field_named("waiting-in"));
}

static bool shows(const App *app, unsigned derivations)
{
    return derivations >> result_event(app->result)->derivation & 1;
}

/* Waits are shown without the kernel to begin with, and the samples of wall-time with it. */
bool next_kernel_frames(App *app, Query *query)
{
    if (!shows(app, WAIT_EVENTS)) {
        query->no_kernel = !query->no_kernel;
    } else if (query->wait_frames || query->no_kernel) {
        query->no_kernel = query->wait_frames && !query->no_kernel && shows(app, 1U << DERIVED_WALL_TIME);
        query->wait_frames = false;
    } else {
        query->wait_frames = true;
    }
    return true;
}

static bool has_event(App *app, Derivation derivation)
{
    Error error;
    const Profile *profile = app->analysis->profile;
    if (profile_find_event(profile, derived_event_names[derivation], &error) != NONE)
        return true;
    app_say(app, "%s needs more in the recording: %s", derived_event_names[derivation],
            advice_to_record_waits(profile));
    return false;
}

static bool has_idle_threads(const App *app)
{
    const IdleThreads *idle = analysis_idle(app->analysis);
    return idle && idle->has_any;
}

/* Next to the idle, all else would round to nothing. */
bool toggle_idle(App *app, Query *query)
{
    if (!has_event(app, DERIVED_OFF_CPU))
        return false;
    if (!query->no_idle && !has_idle_threads(app)) {
        app_say(app, "no thread is idle: each runs, or waits in several places");
        return false;
    }
    query->no_idle = !query->no_idle;
    query->percentage = query->no_idle ? PERCENT_RELATIVE : PERCENT_ABSOLUTE;
    return true;
}

static bool shows_meanwhile(const App *app)
{
    return app->result->filter.events.is_meanwhile;
}

bool offers_meanwhile(const App *app)
{
    const Query *query = app_query(app);
    return profile_has_meanwhile(app->analysis->profile) && !app->result->series.is_diff &&
           (query->chosen_waits || query->waiting_in.count || shows_meanwhile(app));
}

/* How often the query has gone from waits to their wakers. */
static size_t steps_to_wakers(const Query *query)
{
    const bool is_of_wakers = query->waiting_in.count || derivation_named(query->event) == DERIVED_WOKEN_BY ||
                              text_equal(query->event, MEANWHILE_EVENT);
    return MAX(chosen_waits_steps(query->chosen_waits), (size_t)is_of_wakers);
}

/* The one in which the waits were chosen, or NULL. */
static const Setting *setting_of_waits(const App *app)
{
    for (size_t entry = app_query(app)->chosen_waits ? app->undo.count : 0; entry--;)
        if (steps_to_wakers(&app->undo.items[entry].query) < steps_to_wakers(app_query(app)))
            return &app->undo.items[entry];
    return NULL;
}

static void go_back_to_waits(App *app)
{
    const Profile *profile = app->analysis->profile;
    const Setting *known = setting_of_waits(app);
    Setting before = known ? *known : (Setting){*app_query(app), NO_SELECTION, 0};
    if (!known) {
        before.query.events = before.query.ratio = NULL;
        before.query.sort = before.query.sort == SORT_RATIO ? SORT_SELF : before.query.sort;
        /* A stream's window may have no waits at all. */
        const uint32_t wall_time = profile_event_derived_as(profile, DERIVED_WALL_TIME);
        query_take_event(&before.query, &profile->events.items[wall_time == NONE ? *profile->wait_events : wall_time]);
    }
    app_set_query_at(app, &before.query, (Bookmark){&tree_view, .selection = before.selection});
}

void go_back(App *app)
{
    const Setting *waits = setting_of_waits(app);
    if (waits && app->history.count <= waits->places)
        go_back_to_waits(app);
    else
        app_go_back(app);
}

/* The waits stay those that the filters left, but their wakers are other threads on other stacks. */
static Query query_of_wakers(App *app, const char *chosen)
{
    const Query *waits = app_query(app);
    Query query = *waits;
    query.vs_rest = false;
    query_clear_filters(&query);
    query_reset(&query, query_field_named("ratio"));
    query.events = NULL;
    query.event = derived_event_names[DERIVED_WOKEN_BY];
    query.percentage = PERCENT_RELATIVE;
    query.split_by = waits->split_by == SPLIT_STATE ? SPLIT_NONE : waits->split_by;
    query.time = waits->time;
    query.span = waits->span;
    query.slowest = slowest_of_all_threads(app->result, &app->result->filter.times);
    query.cpu = waits->cpu;
    query.states = waits->states;
    query.no_idle = waits->no_idle && shows_meanwhile(app);
    query.my_code = waits->my_code;
    query.hide = waits->hide;
    query.chosen_waits = chosen;
    uint32_t frame = app->view->pointed.frame;
    if (frame != NONE && !frame_is_made_up(app->result, frame))
        query.waiting_in = (PatternList){{frame_name(app->result, frame, false)}, 1};
    return query;
}

/* In a stream, threads that come to wait on the same stacks belong to the row too, unless it is of certain threads. */
static WaiterSpelling spelling_of_waiters(App *app)
{
    const Query *query = app_query(app);
    const bool is_of_threads = query->tid || query->pid || query->comm || query->no_idle || query->split_by ||
                               app->view->type->key == ACTION_VIEW_THREADS;
    return !app->stream_status ? SPELL_NUMBERS : is_of_threads ? SPELL_STACKS_AND_THREADS : SPELL_STACKS;
}

/* The steps that lead to the waits on the screen of meanwhile. */
static void spell_earlier_steps(App *app, Buffer *chosen)
{
    const Query *query = app_query(app);
    if (query->chosen_waits)
        buffer_add(chosen, query->chosen_waits);
    else
        waiters_spell_matching(app->analysis, query, app->stream_status ? SPELL_STACKS : SPELL_NUMBERS, chosen);
    buffer_add(chosen, WAIT_STEP);
}

static void go_to_wakers(App *app)
{
    WordVec waiters = {0};
    AUTO_FREE bool *is_chosen = view_cursor_paths(app->view);
    waiters_on_paths(app->result, is_chosen, &waiters);
    if (!waiters.count) {
        app_say(app, "this row has no waits");
        return;
    }
    AUTO_BUFFER chosen = {0};
    const Selection none = NO_SELECTION; /* in place, gcc 7 takes it for a missing initializer */
    if (shows_meanwhile(app))
        spell_earlier_steps(app, &chosen);
    waiters_spell(app->analysis, &waiters, spelling_of_waiters(app), &chosen);
    Query query = query_of_wakers(app, app_keep(app, buffer_string(&chosen)));
    if (!app_is_cancelled(app))
        app_set_query_at(app, &query, (Bookmark){&tree_view, .selection = none});
}

bool go_to_wakers_or_back(App *app)
{
    if (profile_baseline(app->analysis->profile))
        app_say(app, "a diff compares one event");
    else if (!has_event(app, DERIVED_WOKEN_BY))
        return true;
    else if (shows(app, 1U << DERIVED_WOKEN_BY))
        go_back_to_waits(app);
    else if (shows(app, WAIT_EVENTS))
        go_to_wakers(app);
    else
        app_say(app, "choose a wait first, in wall-time or off-cpu");
    return true;
}

size_t wait_hints(const App *app, Hint hints[MOST_WAIT_HINTS])
{
    const Profile *profile = app->analysis->profile;
    size_t count = 0;
    if (profile_baseline(profile) || app->view->type->is_aside)
        return 0;
    if (!shows(app, WAIT_EVENTS))
        return count;
    if (shows(app, 1U << DERIVED_WOKEN_BY) && offers_meanwhile(app))
        hints[count++] = (Hint){ACTION_NEXT_EVENT, MEANWHILE_EVENT};
    if (profile_derived_event(profile, DERIVED_WOKEN_BY) != NONE && app->view->type != &threads_view)
        hints[count++] = (Hint){ACTION_WAKERS, shows(app, 1U << DERIVED_WOKEN_BY) ? "back" : "waker"};
    if (shows_meanwhile(app) && setting_of_waits(app))
        hints[count++] = (Hint){ACTION_BACK, "back"};
    else if (!app_query(app)->no_idle && !steps_to_wakers(app_query(app)) && !app->result->series.is_diff &&
             has_idle_threads(app))
        hints[count++] = (Hint){ACTION_IDLE, "hide idle"};
    return count;
}

bool may_serve_requests(const App *app)
{
    return shows(app, 1U << DERIVED_WALL_TIME) && !shows_meanwhile(app) && !app->result->series.is_diff &&
           (app->options->record.pids || has_idle_threads(app));
}
