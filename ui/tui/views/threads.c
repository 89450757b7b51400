/* Processes and threads with their activity over time, for choosing both. The spot's anchor is the cursor's row. */
#include "base/text.h"
#include "model/query/activity.h"
#include "ui/tui/app.h"

#include <inttypes.h>

/* The App's time cursor and mark are in these parts of the recording, so that they outlast a resize. */
enum { TIME_STEPS = 1 << 16, LABEL_WIDTH = 33, NARROW_LABEL_WIDTH = 22, NARROW = 60 };

typedef struct {
    View view;
    Result *unchosen; /* without the filters that this view sets */
    TaskRows tasks;
    size_t slice_count;
    int label_width;
    uint64_t peak;
} Threads;

static void slice_for_width(Threads *self, int width)
{
    self->label_width = width < NARROW ? NARROW_LABEL_WIDTH : LABEL_WIDTH;
    size_t count = (size_t)MAX(width - self->label_width, 1);
    if (count == self->slice_count)
        return;
    tasks_free(&self->tasks);
    activity_of_tasks(self->unchosen, count, &self->tasks);
    self->slice_count = count;
    self->view.list.count = self->tasks.count;
    self->peak = 1;
    vec_foreach (task, &self->tasks)
        for (size_t i = 0; i < count && task->tid != WHOLE_PROCESS; i++)
            self->peak = MAX(self->peak, task->slices[i]);
}

static void open_threads(View *view)
{
    Threads *self = (Threads *)view;
    App *app = view->app;
    Query query = *app_query(app);
    query.comm = query.pid = query.tid = query.time = NULL;
    self->unchosen = result_new(app->profile, &query, &(Error){0});
    slice_for_width(self, app->width - 1);
    view->list.cursor = app->spot.anchor < view->list.count ? app->spot.anchor : 0;
}

static void close_threads(View *view)
{
    tasks_free(&((Threads *)view)->tasks);
    result_free(((Threads *)view)->unchosen);
}

static size_t slice_at(const Threads *self, uint32_t step)
{
    return step == NONE ? SIZE_MAX : step * self->slice_count / TIME_STEPS;
}

static bool is_slice_chosen(const Threads *self, size_t slice)
{
    const App *app = self->view.app;
    size_t cursor = slice_at(self, app->time_cursor), mark = slice_at(self, app->time_mark);
    if (app->time_mark != NONE)
        return slice >= MIN(cursor, mark) && slice <= MAX(cursor, mark);
    double middle = slice_start(app->profile, 2 * slice + 1, 2 * self->slice_count);
    return ranges_hold(&app->result->filter.times, app->profile->start_time + (uint64_t)(middle * 1e9));
}

/* The axis shows the chosen range as = and the cursor as v. */
static void draw_heading(View *view, Pen *pen)
{
    Threads *self = (Threads *)view;
    const App *app = view->app;
    slice_for_width(self, pen_room(pen));
    size_t cursor = slice_at(self, app->time_cursor);
    AUTO_FREE char *title = cursor == SIZE_MAX
                                ? xstrdup(" Tot%   Thread")
                                : xprintf(" Tot%%   At %.3fs", slice_start(app->profile, cursor, self->slice_count));
    Pen label = *pen;
    label.end = MIN(pen->x + self->label_width, pen->end);
    draw_title(&label, title);
    pen->x = label.end;
    AUTO_BUFFER axis = {0};
    buffer_printf(&axis, "0s%*.2fs", MAX((int)self->slice_count - 3, 0), slice_start(app->profile, 1, 1));
    for (size_t i = 0; i < self->slice_count; i++)
        pen_printf(pen, STYLE_HEADING, "%c", i == cursor ? 'v' : is_slice_chosen(self, i) ? '=' : axis.items[i]);
}

static bool is_chosen(const App *app, const TaskRow *task)
{
    const Query *query = app_query(app);
    bool passes = false;
    for (size_t i = 0; i < app->profile->threads.count && (query->tid || query->pid || query->comm); i++) {
        const Thread *thread = &app->profile->threads.items[i];
        passes |= thread->pid == task->pid && (thread->tid == task->tid || task->tid == WHOLE_PROCESS) &&
                  app->result->filter.thread_passes[i];
    }
    return passes;
}

