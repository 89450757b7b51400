#include "ui/tui/dispatch.h"
#include "model/query/carry_over.h"
#include "model/query/trees/key_search.h"
#include "model/query/trees/witness.h"

#include "base/text.h"
#include "model/profile/events.h"
#include "model/query/filter/event_fields.h"
#include "model/query/keys.h"
#include "ui/tui/diff_keys.h"
#include "ui/tui/obstacles.h"
#include "ui/tui/panes.h"
#include "ui/tui/query_keys.h"
#include "ui/tui/rows.h"
#include "ui/tui/saving.h"
#include "ui/tui/views/help.h"
#include "ui/tui/views/views.h"
#include "ui/tui/wait_keys.h"

#include <inttypes.h>

/* The heaviest row of a matching function. */
static bool select_function(App *app, const char *pattern, Selection *selection, Error *error)
{
    const Result *result = app->result;
    AUTO_FREE bool *matches = keys_of_functions(result, "--select", pattern, error);
    if (!matches)
        return false;
    const Key best = heaviest_key(result, matches, result->total_costs);
    if (best == NONE)
        return fail(error, "--select '%s': no function matches", pattern);
    *selection = selection_at(result, witness_of_key(result, best));
    return true;
}

static Query with_first_event(const App *app, Query query)
{
    const Options *options = app->options;
    const Profile *profile = app->analysis->profile;
    event_fields_choose_event(profile, &query);
    bool wants_waits = (query.states || options->record.waits) && profile_wait_event(profile) != NONE;
    uint32_t event = wants_waits ? profile_wait_event(profile) : profile_main_event(profile);
    /* In a stream, waits are the first event only until a thread runs. */
    if (!query.event && !query.events && !query.ratio && !query_implied_event(profile, &query) &&
        (wants_waits || event != profile_first_event(profile)))
        query.event = profile->events.items[event].name;
    return query;
}

/* The command line's query, with those of the configuration's defaults that suit the profile. */
static Query without_unsuited_defaults(App *app, Error *note)
{
    Query query = app->options->asked;
    for (Stage stage = STAGE_EVENT; stage <= STAGE_SHOW; stage++) {
        for (const QueryField *field = query_fields; field < query_fields + query_field_count; field++) {
            Query more = query;
            if (field->stage == stage)
                query_copy_field(&more, &app->options->query, field);
            const Query tried = with_first_event(app, more);
            Filter filter = {0};
            Error problem = {""};
            if (query_same_result(&more, &query) || filter_init(&filter, app->analysis, &tried, &problem))
                query = more;
            else if (!*note->text)
                error_set(note, "`set %s` is ignored: %s", field->name, problem.text);
            filter_free(&filter);
        }
    }
    return query;
}

static bool show_first(App *app, Query query, Bookmark bookmark)
{
    query = with_first_event(app, query);
    return app_show(app, &query, bookmark);
}

static bool open_first_view(App *app, Error *note, Error *error)
{
    const Options *options = app->options;
    const Selection none = NO_SELECTION;
    Bookmark bookmark = {&tree_view, .selection = none};
    if (!show_first(app, options->query, bookmark) &&
        (app_is_cancelled(app) || !show_first(app, without_unsuited_defaults(app, note), bookmark)))
        return fail(error, "%s", buffer_string(&app->message));
    bookmark = (Bookmark){view_type_named(options->view), .selection = app->view->selection};
    if (options->select && !select_function(app, options->select, &bookmark.selection, error))
        return false;
    return (bookmark.type == &tree_view && !options->select) || app_go(app, bookmark) ||
           fail(error, "%s", buffer_string(&app->message));
}

Browser *browser_new(const Profile *profile, const Binaries *binaries, const Options *options, const Config *config,
                     const Browser *earlier, Error *error)
{
    Browser *browser = xcalloc(1, sizeof *browser);
    app_init(&browser->app, profile, binaries, options, config);
    if (earlier) {
        carry_costs_over(browser->app.analysis, earlier->app.analysis);
        labels_inherit(&browser->app.analysis->labels, &earlier->app.analysis->labels);
    }
    Error note = {""};
    if (!open_first_view(&browser->app, &note, error)) {
        browser_free(browser);
        return NULL;
    }
    if (*note.text)
        app_say(&browser->app, "%s", note.text);
    else if (config->mistakes.count || profile->warnings.count)
        app_say(&browser->app, "%s", (config->mistakes.count ? config->mistakes : profile->warnings).items[0]);
    return browser;
}

void browser_free(Browser *browser)
{
    app_free(&browser->app);
    prompt_free(&browser->prompt);
    pattern_free(browser->search);
    vec_free(&browser->request.text);
    free(browser);
}

