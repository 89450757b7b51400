#include "ui/tui/take_away.h"

#include "base/file.h"
#include "base/text.h"
#include "model/code/sources.h"
#include "ui/output.h"
#include "ui/text/words.h"
#include "ui/tui/terminal.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

enum { NARROWEST_SAVED = 120, MOST_SAVED_ROWS = 20000, FLAME_ROWS = 200 };

void copy_selection(App *app)
{
    const Pointed *pointed = &app->pointed;
    AUTO_BUFFER raw = {0};
    AUTO_BUFFER text = {0};
    if (pointed->frame != NONE)
        buffer_printf(&raw, "%s ", frame_name(app->result, pointed->frame, true));
    if (pointed->source != NONE)
        buffer_printf(&raw, "%s:%" PRIu32, app->profile->sources.items[pointed->source].path, pointed->line);
    else if (pointed->dso != NONE)
        buffer_add(&raw, app->profile->dsos.items[pointed->dso].path);
    buffer_add_safe(&text, buffer_string(&raw));
    if (text.count)
        terminal_copy(buffer_string(&text));
    app_say(app, text.count ? "copied: %s" : "nothing is selected", buffer_string(&text));
}

static void add_command(const App *app, Buffer *text)
{
    AUTO_BUFFER command = {0};
    buffer_add(&command, app->profile->baseline_path ? "cgbrowse diff" : "cgbrowse");
    options_spell(app_query(app), &app->options->load, &command);
    vec_foreach (input, &app->options->inputs)
        add_shell_word(&command, *input);
    buffer_add_safe(text, buffer_string(&command));
    buffer_add(text, "\n\n");
}

/* All rows, not just those on the screen. */
static void add_view(App *app, Buffer *text)
{
    View *view = app->view;
    List on_screen = view->list;
    Canvas canvas = {0};
    canvas_resize(&canvas, MAX(app->width, NARROWEST_SAVED),
                  view->type->draw ? FLAME_ROWS : (int)MIN(on_screen.count, MOST_SAVED_ROWS) + 1);
    view->list.top = 0;
    view->list.shift = 0;
    view_draw(view, &canvas, (Area){0, 0, canvas.width, canvas.height});
    view->list = on_screen;
    canvas_to_text(&canvas, text);
    canvas_free(&canvas);
    if (on_screen.count > MOST_SAVED_ROWS)
        buffer_printf(text, "(%d of %zu rows)\n", MOST_SAVED_ROWS, on_screen.count);
}

void save_view(App *app)
{
    app->profile->interruption.ask = NULL; /* a file could not be taken back */
    char path[32];
    unsigned number = 0;
    do
        snprintf(path, sizeof path, "cgbrowse.%u.txt", number++);
    while (access(path, F_OK) == 0);
    Output output;
    Error error;
    bool good = output_open(&output, path, &app->options->inputs, &error);
    if (good) {
        add_command(app, &output.text);
        add_view(app, &output.text);
        good = output_finish(&output, &error);
    }
    app_say(app, good ? "saved as %s" : "%s", good ? path : error.text);
}

void edit_source(App *app)
{
    const SourceText *text = app->pointed.source == NONE ? NULL : source_get(app->profile, app->pointed.source);
    if (!text || !text->path) {
        app_say(app,
                text ? "the source file is not on this machine; see --source-map" : "no source line is known here");
        return;
    }
    const char *chosen = getenv("VISUAL") && *getenv("VISUAL") ? getenv("VISUAL") : getenv("EDITOR");
    AUTO_FREE char *editor = xstrdup(chosen ? chosen : ""), *line = xprintf("+%" PRIu32, MAX(app->pointed.line, 1));
    AUTO_FREE char *path = path_join(*text->path == '/' ? NULL : ".", text->path); /* never taken for an option */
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
