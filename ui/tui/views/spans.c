/* The spans: their percentiles and histogram, and each one, the longest first. */
#include "ui/text/spans.h"

#include "model/profile/events.h"
#include "model/query/filter/event_fields.h"
#include "model/query/spans/sources.h"
#include "ui/text/weights.h"
#include "ui/tui/app.h"
#include "ui/tui/diff_keys.h"
#include "ui/tui/rows.h"
#include "ui/tui/views/views.h"
#include "ui/tui/wait_keys.h"

enum { BIN_WIDTH = 6, ROWS_FOR_ALL = 14, USUAL_SLOWEST = 1, CACHED_ROWS = 128 };

typedef struct {
    uint64_t start; /* of the span under the cursor; 0 for the longest */
} SpansState;

typedef struct {
    size_t rank; /* counted from 1; 0 if free */
    SpanParts parts;
} CachedRow;

typedef struct {
    View view;
    SpansState state;
    SpanChoice choice;
    Buffer origin;
    Error problem; /* if there are no spans to look for */
    CachedRow rows[CACHED_ROWS];
} SpansView;

static const bool *passing_threads(const View *view)
{
    return filter_span_threads(&view->result->filter);
}

static void open_spans(View *view)
{
    SpansView *self = (SpansView *)view;
    const Result *result = view->result;
    if (!span_choice_init(&self->choice, result->analysis, &result->query, passing_threads(view), &result->filter.times,
                          &self->problem)) {
        if (!result->query.spans && !result->series.is_diff)
            error_set(&self->problem, "%s. Here, type :spans and the value.", self->problem.text);
        return;
    }
    add_span_origin(&self->choice, " ", &self->origin);
    view->list.count = self->choice.passing.count;
    for (size_t rank = 0; self->state.start && rank < view->list.count; rank++) {
        if (span_at_rank(&self->choice, rank)->start == self->state.start) {
            view->list.cursor = rank;
            break;
        }
    }
}

static void close_spans(View *view)
{
    SpansView *self = (SpansView *)view;
    span_choice_free(&self->choice);
    vec_free(&self->origin);
    for (size_t i = 0; i < CACHED_ROWS; i++)
        vec_free(&self->rows[i].parts.where);
}

static const SpanParts *parts_at(SpansView *self, size_t rank)
{
    const View *view = &self->view;
    CachedRow *row = &self->rows[rank % CACHED_ROWS];
    if (row->rank != rank + 1) {
        vec_free(&row->parts.where);
        row->parts = span_parts(view->result->analysis, self->choice.spans, span_at_rank(&self->choice, rank),
                                passing_threads(view));
        row->rank = app_is_cancelled(view->app) ? 0 : rank + 1;
    }
    return &row->parts;
}

static bool has_labels(const SpansView *self)
{
    return spans_have_labels(self->choice.spans);
}

/* Where there are labels, they take the place of the thread. */
static void draw_heading(View *view, Pen *pen)
{
    const SpansView *self = (SpansView *)view;
    const int room = pen_room(pen) - (int)strlen(span_time_headings) - 2;
    AUTO_FREE char *title = has_labels(self)
                                ? xprintf("%s  %-*s Label", span_time_headings, MAX(room / 2 - 1, 0), "Where most went")
                                : xprintf("%s  Thread  Where most went", span_time_headings);
    title[MIN(strlen(title), (size_t)pen_room(pen))] = 0; /* cut at its end, as the rows are */
    draw_title(pen, title);
}

/* Callers are named as far as they fit. */
static void draw_where(View *view, SpanParts parts, Style style, int width, Pen *pen)
{
    const char *mark = span_rest_marks[parts.most_in];
    if (parts.where.count && width > (int)strlen(mark)) {
        pen_text(pen, style, mark);
        width -= (int)strlen(mark);
        parts.most_in = REST_SMALL;
    }
    AUTO_BUFFER text = {0};
    do {
        text.count = 0;
        add_span_where(view->result->analysis, &parts, &text);
    } while (text_width(buffer_string(&text)) > width && parts.where.count-- > 1);
    pen_label(pen, style, buffer_string(&text), width);
}

