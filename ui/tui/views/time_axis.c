#include "ui/tui/views/time_axis.h"

#include "ui/tui/diff_keys.h"
#include "ui/tui/rows.h"

enum { ZOOM_FACTOR = 4, SHORTEST_ZOOM = 10000, STRIDE = 8 };

static const Range all_time = {0, UINT64_MAX};

void time_axis_open(TimeAxis *axis, View *view, TimePlace *place)
{
    const TimeAxis *left = view->app->view ? view->app->view->time_axis : NULL;
    if (left && !place->was_opened) {
        *place = *left->place;
        place->cursor = left->rows && !view->app->stream_status ? time_axis_cursor(left) : place->cursor;
    }
    place->was_opened = true;
    *axis = (TimeAxis){view, place, .whole = result_time(view->result)};
    view->time_axis = axis;
}

static bool has_zoom(const TimeAxis *axis)
{
    const Range zoom = axis->place->zoom;
    return zoom.end != all_time.end && range_length(range_common(zoom, result_time(axis->view->result)));
}

/* A stream's first sample changes, and stripes must not move with it. */
static uint64_t column_origin(const TimeAxis *axis, uint64_t period)
{
    return axis->view->app->is_of_stream ? 0 : axis->view->result->profile->start_time % period;
}

/* Until it is zoomed out, a heat map shows no more seconds than it has columns: those with the cursor. */
static Range time_in_sight(const TimeAxis *axis)
{
    const Range whole = axis->whole;
    const uint64_t page = MAX((uint64_t)(axis->columns - 1) * SECOND, SECOND);
    if (has_zoom(axis))
        return axis->place->zoom;
    if (!axis->rows || axis->place->zoom.end == all_time.end || range_length(whole) <= page)
        return whole;
    const uint64_t cursor = CLAMP(axis->place->cursor, whole.start, whole.end - 1),
                   start = !axis->place->cursor && axis->view->app->stream_status
                               ? whole.end - page
                               : MIN(cursor - (cursor - whole.start) % page, whole.end - page);
    return (Range){start, start + page};
}

/* It is a second wherever enough of those are in sight to show a pattern. */
static uint64_t column_period(const TimeAxis *axis)
{
    enum { FEWEST_SECONDS = 3, FEWEST_WHEN_ZOOMED = 13 };
    const uint64_t length = range_length(axis->shown), period = round_period(length, MAX(axis->columns - 1, 1));
    if (length / SECOND >= (has_zoom(axis) ? FEWEST_WHEN_ZOOMED : FEWEST_SECONDS))
        return MAX(period, SECOND);
    return has_zoom(axis) ? period : MAX(period, MIN(round_period(axis->shortest_cell * axis->rows, 1), SECOND));
}

static void cut_slices(TimeAxis *axis)
{
    axis->shown = time_in_sight(axis);
    const uint64_t period = MAX(column_period(axis), 1);
    axis->slices = axis->rows ? slices_in_columns(axis->shown, column_origin(axis, period), period, axis->rows)
                              : slices_across(axis->shown, axis->columns);
}

void time_axis_fit(TimeAxis *axis, int columns, int rows)
{
    axis->columns = (uint32_t)MAX(columns, 1);
    axis->rows = (uint32_t)MAX(rows, 0);
    cut_slices(axis);
    const Query *query = &axis->view->result->query;
    const bool can_compare = (axis->place->mark || query_picks_times(query)) && !axis->view->result->series.is_diff;
    axis->view->first_hint = (Hint){ACTION_VS_REST, can_compare ? "vs the rest" : NULL};
}

uint32_t time_axis_cursor_slice(const TimeAxis *axis)
{
    return time_axis_cursor(axis) ? slice_at(axis->slices, time_axis_cursor(axis)) : NONE;
}

Range time_axis_at_cursor(const TimeAxis *axis)
{
    const uint32_t cursor = slice_at(axis->slices, time_axis_cursor(axis));
    return slices_time(axis->slices, cursor, cursor);
}

/* From the mark, which may be out of sight, to the cursor. Without a mark it is the cursor's slice. */
static Range marked_time(const TimeAxis *axis)
{
    const uint64_t mark = axis->place->mark;
    const Range at_cursor = time_axis_at_cursor(axis);
    if (!mark)
        return at_cursor;
    return range_around(at_cursor,
                        range_holds(slices_all_time(axis->slices), mark)
                            ? slices_time(axis->slices, slice_at(axis->slices, mark), slice_at(axis->slices, mark))
                            : (Range){mark, mark + 1});
}

