/* Every sample that passes, over its whole stack. */
#include "base/sort.h"
#include "model/query/filter/event_fields.h"
#include "model/query/filter/passing.h"
#include "model/query/keys.h"
#include "ui/text/script.h"
#include "ui/text/weights.h"
#include "ui/text/words.h"
#include "ui/tui/rows.h"

#include <inttypes.h>

enum { THREAD_WIDTH = 22, NARROW = 60, ROOMY = 110 };

/* It outlasts a change of event, and a stream's next profile. */
typedef struct {
    uint64_t time;
    uint32_t run, number; /* the number only tells apart samples of one time */
    int32_t tid;
    bool is_wait;
} SamplePlace;

typedef struct {
    View view;
    struct {
        bool has_sample, is_by_weight;
        SamplePlace sample; /* under the cursor */
    } state;
    IndexVec samples;
} SamplesView;

static PassingSamples sample_at(const SamplesView *self, size_t row)
{
    return passing_at(self->view.result, self->samples.items[row]);
}

static void put_heaviest_first(SamplesView *self)
{
    struct {
        uint64_t lightness;
        uint32_t number;
    } *keyed = xcalloc(self->samples.count + 1, sizeof *keyed);
    for (size_t row = 0; row < self->samples.count && !result_is_cancelled(self->view.result); row++) {
        keyed[row].lightness = UINT64_MAX - sample_at(self, row).sample.weight;
        keyed[row].number = self->samples.items[row];
    }
    sort_by_leading_key(keyed, self->samples.count, sizeof *keyed);
    for (size_t row = 0; row < self->samples.count; row++)
        self->samples.items[row] = keyed[row].number;
    free(keyed);
}

static size_t row_of_sample(const SamplesView *self, uint32_t number)
{
    for (size_t row = 0; row < self->samples.count; row++)
        if (self->samples.items[row] == number)
            return row;
    return 0;
}

static SamplePlace place_of(const Profile *profile, const PassingSamples *at)
{
    const Thread *thread = &profile->threads.items[at->sample.thread];
    return (SamplePlace){at->sample.time, thread->run, at->number, thread->tid, at->sample.wait != NULL};
}

/* A wait starts ever later once the start of a stream's window has reached it. */
static bool is_at_place(const Profile *profile, const PassingSamples *at, SamplePlace wanted)
{
    const SamplePlace place = place_of(profile, at);
    return place.run == wanted.run && place.tid == wanted.tid && place.is_wait == wanted.is_wait &&
           (place.time == wanted.time ||
            (place.is_wait && place.time == profile->derived_time_range.start && place.time > wanted.time));
}

static bool is_after(SamplePlace a, SamplePlace b)
{
    return a.run != b.run ? a.run > b.run : a.time != b.time ? a.time > b.time : a.number > b.number;
}

/* It opens at the sample that it was left at, or else at the next. */
static void open_samples(View *view)
{
    SamplesView *self = (SamplesView *)view;
    const SamplePlace left = self->state.sample;
    size_t start = SIZE_MAX, later = SIZE_MAX;
    foreach_passing (at, view->result) {
        if (!self->state.has_sample
                ? start == SIZE_MAX && at.sample.stack == view->selection.stack
                : is_at_place(view->profile, &at, left) && (start == SIZE_MAX || at.number == left.number))
            start = self->samples.count;
        if (self->state.has_sample && later == SIZE_MAX && is_after(place_of(view->profile, &at), left))
            later = self->samples.count;
        vec_push(&self->samples, at.number);
    }
    view->list.count = self->samples.count;
    if (self->state.is_by_weight) {
        const uint32_t number = self->state.has_sample && start != SIZE_MAX ? self->samples.items[start] : NONE;
        put_heaviest_first(self);
        start = row_of_sample(self, number);
    }
    list_jump(&view->list, start != SIZE_MAX ? start : later != SIZE_MAX ? later : 0);
}

static void close_samples(View *view)
{
    vec_free(&((SamplesView *)view)->samples);
}

/* They take the place of the leaf, which is the same in all samples of a tracepoint. */
static bool shows_fields(const View *view)
{
    const Format *format = event_format(view->profile, view->result->filter.event);
    return format && format->count;
}

