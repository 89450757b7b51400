/* A source file with cost per line. A line that calls inlined code opens to that code's own lines, which open in turn.
 */
#include "base/file.h"
#include "model/code/sources.h"
#include "model/query/lines.h"
#include "ui/text/words.h"
#include "ui/tui/panes.h"
#include "ui/tui/views/hot_rows.h"

#include <inttypes.h>

typedef struct {
    uint32_t source, line;
    uint32_t depth; /* 0 for the file's own lines */
    uint32_t group; /* the frames that its cost comes from */
    LineCost cost;  /* its frame is NONE if it has no cost */
    bool is_open;
} Row;

typedef struct {
    View view;
    uint32_t source, function;
    VEC(Row) rows;
    VEC(IndexVec) groups;
} SourceView;

/* Without the text, the lines that have cost are still worth listing. */
static void add_file(SourceView *self, const LineCosts *costs)
{
    Profile *profile = self->view.app->profile;
    uint32_t line = 1, last = (uint32_t)source_get(profile, self->source)->starts.count;
    for (size_t i = 0; i <= costs->count; i++) {
        uint32_t costly = i < costs->count ? frame_at(profile, costs->items[i].frame)->line : UINT32_MAX;
        for (; line < costly && line <= last; line++)
            vec_push(&self->rows, (Row){self->source, line, .cost.frame = NONE});
        if (i < costs->count)
            vec_push(&self->rows, (Row){self->source, costly, .cost = costs->items[i]});
        line += line == costly;
    }
}

static void open_source(View *view)
{
    SourceView *self = (SourceView *)view;
    const App *app = view->app;
    self->source = app->pointed.source;
    if (self->source == NONE)
        return;
    const Location *location = app->pointed.frame == NONE ? NULL : frame_location(app->profile, app->pointed.frame);
    self->function =
        location ? frame_at(app->profile, MIN(app->pointed.frame, location_host_frame(location)))->function : NONE;
    LineCosts costs = {0};
    vec_push(&self->groups, {0});
    frames_in_source(app->profile, self->source, self->groups.items);
    lines_of_frames(app->result, self->groups.items, false, &costs);
    add_file(self, &costs);
    vec_free(&costs);
    view->list.count = self->rows.count;
    list_jump(&view->list, MAX(vec_count_up_to(&self->rows, line, app->pointed.line), 1) - 1);
}

static void close_source(View *view)
{
    SourceView *self = (SourceView *)view;
    vec_foreach (group, &self->groups)
        vec_free(group);
    vec_free(&self->groups);
    vec_free(&self->rows);
}

static void draw_heading(View *view, Pen *pen)
{
    const SourceView *self = (SourceView *)view;
    App *app = view->app;
    if (self->source == NONE) {
        draw_title(pen, app->pointed.frame == NONE
                            ? "No function is selected."
                            : "No source line is known for this code: it has no debug information.");
        return;
    }
    const SourceText *text = source_get(app->profile, self->source);
    const char *doubt = source_doubt(app->profile, self->source),
               *path = app->profile->sources.items[self->source].path;
    AUTO_FREE char *title = !source_is_found(text) ? xprintf("! %s not found; see --source-map",
                                                             text->tried.count ? text->tried.items[0] : path)
                            : doubt                ? xprintf("! %s: %s", path_base(path), doubt)
                                                   : xstrdup(path);
    draw_self_and_total_headings(pen, app->result);
    pen_text(pen, STYLE_HEADING, " Line   ");
    if (*title == '!')
        pen_field(pen, STYLE_WARNING, title, pen_room(pen));
    else
        draw_title(pen, title);
}

static void draw_row(View *view, size_t index, Pen *pen)
{
    const Row *row = &((SourceView *)view)->rows.items[index];
    App *app = view->app;
    const char *text = row->source == NONE ? NULL : source_text_line(source_get(app->profile, row->source), row->line);
    draw_self_and_total(pen, app->result, &row->cost.self, &row->cost.total);
    if (!row->depth)
        pen_printf(pen, view_row_style(view, index, STYLE_TEXT), "%5" PRIu32, row->line);
    pen_repeat(pen, STYLE_TEXT, " ", row->depth ? 6 + 2 * (int)row->depth : 1);
    pen_text(pen, STYLE_TEXT, !row->cost.has_inlined_code ? "  " : row->is_open ? "- " : "+ ");
    pen->skip = view->list.shift;
    if (row->depth || (!text && row->cost.frame != NONE)) {
        pen_printf(pen, row->depth ? view_row_style(view, index, STYLE_INLINE) : STYLE_TEXT, "%s%s",
                   row->depth ? "~" : "in ", frame_name(app->result, row->cost.frame, app->shows_full_names));
        AUTO_BUFFER where = {0};
        add_where(app->profile, row->cost.frame, &where);
        pen_printf(pen, STYLE_WHERE, " %s  ", row->depth ? buffer_string(&where) : "");
        text = text ? text + strspn(text, " ") : NULL;
    }
    pen_text(pen, STYLE_TEXT, text ? text : "");
}

