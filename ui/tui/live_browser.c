#include "ui/tui/live_browser.h"

#include "base/files_read.h"
#include "ui/output.h"
#include "ui/tui/browser.h"
#include "ui/tui/terminal.h"

#include <poll.h>
#include <time.h>

/* The rows stay as they are for so long after the cursor has moved. */
static const double seconds_to_hold = 1.5;
/* An option may name a function or an event of which the first profiles have nothing yet. */
static const double patience_with_options = 3;

typedef struct {
    const LiveSource *source;
    const char *status;
    Options *options;
    const Config *config;
    Live *live;
    Snapshot *shown, *waiting; /* the latter only after a refresh has failed */
    Browser *browser;
    Watcher watcher;
    Canvas canvas;
    bool is_touched, is_drawn, has_ended;
    double held_until;
} LiveBrowser;

static void say_how_it_ended(LiveBrowser *self, const Snapshot *last)
{
    self->has_ended = true;
    self->options->load.search.downloads = NULL;
    self->browser->app.stream_status = NULL;
    terminal_catch_interrupt(false);
    App *app = &self->browser->app;
    /* Until a key is pressed, the message is the first warning, which may not have been on the screen yet. */
    AUTO_FREE char *warning =
        !self->is_touched && app->message.count ? xprintf("; %s", buffer_string(&app->message)) : xstrdup("");
    if (*last->note.text || (self->shown && !app->message.count))
        app_say(app, "%s%s", *last->note.text ? last->note.text : "the stream has ended", warning);
}

static void adopt(LiveBrowser *self, Snapshot *snapshot)
{
    self->browser->app.is_of_stream = true;
    self->browser->app.stream_status = self->status;
    if (snapshot->is_last)
        say_how_it_ended(self, snapshot);
    snapshot_free(self->shown);
    self->shown = snapshot;
}

static bool open_anew(LiveBrowser *self, const Snapshot *snapshot, Error *error)
{
    Browser *browser =
        browser_new(snapshot->profile, &snapshot->binaries, self->options, self->config, self->browser, error);
    if (browser && self->browser)
        browser_free(self->browser);
    self->browser = browser ? browser : self->browser;
    return browser;
}

static int await_first_screen(LiveBrowser *self, Error *error)
{
    for (double deadline = 0;;) {
        poll(&(struct pollfd){live_news_fd(self->live), POLLIN, 0}, 1, deadline > 0 ? 100 : -1);
        Snapshot *snapshot = live_take(self->live);
        if (snapshot && snapshot->profile && open_anew(self, snapshot, error)) {
            adopt(self, snapshot);
            return EXIT_SUCCESS;
        }
        bool is_unusable = snapshot && !snapshot->profile, is_last = snapshot && snapshot->is_last;
        if (is_unusable)
            *error = snapshot->note;
        deadline = deadline > 0 || !snapshot ? deadline : monotonic_seconds() + patience_with_options;
        snapshot_free(snapshot);
        if (is_last || (deadline > 0 && monotonic_seconds() > deadline))
            return is_unusable ? EXIT_UNUSABLE : EXIT_USAGE;
    }
}

/* Until the user has done something, the cursor stays on whichever row is first. */
static void refresh(LiveBrowser *self)
{
    Snapshot *snapshot = live_take(self->live);
    if (!snapshot && !self->waiting)
        return;
    snapshot_free(snapshot ? self->waiting : NULL);
    snapshot = snapshot ? snapshot : self->waiting;
    self->waiting = NULL;
    self->is_drawn = false;
    if (!snapshot->profile) {
        say_how_it_ended(self, snapshot);
        snapshot_free(snapshot);
        return;
    }
    watcher_start(&self->watcher);
    bool is_done = (!self->is_touched && open_anew(self, snapshot, &(Error){0})) ||
                   app_refresh(&self->browser->app, snapshot->profile, &snapshot->binaries,
                               snapshot->generation == self->shown->generation);
    watcher_stop(&self->watcher);
    if (is_done) {
        adopt(self, snapshot);
        return;
    }
    self->waiting = snapshot;
    self->browser->app.is_paused = self->watcher.cancel->was_seen;
    live_pause(self->live, self->browser->app.is_paused);
    cancel_reset(self->watcher.cancel);
}

