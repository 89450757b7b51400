/* Processes and threads with their activity over time, for choosing both. */
#include "base/text.h"
#include "model/query/answer.h"
#include "model/query/spans/widening.h"
#include "model/query/time/timeline.h"
#include "model/query/totals/tasks.h"
#include "ui/tui/rows.h"
#include "ui/tui/views/time_drawing.h"

#include <inttypes.h>

enum { LABEL_WIDTH = 36, NARROW_LABEL_WIDTH = 24, NARROW = 60, DEEPEST_INDENT = 8 };

typedef struct {
    TimePlace time;
    uint64_t task; /* under the cursor; 0 at first */
    TaskOrder order;
} ThreadsState;

typedef struct {
    View view;
    ThreadsState state;
    const Result *unchosen; /* without the filters that this view sets */
    Tasks tasks;
    Timeline timeline;              /* of the tasks */
    bool *is_chosen;                /* for each task: a thread that the filters name, or a row with one below it */
    IndexVec rows;                  /* the tasks that are in sight */
    Cost *passing_costs;            /* for each task, if shares are of what passes and that is less than the unchosen */
    Cost *whole_lives;              /* for each task, if the sleeps of a runtime's threads are hidden as idle */
    bool has_states, shows_running; /* of the unchosen, as a comparison with the rest has no states */
    TimeAxis axis;
    int label_width;
} ThreadsView;

static const TaskRow *task_at(const ThreadsView *self, size_t row)
{
    return &self->tasks.rows.items[self->rows.items[row]];
}

