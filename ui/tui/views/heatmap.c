/* A heat map: seconds across, and the offset within a second down, so that periodic work shows as stripes. Beside it
 * is the stack that took most of the cursor's cell. */
#include "model/query/answer.h"
#include "model/query/keys.h"
#include "model/query/time/heat.h"
#include "ui/text/states.h"
#include "ui/text/weights.h"
#include "ui/text/words.h"
#include "ui/tui/rows.h"
#include "ui/tui/views/time_drawing.h"
#include "ui/tui/views/views.h"

#include <inttypes.h>

enum { OFFSET_WIDTH = 8, GAP = 2, NARROWEST_WITH_SIDE = 60, WIDEST_CELL = 4, SHADES = 4 };

typedef struct {
    View view;
    TimePlace state;
    TimeAxis axis;
    const Result *unchosen; /* without --time, so that another range can be marked; it may be the view's own */
    Heat heat;
} HeatView;

static bool has_times(const HeatView *self)
{
    return self->unchosen && result_time_range(self->unchosen).end;
}

/* Each divides every round period evenly. */
static int count_rows(int room)
{
    static const int counts[] = {50, 40, 25, 20, 16, 10, 8, 5, 4, 2};
    for (size_t i = 0; i < ARRAY_LENGTH(counts); i++)
        if (counts[i] <= room)
            return counts[i];
    return 1;
}

static int side_width(int width)
{
    return width < NARROWEST_WITH_SIDE ? 0 : width * 3 / 10;
}

static void fit(View *view, int width, int height)
{
    HeatView *self = (HeatView *)view;
    TimeAxis *axis = &self->axis;
    time_axis_fit(axis, width - OFFSET_WIDTH - side_width(width) - GAP, count_rows(height - 1));
}

/* Until it is moved, the cursor is on the hottest cell. False if cancelled. */
static bool measure(HeatView *self)
{
    TimeAxis *axis = &self->axis;
    if (!slices_equal(self->heat.slices, axis->slices))
        heat_measure(&self->heat, self->unchosen, axis->slices);
    if (!self->heat.slices.count)
        return false;
    axis->resting = range_middle(slices_time(axis->slices, self->heat.hottest, self->heat.hottest));
    return true;
}

static void open_heatmap(View *view)
{
    enum { OTHER_ROWS = 3 };
    HeatView *self = (HeatView *)view;
    Query query = view->result->query;
    query.time = NULL;
    query.vs_rest = false;
    self->unchosen = result_widened(view->result, &query);
    time_axis_open(&self->axis, view, &self->state);
    self->axis.shortest_cell = self->unchosen ? heat_shortest_cell(self->unchosen) : 0;
    view->list.count = self->unchosen && self->unchosen->paths.count;
    fit(view, view->app->width, view->app->height - OTHER_ROWS);
}

static void close_heatmap(View *view)
{
    HeatView *self = (HeatView *)view;
    heat_free(&self->heat);
    result_free(self->unchosen);
}

/* Any weight shows. */
static const char *shade(const Heat *heat, uint64_t weight)
{
    static const char *const blocks[] = {" ", "░", "▒", "▓", "█"}, *const plain[] = {" ", ":", "+", "*", "#"};
    const double share = weight ? fmin((double)weight / (double)heat->hot, 1) : 0;
    return (canvas_has_blocks() ? blocks : plain)[(int)ceil(share * SHADES)];
}

/* Without colour, a chosen cell must still look different. */
static void draw_cell(const HeatView *self, uint32_t slice, int width, Pen *pen)
{
    const Heat *heat = &self->heat;
    const char *glyph = !heat->weights[slice] && heat->has_wakeup[slice] ? "." : shade(heat, heat->weights[slice]);
    const bool is_cursor = slice == time_axis_cursor_slice(&self->axis),
               is_chosen = time_axis_is_chosen(&self->axis, slice);
    const bool has_sign = is_cursor || (is_chosen && (width > 1 || *glyph == ' '));
    pen_text(pen, is_cursor ? STYLE_SELECTED : STYLE_TEXT, !has_sign ? "" : is_cursor ? ">" : "=");
    pen_repeat(pen, is_chosen ? STYLE_INLINE : STYLE_BAR, glyph, width - has_sign);
}

