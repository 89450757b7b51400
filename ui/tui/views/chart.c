/* A flame chart: one thread's stacks in time order, hanging from their roots, with its waits. */
#include "model/query/time/chart.h"

#include "model/names/fit.h"
#include "model/query/keys.h"
#include "ui/text/script.h"
#include "ui/text/states.h"
#include "ui/text/weights.h"
#include "ui/text/words.h"
#include "ui/tui/rows.h"
#include "ui/tui/views/flame_box.h"
#include "ui/tui/views/time_drawing.h"

#include <inttypes.h>

enum { ROWS_ABOVE = 3, LEVELS_BELOW_CURSOR = 64, PAGE = 10 };

typedef struct {
    TimePlace time;
    uint64_t thread; /* a TrackThread's id; 0 at first */
    uint32_t level;  /* that the cursor is on, where the stack is so deep */
    bool has_level;
} ChartState;

typedef struct {
    View view;
    ChartState state;
    TimeAxis axis;
    Track track;
    Chart chart;
    Tree *tree;
    uint32_t trunk; /* the levels that are the same throughout */
    int height;     /* for the boxes */
} ChartView;

static bool has_samples(const ChartView *self)
{
    return self->track.samples.count;
}

static void lay_out(ChartView *self)
{
    const uint32_t depth = self->view.result->query.depth;
    const uint32_t wanted =
                       (self->state.level / LEVELS_BELOW_CURSOR + 2) * LEVELS_BELOW_CURSOR + (uint32_t)self->height,
                   levels = depth ? MIN(depth, wanted) : wanted;
    if (slices_equal(self->chart.slices, self->axis.slices) && self->chart.most_levels == levels)
        return;
    chart_lay_out(&self->chart, self->view.result, &self->track, self->axis.slices, levels);
    self->trunk = chart_trunk(&self->chart);
}

static void fit(View *view, int width, int height)
{
    ChartView *self = (ChartView *)view;
    if (!has_samples(self))
        return;
    self->height = MAX(height - ROWS_ABOVE - 1, 0);
    time_axis_fit(&self->axis, width, 0);
    self->axis.resting = range_middle(self->axis.shown);
    lay_out(self);
}

/* False if nothing is drawn at the cursor's time. */
static bool find_cursor_box(const ChartView *self, ChartBox *box)
{
    if (!has_samples(self))
        return false;
    const uint32_t column = time_axis_cursor_slice(&self->axis), depth = self->chart.columns[column].depth;
    if (depth)
        *box =
            chart_box_at(&self->chart, column, MIN(self->state.has_level ? self->state.level : self->trunk, depth - 1));
    return depth;
}

/* The thread that it showed before, or that the cursor of the view before was on, or else the busiest. */
static uint32_t choose_thread(const ChartView *self)
{
    const View *left = self->view.app->view;
    for (uint32_t rank = 0; rank < self->track.threads.count; rank++)
        if (self->track.threads.items[rank].id == self->state.thread)
            return rank;
    const uint32_t pointed = left && left->type != self->view.type ? left->pointed.thread : NONE;
    for (uint32_t rank = 0; pointed != NONE && rank < self->track.threads.count; rank++)
        if (track_has_thread(&self->track, self->view.result, rank, pointed))
            return rank;
    return 0;
}

static void open_chart(View *view)
{
    ChartView *self = (ChartView *)view;
    const Result *result = view->result;
    time_axis_open(&self->axis, view, &self->state.time);
    view->list.count = result->paths.count > 0;
    if (!track_find_threads(&self->track, result) || !self->track.threads.count)
        return;
    self->tree = tree_of_paths(result, TOWARDS_CALLEES);
    if (!self->tree || !track_follow(&self->track, result, choose_thread(self)))
        return;
    self->state.thread = self->track.threads.items[self->track.rank].id;
    const Span *span = &result->filter.time.only_span;
    self->axis.whole = span->duration && !result->query.vs_rest ? span_time(span) : track_time(&self->track);
    fit(view, view->app->width, view->app->height);
}

static void close_chart(View *view)
{
    ChartView *self = (ChartView *)view;
    chart_free(&self->chart);
    track_free(&self->track);
    tree_free(self->tree);
}

