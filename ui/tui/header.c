#include "ui/tui/header.h"

#include "model/health/health.h"
#include "model/profile/events.h"
#include "ui/text/diff_words.h"
#include "ui/text/event_columns.h"
#include "ui/text/inputs.h"
#include "ui/text/states.h"
#include "ui/text/weights.h"
#include "ui/text/words.h"
#include "ui/tui/rows.h"

#include <inttypes.h>

/* The gravest thing that the numbers do not show. */
static void add_alert(const App *app, Buffer *text)
{
    const Result *result = app->result;
    const Profile *profile = result->profile;
    double truncated = cost_share(result->truncated, result->passed, 0),
           stitched = cost_share(result->stitched, result->passed, 0);
    uint64_t lost = profile_side(profile, false).lost + profile_side(profile, true).lost;
    bool stacks_are_whole = !result->stitched->count && !app->early_stops && !result->truncated->count;
    const double unnamed = percent_of(self_without_names(result), result->passed->weight);
    if (profile->is_partial)
        buffer_add(text, "! partial");
    else if (lost && (app->is_of_stream || stacks_are_whole))
        buffer_printf(text, "! %" PRIu64 " lost", lost);
    else if (result->stitched->count)
        buffer_printf(text, "! %.0f%% truncated, %.0f%% stitched", ceil(truncated), ceil(stitched));
    else if (app->early_stops)
        buffer_printf(text, "! %.0f%% seem truncated", percent_of(app->early_stops, result->passed->weight));
    else if (unnamed > MAX(truncated, 50))
        buffer_printf(text, "! %.0f%% unnamed", unnamed);
    else if (result->truncated->count)
        buffer_printf(text, truncated < 1 ? "! <1%% truncated" : "! %.0f%% truncated", truncated);
    else if (profile->warnings.count)
        buffer_printf(text, "! %zu warning%s", profile->warnings.count, profile->warnings.count == 1 ? "" : "s");
    else
        return;
    buffer_add(text, " (");
    config_add_keys(app->config, ACTION_VIEW_INFO, 1, text);
    buffer_add(text, ")");
}

/* Facts that do not fit are left out whole. */
static bool draw_fact(Pen *pen, const char *fact)
{
    bool fits = text_width(fact) + 2 <= pen_room(pen);
    if (fits)
        pen_printf(pen, STYLE_HEADER, "  %s", fact);
    return fits;
}

/* A derived event needs the room for its states, and whoever has come to it knows of the others. */
static char *offer_other_events(const Result *result)
{
    const Profile *profile = result->profile;
    if (result_event(result)->derivation)
        return xstrdup("");
    size_t others = 0;
    vec_foreach (event, &profile->events)
        others += is_other_event(result, event);
    return others ? xprintf(" (%zu more event%s)", others, others == 1 ? "" : "s") : xstrdup("");
}

/* That other events have samples is never left out. */
static void draw_file_and_event(const Result *result, Pen *pen)
{
    enum { SHORTEST_NAME = 12 };
    const Side side = profile_side(result->profile, false);
    AUTO_BUFFER side_name = {0};
    add_side_name(&side, &side_name);
    const char *name = buffer_string(&side_name);
    AUTO_FREE char *more = offer_other_events(result);
    bool others = *more;
    const char *event = result_event(result)->name;
    pen_text(pen, STYLE_HEADER, " ");
    int room = pen_room(pen) - (int)strlen(more);
    pen_field(pen, STYLE_HEADER, name, MIN(MIN(text_width(name), room), MAX(room / (others ? 3 : 2), SHORTEST_NAME)));
    if (!others) {
        draw_fact(pen, event);
        return;
    }
    room = pen_room(pen) - (int)strlen(more) - 2;
    pen_text(pen, STYLE_HEADER, room > 0 ? "  " : "");
    pen_field(pen, STYLE_HEADER, event, MIN(text_width(event), room));
    pen_text(pen, STYLE_HEADER, more);
}

static void draw_weight(const Result *result, Pen *pen)
{
    const Series *series = result->series.items;
    AUTO_BUFFER text = {0};
    if (result->passed->weight != result->all->weight) {
        add_weight(weight_value(series, (double)result->passed->weight), series->unit, &text);
        buffer_add(&text, " of ");
    }
    add_weight(weight_value(series, (double)result->all->weight), series->unit, &text);
    draw_fact(pen, buffer_string(&text));
    for (SplitWording wording = 0; wording < SPLIT_WORDINGS; wording++) {
        text.count = 0;
        add_state_split(&result->series, result->passed, wording, &text);
        if (text.count && draw_fact(pen, buffer_string(&text)))
            return;
    }
}

static void draw_ratio(const Result *result, Pen *pen)
{
    AUTO_BUFFER text = {0};
    buffer_add(&text, "ratio ");
    add_ratio(&result->series, result->passed, false, &text);
    draw_fact(pen, buffer_string(&text));
}