static void draw_row(View *view, size_t row, Pen *pen)
{
    SpansView *self = (SpansView *)view;
    const Span *span = span_at_rank(&self->choice, row);
    const bool is_kept =
        query_picks_spans(&view->result->query) && row >= self->choice.kept.start && row < self->choice.kept.end;
    AUTO_BUFFER text = {0};
    add_span_times(span, parts_at(self, row), &text);
    pen_printf(pen, STYLE_TEXT, "%s%c", buffer_string(&text), is_kept ? '*' : ' ');
    if (!has_labels(self))
        pen_printf(pen, STYLE_WHERE, "%7" PRId32 " ", view->profile->threads.items[span->thread].tid);
    pen_text(pen, STYLE_TEXT, " ");
    draw_where(view, *parts_at(self, row), view_row_style(view, row, STYLE_TEXT),
               has_labels(self) ? MAX(pen_room(pen) / 2 - 1, 0) : pen_room(pen), pen);
    text.count = 0;
    span_add_label(view->profile, self->choice.spans, self->choice.passing.items[row], &text);
    pen_printf(pen, STYLE_WHERE, " %s", buffer_string(&text));
}

static void draw_histogram(const SpansView *self, Canvas *canvas, Area area)
{
    SpanBins bins = span_histogram(&self->choice, (size_t)MAX((area.width - 1) / BIN_WIDTH, 1));
    size_t fullest = 1;
    vec_foreach (bin, &bins)
        fullest = MAX(fullest, bin->count);
    Pen bars = pen_at(canvas, area, 0), counts = pen_at(canvas, area, 1), names = pen_at(canvas, area, 2);
    vec_foreach (bin, &bins) {
        AUTO_BUFFER text = {0};
        pen_text(&bars, STYLE_TEXT, " ");
        for (int i = 1; i < BIN_WIDTH; i++)
            pen_level(&bars, STYLE_BAR, (double)bin->count / (double)fullest);
        add_weight((double)bin->count, UNIT_COUNT, &text);
        pen_printf(&counts, STYLE_TEXT, " %-*s", BIN_WIDTH - 1, buffer_string(&text));
        text.count = 0;
        add_bin_name(bin, &text);
        pen_printf(&names, STYLE_WHERE, " %-*s", BIN_WIDTH - 1, buffer_string(&text));
    }
    vec_free(&bins);
}

/* What the cursor's row has no room for. */
static void draw_details(SpansView *self, Canvas *canvas, Area area)
{
    View *view = &self->view;
    const Span *span = span_at_rank(&self->choice, view->list.cursor);
    const Thread *thread = span->thread == NONE ? NULL : &view->profile->threads.items[span->thread];
    SpanParts parts = *parts_at(self, view->list.cursor);
    AUTO_BUFFER text = {0};
    buffer_printf(&text, "#%zu at %.3fs", view->list.cursor + 1, seconds_from_first_sample(view->profile, span->start));
    if (thread)
        buffer_printf(&text, "  %s %" PRId32, thread->comm ? thread->comm : "?", thread->tid);
    buffer_add(&text, "  ");
    span_add_label(view->profile, self->choice.spans, self->choice.passing.items[view->list.cursor], &text);
    Pen pen = pen_at(canvas, area, 0);
    pen_printf(&pen, STYLE_HEADER, " %s", buffer_string(&text));
    pen = pen_at(canvas, area, 1);
    pen_text(&pen, STYLE_TEXT,
             parts.most_in == REST_PREEMPTED ? " mostly without a CPU"
             : parts.most_in                 ? " mostly not seen running"
                                             : "");
    if (!parts.where.count)
        return;
    pen_printf(&pen, STYLE_TEXT, "%s %s in ", parts.most_in ? ", else" : "", state_names[parts.state]);
    parts.most_in = REST_SMALL;
    draw_where(view, parts, STYLE_TEXT, pen_room(&pen), &pen);
}

static int draw_sentences(Canvas *canvas, Area area, int row, Style style, const char *text)
{
    AUTO_BUFFER padded = {0};
    pad_for_wrapping(text, area.width, &padded);
    return canvas_wrap(canvas, area, row, style, buffer_string(&padded));
}

