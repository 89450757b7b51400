/* Processes and threads with their activity over time, for choosing both. */
#include "base/text.h"
#include "model/query/answer.h"
#include "model/query/tasks.h"
#include "model/query/timeline.h"
#include "ui/tui/diff_keys.h"
#include "ui/tui/rows.h"

#include <inttypes.h>

/* The cursor and mark in time count these parts of the recording from 1, so that they outlast a resize. */
enum { TIME_STEPS = 1 << 16, LABEL_WIDTH = 36, NARROW_LABEL_WIDTH = 24, NARROW = 60, DEEPEST_INDENT = 8 };

typedef struct {
    uint64_t task;                   /* under the cursor; 0 at first */
    uint32_t time_cursor, time_mark; /* 0 if there is none */
    TaskOrder order;
} ThreadsState;

typedef struct {
    View view;
    ThreadsState state;
    const Result *unchosen; /* without the filters that this view sets; it may be the view's own */
    Tasks tasks;
    bool *is_chosen; /* for each task: a thread that the filters name, or a row with one below it */
    IndexVec rows;   /* the tasks that are in sight */
    size_t slice_count;
    int label_width;
} ThreadsView;

static const TaskRow *task_at(const ThreadsView *self, size_t row)
{
    return &self->tasks.rows.items[self->rows.items[row]];
}

static uint64_t identity(const ThreadsView *self, const TaskRow *task)
{
    uint64_t who = task->kind == TASK_POOL
                       ? hash_bytes(task->name, strlen(task->name)) + (uint32_t)self->tasks.rows.items[task->parent].pid
                       : (uint64_t)(uint32_t)task->pid << 32 | (uint32_t)task->tid;
    return hash_mix(hash_mix(who) +
                    with_use(task->kind + 4ULL * task->session, task->kind == TASK_POOL ? 0 : task->uses.tid)) |
           1;
}

/* Pools start closed, and processes open. */
static bool is_open(const ThreadsView *self, const TaskRow *task)
{
    const Folds *folds = &self->view.app->folds;
    uint32_t mark =
        MAX(folds_latest(folds, identity(self, task), FOLD_CHILDREN), folds_latest(folds, 0, FOLD_ALL_THREADS));
    return task->kind == TASK_ALL || (mark ? folds->marks.items[mark - 1].is_open : task->kind != TASK_POOL);
}

/* The cursor goes to its task, or to the row that holds it. At first it is on the row after all threads. */
static void list_rows(ThreadsView *self)
{
    List *list = &self->view.list;
    const TaskRow *tasks = self->tasks.rows.items;
    uint32_t wanted = 1;
    for (uint32_t task = 0; task < self->tasks.rows.count; task++)
        wanted = identity(self, &tasks[task]) == self->state.task ? task : wanted;
    self->rows.count = 0;
    for (uint32_t task = 0; task < self->tasks.rows.count;
         task = tasks[task].kind == TASK_THREAD || is_open(self, &tasks[task]) ? task + 1 : tasks[task].end) {
        list->cursor = task <= wanted ? self->rows.count : list->cursor;
        vec_push(&self->rows, task);
    }
    list->count = self->rows.count;
}

static void fit(View *view, int width, int height)
{
    (void)height;
    ThreadsView *self = (ThreadsView *)view;
    bool has_range = self->state.time_mark || view->result->query.time;
    view->first_hint = (Hint){ACTION_VS_REST, has_range && !view->result->series.is_diff ? "vs the rest" : NULL};
    self->label_width = width - 1 < NARROW ? NARROW_LABEL_WIDTH : LABEL_WIDTH;
    self->slice_count = (size_t)MAX(width - 1 - self->label_width, 1);
    if (self->slice_count != self->tasks.slice_count)
        tasks_cut_slices(self->unchosen, self->slice_count, &self->tasks);
}

static void find_chosen(ThreadsView *self)
{
    const Result *result = self->view.result;
    const Query *query = &result->query;
    self->is_chosen = xcalloc(self->tasks.rows.count, sizeof(bool));
    for (size_t i = 0; (query->tid || query->pid || query->comm) && i < result->profile->threads.count; i++)
        if (self->tasks.row_of_thread[i] != NONE && result->filter.thread_passes[i])
            self->is_chosen[self->tasks.row_of_thread[i]] = true;
    for (size_t task = self->tasks.rows.count; task-- > 1;)
        self->is_chosen[self->tasks.rows.items[task].parent] |= self->is_chosen[task];
}