static void draw_thread(const ChartView *self, Pen pen)
{
    const Profile *profile = self->view.profile;
    const Track *track = &self->track;
    const Thread *thread = &profile->threads.items[track->threads.items[track->rank].thread];
    AUTO_BUFFER text = {0};
    if (!profile_run_without(profile, RUN_THREADS)) {
        add_thread_title(profile, thread, &text);
        buffer_add(&text, "  ");
    }
    if (track->threads.count > 1)
        buffer_printf(&text, "thread %" PRIu32 " of %zu  ", track->rank + 1, track->threads.count);
    const uint64_t shown = range_length(self->axis.shown), whole = range_length(self->axis.whole);
    add_weight((double)shown, UNIT_NANOSECONDS, &text);
    if (shown < whole) {
        buffer_add(&text, " of ");
        add_weight((double)whole, UNIT_NANOSECONDS, &text);
    }
    buffer_add(&text, ", a column is ");
    add_weight((double)self->axis.slices.step, UNIT_NANOSECONDS, &text);
    pen_printf(&pen, STYLE_HEADER, " %s", buffer_string(&text));
    static const char legend[] = "  : shorter calls";
    if (pen_room(&pen) >= (int)strlen(legend))
        pen_printf(&pen, STYLE_TEXT, "%*s", pen_room(&pen), legend);
}

/* Where there is room to tell samples apart, a tick shows the start of each, and of each wait. */
static void draw_strip(const ChartView *self, Pen pen)
{
    const Slices slices = self->axis.slices;
    AUTO_FREE StateWeights *weights = xcalloc(slices.count, sizeof *weights);
    for (uint32_t i = 0; i < slices.count; i++)
        weights[i] = self->chart.columns[i].weights;
    const Pen start = pen;
    draw_activity(&self->axis, self->view.result->series.has_states, weights, 0, &pen);
    const Range in = track_samples_in(&self->track, slices_all_time(slices));
    for (size_t i = in.start; i < in.end && range_length(in) <= slices.count / 2; i++) {
        const TrackSample *sample = &self->track.samples.items[i];
        pen = start;
        pen.x += (int)slice_at(slices, sample->start);
        pen_text(&pen, STYLE_TEXT, sample->start >= slices.start ? "|" : "");
    }
}

static FlameBox flame_box_of(const ChartView *self, ChartBox box)
{
    const StackLevel *first = chart_level(&self->chart, box.first, box.level);
    const bool is_code = first->at.frame != NONE && !first->wait;
    FlameBox drawn = {(int)box.first, (int)box.last + 1, first->key, is_code ? ALL_MARKS : 0, .wait = first->wait};
    for (uint32_t column = box.first; is_code && column <= box.last; column++)
        drawn.marks &= marks_at(self->view.result, chart_level(&self->chart, column, box.level)->at);
    return drawn;
}

static void draw_level(const ChartView *self, uint32_t level, const ChartBox *cursor, Pen pen)
{
    const Chart *chart = &self->chart;
    for (uint32_t column = 0; column < chart->slices.count; column++) {
        if (chart->columns[column].depth > level) {
            const ChartBox box = chart_box_at(chart, column, level);
            FlameBox drawn = flame_box_of(self, box);
            drawn.is_cursor = cursor && cursor->level == level && cursor->first == box.first;
            flame_box_draw(&self->view, &drawn, pen);
            column = box.last;
        } else if (chart->columns[column].depth == level && chart->columns[column].is_mixed) {
            Pen mixed = pen;
            mixed.x += (int)column;
            pen_text(&mixed, STYLE_TEXT, ":");
        }
    }
}

/* What all stacks have in common gives way to what is below it, as far as that needs the room. */
static uint32_t first_level(const ChartView *self, const ChartBox *cursor)
{
    const uint32_t height = (uint32_t)MAX(self->height, 1),
                   level = self->state.has_level ? self->state.level : self->trunk;
    uint32_t deepest = 0;
    for (uint32_t i = 0; i < self->chart.slices.count; i++)
        deepest = MAX(deepest, self->chart.columns[i].depth + self->chart.columns[i].is_mixed);
    const uint32_t wanted = MAX(self->trunk - MIN(self->trunk, 2), level - MIN(level, height * 2 / 3));
    return MIN(MIN(wanted, deepest - MIN(deepest, height)), cursor ? cursor->level : level);
}

static void add_box_figures(ChartView *self, ChartBox box, Buffer *text)
{
    const Result *result = self->view.result;
    const BoxSamples samples = chart_box_samples(&self->chart, box, &self->track, self->tree);
    const bool is_wait = chart_level(&self->chart, box.first, box.level)->wait;
    buffer_add(text, "  ");
    add_seconds(result, samples.time.start, self->axis.slices.step, text);
    buffer_add(text, " to ");
    add_seconds(result, samples.time.end, self->axis.slices.step, text);
    buffer_add(text, ": ");
    add_weight_of(result, (double)samples.weight, text);
    if (samples.weight < samples.all_weight)
        buffer_printf(text, " (%.0f%%)", floor(percent_of(samples.weight, samples.all_weight)));
    if (is_wait || (!result_event(result)->derivation && !profile_run_without(result->profile, RUN_COUNTS)))
        buffer_printf(text, ", %zu %s%s", samples.count, is_wait ? "wait" : "sample", samples.count == 1 ? "" : "s");
}

