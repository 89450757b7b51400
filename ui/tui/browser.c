#include "ui/tui/browser.h"

#include "base/file.h"
#include "ui/tui/screen.h"
#include "ui/tui/terminal.h"

#include <inttypes.h>

static void run_editor(App *app, Request *request)
{
    const char *chosen = getenv("VISUAL") && *getenv("VISUAL") ? getenv("VISUAL") : getenv("EDITOR"),
               *file = buffer_string(&request->text);
    AUTO_FREE char *editor = xstrdup(chosen ? chosen : ""), *line = xprintf("+%" PRIu32, request->line);
    AUTO_FREE char *path = path_join(*file == '/' ? NULL : ".", file); /* never taken for an option */
    VEC(char *) arguments = {0};
    for (char *rest = editor, *word; (word = strsep(&rest, " \t"));)
        if (*word)
            vec_push(&arguments, word);
    if (!arguments.count)
        vec_push(&arguments, "vi");
    vec_push(&arguments, line);
    vec_push(&arguments, path);
    vec_push(&arguments, NULL);
    Error error;
    if (!terminal_run(arguments.items, &error))
        app_say(app, "%s; set EDITOR", error.text);
    vec_free(&arguments);
}

void browser_handle_press(Browser *browser, Watcher *watcher, Press press)
{
    Request *request = &browser->request;
    watcher_start(watcher);
    if (press == PRESS_PASTE)
        browser_paste(browser, terminal_pasted_text());
    else
        browser_press(browser, press);
    watcher_stop(watcher);
    if (request->kind == REQUEST_REDRAW)
        terminal_repaint();
    else if (request->kind == REQUEST_SUSPEND)
        terminal_suspend();
    else if (request->kind == REQUEST_COPY)
        terminal_copy(buffer_string(&request->text));
    else if (request->kind == REQUEST_EDIT)
        run_editor(&browser->app, request);
    watcher->waiting_since = request->kind ? 0 : watcher->waiting_since;
}

void browser_show(Browser *browser, Watcher *watcher, Canvas *canvas)
{
    int width, height;
    terminal_size(&width, &height);
    canvas_resize(canvas, width, height);
    watcher_start(watcher);
    screen_draw(browser, canvas);
    watcher_stop(watcher);
    watcher->waiting_since = 0;
    terminal_show(canvas);
}

/* Drawing waits until no press does, so a held key never runs ahead of a slow link. */
static void run_until_quit(Browser *browser, Watcher *watcher)
{
    Canvas canvas = {0};
    InputKind kind = INPUT_NONE;
    for (Press press = PRESS_NONE; kind != INPUT_CLOSED; kind = terminal_read(kind == INPUT_NONE, &press)) {
        if (kind == INPUT_PRESS)
            browser_handle_press(browser, watcher, press);
        else if (kind == INPUT_NONE)
            browser_show(browser, watcher, &canvas);
        if (browser->request.kind == REQUEST_QUIT)
            break;
    }
    canvas_free(&canvas);
}

int browser_run(const Profile *profile, const Binaries *binaries, const Options *options, const Config *config,
                Error *error)
{
    Error note = {""};
    if (!terminal_start(config, &note, error))
        return EXIT_UNUSABLE;
    Watcher watcher = {.cancel = &options->load.search.progress->cancel};
    watcher_start(&watcher);
    Browser *browser = browser_new(profile, binaries, options, config, NULL, error);
    watcher_stop(&watcher);
    int status = browser || watcher.cancel->was_seen ? EXIT_SUCCESS : EXIT_USAGE;
    if (browser) {
        if (*note.text)
            app_say(&browser->app, "%s", note.text);
        run_until_quit(browser, &watcher);
    }
    terminal_stop();
    if (browser)
        browser_free(browser);
    return status;
}