static void draw_map(const HeatView *self, int cell_width, Canvas *canvas, Area area)
{
    const TimeAxis *axis = &self->axis;
    Pen heading = pen_at(canvas, area, 0);
    pen_printf(&heading, STYLE_HEADING, "%*s ", OFFSET_WIDTH - 1, "Offset");
    draw_time_scale(axis, cell_width, &heading);
    for (uint32_t row = 0; row < axis->rows; row++) {
        Pen pen = pen_at(canvas, area, (int)row + 1);
        AUTO_BUFFER offset = {0};
        add_weight((double)(row * axis->slices.step), UNIT_NANOSECONDS, &offset);
        const bool has_cursor = time_axis_cursor_slice(axis) % axis->rows == row;
        pen_printf(&pen, STYLE_TEXT, "%*s%c", OFFSET_WIDTH - 1, row % 2 && !has_cursor ? "" : buffer_string(&offset),
                   has_cursor ? '>' : ' ');
        for (uint32_t slice = row; slice < axis->slices.count; slice += axis->rows)
            draw_cell(self, slice, cell_width, &pen);
    }
}

static bool is_kernel(const Result *result, const StackLevel *level)
{
    return level->at.frame != NONE && dso_is_kernel(frame_dso(result->profile, level->at.frame));
}

/* If not all fit, the kernel's insides go first, and then the roots. */
static void draw_stack(const HeatView *self, StackLevels levels, uint64_t weight, Canvas *canvas, Area area)
{
    const Result *result = self->unchosen;
    const size_t room = (size_t)MAX(area.height, 0);
    while (levels.count > MAX(room, 1) && is_kernel(result, &levels.items[levels.count - 2]))
        levels.count--;
    const size_t first = levels.count - MIN(levels.count, room);
    for (size_t i = first; i < levels.count; i++) {
        const StackLevel *level = &levels.items[i];
        const bool is_code = level->at.frame != NONE && !level->wait;
        const FrameMarks marks = is_code ? frame_marks(result->profile, level->at.frame) & MARK_INLINED : 0;
        Pen pen = pen_at(canvas, area, (int)(i - first));
        AUTO_BUFFER name = {0};
        add_frame_marks(marks, &name);
        buffer_add(&name, level->wait ? state_word(level->wait)
                                      : key_name(result, level->key, self->view.app->shows_full_names));
        pen_printf(&pen, STYLE_TEXT, "%3.0f%% ", 100 * level->weight / (double)weight);
        pen_label(&pen, is_code ? frame_style(result->profile, level->at.frame, marks) : STYLE_TEXT,
                  buffer_string(&name), pen_room(&pen));
    }
}

static void draw_legend(const HeatView *self, Pen pen)
{
    const Heat *heat = &self->heat;
    AUTO_BUFFER text = {0};
    add_weight_of(self->unchosen, (double)heat->hot * (SHADES - 1) / SHADES, &text);
    for (int i = 1; heat->hot && i <= SHADES; i++)
        pen_text(&pen, STYLE_BAR, shade(&(Heat){.hot = SHADES}, (uint64_t)i));
    pen_printf(&pen, STYLE_TEXT, heat->hot ? " over %s" : "no sample in sight", buffer_string(&text));
    if (result_weighs_whole_lives(self->unchosen) && heat->hot && pen_room(&pen) >= (int)strlen("  . woke"))
        pen_text(&pen, STYLE_TEXT, "  . woke");
}

static void add_cell_title(const Result *result, const HeatCell *cell, Buffer *text)
{
    if (cell->wakeups) {
        buffer_printf(text, "%" PRIu64 " wake-up%s, from", cell->wakeups, cell->wakeups == 1 ? "" : "s");
    } else if (cell->weight) {
        add_weight_of(result, (double)cell->weight, text);
        buffer_add(text, result_weighs_whole_lives(result) ? " running, in" : ", most in");
    } else {
        buffer_add(text, "no sample");
    }
}

static void draw_side(const HeatView *self, Canvas *canvas, Area area)
{
    enum { MOST_LEVELS = 256 };
    const Result *result = self->unchosen;
    const TimeAxis *axis = &self->axis;
    const Range time = time_axis_at_cursor(axis);
    draw_legend(self, pen_at(canvas, area_take_bottom(&area, 1), 0));
    AUTO_BUFFER text = {0};
    buffer_add(&text, "At ");
    add_seconds(result, time.start, axis->slices.step / 2, &text);
    buffer_add(&text, " for ");
    add_weight((double)axis->slices.step, UNIT_NANOSECONDS, &text);
    Pen pen = pen_at(canvas, area, 0);
    draw_title(&pen, buffer_string(&text));

    HeatCell cell = heat_cell(result, time);
    StackLevels levels = {0};
    StackSearch search = {result, .least_share = 0.1, .most_levels = MOST_LEVELS};
    heaviest_stack(&search, &cell.paths, &levels);
    text.count = 0;
    add_cell_title(result, &cell, &text);
    pen = pen_at(canvas, area, 1);
    if (!result_is_cancelled(result)) {
        pen_text(&pen, STYLE_HEADER, buffer_string(&text));
        draw_stack(self, levels, cell.weight + cell.wakeups, canvas,
                   (Area){area.x, area.y + 2, area.width, area.height - 2});
    }
    stack_search_free(&search);
    vec_free(&levels);
    vec_free(&cell.paths);
}