static void open_threads(View *view)
{
    ThreadsView *self = (ThreadsView *)view;
    Query query = view->result->query;
    query.comm = query.pid = query.tid = query.time = NULL;
    query.vs_rest = false;
    self->unchosen = query_same_result(&query, &view->result->query)
                         ? view->result
                         : result_new(view->result->analysis, &query, &(Error){0});
    if (!self->unchosen || !tasks_find(self->unchosen, self->state.order, &self->tasks))
        return;
    find_chosen(self);
    list_rows(self);
    fit(view, view->app->width, 0);
}

static void close_threads(View *view)
{
    ThreadsView *self = (ThreadsView *)view;
    tasks_free(&self->tasks);
    result_free(self->unchosen == view->result ? NULL : self->unchosen);
    free(self->is_chosen);
    vec_free(&self->rows);
}

static size_t slice_at(const ThreadsView *self, uint32_t step)
{
    return step ? (step - 1) * self->slice_count / TIME_STEPS : SIZE_MAX;
}

static bool is_slice_chosen(const ThreadsView *self, size_t slice)
{
    const View *view = &self->view;
    size_t cursor = slice_at(self, self->state.time_cursor), mark = slice_at(self, self->state.time_mark);
    if (self->state.time_mark)
        return slice >= MIN(cursor, mark) && slice <= MAX(cursor, mark);
    double middle = slice_start(view->result, 2 * slice + 1, 2 * self->slice_count);
    return ranges_hold(&view->result->filter.times, result_span(view->result).start + (uint64_t)(middle * 1e9));
}

/* Threads that live equally long have the same share of wall time, so that shows how much of its own each runs. */
static bool shows_running(const View *view)
{
    return view->result->series.has_states && result_event(view->result)->derivation == DERIVED_WALL_TIME &&
           !view->result->query.states;
}

/* The axis shows the chosen range as = and the cursor as v. */
static void draw_heading(View *view, Pen *pen)
{
    ThreadsView *self = (ThreadsView *)view;
    size_t cursor = slice_at(self, self->state.time_cursor);
    AUTO_FREE char *what = cursor != SIZE_MAX
                               ? xprintf("At %.3fs", slice_start(view->result, cursor, self->slice_count))
                           : self->state.order == TASKS_BY_START ? xstrdup("Thread, by start")
                           : view->result->series.has_states     ? xstrdup("# run  . blocked  ~ preempt")
                                                                 : xstrdup("Thread");
    AUTO_FREE char *title = xprintf(" %s   %s", shows_running(view) ? "Run%" : "Tot%", what);
    Pen label = *pen;
    label.end = MIN(pen->x + self->label_width, pen->end);
    draw_title(&label, title);
    pen->x = label.end;
    AUTO_BUFFER axis = {0};
    buffer_printf(&axis, "0s%*.2fs", MAX((int)self->slice_count - 3, 0), slice_start(view->result, 1, 1));
    for (size_t i = 0; i < self->slice_count; i++)
        pen_printf(pen, STYLE_HEADING, "%c", i == cursor ? 'v' : is_slice_chosen(self, i) ? '=' : axis.items[i]);
}

static char *describe_id(const ThreadsView *self, uint32_t index)
{
    const TaskRow *task = &self->tasks.rows.items[index];
    const char *old = self->view.profile->runs.items[task->session].is_baseline ? "old " : "";
    if (task->kind == TASK_ALL || task->pid == NO_THREAD)
        return xstrdup(" ");
    AUTO_BUFFER number = {0};
    add_task_number(with_use(task_number(self->view.profile, task->session, task->tid), task->uses.tid), &number);
    return task->kind == TASK_POOL
               ? xprintf(" %sx%" PRIu32 " ", old, task->end - index - 1)
               : xprintf(" %s%s%s ", old, task->kind == TASK_PROCESS ? "pid " : "", buffer_string(&number));
}

/* A thread that mostly waits still shows when it runs at all often. */
static const char *state_glyph(const StateWeights *slice)
{
    uint64_t running = slice->in[STATE_RUNNING], blocked = slice->in[STATE_BLOCKED],
             preempted = slice->in[STATE_PREEMPTED];
    if (running >= MAX(blocked, preempted))
        return running ? "#" : " ";
    return preempted >= blocked ? "~" : running >= blocked / 10 && running ? ":" : ".";
}

