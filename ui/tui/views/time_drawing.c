#include "ui/tui/views/time_drawing.h"

#include "ui/text/weights.h"

void add_seconds(const Result *result, uint64_t time, uint64_t precision, Buffer *text)
{
    int decimals = 0;
    for (uint64_t unit = 1000000000; unit > MAX(precision, 1); unit /= 10)
        decimals++;
    const double seconds = seconds_from_first_sample(result->profile, time);
    if (seconds <= 0 && seconds > -pow(10, -decimals) / 2)
        buffer_add(text, "0s");
    else
        buffer_printf(text, "%.*fs", decimals, seconds);
}

void add_weight_of(const Result *result, double weight, Buffer *text)
{
    add_weight(weight_value(result->series.items, weight), result->series.items->unit, text);
}

/* Unless it would touch another. */
static void put_label(Buffer *scale, int column, Buffer *label)
{
    const size_t at = (size_t)MAX(column, 0), from = at ? at - 1 : 0, to = MIN(at + label->count + 1, scale->count);
    if (at + label->count <= scale->count && strspn(buffer_string(scale) + from, " ") >= to - from)
        memcpy(scale->items + at, label->items, label->count);
    label->count = 0;
}

static void add_scale(const TimeAxis *axis, int width, Buffer *scale)
{
    enum { LABEL_DISTANCE = 11, END_PRECISION = 50 };
    const Result *result = axis->view->result;
    const Range time = slices_all_time(axis->slices);
    const uint64_t origin = result->profile->start_time;
    const uint64_t length = range_length(time),
                   precision = axis->rows ? axis->slices.step * axis->rows : length / END_PRECISION,
                   step = MAX(round_period(length, (uint32_t)MAX(width / LABEL_DISTANCE, 1)), MAX(precision, 1));
    AUTO_BUFFER label = {0};
    buffer_repeat(scale, ' ', (size_t)width);
    add_seconds(result, time.start, precision, &label);
    put_label(scale, 0, &label);
    add_seconds(result, time.end, precision, &label);
    put_label(scale, width - (int)label.count, &label);
    const uint64_t first = MAX(time.start, result_time(result).start);
    /* It goes by the distance that is left, as the end may be the last time that there is. */
    for (uint64_t tick = first - (first % step + step - origin % step) % step;
         first <= time.end && time.end - tick >= step;) {
        tick += step;
        buffer_add(&label, "|");
        add_seconds(result, tick, step, &label);
        put_label(scale, (int)((double)(tick - time.start) * width / (double)length + 1e-6), &label);
    }
}

void draw_time_scale(const TimeAxis *axis, int column_width, Pen *pen)
{
    const uint32_t rows = MAX(axis->rows, 1), cursor = time_axis_cursor_slice(axis);
    const int width = (int)(axis->slices.count / rows) * column_width;
    AUTO_BUFFER scale = {0};
    add_scale(axis, width, &scale);
    const int at = cursor == NONE ? -1 : (int)(cursor / rows) * column_width;
    if (at >= 0 && scale.items[at] != ' ') {
        /* A time of which the cursor hides a digit would be misread. */
        for (int i = at; i >= 0 && scale.items[i] != ' '; i--)
            scale.items[i] = ' ';
        for (int i = at + 1; i < width && scale.items[i] != ' '; i++)
            scale.items[i] = ' ';
    }
    for (int i = 0; i < width; i++) {
        bool is_chosen = false;
        for (uint32_t row = 0; row < rows; row++)
            is_chosen |= time_axis_is_chosen(axis, (uint32_t)(i / column_width) * rows + row);
        pen_printf(pen, STYLE_HEADING, "%c", i == at ? 'v' : is_chosen && scale.items[i] == ' ' ? '=' : scale.items[i]);
    }
}

/* A thread that mostly waits still shows when it runs at all often. */
static const char *state_glyph(const StateWeights *slice)
{
    uint64_t running = slice->in[STATE_RUNNING], blocked = slice->in[STATE_BLOCKED],
             preempted = slice->in[STATE_PREEMPTED];
    if (running >= MAX(blocked, preempted))
        return running ? "#" : " ";
    return preempted >= blocked ? "-" : running >= blocked / 10 && running ? ":" : ".";
}

void draw_activity(const TimeAxis *axis, bool has_states, const StateWeights *slices, uint64_t peak, Pen *pen)
{
    for (uint32_t i = 0; i < axis->slices.count; i++)
        peak = MAX(peak, slices[i].in[STATE_RUNNING]);
    for (uint32_t i = 0; i < axis->slices.count; i++) {
        Style style = time_axis_is_chosen(axis, i) ? STYLE_BAR : STYLE_TEXT;
        if (has_states)
            pen_text(pen, style, state_glyph(&slices[i]));
        else
            pen_level(pen, style, (double)slices[i].in[STATE_RUNNING] / (double)MAX(peak, 1));
    }
}

void draw_lack_of_times(const View *view, Canvas *canvas, Area area)
{
    AUTO_FREE char *text = xprintf("These samples of %s have no times, so they cannot be shown in order.",
                                   result_event(view->result)->name);
    canvas_wrap(canvas, area, area.height > 3, STYLE_WARNING, text);
}