static uint64_t identity(const ThreadsView *self, const TaskRow *task)
{
    uint64_t who = task->kind == TASK_POOL ? hash_text(task->name) + (uint32_t)self->tasks.rows.items[task->parent].pid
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
    self->label_width = width - 1 < NARROW ? NARROW_LABEL_WIDTH : LABEL_WIDTH;
    time_axis_fit(&self->axis, width - 1 - self->label_width, 0);
    if (!view->first_hint.text && range_length(self->axis.shown) < range_length(self->axis.whole))
        view->first_hint = (Hint){ACTION_ZOOM_OUT, "zoom out"};
    if (!slices_equal(self->axis.slices, self->timeline.slices))
        timeline_cut(&self->timeline, self->unchosen, self->axis.slices, self->tasks.row_of_thread,
                     self->tasks.rows.count);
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

/* Without its sleeps, a thread that seldom wakes would seem to run all the time. */
static void weigh_whole_lives(ThreadsView *self)
{
    Query query = self->unchosen->query;
    query.no_idle = false;
    const Result *with_idle = result_widened(self->unchosen, &query);
    self->whole_lives = with_idle ? tasks_costs_in(&self->tasks, with_idle) : NULL;
    result_free(with_idle);
}

static void open_threads(View *view)
{
    ThreadsView *self = (ThreadsView *)view;
    Query query = view->result->query;
    query.comm = query.pid = query.tid = query.time = NULL;
    query.slowest = slowest_of_all_threads(view->result, &(Ranges){0});
    query.vs_rest = false;
    time_axis_open(&self->axis, view, &self->state.time);
    self->unchosen = result_widened(view->result, &query);
    if (!self->unchosen || !tasks_find(self->unchosen, self->state.order, &self->tasks))
        return;
    self->has_states = self->unchosen->series.has_states;
    self->shows_running = self->has_states && result_weighs_whole_lives(self->unchosen);
    if (query.percentage == PERCENT_RELATIVE && self->unchosen->first != view->result->first &&
        !view->result->query.vs_rest)
        self->passing_costs = tasks_costs_in(&self->tasks, view->result);
    if (query.no_idle && self->shows_running)
        weigh_whole_lives(self);
    find_chosen(self);
    list_rows(self);
    fit(view, view->app->width, 0);
}

static void close_threads(View *view)
{
    ThreadsView *self = (ThreadsView *)view;
    tasks_free(&self->tasks);
    timeline_free(&self->timeline);
    result_free(self->unchosen);
    free(self->passing_costs);
    free(self->whole_lives);
    free(self->is_chosen);
    vec_free(&self->rows);
}

static void draw_heading(View *view, Pen *pen)
{
    ThreadsView *self = (ThreadsView *)view;
    const TimeAxis *axis = &self->axis;
    AUTO_BUFFER title = {0};
    buffer_printf(&title, " %s   ", self->shows_running ? "Run%" : "Tot%");
    if (time_axis_cursor(axis)) {
        buffer_add(&title, "At ");
        add_seconds(view->result, time_axis_at_cursor(axis).start, MIN(axis->slices.step, 1000000), &title);
    } else {
        buffer_add(&title, self->state.order == TASKS_BY_START ? "Thread, by start"
                           : self->has_states                  ? "# run . blocked - preempted"
                                                               : "Thread");
    }
    Pen label = *pen;
    label.end = MIN(pen->x + self->label_width, pen->end);
    draw_title(&label, buffer_string(&title));
    pen->x = label.end;
    if (result_time_range(view->result).end)
        draw_time_scale(axis, 1, pen);
    else
        draw_title(pen, "these samples have no times");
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

static void draw_slices(const ThreadsView *self, uint32_t task, Pen *pen)
{
    AUTO_FREE StateWeights *slices = xcalloc(self->axis.slices.count, sizeof *slices);
    if (slices_equal(self->timeline.slices, self->axis.slices))
        timeline_add_rows(&self->timeline, task, self->tasks.rows.items[task].end, slices);
    draw_activity(&self->axis, self->has_states, slices, self->timeline.peak, pen);
}

static void draw_row(View *view, size_t row, Pen *pen)
{
    const ThreadsView *self = (ThreadsView *)view;
    uint32_t index = self->rows.items[row];
    const TaskRow *task = task_at(self, row);
    const Columns columns =
        columns_of_share(OF_TOTAL, view->profile->runs.items[task->session].is_baseline ? SERIES_OLD : SERIES_NEW, "");
    int end = pen->x + self->label_width;
    const Cost *life = self->whole_lives ? cost_row(&self->unchosen->series, self->whole_lives, index) : task->cost;
    if (self->shows_running)
        pen_printf(pen, STYLE_TEXT, "%5.1f ",
                   percent_of(cost_in_state(&self->unchosen->series, life, STATE_RUNNING), life->weight));
    else if (self->passing_costs)
        draw_cells(
            pen, &columns,
            &(RowCosts){{NULL, cost_row(&view->result->series, self->passing_costs, index)}, view->result->passed});
    else
        draw_cells(pen, &columns, &(RowCosts){{NULL, task->cost}, result_whole(self->unchosen)});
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

static void toggle_order(ThreadsView *self)
{
    ThreadsState state = self->state;
    state.order = state.order == TASKS_BY_COST ? TASKS_BY_START : TASKS_BY_COST;
    Bookmark bookmark = bookmark_of(&self->view);
    bookmark_set_state(&bookmark, &state);
    app_show(self->view.app, &self->view.result->query, bookmark);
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
    ThreadsView *self = (ThreadsView *)view;
    bool has_rows = view->list.count;
    const bool is_of_time = time_axis_act(&self->axis, action);
    if (action == ACTION_SORT)
        toggle_order(self);
    else if (has_rows && (action == ACTION_ENTER || action == ACTION_THIS_THREAD))
        toggle_threads(self, action == ACTION_THIS_THREAD);
    else if (has_rows && action >= ACTION_OPEN_LEVEL && action <= ACTION_CLOSE_ALL)
        fold(self, action);
    else
        return is_of_time || time_axis_mark_act(&self->axis, action);
    return true;
}

const ViewType threads_view = {
    .name = "threads",
    .key = ACTION_VIEW_THREADS,
    VIEW_WITH_STATE(ThreadsView),
    .outlasts_filters = true,
    .hints = {{ACTION_ENTER, "choose"},
              {ACTION_OPEN_LEVEL, "open"},
              {ACTION_MARK_TIME, "mark time"},
              {ACTION_ZOOM_IN, "zoom"},
              {ACTION_VIEW_CHART, "chart"},
              {ACTION_SORT, "sort"},
              {ACTION_THIS_THREAD, "only this"},
              {ACTION_TIME, "range"},
              {ACTION_CLEAR_FILTERS, "clear"}},
    .shows = RUN_THREADS | RUN_TIMES,
    .open = open_threads,
    .close = close_threads,
    .draw_heading = draw_heading,
    .draw_row = draw_row,
    .fit = fit,
    .act = act,
    .moved = moved,
};
