/* Pages of text that scroll: the recording with its health, and the output of the recorded command. */
#include "base/text.h"
#include "ui/record/transcript.h"
#include "ui/text/doctor.h"
#include "ui/text/inputs.h"
#include "ui/tui/rows.h"

typedef struct {
    View view;
    Buffer text;
    int width;
    VEC(char *) rows; /* the text, wrapped to the width */
} Page;

static void free_rows(Page *self)
{
    vec_foreach (row, &self->rows)
        free(*row);
    vec_free(&self->rows);
}

static void wrap(Page *self, int width)
{
    if (width == self->width)
        return;
    self->width = width;
    free_rows(self);
    AUTO_FREE char *copy = xstrdup(buffer_string(&self->text));
    for (char *rest = copy, *line; (line = text_next_line(&rest));) {
        int hanging = MIN((int)strspn(line, " ") + 2, width / 3), indent = 0;
        do {
            size_t length = fitting_length(line, MAX(width - indent, 1));
            vec_push(&self->rows, xprintf("%*s%.*s", indent, "", (int)length, line));
            line += length + (line[length] == ' ');
            indent = hanging;
        } while (*line);
    }
    self->view.list.count = self->rows.count;
}

static void open_info(View *view)
{
    Page *self = (Page *)view;
    /* A page is read from its top, where a terminal shows the end of what `doctor` prints. */
    doctor_describe_health(view->result, &self->text);
    buffer_add(&self->text, "\n");
    inputs_describe(view->result->profile, &self->text);
    vec_foreach (mistake, &view->app->config->mistakes)
        buffer_printf(&self->text, "%s  %s\n", mistake == view->app->config->mistakes.items ? "\nConfiguration\n" : "",
                      *mistake);
    wrap(self, view->app->width - 1);
}

static void open_output(View *view)
{
    Page *self = (Page *)view;
    const Transcript *transcript = view->app->options->record.transcript;
    if (transcript)
        transcript_read(transcript, &self->text);
    if (!self->text.count)
        buffer_add(&self->text,
                   transcript ? "It has written nothing yet.\n" : "Only `record` and `top` run a command.\n");
    wrap(self, view->app->width - 1);
    list_move(&view->list, ACTION_LAST);
}

/* It follows the end, unless the user has scrolled away from that. */
static void resume_output(View *view, const View *old)
{
    if (old->list.top + (size_t)MAX(old->list.height, 0) >= old->list.count)
        list_move(&view->list, ACTION_LAST);
}

static void close_page(View *view)
{
    free_rows((Page *)view);
    vec_free(&((Page *)view)->text);
}

static void draw_heading(View *view, Pen *pen)
{
    List *list = &view->list;
    wrap((Page *)view, pen_room(pen));
    list_fit(list, list->height);
    AUTO_FREE char *title =
        xprintf("%s, lines %zu-%zu of %zu",
                view->type->key == ACTION_VIEW_INFO ? "Recording and stack health" : "The command's output",
                list->top + 1, MIN(list->top + (size_t)MAX(list->height, 0), list->count), list->count);
    draw_title(pen, title);
}

static void draw_row(View *view, size_t row, Pen *pen)
{
    const char *text = ((Page *)view)->rows.items[row];
    pen_text(pen, *text == ' ' || view->type->key == ACTION_VIEW_OUTPUT ? STYLE_TEXT : STYLE_HEADER, text);
}

/* There is nothing to choose, so the arrows scroll at once. */
static bool act(View *view, Action action)
{
    List *list = &view->list;
    if (action == ACTION_UP || action == ACTION_DOWN)
        list->cursor = action == ACTION_UP ? list->top : list->top + (size_t)MAX(list->height - 1, 0);
    return false;
}

const ViewType info_view = {
    .name = "info",
    .key = ACTION_VIEW_INFO,
    .size = sizeof(Page),
    .is_aside = true,
    .is_page = true,
    .outlasts_filters = true,
    .hints = {{ACTION_PAGE_DOWN, "more"}, {ACTION_FIND, "find"}, {ACTION_SAVE, "save"}},
    .open = open_info,
    .close = close_page,
    .draw_heading = draw_heading,
    .draw_row = draw_row,
    .act = act,
};

const ViewType output_view = {
    .name = "output",
    .key = ACTION_VIEW_OUTPUT,
    .size = sizeof(Page),
    .is_aside = true,
    .is_page = true,
    .outlasts_filters = true,
    .hints = {{ACTION_PAGE_UP, "earlier"}, {ACTION_FIND, "find"}, {ACTION_SAVE, "save"}},
    .open = open_output,
    .close = close_page,
    .draw_heading = draw_heading,
    .draw_row = draw_row,
    .act = act,
    .resume = resume_output,
};