static void draw(View *view, Canvas *canvas, Area area)
{
    enum { ORIGIN_ROWS = 3, HISTOGRAM_ROWS = 3, DETAIL_ROWS = 2 };
    SpansView *self = (SpansView *)view;
    if (*self->problem.text) {
        draw_sentences(canvas, area, area.height > 3, STYLE_WARNING, self->problem.text);
        return;
    }
    const bool has_room = area.height >= ROWS_FOR_ALL;
    AUTO_BUFFER text = {0};
    add_span_summary(&self->choice, &text);
    Pen pen = pen_at(canvas, area, 0);
    pen_printf(&pen, STYLE_HEADER, " %s", buffer_string(&text));
    int row = draw_sentences(canvas, (Area){area.x, area.y, area.width, MIN(area.height, 1 + ORIGIN_ROWS)}, 1,
                             STYLE_TEXT, buffer_string(&self->origin));
    if (!view->list.count)
        return;
    if (has_room) {
        draw_histogram(self, canvas, (Area){area.x, area.y + row, area.width, HISTOGRAM_ROWS});
        draw_details(self, canvas, area_take_bottom(&area, DETAIL_ROWS));
        row += HISTOGRAM_ROWS;
    }
    view_draw_rows(view, canvas, (Area){area.x, area.y + row, area.width, MAX(area.height - row, 0)});
}

static void moved(View *view)
{
    SpansView *self = (SpansView *)view;
    const Span *span = span_at_rank(&self->choice, view->list.cursor);
    self->state.start = view->list.cursor ? span->start : 0;
    view->pointed.thread = span->thread;
}

/* A span's time is wall time, so that is what whoever has chosen no event gets to see. */
static Query query_of_spans(const View *view)
{
    Query query = view->result->query;
    query.vs_rest = false;
    const Profile *profile = view->result->analysis->profile;
    const uint32_t wall_time = profile_derived_event(profile, DERIVED_WALL_TIME);
    if (wall_time != NONE && (view->result->filter.event == profile_main_event(profile) || !passing_threads(view))) {
        query.events = NULL;
        query_reset(&query, query_field_named("ratio"));
        query_take_event(&query, &profile->events.items[wall_time]);
        event_fields_drop_missing(profile, wall_time, &query);
    }
    return query;
}

static void narrow_to_span(SpansView *self, const ViewType *type)
{
    App *app = self->view.app;
    AUTO_BUFFER name = {0};
    span_spell(self->view.profile, self->choice.spans, self->choice.passing.items[self->view.list.cursor], &name);
    Query query = query_of_spans(&self->view);
    query.slowest = 0;
    query.span = app_keep(app, buffer_string(&name));
    query.percentage = PERCENT_RELATIVE;
    show_in_view(app, type, &query);
}

static void compare_slowest(const View *view)
{
    Query query = query_of_spans(view);
    query.slowest = query.slowest > 0 ? query.slowest : USUAL_SLOWEST;
    query.span = NULL;
    compare_with_rest(view->app, query);
}

static bool act(View *view, Action action)
{
    if ((action == ACTION_ENTER || action == ACTION_VIEW_CHART) && view->list.count)
        narrow_to_span((SpansView *)view, action == ACTION_ENTER ? &tree_view : &chart_view);
    else if (action == ACTION_VS_REST)
        compare_slowest(view);
    else
        return false;
    return true;
}

const ViewType spans_view = {
    .name = "spans",
    .key = ACTION_VIEW_SPANS,
    VIEW_WITH_STATE(SpansView),
    .outlasts_filters = true,
    .hints = {{ACTION_VS_REST, "slowest vs rest"},
              {ACTION_ENTER, "only this"},
              {ACTION_VIEW_CHART, "its chart"},
              {ACTION_THIS_THREAD, "this thread"},
              {ACTION_CLEAR_FILTERS, "clear"}},
    .open = open_spans,
    .close = close_spans,
    .draw = draw,
    .draw_heading = draw_heading,
    .draw_row = draw_row,
    .act = act,
    .moved = moved,
};
