#include "ui/tui/screen.h"

#include "ui/text/words.h"
#include "ui/tui/header.h"
#include "ui/tui/hints.h"
#include "ui/tui/panes.h"
#include "ui/tui/rows.h"

enum { LEAST_ABOVE_MENU = 4 };

static void draw_emptiness(const App *app, Canvas *canvas, Area area)
{
    AUTO_BUFFER text = {0};
    if (app->stream_status && !app->view->profile->sample_count)
        buffer_add(&text, "Waiting for samples");
    else
        add_emptiness(app->result, &text);
    int row = canvas_wrap(canvas, area, area.height > 3, STYLE_WARNING, buffer_string(&text));
    text.count = 0;
    add_hint(app, (Hint){ACTION_UNDO, "undoes the last change"}, &text);
    add_hint(app, (Hint){ACTION_CLEAR_FILTERS, "clears all filters"}, &text);
    Pen pen = pen_at(canvas, area, row);
    pen_printf(&pen, STYLE_TEXT, " %s", app->view->profile->sample_count ? buffer_string(&text) : "");
}

static void draw_footer(Browser *browser, Canvas *canvas, Area screen)
{
    App *app = &browser->app;
    if (browser->prompt.question) {
        prompt_draw(&browser->prompt, app, canvas, screen);
        return;
    }
    Area footer = area_take_bottom(
        &screen, CLAMP(wrapped_rows(buffer_string(&app->message), screen.width), 1, MOST_WRAPPED_ROWS));
    canvas_blank(canvas, footer);
    if (app->message.count)
        canvas_wrap(canvas, footer, 0, STYLE_HEADER, app->message.items);
    else
        hints_draw(app, pen_at(canvas, footer, 0));
}

void screen_draw(Browser *browser, Canvas *canvas)
{
    App *app = &browser->app;
    Area screen = {0, 0, canvas->width, canvas->height};
    app->width = screen.width;
    app->height = screen.height;
    int top = header_draw(app, canvas, screen);
    Area body = {0, top, screen.width, MAX(screen.height - top - 1, 0)};
    if (browser->menu && body.height >= LEAST_ABOVE_MENU)
        menu_draw(app, browser->menu, pen_at(canvas, area_take_bottom(&body, 1), 0));
    if (view_is_empty(app->view))
        draw_emptiness(app, canvas, body);
    else
        panes_draw(app, canvas, body);
    if (app->analysis->cancel->was_seen)
        app_say(app, "cancelled; the next key draws what is left out");
    draw_footer(browser, canvas, screen);
    cancel_reset(app->analysis->cancel);
}