static void draw_slices(const ThreadsView *self, uint32_t task, Pen *pen)
{
    AUTO_FREE StateWeights *slices = xcalloc(self->slice_count, sizeof *slices);
    if (self->tasks.slice_count == self->slice_count)
        tasks_add_slices(&self->tasks, task, slices);
    uint64_t peak = MAX(self->tasks.peak, 1);
    for (size_t i = 0; i < self->slice_count; i++)
        peak = MAX(peak, slices[i].in[STATE_RUNNING]);
    for (size_t i = 0; i < self->slice_count; i++) {
        Style style = is_slice_chosen(self, i) ? STYLE_BAR : STYLE_TEXT;
        if (self->view.result->series.has_states)
            pen_text(pen, style, state_glyph(&slices[i]));
        else
            pen_level(pen, style, (double)slices[i].in[STATE_RUNNING] / (double)peak);
    }
}

static void draw_row(View *view, size_t row, Pen *pen)
{
    const ThreadsView *self = (ThreadsView *)view;
    uint32_t index = self->rows.items[row];
    const TaskRow *task = task_at(self, row);
    const Columns columns =
        columns_of_share(OF_TOTAL, view->profile->runs.items[task->session].is_baseline ? SERIES_OLD : SERIES_NEW, "");
    int end = pen->x + self->label_width;
    if (shows_running(view))
        pen_printf(pen, STYLE_TEXT, "%5.1f ",
                   percent_of(cost_in_state(&view->result->series, task->cost, STATE_RUNNING), task->cost->weight));
    else
        draw_cells(pen, &columns, &(RowCosts){{NULL, task->cost}, self->unchosen->all});
    pen_printf(pen, STYLE_TEXT, "%c%*s%c", self->is_chosen[index] && index ? '*' : ' ',
               (int)CLAMP(task->depth, 1, DEEPEST_INDENT) - 1, "",
               task->kind == TASK_THREAD || is_open(self, task) ? ' ' : '+');
    AUTO_FREE char *id = describe_id(self, index);
    pen_field(pen, view_row_style(view, row, task->kind <= TASK_PROCESS ? STYLE_HEADER : STYLE_TEXT),
              task->name ? task->name : "?", end - pen->x - (int)strlen(id));
    pen_text(pen, STYLE_TEXT, id);
    draw_slices(self, index, pen);
}

static void moved(View *view)
{
    ThreadsView *self = (ThreadsView *)view;
    uint32_t task = self->rows.items[view->list.cursor];
    self->state.task = identity(self, task_at(self, view->list.cursor));
    view->pointed.is_pool = self->tasks.rows.items[task].kind == TASK_POOL;
    while (self->tasks.rows.items[task].kind != TASK_THREAD)
        task++;
    for (uint32_t thread = 0; thread < view->profile->threads.count; thread++)
        view->pointed.thread = self->tasks.row_of_thread[thread] == task ? thread : view->pointed.thread;
}

/* Threads are chosen by id, so those that share a name stay apart. The row of all threads takes the choice away. */
static void toggle_threads(ThreadsView *self, bool alone)
{
    App *app = self->view.app;
    uint32_t first = self->rows.items[self->view.list.cursor], end = self->tasks.rows.items[first].end;
    bool adds = alone || !self->is_chosen[first];
    WordVec tids = {0};
    for (uint32_t i = 1; first && i < self->tasks.rows.count; i++) {
        const TaskRow *task = &self->tasks.rows.items[i];
        if (task->kind == TASK_THREAD && task->tid >= 0 &&
            (i >= first && i < end ? adds : !alone && self->is_chosen[i]))
            vec_push(&tids, with_use(task_number(self->view.profile, task->session, task->tid), task->uses.tid));
    }
    AUTO_BUFFER list = {0};
    ranges_spell_numbers(&tids, &list);
    vec_free(&tids);
    Query query = self->view.result->query;
    query.comm = query.pid = NULL;
    query.tid = alone && text_equal(query.tid, buffer_string(&list)) ? NULL : app_keep(app, buffer_string(&list));
    app_set_query(app, &query);
}

static void move_in_time(ThreadsView *self, int slices)
{
    uint32_t *cursor = &self->state.time_cursor;
    int64_t slice = *cursor ? CLAMP((int64_t)slice_at(self, *cursor) + slices, 0, (int64_t)self->slice_count - 1) : 0;
    *cursor = (uint32_t)((2 * (size_t)slice + 1) * TIME_STEPS / (2 * self->slice_count)) + 1;
}

static Bookmark bookmark_with(const ThreadsView *self, ThreadsState state)
{
    Bookmark bookmark = bookmark_of(&self->view);
    bookmark_set_state(&bookmark, &state);
    return bookmark;
}