static uint64_t middle_of_slice(const TimeAxis *axis, uint32_t slice)
{
    return range_middle(slices_time(axis->slices, slice, slice));
}

bool time_axis_is_chosen(const TimeAxis *axis, uint32_t slice)
{
    const uint64_t middle = middle_of_slice(axis, slice);
    return axis->place->mark ? range_holds(marked_time(axis), middle)
                             : ranges_hold(&axis->view->result->filter.times, middle);
}

/* So long, around a time, and no further out than it has to be. */
static Range window_around(const TimeAxis *axis, uint64_t time, uint64_t length)
{
    const Range limits = range_around(axis->whole, axis->shown);
    length = MIN(length, range_length(limits));
    const uint64_t start = CLAMP(time - MIN(time, length / 2), limits.start, limits.end - length);
    return (Range){start, start + length};
}

void time_axis_move_to(TimeAxis *axis, uint64_t time)
{
    const Range limits = range_around(axis->whole, axis->shown);
    axis->place->cursor = MAX(CLAMP(time, limits.start, limits.end - 1), 1);
    if (has_zoom(axis) && !range_holds(slices_all_time(axis->slices), axis->place->cursor))
        axis->place->zoom = window_around(axis, axis->place->cursor, range_length(axis->shown));
    cut_slices(axis);
}

void time_axis_move(TimeAxis *axis, int64_t slices)
{
    const uint32_t cursor = time_axis_cursor_slice(axis);
    const uint64_t time = middle_of_slice(axis, cursor == NONE ? 0 : cursor);
    uint64_t distance = cursor == NONE ? 0 : (uint64_t)llabs(slices);
    if (__builtin_mul_overflow(distance, axis->slices.step, &distance))
        distance = UINT64_MAX;
    time_axis_move_to(axis, slices < 0 ? time - MIN(time, distance) : time + MIN(UINT64_MAX - time, distance));
}

void time_axis_zoom_to(TimeAxis *axis, Range time)
{
    TimePlace *place = axis->place;
    time = range_length(time) < SHORTEST_ZOOM ? window_around(axis, range_middle(time), SHORTEST_ZOOM) : time;
    if (time.start == axis->shown.start && time.end == axis->shown.end)
        return;
    if (place->earlier_count == REMEMBERED_ZOOMS)
        memmove(place->earlier_zooms, place->earlier_zooms + 1, --place->earlier_count * sizeof(Range));
    place->earlier_zooms[place->earlier_count++] = place->zoom;
    place->cursor = range_holds(time, time_axis_cursor(axis)) ? time_axis_cursor(axis) : range_middle(time);
    place->mark = 0;
    place->zoom = time;
    cut_slices(axis);
}

/* Into the marked range, else into what --time or the spans keep, else around the cursor. */
static void zoom_in(TimeAxis *axis)
{
    const Range shown = axis->shown, chosen = range_common(axis->view->result->filter.time.kept.extent, axis->whole);
    const uint32_t cursor = time_axis_cursor_slice(axis);
    if (axis->place->mark)
        time_axis_zoom_to(axis, marked_time(axis));
    else if (range_length(shown) <= SHORTEST_ZOOM)
        app_say(axis->view->app, "this is as far as it zooms in");
    else if (range_length(chosen) && MAX(range_length(chosen), SHORTEST_ZOOM) < range_length(shown))
        time_axis_zoom_to(axis, chosen);
    else
        time_axis_zoom_to(axis, window_around(axis,
                                              cursor == NONE ? range_middle(shown)
                                                             : CLAMP(time_axis_cursor(axis), shown.start, shown.end),
                                              range_length(shown) / ZOOM_FACTOR));
}

/* To what was shown before, else further out. */
static void zoom_out(TimeAxis *axis)
{
    TimePlace *place = axis->place;
    const uint64_t length = range_length(axis->shown);
    if (place->earlier_count)
        place->zoom = place->earlier_zooms[--place->earlier_count];
    else if (axis->shown.start <= axis->whole.start && axis->shown.end >= axis->whole.end)
        app_say(axis->view->app, "all of the time is in sight");
    else if (length >= range_length(axis->whole) / ZOOM_FACTOR)
        place->zoom = all_time;
    else
        place->zoom = window_around(axis, range_middle(axis->shown), length * ZOOM_FACTOR);
    cut_slices(axis);
    if (place->cursor)
        time_axis_move_to(axis, place->cursor);
}