static void draw(View *view, Canvas *canvas, Area area)
{
    HeatView *self = (HeatView *)view;
    if (!has_times(self)) {
        draw_lack_of_times(view, canvas, area);
        return;
    }
    if (!measure(self))
        return;
    const TimeAxis *axis = &self->axis;
    const int columns = (int)(axis->slices.count / axis->rows),
              cell_width = CLAMP((int)axis->columns / columns, 1, WIDEST_CELL),
              width = OFFSET_WIDTH + columns * cell_width + GAP;
    draw_map(self, cell_width, canvas, area);
    if (side_width(area.width))
        draw_side(self, canvas,
                  (Area){area.x + width, area.y, area.width - width, MIN(area.height, MAX((int)axis->rows, 8) + 1)});
}

static void moved(View *view)
{
    HeatView *self = (HeatView *)view;
    if (!has_times(self) || (!self->state.cursor && !measure(self)))
        return;
    HeatCell cell = heat_cell(self->unchosen, time_axis_at_cursor(&self->axis));
    view->pointed.thread = cell.busiest_thread;
    vec_free(&cell.paths);
}

static void settle(HeatView *self, const TimePlace *before)
{
    moved(&self->view);
    if (result_is_cancelled(self->unchosen)) {
        self->state = *before;
        time_axis_fit(&self->axis, (int)self->axis.columns, (int)self->axis.rows);
    }
}

static bool move(TimeAxis *axis, Action action)
{
    const int64_t page = (int64_t)MAX(axis->rows / 4, 1);
    if (action == ACTION_UP || action == ACTION_DOWN)
        time_axis_move(axis, action == ACTION_UP ? -1 : 1);
    else if (action == ACTION_PAGE_UP || action == ACTION_PAGE_DOWN)
        time_axis_move(axis, action == ACTION_PAGE_UP ? -page : page);
    else if (action == ACTION_FIRST || action == ACTION_LAST)
        time_axis_move_to(axis, action == ACTION_FIRST ? axis->whole.start : axis->whole.end);
    else
        return time_axis_act(axis, action == ACTION_OPEN_LEVEL ? ACTION_ZOOM_IN : action);
    return true;
}

static bool is_ready(HeatView *self)
{
    return self->view.list.count && has_times(self) && (self->state.cursor || measure(self));
}

static bool act(View *view, Action action)
{
    HeatView *self = (HeatView *)view;
    const TimePlace before = self->state;
    if (!is_ready(self))
        return app_is_cancelled(view->app);
    if (action == ACTION_ENTER)
        time_axis_choose(&self->axis, &flame_view);
    else if (move(&self->axis, action))
        settle(self, &before);
    else
        return time_axis_mark_act(&self->axis, action);
    return true;
}

static bool find(View *view, const RowSearch *search)
{
    HeatView *self = (HeatView *)view;
    const TimePlace before = self->state;
    if (!is_ready(self))
        return false;
    AUTO_FREE bool *is_wanted = keys_matching(self->unchosen, search->pattern);
    const uint64_t time = heat_search(self->unchosen, is_wanted, time_axis_at_cursor(&self->axis), search->forward);
    if (time) {
        time_axis_move_to(&self->axis, time);
        settle(self, &before);
    }
    return time;
}

const ViewType heatmap_view = {
    .name = "heatmap",
    .key = ACTION_VIEW_HEATMAP,
    VIEW_WITH_STATE(HeatView),
    .hints = {{ACTION_MARK_TIME, "mark"},
              {ACTION_ZOOM_IN, "zoom"},
              {ACTION_ZOOM_OUT, "out"},
              {ACTION_ENTER, "flame graph"},
              {ACTION_VIEW_CHART, "chart"},
              {ACTION_CLEAR_FILTERS, "clear"}},
    .shows = RUN_TIMES,
    .open = open_heatmap,
    .close = close_heatmap,
    .draw = draw,
    .fit = fit,
    .act = act,
    .moved = moved,
    .find = find,
};
