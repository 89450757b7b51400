#include "ui/tui/saving.h"

#include "base/text.h"
#include "model/profile/archive.h"
#include "model/query/keys.h"
#include "model/query/waits/waiters.h"
#include "ui/command_line.h"
#include "ui/output.h"
#include "ui/text/inputs.h"
#include "ui/text/packed_sources.h"
#include "ui/text/weights.h"
#include "ui/text/words.h"
#include "ui/tui/header.h"
#include "ui/tui/panes.h"
#include "ui/tui/rows.h"
#include "ui/tui/source_pane.h"

enum { NARROWEST_SAVED = 120, MOST_SAVED_ROWS = 20000, FLAME_ROWS = 200, SOURCE_ROWS = 10 };

static void add_command(const App *app, Buffer *text)
{
    const View *view = app->view;
    AUTO_BUFFER command = {0};
    buffer_add(&command, app->options->old_count ? "cgbrowse diff" : "cgbrowse");
    Query query = *app_query(app);
    if (query.chosen_waits && waiters_need_no_ids(app->analysis, &query))
        query.chosen_waits = NULL;
    query_spell(&query, STAGE_NONE, &command);
    if (view->type->key != ACTION_VIEW_TREE)
        buffer_printf(&command, " --view %s", view->type->name);
    uint32_t subject = view->type->subject ? view->type->subject(view) : NONE;
    if (subject != NONE && !frame_is_made_up(app->result, subject) && result_key_for(app->result, subject) != NONE) {
        buffer_add(&command, " --select");
        add_shell_word(&command, frame_name(app->result, subject, false));
    }
    buffer_printf(&command, "%s%s", app->shows_percent_of_parent ? " --percent-of-parent" : "",
                  app->shows_full_names ? " --full-names" : "");
    load_options_spell(&app->options->load, &command);
    if (app->options->wants_demo)
        buffer_add(&command, " --demo");
    for (size_t i = 0; !app->options->wants_demo && i < app->options->inputs.count; i++) {
        buffer_add(&command, app->options->has_vs && i == app->options->old_count ? " --vs" : "");
        add_shell_word(&command, app->options->inputs.items[i]);
    }
    buffer_add_safe(text, buffer_string(&command));
    buffer_add(text, "\n\n");
}

/* Of rows that are blank, only one between others is kept. */
static void add_canvas(const Canvas *canvas, Buffer *text)
{
    AUTO_BUFFER drawn = {0};
    canvas_to_text(canvas, &drawn);
    for (const char *at = buffer_string(&drawn); *at;) {
        const size_t length = strcspn(at, "\n"), breaks = strspn(at + length, "\n");
        vec_append(text, at, length + MIN(breaks, at[length + breaks] ? 2U : 1U));
        at += length + breaks;
    }
}

static void add_samples(const Result *result, Buffer *text)
{
    const SeriesList *series = &result->series;
    if (series->values == VALUES_ARE_PERIODS)
        return;
    buffer_printf(text, "  %-13s ", "samples");
    if (series->is_diff)
        buffer_printf(text, "%s -> ", samples_text(series, result->passed, SERIES_OLD).text);
    buffer_add(text, samples_text(series, result->passed, 0).text);
    if (!series->is_diff && result->passed->count != result->all->count)
        buffer_printf(text, " of %s", samples_text(series, result->all, 0).text);
    buffer_add(text, "\n");
}

/* It is drawn wide, so that no fact is left out, and the gap before an alert is closed up. */
static void add_header(const App *app, Buffer *text)
{
    enum { WIDTH = 1000, HEIGHT = 16 };
    Canvas canvas = {0};
    AUTO_BUFFER drawn = {0};
    canvas_resize(&canvas, WIDTH, HEIGHT);
    header_draw(app, &canvas, (Area){0, 0, WIDTH, HEIGHT});
    add_canvas(&canvas, &drawn);
    canvas_free(&canvas);
    for (const char *at = buffer_string(&drawn); *at; at++)
        if (!starts_with(at, "   "))
            vec_push(text, *at);
    inputs_describe_machines(app->result->profile, text);
    add_samples(app->result, text);
    buffer_add(text, "\n");
}

static void add_source_pane(App *app, Buffer *text)
{
    const uint32_t source = has_source_pane(app) ? source_pane_file(app) : NONE;
    if (source == NONE)
        return;
    if (source_is_private(&app->analysis->sources, source)) {
        buffer_add(text, "\n(the source is left out, as its file is private)\n");
        return;
    }
    Canvas canvas = {0};
    canvas_resize(&canvas, MAX(app->width, NARROWEST_SAVED), SOURCE_ROWS + 1);
    const int scroll = app->panes.source_scroll;
    source_pane_draw(app, &canvas, &(Area){0, 0, canvas.width, canvas.height}, SOURCE_ROWS, true);
    app->panes.source_scroll = scroll;
    add_canvas(&canvas, text);
    canvas_free(&canvas);
}

/* All rows, not just those on the screen. */
static void add_view(App *app, Buffer *text)
{
    View *view = app->view;
    List *list = &view->list;
    const List on_screen = *list;
    int width = MAX(app->width, NARROWEST_SAVED);
    if (view->type->fit && !view->type->draw)
        view->type->fit(view, width, MOST_SAVED_ROWS + 1);
    Canvas canvas = {0};
    int headings = view->columns.caption_count ? 2 : 1;
    canvas_resize(&canvas, width, view->type->draw ? FLAME_ROWS : (int)MIN(list->count, MOST_SAVED_ROWS) + headings);
    list->top = 0;
    list->shift = 0;
    view_draw(view, &canvas, (Area){0, 0, canvas.width, canvas.height});
    if (!app_is_cancelled(app))
        add_canvas(&canvas, text);
    canvas_free(&canvas);
    if (list->count > MOST_SAVED_ROWS)
        buffer_printf(text, "(only %d rows are saved)\n", MOST_SAVED_ROWS);
    *list = (List){list->count, list->cursor, list->cursor - MIN(list->cursor, on_screen.cursor - on_screen.top),
                   on_screen.height, on_screen.shift};
}

static void save(App *app, Buffer *bytes, const char *extension, OutputKind kind, const char *remark)
{
    if (app_is_cancelled(app))
        return;
    Error error;
    AUTO_FREE char *path = output_save(bytes, extension, kind, &error);
    app_say(app, path ? "saved as %s%s" : "%s", path ? path : error.text, remark);
}

void save_view(App *app)
{
    AUTO_BUFFER text = {0};
    add_command(app, &text);
    add_header(app, &text);
    if (view_is_empty(app->view)) {
        add_emptiness(app->result, &text);
        buffer_add(&text, "\n");
    } else {
        add_view(app, &text);
        add_source_pane(app, &text);
    }
    save(app, &text, "txt", OUTPUT_DETAILS, "");
}

void save_archive(App *app)
{
    const Profile *profile = app->analysis->profile;
    if (profile->runs.count > 1) {
        app_say(app, "only one recording can be saved as an archive here");
        return;
    }
    AUTO_BUFFER bytes = {0};
    archive_write(profile, source_read_for_archive, &app->analysis->sources, &bytes);
    AUTO_BUFFER remark = {0};
    add_packed_sources(&app->analysis->sources.packed, &remark);
    packed_sources_free(&app->analysis->sources.packed);
    save(app, &bytes, "cgb", OUTPUT_ARCHIVE, buffer_string(&remark));
}
