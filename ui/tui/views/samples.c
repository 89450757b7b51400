/* Every sample that passes, over its whole stack. The spot's anchor is a sample. */
#include "model/query/tree_search.h"
#include "ui/text/script.h"
#include "ui/text/words.h"
#include "ui/tui/app.h"

#include <inttypes.h>

enum { THREAD_WIDTH = 22, NARROW = 60 };

typedef struct {
    View view;
    IndexVec samples;
} Samples;

static const Sample *sample_at(const Samples *self, size_t row)
{
    return &self->view.app->profile->samples.items[self->samples.items[row]];
}

static void open_samples(View *view)
{
    Samples *self = (Samples *)view;
    const App *app = view->app;
    size_t start = SIZE_MAX;
    for (uint32_t i = 0; i < app->profile->samples.count && !is_interrupted(&app->profile->interruption, i); i++) {
        const Sample *sample = &app->profile->samples.items[i];
        if (!result_path_of(app->result, sample))
            continue;
        if (start == SIZE_MAX &&
            (app->spot.anchor == NONE ? sample->stack == app->spot.selection.stack : i >= app->spot.anchor))
            start = self->samples.count;
        vec_push(&self->samples, i);
    }
    view->list.count = self->samples.count;
    list_jump(&view->list, start == SIZE_MAX ? 0 : start);
}

static void close_samples(View *view)
{
    vec_free(&((Samples *)view)->samples);
}

static void draw_heading(View *view, Pen *pen)
{
    (void)view;
    pen_text(pen, STYLE_HEADING, "   Seconds ");
    if (pen->end >= NARROW)
        pen_printf(pen, STYLE_HEADING, "%3s %9s %-*s ", "CPU", "Period", THREAD_WIDTH, "Thread");
    draw_title(pen, "Sampled in");
}

static void draw_row(View *view, size_t row, Pen *pen)
{
    const App *app = view->app;
    const Sample *sample = sample_at((Samples *)view, row);
    const Thread *thread = &app->profile->threads.items[sample->thread];
    const Path *path = result_path_of(app->result, sample);
    uint32_t leaf = path_frame(app->result, path, 0);
    AUTO_BUFFER text = {0};
    pen_printf(
        pen, STYLE_TEXT, "%10.6f ",
        (double)(CLAMP(sample->time, app->profile->start_time, app->profile->end_time) - app->profile->start_time) /
            1e9);
    if (pen->end >= NARROW) {
        pen_printf(pen, STYLE_TEXT, sample->cpu == NO_CPU ? "    " : "%3d ", sample->cpu);
        pen_printf(pen, STYLE_TEXT, "%9" PRIu64 " ", sample->period);
        add_thread_name(thread, &text);
        buffer_printf(&text, " %" PRId32 "%s", thread->tid, thread->is_baseline ? " old" : "");
        pen_field(pen, STYLE_TEXT, buffer_string(&text), THREAD_WIDTH);
        pen_text(pen, STYLE_TEXT, " ");
    }
    text.count = 0;
    add_frame_marks(frame_is_guest(app->profile, leaf), false, &text);
    buffer_printf(&text, "%s%s", frame_name(app->result, leaf, app->shows_full_names),
                  stack_end_is_truncated(path->end) ? " !" : "");
    pen->skip = view->list.shift;
    pen_field(pen, view_row_style(view, row, frame_style(app->profile, leaf, frame_is_guest(app->profile, leaf))),
              buffer_string(&text), pen_room(pen));
}

static void moved(View *view)
{
    Samples *self = (Samples *)view;
    App *app = view->app;
    const Sample *sample = sample_at(self, view->list.cursor);
    bool is_selected =
        sample->stack == app->spot.selection.stack && result_key_for(app->result, app->spot.selection.frame) != NONE;
    app_select(app, is_selected
                        ? app->spot.selection
                        : selection_of_step(app->result, (Occurrence){app->result->path_of_stack[sample->stack], 0}));
    app->spot.anchor = self->samples.items[view->list.cursor];
    app->pointed.tid = app->profile->threads.items[sample->thread].tid;
}

static bool find(View *view, Pattern *pattern, bool forward)
{
    const Result *result = view->app->result;
    AUTO_FREE bool *matches = keys_matching(result, pattern);
    List *list = &view->list;
    for (size_t tried = 1; tried <= list->count; tried++) {
        size_t row = (list->cursor + (forward ? tried : list->count - tried)) % list->count;
        const Path *path = result_path_of(result, sample_at((Samples *)view, row));
        for (uint32_t step = 0; step < path->length; step++) {
            if (matches[path_key(result, path, step)]) {
                list_jump(list, row);
                app_select(view->app,
                           selection_of_step(result, (Occurrence){(uint32_t)(path - result->paths.items), step}));
                return true;
            }
        }
    }
    return false;
}

const ViewType samples_view = {
    .key = ACTION_VIEW_SAMPLES,
    .size = sizeof(Samples),
    .panes = PANES_STACK,
    .hints = {{ACTION_NEXT_PANE, "into the stack"},
              {ACTION_FIND, "find"},
              {ACTION_THIS_THREAD, "this thread"},
              {ACTION_VIEW_SOURCE, "source"},
              {ACTION_ORDER, "order"}},
    .open = open_samples,
    .close = close_samples,
    .draw_heading = draw_heading,
    .draw_row = draw_row,
    .moved = moved,
    .find = find,
};
