#include "ui/tui/app.h"
#include "model/query/answer.h"

#include "model/health/fp_chains.h"
#include "model/profile/events.h"
#include "model/query/carry_over.h"
#include "model/query/missing_parts.h"

#include <stdarg.h>
#include <stdio.h>

enum { LONGEST_MEMORY = 1000 };

static void take_profile(App *app, const Profile *profile, const Binaries *binaries)
{
    app->analysis = analysis_new(profile, &app->options->load.search, app->options->load.workers);
    app->disassembler = (Disassembler){&app->analysis->sources, binaries, .workers = app->options->load.workers};
}

void app_init(App *app, const Profile *profile, const Binaries *binaries, const Options *options, const Config *config)
{
    *app = (App){.options = options,
                 .config = config,
                 .shows_full_names = options->full_names,
                 .shows_percent_of_parent = options->percent_of_parent,
                 .shows_source_pane = config->source_pane};
    take_profile(app, profile, binaries);
}

static void free_view(View *view)
{
    if (view)
        view->type->close(view);
    free(view);
}

static void let_go_of_profile(App *app)
{
    free_view(app->view);
    result_free(app->result);
    disassembler_free(&app->disassembler);
    analysis_free(app->analysis);
}

void app_free(App *app)
{
    let_go_of_profile(app);
    interner_free(&app->strings);
    vec_free(&app->undo);
    vec_free(&app->history);
    folds_free(&app->folds);
    line_costs_free(&app->panes.line_costs);
    timeline_free(&app->panes.timeline);
    vec_free(&app->message);
}