/* The result comes first, and the rest as it fits. */
static void draw_diff(const Result *result, Pen *pen)
{
    enum { SHORTEST_NAMES = 12 };
    AUTO_BUFFER text = {0};
    add_change(result, result->passed, &text);
    pen_printf(pen, STYLE_HEADER, " %s", buffer_string(&text));
    text.count = 0;
    if (result->series.compares_spans)
        add_main_cause(result, true, &text);
    else
        add_hidden_changes(result, &text);
    Pen before_cause = *pen;
    before_cause.end -= result->series.compares_spans ? text_width(buffer_string(&text)) + 2 : 0;
    draw_fact(&before_cause, result_event(result)->name);
    pen->x = before_cause.x;
    if (text.count && !draw_fact(pen, buffer_string(&text)) && result->series.compares_spans &&
        pen_room(pen) > SHORTEST_NAMES) {
        pen_text(pen, STYLE_HEADER, "  ");
        pen_field(pen, STYLE_HEADER, buffer_string(&text), pen_room(pen));
    }
    const Series *sides = result->series.items;
    AUTO_FREE char *runs = xprintf("%" PRIu32 " -> %" PRIu32 " runs", sides[SERIES_OLD].run_count, sides->run_count);
    if (sides_have_spread(&result->series))
        draw_fact(pen, runs);
    text.count = 0;
    add_sides(result, &text);
    if (!draw_fact(pen, buffer_string(&text)) && pen_room(pen) > SHORTEST_NAMES && !result->series.compares_spans) {
        pen_text(pen, STYLE_HEADER, "  ");
        pen_field(pen, STYLE_HEADER, buffer_string(&text), pen_room(pen));
    }
    AUTO_FREE char *samples =
        xprintf("%s -> %s samples", samples_text(&result->series, result->passed, SERIES_OLD).text,
                samples_text(&result->series, result->passed, SERIES_NEW).text);
    if (!sides_scaling(&result->series))
        draw_fact(pen, samples);
    else if (!draw_fact(pen, sides_scaling(&result->series)))
        draw_fact(pen, result->series.logged_time[SERIES_OLD] > 0 ? "all threads"
                       : result->series.compares_spans            ? "per span"
                       : sides_are_times(&result->series)         ? "scaled"
                                                                  : "means");
}

/* As "12 of 80 samples", or as "1.20 MB of 55.5 MB". */
static void add_passing_amount(const Result *result, Buffer *text)
{
    const SeriesList *series = &result->series;
    if (result->passed->count != result->all->count) {
        if (is_told_by_weight(series))
            add_amount(series, result->passed, text);
        else
            buffer_add(text, samples_text(series, result->passed, 0).text);
        buffer_add(text, " of ");
    }
    add_amount(series, result->all, text);
}

static void draw_summary(const App *app, Pen pen)
{
    const Result *result = app->result;
    const Profile *profile = result->profile;
    AUTO_BUFFER alert = {0};
    add_alert(app, &alert);
    Pen right = pen;
    right.x = MAX(pen.end - (int)alert.count - 1, pen.x);
    pen_text(&right, STYLE_WARNING, buffer_string(&alert));
    pen.end -= alert.count ? (int)alert.count + 2 : 0;
    if (result->series.is_diff) {
        draw_diff(result, &pen);
        return;
    }

    AUTO_BUFFER samples = {0};
    AUTO_BUFFER seconds = {0};
    add_passing_amount(result, &samples);
    buffer_printf(&seconds, "%.1fs", (double)profile_side(profile, false).duration / 1e9);
    AUTO_FREE char *threads =
        xprintf("%" PRIu32 " thread%s", profile->thread_count, profile->thread_count == 1 ? "" : "s");
    if (app->stream_status)
        pen_printf(&pen, STYLE_WARNING, " [%s]", app->is_paused ? "paused" : app->stream_status);
    draw_file_and_event(result, &pen);
    const bool shows_weight = is_told_by_weight(&result->series);
    if (shows_weight)
        draw_weight(result, &pen);
    else
        draw_fact(&pen, buffer_string(&samples));
    if (result->series.ratio.is_set)
        draw_ratio(result, &pen);
    /* Two times in one line would be taken for each other. */
    if (!profile_run_without(profile, RUN_TIMES) && !(shows_weight && result->series.items->unit == UNIT_NANOSECONDS))
        draw_fact(&pen, buffer_string(&seconds));
    if (!profile_run_without(profile, RUN_THREADS))
        draw_fact(&pen, threads);
}

static void add_setting(Buffer *text, const char *phrase)
{
    buffer_printf(text, "%s%s", text->count ? " | " : "", phrase);
}

/* Those that differ from the view's defaults. */
static void add_settings(const App *app, Buffer *text)
{
    Query drawn = *app_query(app);
    if (app->view->type->starts_at_roots) {
        buffer_add(text, view_order(app->view) == ORDER_CALLEE ? "callee order" : "");
        drawn.order = ORDER_CALLEE;
    }
    const Span *span = &app->result->filter.time.only_span;
    AUTO_FREE char *start = xprintf("at %.3fs", seconds_from_first_sample(app->result->profile, span->start));
    drawn.span = span->start ? start : drawn.span; /* as the view of spans lists it */
    AUTO_BUFFER of_query = {0};
    query_describe(&drawn, true, &of_query);
    if (of_query.count)
        add_setting(text, buffer_string(&of_query));
    if (app->shows_percent_of_parent)
        add_setting(text, "% of parent");
    if (app->shows_full_names)
        add_setting(text, "full names");
}

/* No filter may go unseen, so the settings take more rows if they must. Returns how many. */
static int draw_settings(const App *app, Canvas *canvas, Area area)
{
    enum { LONGEST = 4096 };
    AUTO_BUFFER text = {0};
    add_settings(app, &text);
    text.count = MIN(text.count, LONGEST);
    area.height = CLAMP(area.height / 4, 1, MOST_WRAPPED_ROWS);
    return MAX(canvas_wrap(canvas, area, 0, STYLE_TEXT, buffer_string(&text)), 1);
}

int header_draw(const App *app, Canvas *canvas, Area area)
{
    draw_summary(app, pen_at(canvas, area, 0));
    return 1 + draw_settings(app, canvas, (Area){area.x, area.y + 1, area.width, area.height - 1});
}