static void find(Browser *browser, bool forward, bool is_first)
{
    App *app = &browser->app;
    if (!browser->search) {
        prompt_open(&browser->prompt, app, ACTION_FIND);
        return;
    }
    Bookmark left = bookmark_of(app->view);
    bool found = view_find(app->view, &(RowSearch){browser->search, forward, is_first});
    if (found && !app->analysis->cancel->was_seen)
        app_remember(app, left);
    else
        app_say(app,
                pattern_gave_up(browser->search) ? "the pattern takes more work than the limit allows"
                                                 : "no match for '%s'",
                vec_last(&browser->prompt.histories[ACTION_FIND]));
}

/* What a key comes to, once any prompt has had it. */
typedef struct {
    Action action;
    const Query *query;
    bool is_picked; /* from the palette or the help, for the view behind the help */
} KeyEffect;

static KeyEffect answer_prompt(Browser *browser, Press press)
{
    Prompt *prompt = &browser->prompt;
    const Question *question = prompt_press(prompt, &browser->app, press);
    const char *text = buffer_string(&prompt->editor.text);
    if (question && question->action == ACTION_FIND) {
        if (*text) {
            pattern_free(browser->search);
            browser->search = search_compile(text, &(PatternError){0});
        }
        find(browser, true, *text);
    } else if (question) {
        return (KeyEffect){prompt->chosen, prompt->chosen ? NULL : &prompt->answer.query,
                           question->action == ACTION_OPTION};
    }
    return (KeyEffect){ACTION_NONE, NULL, false};
}

static KeyEffect pick_from_help(Browser *browser)
{
    App *app = &browser->app;
    const Offer *offer = help_chosen(app->view);
    Answer *answer = &browser->prompt.answer;
    Error reason;
    if (!offer)
        app_say(app, "this row is not a key");
    else if (offer->kind == OFFER_ACTION ? !action_applies(app, offer->action, &reason) : offer->obstacle != NULL)
        app_say(app, "%s", offer->kind == OFFER_ACTION ? reason.text : offer->obstacle);
    else if (offer->kind == OFFER_ACTION)
        return (KeyEffect){offer->action, NULL, true};
    else if (question_check(question_for(ACTION_OPTION), app, offer->line, answer))
        return (KeyEffect){ACTION_NONE, &answer->query, true};
    else
        app_say(app, "%s", buffer_string(&answer->feedback));
    return (KeyEffect){ACTION_NONE, NULL, false};
}

/* An aside returns to where it was opened from, with that view's zoom or centre. */
static void leave_view(Browser *browser)
{
    App *app = &browser->app;
    const ViewType *type = app->view->type;
    size_t entries = app->history.count;
    while (entries && app->history.items[entries - 1].type == type)
        entries--;
    if (type == &tree_view)
        browser->request.kind = REQUEST_QUIT;
    else if (type->is_aside && entries && (type->is_page || !app->history.items[entries - 1].type->is_aside))
        app_go_back_to(app, entries - 1);
    else
        app_go(app, (Bookmark){type->is_aside ? app->main_type : &tree_view, .selection = app->view->selection});
}

static void ask_to_copy(App *app, Request *request)
{
    const CursorTarget *pointed = &app->view->pointed;
    AUTO_BUFFER raw = {0};
    if (pointed->frame != NONE)
        buffer_printf(&raw, "%s ", frame_name(app->result, pointed->frame, true));
    if (pointed->line.source != NONE)
        buffer_printf(&raw, "%s:%" PRIu32, source_path(&app->analysis->sources, pointed->line.source),
                      pointed->line.number);
    else if (pointed->dso != NONE)
        buffer_add(&raw, app->view->profile->dsos.items[pointed->dso].path);
    buffer_add_safe(&request->text, buffer_string(&raw));
    request->kind = raw.count ? REQUEST_COPY : REQUEST_NONE;
    app_say(app, raw.count ? "copied: %s" : "nothing is selected", buffer_string(&request->text));
}

static void ask_to_edit(App *app, Request *request)
{
    SourceLine line = app->view->pointed.line;
    const SourceEntry *entry = line.source == NONE ? NULL : source_get(&app->analysis->sources, line.source);
    if (!entry || !entry->path) {
        app_say(app,
                entry ? "the source file is not on this machine; see --source-map" : "no source line is known here");
        return;
    }
    request->kind = REQUEST_EDIT;
    request->line = MAX(line.number, 1);
    buffer_add(&request->text, entry->path);
}