static void draw_row(View *view, size_t row, Pen *pen)
{
    Threads *self = (Threads *)view;
    const App *app = view->app;
    const TaskRow *task = &self->tasks.items[row];
    const Cost *whole = &self->unchosen->all;
    bool is_process = task->tid == WHOLE_PROCESS, is_member = !is_process && row && task[-1].pid == task->pid;
    int end = pen->x + self->label_width;
    draw_share(pen, &(Cost){.weight = cost_size(&task->cost), .count = 1},
               &(Cost){.weight = task->is_baseline ? whole->baseline : whole->weight});
    pen_printf(pen, STYLE_TEXT, "%c %s", is_chosen(app, task) ? '*' : ' ', is_member ? " " : "");
    AUTO_FREE char *id = xprintf(" %s%s%" PRId32 " ", task->is_baseline ? "old " : "", is_process ? "pid " : "",
                                 is_process ? task->pid : task->tid);
    pen_field(pen, view_row_style(view, row, is_process ? STYLE_HEADER : STYLE_TEXT), task->comm ? task->comm : "?",
              end - pen->x - (int)strlen(id));
    pen_text(pen, STYLE_TEXT, id);
    uint64_t peak = self->peak;
    for (size_t i = 0; i < self->slice_count; i++)
        peak = MAX(peak, task->slices[i]);
    for (size_t i = 0; i < self->slice_count; i++)
        pen_level(pen, is_slice_chosen(self, i) ? STYLE_BAR : STYLE_TEXT, (double)task->slices[i] / (double)peak);
}

static void moved(View *view)
{
    const TaskRow *task = &((Threads *)view)->tasks.items[view->list.cursor];
    view->app->spot.anchor = (uint32_t)view->list.cursor;
    view->app->pointed.tid = task->tid == WHOLE_PROCESS ? task->pid : task->tid;
}

/* Threads are chosen by id, so those that share a name stay apart. */
static void toggle_threads(Threads *self, bool alone)
{
    App *app = self->view.app;
    const TaskRow *target = &self->tasks.items[self->view.list.cursor];
    bool adds = alone || !is_chosen(app, target);
    AUTO_BUFFER tids = {0};
    vec_foreach (task, &self->tasks) {
        bool is_target = task->pid == target->pid && (task->tid == target->tid || target->tid == WHOLE_PROCESS);
        if (task->tid >= 0 && (is_target ? adds : !alone && is_chosen(app, task)))
            buffer_printf(&tids, "%s%" PRId32, tids.count ? "," : "", task->tid);
    }
    Query query = *app_query(app);
    query.comm = query.pid = NULL;
    query.tid = alone && text_equal(query.tid, buffer_string(&tids)) ? NULL : app_keep(app, buffer_string(&tids));
    app_set_query(app, &query);
}

static void move_in_time(Threads *self, int slices)
{
    App *app = self->view.app;
    int64_t slice = app->time_cursor == NONE
                        ? 0
                        : CLAMP((int64_t)slice_at(self, app->time_cursor) + slices, 0, (int64_t)self->slice_count - 1);
    app->time_cursor = (uint32_t)((2 * (size_t)slice + 1) * TIME_STEPS / (2 * self->slice_count));
}

static void mark_time(Threads *self)
{
    App *app = self->view.app;
    move_in_time(self, 0);
    if (app->time_mark == NONE) {
        app->time_mark = app->time_cursor;
        app_say(app, "move to the other end of the range, and mark that too");
        return;
    }
    size_t first = slice_at(self, MIN(app->time_mark, app->time_cursor)),
           last = slice_at(self, MAX(app->time_mark, app->time_cursor));
    int decimals = slice_start(app->profile, 1, self->slice_count) < 0.01 ? 6 : 3;
    double rounding = decimals == 6 ? 0.5e-6 : 0.5e-3;
    AUTO_FREE char *range = xprintf(
        "%.*f-%.*f", decimals, slice_start(app->profile, first, self->slice_count), decimals,
        slice_start(app->profile, last + 1, self->slice_count) + (last + 1 == self->slice_count ? rounding : 0));
    Query query = *app_query(app);
    query.time = app_keep(app, range);
    app->time_mark = NONE;
    app_set_query(app, &query);
}

static bool act(View *view, Action action)
{
    enum { STRIDE = 8 };
    Threads *self = (Threads *)view;
    if (action == ACTION_LEFT || action == ACTION_RIGHT)
        move_in_time(self, action == ACTION_LEFT ? -1 : 1);
    else if (action == ACTION_SCROLL_LEFT || action == ACTION_SCROLL_RIGHT)
        move_in_time(self, action == ACTION_SCROLL_LEFT ? -STRIDE : STRIDE);
    else if (action == ACTION_MARK_TIME)
        mark_time(self);
    else if (action == ACTION_CANCEL)
        view->app->time_mark = NONE;
    else if ((action == ACTION_ENTER || action == ACTION_THIS_THREAD) && view->list.count)
        toggle_threads(self, action == ACTION_THIS_THREAD);
    else
        return false;
    return true;
}

const ViewType threads_view = {
    .key = ACTION_VIEW_THREADS,
    .size = sizeof(Threads),
    .outlasts_filters = true,
    .hints = {{ACTION_ENTER, "choose"},
              {ACTION_THIS_THREAD, "only this"},
              {ACTION_RIGHT, "later"},
              {ACTION_MARK_TIME, "mark time"},
              {ACTION_TIME, "range"},
              {ACTION_CLEAR_FILTERS, "clear"}},
    .open = open_threads,
    .close = close_threads,
    .draw_heading = draw_heading,
    .draw_row = draw_row,
    .act = act,
    .moved = moved,
};