const char *app_keep(App *app, const char *text)
{
    return text && *text ? intern_string(&app->strings, text) : NULL;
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

void app_remember(App *app, Bookmark bookmark)
{
    if (app->history.count == LONGEST_MEMORY)
        vec_remove(&app->history, 0);
    vec_push(&app->history, bookmark);
}

/* The cursor stays on the same line of the screen. */
static void keep_screen_line(View *view, const List *before)
{
    List *list = &view->list;
    size_t line = MAX(before->cursor - MIN(before->top, before->cursor), view->context_rows);
    if (before->count || view->context_rows)
        list->top = list->cursor - MIN(list->cursor, line);
    if (list->cursor < (size_t)MAX(before->height, 0) && !before->top)
        list->top = 0;
}

/* A row may stand for more than the selected frame: its host while inlines are off, or its whole file. The frame then
 * stays selected, for when it has a row again. The samples view sees to that itself, on its sample's stack. */
static void settle_cursor(View *view)
{
    Selection kept = view->selection;
    const Query *query = &view->result->query;
    view_cursor_moved(view);
    if (kept.frame != NONE && view->type->panes != PANES_STACK &&
        result_key_for(view->result, kept.frame) == result_key_for(view->result, view->selection.frame) &&
        kept.direction == view->selection.direction && (query->no_inline || !query_rows_are_functions(query)))
        view->selection = kept;
}

static View *open_view(App *app, const Result *result, const Bookmark *bookmark, bool stays)
{
    const ViewType *type = bookmark->type;
    const View *old = app->view;
    List before = stays ? old->list : (List){.height = app->height * 2 / 3};
    View *view = xcalloc(1, type->size);
    *view = (View){type,
                   app,
                   result,
                   result->profile,
                   bookmark->selection,
                   pointed_at_frame(result->profile, bookmark->selection.frame),
                   .list = {.height = before.height, .shift = before.shift}};
    memcpy((char *)view + type->state_offset, bookmark->state, type->state_size);
    if (view->pointed.frame == NONE)
        view->selection = NO_SELECTION;
    bool is_old_one_valid = old && (old->pointed.frame == NONE || old->pointed.frame < result->profile->frames.count);
    if (is_old_one_valid && (type->is_aside || stays) && old->selection.frame == bookmark->selection.frame)
        view->pointed = old->pointed;
    type->open(view);
    if (!app_is_cancelled(app)) {
        keep_screen_line(view, &before);
        settle_cursor(view);
    }
    return view;
}

static void say_what_is_idle(App *app)
{
    enum { MOST_PLACES = 3 };
    const IdleThreads *idle = analysis_idle(app->analysis);
    AUTO_BUFFER text = {0};
    if (!idle)
        return;
    idle_describe(idle, MOST_PLACES, &text);
    app_say(app, "hidden as idle: %s", buffer_string(&text));
}

static bool swap_in(App *app, Query query, const Bookmark *bookmark, bool stays)
{
    Error error;
    if (!require_parts(app->analysis->profile, bookmark->type->shows, &error)) {
        app_say(app, "%s", error.text);
        return false;
    }
    query_keep_strings(&query, &app->strings);
    /* A comparison of times ends with its range or its spans. */
    query.vs_rest &= query_picks_times(&query);
    if (query_sorts_by_change(&query) && !query.vs_rest && !profile_baseline(app->analysis->profile)) {
        if (app->result && app->result->series.compares_spans) /* their cause has decided what ranks */
            query.children = app->options->query.children;
        query.sort = query_usual_sort(&query);
    }
    bool is_new = !app->result || !query_same_result(app_query(app), &query);
    const Result *result = is_new ? result_new(app->analysis, &query, &error) : result_shown_as(app->result, &query);
    if (!result) {
        app_say(app, "%s", error.text);
        return false;
    }
    uint64_t early_stops = is_new ? chains_stopping_early(result) : app->early_stops;
    View *view = open_view(app, result, bookmark, stays);
    if (app_is_cancelled(app)) {
        free_view(view);
        result_free(result);
        return false;
    }
    if (query.no_idle && (!app->result || !app_query(app)->no_idle))
        say_what_is_idle(app);
    const char *note = result->filter.note.text;
    if (*note && (!app->result || strcmp(note, app->result->filter.note.text) != 0))
        app_say(app, "%s", note);
    free_view(app->view);
    result_free(app->result);
    if (is_new)
        timeline_free(&app->panes.timeline);
    app->view = view;
    app->result = result;
    app->early_stops = early_stops;
    app->main_type = view->type->is_aside ? app->main_type : view->type;
    app->panes.focus = PANE_VIEW;
    return true;
}

bool app_show(App *app, const Query *query, Bookmark bookmark)
{
    return swap_in(app, *query, &bookmark, app->view && app->view->type == bookmark.type);
}

bool app_set_query_at(App *app, const Query *query, Bookmark bookmark)
{
    Setting before = {*app_query(app), app->view->selection, app->history.count};
    if (!app_show(app, query, bookmark))
        return false;
    if (app->undo.count == LONGEST_MEMORY)
        vec_remove(&app->undo, 0);
    vec_push(&app->undo, before);
    return true;
}

bool app_set_query(App *app, const Query *query)
{
    return app_set_query_at(app, query, bookmark_of(app->view));
}

bool app_undo(App *app)
{
    if (!app->undo.count) {
        app_say(app, "there is nothing to undo");
        return false;
    }
    Bookmark bookmark = bookmark_of(app->view);
    bookmark.selection = vec_last(&app->undo).selection;
    bool is_done = app_show(app, &vec_last(&app->undo).query, bookmark);
    app->undo.count -= is_done;
    return is_done;
}

bool app_go(App *app, Bookmark bookmark)
{
    Bookmark left = bookmark_of(app->view);
    bool is_done = swap_in(app, *app_query(app), &bookmark, false);
    if (is_done)
        app_remember(app, left);
    return is_done;
}

bool app_go_back_to(App *app, size_t entry)
{
    bool is_done = swap_in(app, *app_query(app), &app->history.items[entry], false);
    app->history.count = is_done ? entry : app->history.count;
    return is_done;
}

bool app_go_back(App *app)
{
    if (!app->history.count)
        app_say(app, "there is no previous place");
    return app->history.count && app_go_back_to(app, app->history.count - 1);
}

static Bookmark renumbered(Bookmark bookmark, const Counterparts *counterparts, bool is_recent)
{
    bool shows_routes = bookmark.type->key == ACTION_VIEW_TREE || bookmark.type->starts_at_roots;
    bookmark.selection = counterpart_selection(counterparts, bookmark.selection,
                                               !is_recent     ? ROUTE_IGNORED
                                               : shows_routes ? ROUTE_REQUIRED
                                                              : ROUTE_PREFERRED);
    if (bookmark.type->renumber)
        bookmark.type->renumber(bookmark.state, counterparts);
    return bookmark;
}

static void renumber_ways_back(App *app, const Counterparts *counterparts)
{
    enum { RECENT = 8 };
    for (size_t i = 0; i < app->history.count; i++)
        app->history.items[i] = renumbered(app->history.items[i], counterparts, i + RECENT >= app->history.count);
    for (size_t i = 0; i < app->undo.count; i++) {
        Selection *selection = &app->undo.items[i].selection;
        *selection = counterpart_selection(counterparts, *selection,
                                           i + RECENT >= app->undo.count ? ROUTE_PREFERRED : ROUTE_IGNORED);
    }
}

/* It is opened in place of a stand-in for the old view, which has the new numbers. */
static View *reopen_view(App *app, const View *old, const Counterparts *counterparts)
{
    Bookmark bookmark = renumbered(bookmark_of(old), counterparts, true);
    View stand_in = *old;
    stand_in.selection = bookmark.selection;
    stand_in.pointed = pointed_at_frame(app->result->profile, counterpart_frame(counterparts, old->pointed.frame));
    Buffer message = app->message;
    app->message = (Buffer){0};
    app->view = &stand_in;
    View *view = open_view(app, app->result, &bookmark, true);
    app->view = NULL;
    if (view->type->resume && view->list.count && old->list.count && !app_is_cancelled(app))
        view->type->resume(view, old);
    view->context_rows = 0;
    view->list.cursor = view->type->is_page ? old->list.cursor : view->list.cursor;
    keep_screen_line(view, &old->list);
    vec_free(&app->message);
    app->message = message;
    return view;
}

static void exchange_profiles(App *app, App *other)
{
    App held = *app;
    app->analysis = other->analysis, other->analysis = held.analysis;
    app->disassembler = other->disassembler, other->disassembler = held.disassembler;
    app->result = other->result, other->result = held.result;
    app->early_stops = other->early_stops, other->early_stops = held.early_stops;
    app->view = other->view, other->view = held.view;
}

/* Whoever has asked to record waits gets to see them, even if the stream had none when it was first shown. */
static Query query_for_refresh(App *app, const Profile *profile)
{
    Query query = *app_query(app);
    const uint32_t waits = profile_wait_event(profile);
    if (app->options->record.waits && waits != NONE && profile_wait_event(app->analysis->profile) == NONE &&
        !query.event && !query.events && !query.ratio && !query_implied_event(profile, &query))
        query.event = app_keep(app, profile->events.items[waits].name);
    return query;
}

bool app_refresh(App *app, const Profile *profile, const Binaries *binaries, bool keeps_numbers)
{
    App other = {.options = app->options};
    take_profile(&other, profile, binaries);
    carry_costs_over(other.analysis, app->analysis);
    labels_inherit(&other.analysis->labels, &app->analysis->labels);
    Error error = {""};
    const Query query = query_for_refresh(app, profile);
    other.result = result_new(other.analysis, &query, &error);
    if (!other.result) {
        app_say(app, "not refreshed: %s", error.text);
        let_go_of_profile(&other);
        return false;
    }
    other.early_stops = chains_stopping_early(other.result);
    Counterparts counterparts = counterparts_new(app->result, other.result, keeps_numbers);
    uint32_t listed = app->disassembler.latest ? counterpart_dso(&counterparts, app->disassembler.latest->dso) : NONE;
    if (listed != NONE)
        disassembler_inherit(&other.disassembler, &app->disassembler, listed);

    exchange_profiles(app, &other);
    app->view = reopen_view(app, other.view, &counterparts);
    bool is_done = !app_is_cancelled(app);
    if (is_done)
        renumber_ways_back(app, &counterparts);
    else
        exchange_profiles(app, &other);
    app->panes.has_line_costs = false;
    timeline_free(&app->panes.timeline);
    counterparts_free(&counterparts);
    let_go_of_profile(&other);
    return is_done;
}