static void act_anywhere(Browser *browser, Action action)
{
    App *app = &browser->app;
    const ViewType *type = view_type_for(action);
    if (action == ACTION_QUIT || (type == app->view->type && type->is_aside) ||
        (action == ACTION_CANCEL && app->view->type->is_page))
        leave_view(browser);
    else if (type)
        app_go(app, (Bookmark){type, .selection = app->view->selection});
    else if (action == ACTION_FULL_NAMES)
        app->shows_full_names = !app->shows_full_names;
    else if (action == ACTION_PERCENT_OF_PARENT)
        app->shows_percent_of_parent = !app->shows_percent_of_parent;
    else if (action == ACTION_UNDO)
        app_undo(app);
    else if (action == ACTION_BACK)
        go_back(app);
    else if (action == ACTION_FIND_NEXT || action == ACTION_FIND_PREVIOUS)
        find(browser, action == ACTION_FIND_NEXT, false);
    else if (action == ACTION_COPY)
        ask_to_copy(app, &browser->request);
    else if (action == ACTION_EDIT)
        ask_to_edit(app, &browser->request);
    else if (action == ACTION_SAVE)
        save_view(app);
    else if (action == ACTION_SAVE_ARCHIVE)
        save_archive(app);
    else if (action == ACTION_PAUSE)
        app->is_paused = !app->is_paused;
    else if (action == ACTION_REDRAW || action == ACTION_SUSPEND)
        browser->request.kind = action == ACTION_REDRAW ? REQUEST_REDRAW : REQUEST_SUSPEND;
    else if (!diff_key_act(app, action) && !query_key_act(app, action))
        prompt_open(&browser->prompt, app, action);
}

/* A menu's key takes the next choice, and shows all of them. Picked from a list, it opens the menu. */
static void act(Browser *browser, Action action, bool is_picked, Action shown_menu)
{
    App *app = &browser->app;
    View *view = app->view;
    Error reason;
    if (panes_act(app, action) || (view->type->act && view->type->act(view, action)))
        return;
    if (list_move(&view->list, action)) {
        list_fit(&view->list, view->list.height);
        view_cursor_moved(view);
    } else if (!view_type_for(action) && !action_applies(app, action, &reason)) {
        app_say(app, "%s", reason.text);
    } else if (action == ACTION_OPTION || (is_picked && menu_option(action))) {
        prompt_open_palette(&browser->prompt, app, action == ACTION_OPTION ? shown_menu : action,
                            action != ACTION_OPTION);
    } else {
        act_anywhere(browser, action);
        browser->menu = menu_option(action) && app->view != view ? action : ACTION_NONE;
    }
}

static void start_key(Browser *browser)
{
    browser->request.kind = REQUEST_NONE;
    browser->request.text.count = browser->app.message.count = 0;
    browser->app.panes.has_line_costs = false;
    browser->menu = ACTION_NONE;
}

/* The cursor moves before its row is looked into, and rows open before they are laid out. */
typedef struct {
    View view;
    size_t folds;
} Checkpoint;

static Checkpoint checkpoint_of(const App *app)
{
    return (Checkpoint){*app->view, app->folds.marks.count};
}

void browser_press(Browser *browser, Press press)
{
    App *app = &browser->app;
    const Action shown_menu = browser->menu;
    Checkpoint before = checkpoint_of(app);
    KeyEffect effect = {config_action(app->config, press), NULL, false};
    start_key(browser);
    if (browser->prompt.question)
        effect = answer_prompt(browser, press);
    else if (effect.action == ACTION_ENTER && app->view->type == &help_view)
        effect = pick_from_help(browser);
    if (effect.is_picked && app->view->type == &help_view && effect.action != ACTION_HELP) {
        leave_view(browser);
        before = checkpoint_of(app);
        effect.action = effect.action == ACTION_QUIT ? ACTION_NONE : effect.action;
    }
    if (effect.query && !app->analysis->cancel->was_seen)
        change_query_to(app, effect.query);
    else if (effect.action && !app->analysis->cancel->was_seen)
        act(browser, effect.action, effect.is_picked, shown_menu);
    if (app->analysis->cancel->was_seen) {
        *app->view = effect.action == ACTION_SAVE ? *app->view : before.view;
        folds_rewind(&app->folds, before.folds);
        start_key(browser);
        browser->menu = shown_menu;
        app_say(app, "cancelled; nothing has changed");
    }
    cancel_reset(app->analysis->cancel);
}

void browser_paste(Browser *browser, const char *text)
{
    start_key(browser);
    if (browser->prompt.question)
        prompt_paste(&browser->prompt, text);
    else
        app_say(&browser->app, "pasted text is taken only at a prompt");
}