static bool add_fields(const Profile *profile, const Sample *sample, Buffer *text)
{
    const RawData *data = sample_raw_data(profile, sample);
    if (data)
        format_add_values(&profile->formats.items[data->format], data, text);
    return text->count;
}

static bool details(const View *view, Buffer *text)
{
    if (view->list.count) {
        const PassingSamples at = sample_at((const SamplesView *)view, view->list.cursor);
        add_fields(view->profile, &at.sample, text);
    }
    return shows_fields(view);
}

static bool shows_period(const View *view, const Pen *pen)
{
    return pen->end >= (shows_fields(view) ? ROOMY : NARROW);
}

static void draw_heading(View *view, Pen *pen)
{
    pen_text(pen, STYLE_HEADING, pen->end >= NARROW ? "   Seconds CPU " : "   Seconds ");
    if (shows_period(view, pen))
        pen_printf(pen, STYLE_HEADING, "%9s ",
                   view->result->query.weight               ? "Weight"
                   : result_event(view->result)->derivation ? "Time"
                                                            : "Period");
    if (pen->end >= NARROW)
        pen_printf(pen, STYLE_HEADING, "%-*s ", THREAD_WIDTH, "Thread");
    AUTO_FREE char *title = xprintf("%s%s", shows_fields(view) ? "Fields" : "Sampled in",
                                    !((SamplesView *)view)->state.is_by_weight ? ""
                                    : result_event(view->result)->derivation   ? ", longest first"
                                                                               : ", heaviest first");
    draw_title(pen, title);
}

/* A number that the edge cuts must not pass for a smaller one. */
static void draw_fields(Pen *pen, Style style, const char *text)
{
    enum { MARK_WIDTH = 2 };
    int mark = text_width(text) - pen->skip > pen_room(pen) ? MIN(pen_room(pen), MARK_WIDTH) : 0;
    pen->end -= mark;
    pen_text(pen, style, text);
    pen->end += mark;
    pen->skip = 0;
    pen_repeat(pen, style, ".", mark);
}

static void draw_row(View *view, size_t row, Pen *pen)
{
    const App *app = view->app;
    const PassingSamples at = sample_at((SamplesView *)view, row);
    const Sample *sample = &at.sample;
    const Thread *thread = &view->profile->threads.items[sample->thread];
    const Path *path = &view->result->paths.items[at.path];
    const uint32_t leaf = path->leaf_frame;
    AUTO_BUFFER text = {0};
    Range time_range = result_time_range(view->result);
    pen_printf(pen, STYLE_TEXT, "%10.6f ",
               seconds_from_first_sample(view->profile, CLAMP(sample->time, time_range.start, time_range.end)));
    if (pen->end >= NARROW) {
        pen_printf(pen, STYLE_TEXT, sample->cpu == NO_CPU ? "    " : "%3d ", sample->cpu);
        if (result_event(view->result)->derivation)
            add_weight((double)sample->weight, view->result->series.items->unit, &text);
        else
            buffer_add_decimal(&text, sample->weight, 0);
        if (shows_period(view, pen))
            pen_printf(pen, STYLE_TEXT, "%9s ", buffer_string(&text));
        text.count = 0;
        add_thread_title(view->profile, thread, &text);
        pen_field(pen, STYLE_TEXT, buffer_string(&text), THREAD_WIDTH);
        pen_text(pen, STYLE_TEXT, " ");
    }
    text.count = 0;
    if (view->result->series.has_states)
        pen_printf(pen, STYLE_TEXT, "%-9s ", state_names[sample_state(sample)]);
    pen->skip = view->list.shift;
    if (add_fields(view->profile, sample, &text)) {
        draw_fields(pen, view_row_style(view, row, STYLE_TEXT), buffer_string(&text));
        return;
    }
    const FrameMarks marks = frame_marks(view->profile, leaf);
    add_frame_marks(marks, &text);
    buffer_add(&text, frame_name(view->result, leaf, app->shows_full_names));
    draw_name(pen, view_row_style(view, row, frame_style(view->profile, leaf, marks)), buffer_string(&text),
              stack_end_is_truncated(path->end), pen_room(pen));
}

