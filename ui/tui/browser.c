#include "ui/tui/browser.h"

#include "ui/tui/screen.h"
#include "ui/tui/terminal.h"

static void show(App *app, Canvas *canvas)
{
    int width, height;
    terminal_size(&width, &height);
    canvas_resize(canvas, width, height);
    screen_draw(app, canvas);
    terminal_show(canvas);
}

/* Drawing waits until no press does, so a held key never runs ahead of a slow link. */
static void converse(App *app)
{
    Canvas canvas = {0};
    show(app, &canvas);
    for (bool is_shown = true; !app->is_done;) {
        Press press;
        InputKind kind = terminal_read(is_shown, &press);
        if (kind == INPUT_PRESS)
            app_press(app, press);
        else if (kind == INPUT_NONE)
            show(app, &canvas);
        app->is_done |= kind == INPUT_CLOSED;
        is_shown = kind == INPUT_NONE;
    }
    canvas_free(&canvas);
}

int browser_run(Profile *profile, const Options *options, const Config *config, Error *error)
{
    App *app = app_new(profile, options, config, error);
    if (!app)
        return EXIT_USAGE;
    Error note = {""};
    bool is_started = terminal_start(config, &note, error);
    if (is_started) {
        if (*note.text)
            app_say(app, "%s", note.text);
        app->user_gives_up = terminal_user_gives_up;
        converse(app);
        terminal_stop();
    }
    app_free(app);
    return is_started ? EXIT_SUCCESS : EXIT_UNUSABLE;
}