/* Exact to a tenth of a slice. --time includes its end, so that stops short of a sample which the next slice has. */
static char *spell_range(const TimeAxis *axis, Range range)
{
    const Result *result = axis->view->result;
    const Range all = result_time(result);
    const int decimals = axis->slices.step < 10000 ? 9 : axis->slices.step < 10000000 ? 6 : 3;
    range = range_common(range, all);
    const double exact = seconds_from_first_sample(result->profile, range.start),
                 start = fabs(exact) < pow(10, -decimals) / 2 ? 0 : exact, /* not -0.000 */
        end = exact + (double)range_length(range) / 1e9;
    if (range.end == all.end)
        return xprintf("%.*f-%.*f", decimals, start, decimals, end + pow(10, -decimals) / 2);
    const bool ends_on_sample = range_length(passing_near(result, (Range){range.end, range.end + 1}).samples);
    return xprintf("%.*f-%.*f", decimals, start, ends_on_sample ? 9 : decimals, end - (ends_on_sample ? 1e-9 : 0));
}

/* The query with the marked range as its --time. */
static Query marked_query(const TimeAxis *axis)
{
    AUTO_FREE char *range = spell_range(axis, marked_time(axis));
    Query query = axis->view->result->query;
    query.time = app_keep(axis->view->app, range);
    return query;
}

bool time_axis_choose(TimeAxis *axis, const ViewType *type)
{
    App *app = axis->view->app;
    const Query query = marked_query(axis);
    const uint64_t mark = axis->place->mark;
    axis->place->mark = 0;
    const Bookmark here = bookmark_of(axis->view);
    axis->place->mark = mark;
    Bookmark other = {.type = type};
    other.selection = NO_SELECTION;
    if (!app_set_query_at(app, &query, type == here.type ? here : other))
        return false;
    if (type != here.type)
        app_remember(app, here);
    return true;
}

static void mark(TimeAxis *axis)
{
    if (axis->place->mark) {
        time_axis_choose(axis, axis->view->type);
        return;
    }
    time_axis_move(axis, 0);
    axis->place->mark = axis->place->cursor;
    App *app = axis->view->app;
    AUTO_BUFFER keys = {0};
    add_hint(app, (Hint){ACTION_MARK_TIME, "keeps only the range,"}, &keys);
    add_hint(app, (Hint){ACTION_ZOOM_IN, "zooms into it"}, &keys);
    app_say(app, "move to the other end; there %s", buffer_string(&keys));
}

/* The range may be half marked, or be just the cursor's slice. */
static void compare(TimeAxis *axis)
{
    App *app = axis->view->app;
    const bool is_marked = axis->place->mark || (!query_picks_times(app_query(app)) && time_axis_cursor(axis));
    const Query query = is_marked ? marked_query(axis) : *app_query(app);
    const uint64_t mark = axis->place->mark;
    const ViewType *type = axis->view->type;
    axis->place->mark = 0;
    compare_with_rest(app, query);
    if (app->view->type == type)
        axis->place->mark = mark;
}

bool time_axis_act(TimeAxis *axis, Action action)
{
    const int64_t column = MAX(axis->rows, 1);
    if (action == ACTION_LEFT || action == ACTION_RIGHT) {
        time_axis_move(axis, action == ACTION_LEFT ? -column : column);
    } else if (action == ACTION_SCROLL_LEFT || action == ACTION_SCROLL_RIGHT) {
        time_axis_move(axis, (action == ACTION_SCROLL_LEFT ? -column : column) * STRIDE);
    } else if (action == ACTION_ZOOM_IN) {
        zoom_in(axis);
    } else if (action == ACTION_ZOOM_OUT) {
        zoom_out(axis);
    } else if (action == ACTION_CLOSE_ALL) {
        axis->place->zoom = all_time;
        axis->place->earlier_count = 0;
        cut_slices(axis);
    } else if (action == ACTION_CANCEL) {
        axis->place->mark = 0;
    } else {
        return false;
    }
    return true;
}

bool time_axis_mark_act(TimeAxis *axis, Action action)
{
    if (action == ACTION_MARK_TIME)
        mark(axis);
    else if (action == ACTION_VS_REST)
        compare(axis);
    else
        return false;
    return true;
}