static void moved(View *view)
{
    SamplesView *self = (SamplesView *)view;
    const PassingSamples at = sample_at(self, view->list.cursor);
    Selection leaf = selection_at(view->result, path_leaf(&view->result->paths, at.path));
    view->selection.root = leaf.root;
    /* A frame that the query has folded away would be found on another stack. */
    PathFrame selected;
    bool is_selected = at.sample.stack == view->selection.stack &&
                       selection_find(&view->selection, view->result, &selected) && selected.path == at.path;
    view_select(view, is_selected ? view->selection : leaf);
    self->state.has_sample = true;
    self->state.sample = place_of(view->profile, &at);
    view->pointed.thread = at.sample.thread;
}

/* Whoever sorts by weight wants the heaviest. Back in the order of time, the cursor shows what came around it. */
static bool act(View *view, Action action)
{
    if (action != ACTION_SORT)
        return false;
    STATE_OF(SamplesView) state = ((SamplesView *)view)->state;
    state.is_by_weight = !state.is_by_weight;
    state.has_sample &= !state.is_by_weight;
    Bookmark bookmark = bookmark_of(view);
    bookmark_set_state(&bookmark, &state);
    app_show(view->app, &view->result->query, bookmark);
    return true;
}

static bool fields_match(const Profile *profile, const Sample *sample, Pattern *pattern, bool *was_searched)
{
    uint32_t number = sample->raw_data;
    AUTO_BUFFER text = {0};
    if (was_searched[number])
        return false;
    was_searched[number] = true;
    return add_fields(profile, sample, &text) && pattern_matches(pattern, buffer_string(&text));
}

static bool find(View *view, const RowSearch *search)
{
    const Result *result = view->result;
    AUTO_FREE bool *matches = keys_matching(result, search->pattern);
    AUTO_FREE bool *was_searched = xcalloc(result->paths.count, sizeof(bool));
    AUTO_FREE bool *fields_were_searched = xcalloc(1 + view->profile->raw_data.count, sizeof(bool));
    List *list = &view->list;
    for (size_t tried = 1; tried <= list->count && !result_is_cancelled(result); tried++) {
        size_t row = (list->cursor + (search->forward ? tried : list->count - tried)) % list->count;
        const PassingSamples at = sample_at((SamplesView *)view, row);
        if (fields_match(view->profile, &at.sample, search->pattern, fields_were_searched)) {
            list_jump(list, row);
            moved(view);
            return true;
        }
        const uint32_t path = at.path;
        if (was_searched[path])
            continue;
        foreach_frame_from (frame, path_leaf(&result->paths, path), TOWARDS_CALLERS, &result->paths) {
            if (matches[key_at(result, frame)]) {
                list_jump(list, row);
                view_select(view, selection_at(result, frame));
                moved(view);
                return true;
            }
        }
        was_searched[path] = true;
    }
    return false;
}

/* The selection may be any frame of the sample's stack. */
static void resume(View *view, const View *old)
{
    const PassingSamples at = sample_at((SamplesView *)view, view->list.cursor);
    PathFrame selected;
    if (!is_at_place(view->profile, &at, ((const SamplesView *)old)->state.sample) ||
        !selection_find(&old->selection, old->result, &selected))
        return;
    PathFrames frames = {0};
    path_list(&old->result->paths, selected.path, &frames);
    size_t depth = path_frames_find(&frames, selected.position);
    path_list(&view->result->paths, at.path, &frames);
    view_select(view, selection_at(view->result, frames.items[MIN(depth, frames.count - 1)]));
    vec_free(&frames);
}

const ViewType samples_view = {
    .name = "samples",
    .key = ACTION_VIEW_SAMPLES,
    VIEW_WITH_STATE(SamplesView),
    .panes = PANES_STACK,
    .hints = {{ACTION_NEXT_PANE, "into the stack"},
              {ACTION_SORT, "sort"},
              {ACTION_FIND, "find"},
              {ACTION_THIS_THREAD, "this thread"},
              {ACTION_VIEW_SOURCE, "source"},
              {ACTION_ORDER, "order"}},
    .shows = RUN_SINGLE_SAMPLES,
    .open = open_samples,
    .close = close_samples,
    .draw_heading = draw_heading,
    .draw_row = draw_row,
    .act = act,
    .moved = moved,
    .details = details,
    .find = find,
    .resume = resume,
};
