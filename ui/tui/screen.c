#include "ui/tui/screen.h"

#include "base/file.h"
#include "ui/text/words.h"
#include "ui/tui/panes.h"

#include <inttypes.h>

enum { MOST_WRAPPED_ROWS = 3 };

static size_t count_threads(const Profile *profile)
{
    Map tids = {0};
    vec_foreach (thread, &profile->threads)
        if (!thread->is_baseline)
            map_set(&tids, (uint32_t)thread->tid, 0, 0);
    size_t count = tids.count;
    map_free(&tids);
    return count;
}

/* The gravest thing that the numbers do not show. */
static void add_alert(const App *app, Buffer *text)
{
    const Profile *profile = app->profile;
    double cut = percent_of(app->result->cut.weight, app->result->passed.weight);
    double stitched = percent_of(app->result->stitched.weight, app->result->passed.weight);
    uint64_t lost = MAX(profile->lost_records, profile->lost_samples);
    if (profile->is_partial)
        buffer_add(text, "! partial");
    else if (app->result->stitched.count)
        buffer_printf(text, "! %.0f%% cut, %.0f%% stitched", ceil(cut), ceil(stitched));
    else if (app->result->cut.count)
        buffer_printf(text, cut < 1 ? "! <1%% of stacks cut" : "! %.0f%% of stacks cut", cut);
    else if (lost)
        buffer_printf(text, "! %" PRIu64 " lost", lost);
    else if (profile->warnings.count)
        buffer_printf(text, "! %zu warning%s", profile->warnings.count, profile->warnings.count == 1 ? "" : "s");
    else
        return;
    buffer_add(text, " (");
    config_add_keys(app->config, ACTION_VIEW_INFO, 1, text);
    buffer_add(text, ")");
}

/* Facts that do not fit are left out whole. */
static void draw_fact(Pen *pen, const char *fact)
{
    if (text_width(fact) + 2 <= pen_room(pen))
        pen_printf(pen, STYLE_HEADER, "  %s", fact);
}

static void draw_summary(const App *app, Pen pen)
{
    const Profile *profile = app->profile;
    const Result *result = app->result;
    AUTO_BUFFER alert = {0};
    add_alert(app, &alert);
    Pen right = pen;
    right.x = MAX(pen.end - (int)alert.count - 1, pen.x);
    pen_text(&right, STYLE_WARNING, buffer_string(&alert));
    pen.end -= alert.count ? (int)alert.count + 2 : 0;

    size_t threads = count_threads(profile);
    AUTO_FREE char *name = profile->baseline_path
                               ? xprintf("%s -> %s", path_base(profile->baseline_path), path_base(profile->path))
                               : xstrdup(path_base(profile->path));
    AUTO_FREE char *samples =
        result->passed.count == result->all.count
            ? xprintf("%" PRIu32 " sample%s", result->all.count, result->all.count == 1 ? "" : "s")
            : xprintf("%" PRIu32 " of %" PRIu32 " samples", result->passed.count, result->all.count);
    AUTO_FREE char *seconds = xprintf("%.1fs", (double)(profile->end_time - profile->start_time) / 1e9),
                   *tasks = xprintf("%zu thread%s", threads, threads == 1 ? "" : "s");
    pen_text(&pen, STYLE_HEADER, " ");
    pen_field(&pen, STYLE_HEADER, name, MIN(text_width(name), MAX(pen_room(&pen) / 2, 12)));
    draw_fact(&pen, profile->events.items[result->filter.event].name);
    draw_fact(&pen, samples);
    draw_fact(&pen, seconds);
    draw_fact(&pen, tasks);
}

static void add_all_settings(const App *app, bool is_brief, Buffer *text)
{
    text->count = 0;
    add_settings(app_query(app), is_brief, text);
    if (app->shows_percent_of_parent) {
        char *last = strstr(buffer_string(text), " | % of all");
        text->count = last ? (size_t)(last - text->items) : text->count;
        buffer_add(text, " | % of parent");
    }
    buffer_add(text, app->shows_full_names ? " | full names" : "");
}

/* No filter may go unseen, so the settings shed their defaults, and then take more rows. Returns how many. */
static int draw_settings(const App *app, Canvas *canvas, Area area)
{
    AUTO_BUFFER text = {0};
    add_all_settings(app, false, &text);
    if (wrapped_rows(buffer_string(&text), area.width) > 1)
        add_all_settings(app, true, &text);
    area.height = CLAMP(area.height / 4, 1, MOST_WRAPPED_ROWS);
    return canvas_wrap(canvas, area, 0, STYLE_TEXT, buffer_string(&text));
}

static void add_hint(const App *app, Hint hint, Buffer *text)
{
    size_t start = text->count;
    config_add_keys(app->config, hint.action, 1, text);
    if (text->count > start)
        buffer_printf(text, " %s  ", hint.text);
}

static void draw_hints(const App *app, Pen pen)
{
    AUTO_BUFFER text = {0};
    AUTO_BUFFER leave = {0};
    add_hint(app, (Hint){ACTION_QUIT, app->spot.type == &tree_view ? "quit" : "leave"}, &leave);
    add_hint(app, (Hint){ACTION_HELP, "help"}, &text);
    for (const Hint *hint = app->spot.type->hints; hint < app->spot.type->hints + MOST_HINTS && hint->text; hint++) {
        size_t before = text.count;
        add_hint(app, *hint, &text);
        text.count = (int)(text.count + leave.count) - 1 > pen_room(&pen) ? before : text.count;
    }
    pen_printf(&pen, STYLE_TEXT, " %s%s", buffer_string(&text), buffer_string(&leave));
}

static void draw_emptiness(const App *app, Canvas *canvas, Area area)
{
    AUTO_BUFFER text = {0};
    Pen pen = pen_at(canvas, area, area.height > 3);
    if (app->result->paths.count)
        buffer_printf(&text, "no row reaches --percent-limit %g", app_query(app)->percent_limit);
    else
        result_explain_emptiness(app->result, &text);
    pen_printf(&pen, STYLE_WARNING, " Nothing to show: %s", buffer_string(&text));
    text.count = 0;
    add_hint(app, (Hint){ACTION_UNDO, "undoes the last change"}, &text);
    add_hint(app, (Hint){ACTION_CLEAR_FILTERS, "clears all filters"}, &text);
    pen = pen_at(canvas, area, (area.height > 3) + 1);
    pen_printf(&pen, STYLE_TEXT, " %s", app->profile->samples.count ? buffer_string(&text) : "");
}

void screen_draw(App *app, Canvas *canvas)
{
    Area screen = {0, 0, canvas->width, canvas->height};
    app->width = screen.width;
    app->height = screen.height;
    draw_summary(app, pen_at(canvas, screen, 0));
    int top = 1 + draw_settings(app, canvas, (Area){0, 1, screen.width, screen.height - 1});
    int bottom = app->prompt.question
                     ? 2
                     : CLAMP(wrapped_rows(buffer_string(&app->message), screen.width), 1, MOST_WRAPPED_ROWS);
    Area body = {0, top, screen.width, MAX(screen.height - top - 1, 0)},
         footer = {0, screen.height - bottom, screen.width, bottom};
    if (app->spot.type->outlasts_filters || app->view->list.count)
        panes_draw(app, canvas, body);
    else
        draw_emptiness(app, canvas, body);
    canvas_blank(canvas, footer);
    if (app->prompt.question)
        prompt_draw(&app->prompt, canvas, footer);
    else if (app->message.count)
        canvas_wrap(canvas, footer, 0, STYLE_HEADER, app->message.items);
    else
        draw_hints(app, pen_at(canvas, footer, 0));
}