static void moved(View *view)
{
    const Row *row = &((SourceView *)view)->rows.items[view->list.cursor];
    App *app = view->app;
    const Frame *pointed = app->pointed.frame == NONE ? NULL : frame_at(app->profile, app->pointed.frame);
    if (row->cost.frame != NONE && (!pointed || pointed->source != row->source || pointed->line != row->line))
        app_point_at_frame(app, row->cost.frame);
    app->pointed.source = row->source;
    app->pointed.line = row->line;
}

static void close_row(SourceView *self, size_t index)
{
    Row *rows = self->rows.items;
    size_t end = index + 1;
    while (end < self->rows.count && rows[end].depth > rows[index].depth)
        end++;
    memmove(rows + index + 1, rows + end, (self->rows.count - end) * sizeof *rows);
    self->rows.count -= end - index - 1;
    rows[index].is_open = false;
}

static void open_row(SourceView *self, size_t index)
{
    const App *app = self->view.app;
    Row row = self->rows.items[index];
    if (row.is_open || !row.cost.has_inlined_code)
        return;
    IndexVec inner = {0};
    LineCosts costs = {0};
    frames_inlined_at(app->profile, &self->groups.items[row.group], row.source, row.line, &inner);
    lines_of_frames(app->result, &inner, false, &costs);
    vec_reserve(&self->rows, costs.count);
    Row *gap = self->rows.items + index + 1;
    memmove(gap + costs.count, gap, (self->rows.count - index - 1) * sizeof *gap);
    for (size_t i = 0; i < costs.count; i++) {
        const Frame *frame = frame_at(app->profile, costs.items[i].frame);
        gap[i] = (Row){frame->source, frame->line, row.depth + 1, vec_next_index(&self->groups), costs.items[i], false};
    }
    self->rows.count += costs.count;
    self->rows.items[index].is_open = true;
    vec_push(&self->groups, inner);
    vec_free(&costs);
}

/* Opens the rows from `first` up to `end`, and those that this brings in. */
static void open_rows(SourceView *self, size_t first, size_t end)
{
    for (size_t after = self->rows.count - end; first < self->rows.count - after; first++)
        open_row(self, first);
}

/* In the function at hand a call counts with all that it calls. Elsewhere in the file that would only find wrappers. */
static uint64_t heat(const View *view, size_t index)
{
    const SourceView *self = (const SourceView *)view;
    const Row *row = &self->rows.items[index];
    bool is_at_hand = row->depth || (row->cost.frame != NONE &&
                                     frame_at(view->app->profile, row->cost.frame)->function == self->function);
    return cost_size(is_at_hand && !row->is_open ? &row->cost.total : &row->cost.self);
}

static bool act(View *view, Action action)
{
    SourceView *self = (SourceView *)view;
    if (!view->list.count || hot_rows_act(view, action, heat))
        return view->list.count;
    size_t *cursor = &view->list.cursor;
    Row row = self->rows.items[*cursor];
    bool toggles = action == ACTION_ENTER || action == ACTION_OPEN_LEVEL || action == ACTION_EXPAND_INLINES ||
                   action == ACTION_OPEN_ENTRY;
    if (row.is_open && (toggles || action == ACTION_LEFT)) {
        close_row(self, *cursor);
    } else if (action == ACTION_OPEN_ENTRY || action == ACTION_ENTER) {
        open_rows(self, *cursor, *cursor + 1);
    } else if (toggles || action == ACTION_RIGHT) {
        open_row(self, *cursor);
    } else if (action == ACTION_LEFT) {
        while (row.depth && self->rows.items[*cursor].depth >= row.depth)
            --*cursor;
    } else if (action == ACTION_OPEN_ALL || action == ACTION_CLOSE_ALL) {
        while (self->rows.items[*cursor].depth)
            --*cursor;
        row = self->rows.items[*cursor];
        for (size_t i = 0; i < self->rows.count; i++) {
            *cursor = !self->rows.items[i].depth && self->rows.items[i].line == row.line ? i : *cursor;
            (action == ACTION_OPEN_ALL ? open_row : close_row)(self, i);
        }
    } else {
        return false;
    }
    view->list.count = self->rows.count;
    moved(view);
    return true;
}

const ViewType source_view = {
    .key = ACTION_VIEW_SOURCE,
    .size = sizeof(SourceView),
    .is_aside = true,
    .outlasts_filters = true,
    .hints = {{ACTION_ENTER, "inlined code"},
              {ACTION_NEXT_HOT, "next hot"},
              {ACTION_VIEW_ASSEMBLY, "assembly"},
              {ACTION_EDIT, "edit"},
              {ACTION_FIND, "find"}},
    .open = open_source,
    .close = close_source,
    .draw_heading = draw_heading,
    .draw_row = draw_row,
    .act = act,
    .moved = moved,
};