static void draw_details(ChartView *self, const ChartBox *box, Pen pen)
{
    const View *view = &self->view;
    AUTO_BUFFER text = {0};
    AUTO_BUFFER name = {0};
    AUTO_BUFFER figures = {0};
    if (!box) {
        const bool is_mixed = self->chart.columns[time_axis_cursor_slice(&self->axis)].is_mixed;
        add_seconds(view->result, time_axis_at_cursor(&self->axis).start, self->axis.slices.step, &figures);
        pen_printf(&pen, STYLE_HEADER, " %s at %s", is_mixed ? "no function takes half the time" : "no sample",
                   buffer_string(&figures));
        return;
    }
    const FlameBox drawn = flame_box_of(self, *box);
    if (drawn.wait)
        buffer_printf(&text, "%s in ", state_word(drawn.wait));
    add_frame_marks(drawn.marks, &name);
    add_key_title(view->result, drawn.key, view->app->shows_full_names, &name);
    add_box_figures(self, *box, &figures);
    name_fit(buffer_string(&name), MAX(pen_room(&pen) - (int)(1 + text.count + figures.count), pen_room(&pen) / 3 + 1),
             &text);
    pen_printf(&pen, STYLE_HEADER, " %s%s", buffer_string(&text), buffer_string(&figures));
}

static void draw(View *view, Canvas *canvas, Area area)
{
    ChartView *self = (ChartView *)view;
    if (!has_samples(self)) {
        draw_lack_of_times(view, canvas, area);
        return;
    }
    ChartBox box;
    const ChartBox *cursor = find_cursor_box(self, &box) ? &box : NULL;
    draw_thread(self, pen_at(canvas, area, 0));
    Pen scale = pen_at(canvas, area, 1);
    draw_time_scale(&self->axis, 1, &scale);
    draw_strip(self, pen_at(canvas, area, 2));
    const uint32_t first = first_level(self, cursor);
    for (int row = 0; row < self->height; row++)
        draw_level(self, first + (uint32_t)row, cursor, pen_at(canvas, area, ROWS_ABOVE + row));
    draw_details(self, cursor, pen_at(canvas, area, ROWS_ABOVE + self->height));
}

static void moved(View *view)
{
    const ChartView *self = (ChartView *)view;
    ChartBox box;
    if (find_cursor_box(self, &box))
        view_select(view, selection_at(view->result,
                                       chart_level(&self->chart, time_axis_cursor_slice(&self->axis), box.level)->at));
    if (has_samples(self) && result_event(view->result)->derivation != DERIVED_WOKEN_BY)
        view->pointed.thread = self->track.threads.items[self->track.rank].thread;
}

static TreePlace place(View *view)
{
    ChartView *self = (ChartView *)view;
    ChartBox box;
    return (TreePlace){self->tree, find_cursor_box(self, &box) ? chart_box_node(&self->chart, box, self->tree) : NONE};
}

static void move_in_depth(ChartView *self, int levels)
{
    ChartBox box;
    if (!find_cursor_box(self, &box))
        return;
    const int64_t deepest = self->chart.columns[time_axis_cursor_slice(&self->axis)].depth - 1;
    self->state.level = (uint32_t)CLAMP((int64_t)box.level + levels, 0, deepest);
    self->state.has_level = true;
}

/* To the next box on the cursor's level, or else to the edge. */
static void move_by_box(ChartView *self, int step)
{
    const Chart *chart = &self->chart;
    const int64_t from = time_axis_cursor_slice(&self->axis);
    ChartBox box = {(uint32_t)from, (uint32_t)from, 0};
    find_cursor_box(self, &box);
    int64_t column = (int64_t)(step > 0 ? box.last : box.first) + step;
    while (column >= 0 && column < chart->slices.count && chart->columns[column].depth <= box.level)
        column += step;
    if (column >= 0 && column < chart->slices.count)
        column = chart_box_at(chart, (uint32_t)column, box.level).first;
    self->state.level = box.level;
    self->state.has_level = true;
    time_axis_move(&self->axis, column - from);
}