static void handle_press(LiveBrowser *self, Press press)
{
    Browser *browser = self->browser;
    Action action = browser->prompt.question ? ACTION_NONE : config_action(self->config, press);
    if (action_moves_cursor(action))
        self->held_until = monotonic_seconds() + seconds_to_hold;
    self->is_touched |= action != ACTION_PAUSE;
    browser_handle_press(browser, &self->watcher, press);
    live_pause(self->live, browser->app.is_paused);
}

static void stop_writer(const LiveSource *source)
{
    if (source->stop)
        source->stop(source->context);
}

/* Returns whether to go on. A recording that is kept is only ended by Ctrl-C, which also reaches a perf in a pipeline.
 */
static bool handle_interrupt(LiveBrowser *self)
{
    stop_writer(self->source);
    self->held_until = 0;
    app_say(&self->browser->app, "waiting for the stream to end; Ctrl-C again quits");
    return self->source->saved_path || !self->source->stop;
}

static void wait_for_anything(LiveBrowser *self)
{
    double held = self->held_until - monotonic_seconds();
    const Snapshot *earlier = self->shown;
    const clock_t before = clock();
    if (!self->browser->app.is_paused && held <= 0)
        refresh(self);
    if (!self->is_drawn)
        browser_show(self->browser, &self->watcher, &self->canvas);
    self->is_drawn = true;
    if (self->shown != earlier)
        live_charge_refresh(self->live, (double)(clock() - before) / CLOCKS_PER_SEC);
    terminal_await(self->browser->app.is_paused || held > 0 ? -1 : live_news_fd(self->live), held > 0 ? held : -1);
}

static void run_until_quit(LiveBrowser *self)
{
    terminal_catch_interrupt(!self->has_ended);
    while (self->browser->request.kind != REQUEST_QUIT) {
        Press press;
        InputKind kind = terminal_read(false, &press);
        if (kind == INPUT_CLOSED || (kind == INPUT_INTERRUPTED && !handle_interrupt(self)))
            break;
        self->is_drawn &= kind == INPUT_NONE;
        if (kind == INPUT_PRESS)
            handle_press(self, press);
        else if (kind == INPUT_NONE)
            wait_for_anything(self);
    }
    terminal_catch_interrupt(false);
}

static int browse_on_terminal(LiveBrowser *self, Error *error)
{
    Error note = {""};
    if (!terminal_start(self->config, &note, error))
        return EXIT_UNUSABLE;
    if (*note.text)
        app_say(&self->browser->app, "%s", note.text);
    run_until_quit(self);
    terminal_stop();
    if (self->shown->is_last && !self->source->stop)
        tell_warnings(&self->shown->profile->warnings);
    return EXIT_SUCCESS;
}

int browse_live(const LiveSource *source, const char *status, Options *options, const Config *config, Error *error)
{
    Progress progress = {.done = 0};
    files_read_add_private();
    options->load.needs = NEEDS_ALL;
    options->load.search.progress = &progress;
    LiveBrowser self = {
        source, status, options, config, live_start(source, &options->load, error), .watcher.cancel = &progress.cancel};
    options->load.search.downloads = self.live ? live_downloads(self.live) : NULL;
    int exit_status = self.live ? await_first_screen(&self, error) : EXIT_UNUSABLE;
    if (exit_status == EXIT_SUCCESS)
        exit_status = browse_on_terminal(&self, error);
    stop_writer(source);
    if (self.browser)
        browser_free(self.browser);
    canvas_free(&self.canvas);
    snapshot_free(self.shown);
    snapshot_free(self.waiting);
    if (self.live)
        live_free(self.live);
    options->load.search.progress = NULL;
    options->load.search.downloads = NULL;
    return exit_status;
}