static void mark_time(ThreadsView *self)
{
    View *view = &self->view;
    ThreadsState *state = &self->state;
    if (!state->time_mark) {
        move_in_time(self, 0);
        state->time_mark = state->time_cursor;
        app_say(view->app, "move to the other end of the range, and mark that too");
        return;
    }
    size_t first = slice_at(self, MIN(state->time_mark, state->time_cursor)),
           last = slice_at(self, MAX(state->time_mark, state->time_cursor));
    int decimals = slice_start(view->result, 1, self->slice_count) < 0.01 ? 6 : 3;
    double rounding = decimals == 6 ? 0.5e-6 : 0.5e-3;
    AUTO_FREE char *range = xprintf(
        "%.*f-%.*f", decimals, slice_start(view->result, first, self->slice_count), decimals,
        slice_start(view->result, last + 1, self->slice_count) + (last + 1 == self->slice_count ? rounding : 0));
    Query query = view->result->query;
    query.time = app_keep(view->app, range);
    app_set_query_at(view->app, &query,
                     bookmark_with(self, (ThreadsState){state->task, state->time_cursor, 0, state->order}));
}

/* The range may be half marked, or be just the cursor's slice. */
static void compare_time(ThreadsView *self)
{
    App *app = self->view.app;
    if (!self->state.time_mark && !app_query(app)->time)
        self->state.time_mark = self->state.time_cursor;
    if (self->state.time_mark)
        mark_time(self);
    if (!app->message.count)
        compare_with_rest(app);
}

static void toggle_order(ThreadsView *self)
{
    ThreadsState state = self->state;
    state.order = state.order == TASKS_BY_COST ? TASKS_BY_START : TASKS_BY_COST;
    app_show(self->view.app, &self->view.result->query, bookmark_with(self, state));
}

static void fold(ThreadsView *self, Action action)
{
    const TaskRow *task = task_at(self, self->view.list.cursor);
    if (action == ACTION_OPEN_ALL || action == ACTION_CLOSE_ALL) {
        folds_mark(&self->view.app->folds, 0, FOLD_ALL_THREADS, action == ACTION_OPEN_ALL);
    } else {
        task = task->kind == TASK_THREAD ? &self->tasks.rows.items[task->parent] : task;
        folds_mark(&self->view.app->folds, identity(self, task), FOLD_CHILDREN, !is_open(self, task));
    }
    list_rows(self);
    moved(&self->view);
}

static bool act(View *view, Action action)
{
    enum { STRIDE = 8 };
    ThreadsView *self = (ThreadsView *)view;
    bool has_rows = view->list.count;
    if (action == ACTION_LEFT || action == ACTION_RIGHT)
        move_in_time(self, action == ACTION_LEFT ? -1 : 1);
    else if (action == ACTION_SCROLL_LEFT || action == ACTION_SCROLL_RIGHT)
        move_in_time(self, action == ACTION_SCROLL_LEFT ? -STRIDE : STRIDE);
    else if (action == ACTION_MARK_TIME)
        mark_time(self);
    else if (action == ACTION_VS_REST)
        compare_time(self);
    else if (action == ACTION_CANCEL)
        self->state.time_mark = 0;
    else if (action == ACTION_SORT)
        toggle_order(self);
    else if (has_rows && (action == ACTION_ENTER || action == ACTION_THIS_THREAD))
        toggle_threads(self, action == ACTION_THIS_THREAD);
    else if (has_rows && action >= ACTION_OPEN_LEVEL && action <= ACTION_CLOSE_ALL)
        fold(self, action);
    else
        return false;
    return true;
}

const ViewType threads_view = {
    .name = "threads",
    .key = ACTION_VIEW_THREADS,
    VIEW_WITH_STATE(ThreadsView),
    .outlasts_filters = true,
    .hints = {{ACTION_ENTER, "choose"},
              {ACTION_OPEN_LEVEL, "open"},
              {ACTION_SORT, "sort"},
              {ACTION_RIGHT, "later"},
              {ACTION_MARK_TIME, "mark time"},
              {ACTION_THIS_THREAD, "only this"},
              {ACTION_TIME, "range"},
              {ACTION_CLEAR_FILTERS, "clear"}},
    .recorded = "threads or times",
    .open = open_threads,
    .close = close_threads,
    .draw_heading = draw_heading,
    .draw_row = draw_row,
    .fit = fit,
    .act = act,
    .moved = moved,
};