/* A box that fills the width already is zoomed into like any other place. */
static void zoom_to_box(ChartView *self)
{
    ChartBox box;
    if (self->state.time.mark || !find_cursor_box(self, &box) || box.last - box.first + 1 == self->chart.slices.count) {
        time_axis_act(&self->axis, ACTION_ZOOM_IN);
        return;
    }
    const Range time =
        range_common(chart_box_samples(&self->chart, box, &self->track, self->tree).time, self->axis.shown);
    if (result_is_cancelled(self->view.result) || !range_length(time))
        return;
    move_in_depth(self, 0);
    time_axis_zoom_to(&self->axis, time);
}

static void show_next_thread(ChartView *self, bool forward)
{
    const size_t count = self->track.threads.count;
    if (count == 1) {
        app_say(self->view.app, "no other thread has samples that pass");
        return;
    }
    ChartState state = self->state;
    state.thread = self->track.threads.items[(self->track.rank + (forward ? 1 : count - 1)) % count].id;
    state.has_level = false;
    Bookmark bookmark = bookmark_of(&self->view);
    bookmark_set_state(&bookmark, &state);
    app_show(self->view.app, &self->view.result->query, bookmark);
}

static bool move(ChartView *self, Action action)
{
    if (action == ACTION_UP || action == ACTION_DOWN)
        move_in_depth(self, action == ACTION_UP ? -1 : 1);
    else if (action == ACTION_PAGE_UP || action == ACTION_PAGE_DOWN)
        move_in_depth(self, action == ACTION_PAGE_UP ? -PAGE : PAGE);
    else if (action == ACTION_FIRST || action == ACTION_LAST)
        move_in_depth(self, action == ACTION_FIRST ? -INT32_MAX : INT32_MAX);
    else if (action == ACTION_SCROLL_LEFT || action == ACTION_SCROLL_RIGHT)
        move_by_box(self, action == ACTION_SCROLL_LEFT ? -1 : 1);
    else if (action == ACTION_ENTER || action == ACTION_OPEN_LEVEL)
        zoom_to_box(self);
    else
        return time_axis_act(&self->axis, action);
    return true;
}

static bool act(View *view, Action action)
{
    ChartView *self = (ChartView *)view;
    if (!has_samples(self))
        return false;
    if (action == ACTION_NEXT_HOT || action == ACTION_PREVIOUS_HOT) {
        show_next_thread(self, action == ACTION_NEXT_HOT);
    } else if (action == ACTION_ORDER) {
        app_say(view->app, "a flame chart always has its roots on top");
    } else if (!move(self, action)) {
        return time_axis_mark_act(&self->axis, action);
    } else {
        lay_out(self);
        moved(view);
    }
    return true;
}

/* It zooms in as far as it takes for the match to have a box. */
static bool find(View *view, const RowSearch *search)
{
    enum { FEWEST_COLUMNS = 2, ROOM_AROUND = 3 };
    ChartView *self = (ChartView *)view;
    TimeAxis *axis = &self->axis;
    if (!has_samples(self))
        return false;
    AUTO_FREE bool *is_wanted = keys_matching(view->result, search->pattern);
    const ChartMatch match =
        chart_search(view->result, &self->track, is_wanted,
                     search->is_first ? axis->shown.start : time_axis_cursor(axis), search->forward, search->is_first);
    const uint64_t length = range_length(match.time);
    if (!length)
        return false;
    time_axis_move_to(axis, match.time.start + MIN(axis->slices.step, length / 2));
    if (length / FEWEST_COLUMNS < axis->slices.step)
        time_axis_zoom_to(axis, range_common((Range){match.time.start - MIN(match.time.start, ROOM_AROUND * length),
                                                     match.time.end + ROOM_AROUND * length},
                                             axis->whole));
    self->state.level = match.level;
    self->state.has_level = true;
    lay_out(self);
    moved(view);
    return true;
}

const ViewType chart_view = {
    .name = "chart",
    .key = ACTION_VIEW_CHART,
    VIEW_WITH_STATE(ChartView),
    .starts_at_roots = true,
    .hints = {{ACTION_ENTER, "zoom"},
              {ACTION_ZOOM_OUT, "out"},
              {ACTION_SCROLL_RIGHT, "next box"},
              {ACTION_NEXT_HOT, "next thread"},
              {ACTION_MARK_TIME, "mark"},
              {ACTION_FIND, "find"},
              {ACTION_VIEW_SOURCE, "source"}},
    .shows = RUN_TIMES,
    .open = open_chart,
    .close = close_chart,
    .draw = draw,
    .fit = fit,
    .act = act,
    .moved = moved,
    .place = place,
    .find = find,
};
