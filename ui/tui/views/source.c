/* A source file with cost per line. A line that calls inlined code opens to that code's own lines, which open in turn.
 */
#include "model/query/keys.h"
#include "ui/text/source_rows.h"
#include "ui/tui/rows.h"
#include "ui/tui/source_pane.h"
#include "ui/tui/views/hot_rows.h"

enum { ROOM_FOR_TABS = 120 };

typedef struct {
    View view;
    struct {
        bool has_line;
        SourceLine line; /* of the file, at or above the cursor */
        uint32_t frame;  /* that it was opened at, or NONE */
    } state;
    SourceRows file;
    bool has_wide_indents;
} SourceView;

static const SourceEntry *entry_of(const SourceView *self)
{
    return source_get(&self->view.result->analysis->sources, self->state.line.source);
}

static void list_rows(SourceView *self)
{
    source_rows_list(&self->file);
    self->view.list.count = self->file.rows.count;
}

/* As tabs make them. */
static bool has_wide_indents(const SourceText *text)
{
    enum { TAB = 8, LINES_LOOKED_AT = 2000 };
    size_t indented = 0, wide = 0;
    for (uint32_t line = 1; line <= MIN(text->starts.count, LINES_LOOKED_AT); line++) {
        size_t indent = strspn(source_text_line(text, line), " ");
        indented += indent > 1;
        wide += indent >= TAB;
    }
    return wide && wide * 10 >= indented * 9;
}

static void open_source(View *view)
{
    SourceView *self = (SourceView *)view;
    if (!self->state.has_line) {
        self->state.has_line = true;
        bool is_line_0 =
            view->pointed.line.source != NONE && !view->pointed.line.number && view->result == view->app->result;
        uint32_t caller = is_line_0 ? caller_with_source(view->app, &view->selection) : NONE;
        view->pointed = caller == NONE ? view->pointed : pointed_at_frame(view->profile, caller);
        if (view->pointed.frame != NONE &&
            source_line_equal(view->pointed.line, frame_line(view->profile, view->pointed.frame)))
            view->pointed = pointed_at_frame(view->profile, frame_in_first_version(view->result, view->pointed.frame));
        self->state.line = view->pointed.line;
        self->state.frame = view->pointed.frame == NONE || frame_is_made_up(view->result, view->pointed.frame)
                                ? NONE
                                : view->pointed.frame;
    }
    if (self->state.line.source == NONE)
        return;
    source_rows_init(&self->file, view->result, self->state.line.source);
    self->has_wide_indents = has_wide_indents(&entry_of(self)->text);
    view->list.count = self->file.rows.count;
    list_jump(&view->list, source_row_of_line(&self->file, self->state.line.number));
}

static void close_source(View *view)
{
    source_rows_free(&((SourceView *)view)->file);
}

static void draw_heading(View *view, Pen *pen)
{
    const SourceView *self = (SourceView *)view;
    if (self->state.line.source == NONE) {
        AUTO_FREE char *reason = self->state.frame == NONE ? NULL
                                                           : xprintf("No source line is known for this code: %s.",
                                                                     why_no_line(view->profile, self->state.frame));
        draw_title(pen, reason ? reason : "No function is selected.");
        return;
    }
    const SourceEntry *entry = entry_of(self);
    AUTO_BUFFER warning = {0};
    buffer_add(&warning, "! ");
    add_source_warning(entry, &warning);
    draw_column_headings(pen, &view->columns);
    pen_text(pen, STYLE_HEADING, " Line   ");
    if (entry->status != SOURCE_FOUND || entry->doubt)
        pen_field(pen, STYLE_WARNING, buffer_string(&warning), pen_room(pen));
    else
        draw_title(pen, entry->source.shown_path);
}

static void draw_row(View *view, size_t index, Pen *pen)
{
    const SourceView *self = (SourceView *)view;
    const SourceRow *row = &self->file.rows.items[index];
    SourceRowText parts;
    source_row_text(&self->file, row, view->app->shows_full_names, &parts);
    draw_line_cost(pen, view, source_row_cost(&self->file, row));
    pen_text(pen, view_row_style(view, index, STYLE_TEXT), buffer_string(&parts.number));
    pen_text(pen, STYLE_TEXT, buffer_string(&parts.margin));
    pen->skip = view->list.shift;
    pen_text(pen, row->depth ? view_row_style(view, index, STYLE_INLINE) : STYLE_TEXT, buffer_string(&parts.function));
    pen_text(pen, STYLE_WHERE, buffer_string(&parts.where));
    bool narrows_indent = self->has_wide_indents && view->app->width < ROOM_FOR_TABS;
    pen_text(pen, STYLE_TEXT, parts.text + (narrows_indent ? strspn(parts.text, " ") * 3 / 4 : 0));
    source_row_text_free(&parts);
}

static void moved(View *view)
{
    SourceView *self = (SourceView *)view;
    const SourceRow *row = &self->file.rows.items[view->list.cursor];
    SourceLine line = source_row_line(&self->file, row);
    if (row->cost != NONE &&
        (view->pointed.frame == NONE || !source_line_equal(frame_line(view->profile, view->pointed.frame), line)))
        view->pointed = pointed_at_frame(view->profile, source_row_cost(&self->file, row)->frame);
    view->pointed.line = line;
    self->state.line.number = row->number;
}

static void set_all_below(SourceView *self, uint32_t top, bool is_open)
{
    IndexVec pending = {0};
    vec_push(&pending, top);
    while (pending.count) {
        uint32_t line = pending.items[--pending.count];
        self->file.is_open[line] = is_open;
        for (uint32_t i = 0; i < self->file.costs.lines.items[line].inlined_count; i++)
            vec_push(&pending, self->file.costs.lines.items[line].first_inlined + i);
    }
    vec_free(&pending);
}

static uint32_t function_of(const Profile *profile, uint32_t frame)
{
    return frame == NONE ? NONE
                         : frame_at(profile, MIN(frame, location_host_frame(frame_location(profile, frame))))->function;
}

/* In the function at hand a call counts with all that it calls. Elsewhere in the file that would only find wrappers. */
static uint64_t heat(const View *view, size_t index)
{
    const SourceView *self = (const SourceView *)view;
    const SourceRow *row = &self->file.rows.items[index];
    const LineCost *cost = source_row_cost(&self->file, row);
    if (!cost)
        return 0;
    bool is_at_hand = (row->depth && row->cost >= self->file.costs.outer_count) ||
                      function_of(view->profile, cost->frame) == function_of(view->profile, self->state.frame);
    return cost_size(&view->result->series,
                     is_at_hand && !(cost->inlined_count && self->file.is_open[row->cost]) ? cost->total : cost->self);
}

static bool act(View *view, Action action)
{
    SourceView *self = (SourceView *)view;
    if (!view->list.count || hot_rows_act(view, action, heat))
        return view->list.count;
    List *list = &view->list;
    const SourceRow row = self->file.rows.items[list->cursor];
    bool can_open = row.cost != NONE && source_row_cost(&self->file, &row)->inlined_count,
         is_open = can_open && self->file.is_open[row.cost];
    bool opens_all = action == ACTION_ENTER || action == ACTION_OPEN_ENTRY;
    bool toggles = opens_all || action == ACTION_OPEN_LEVEL || action == ACTION_EXPAND_INLINES;
    size_t line = list->cursor - MIN(list->top, list->cursor);
    if (action == ACTION_OPEN_ALL || action == ACTION_CLOSE_ALL) {
        memset(self->file.is_open, action == ACTION_OPEN_ALL, self->file.costs.lines.count);
        list_rows(self);
        list->cursor = source_row_of_line(&self->file, row.number);
        list->top = list->cursor - MIN(list->cursor, line);
    } else if (action == ACTION_LEFT && !is_open) {
        while (row.depth && self->file.rows.items[list->cursor].depth >= row.depth)
            list->cursor--;
    } else if (!toggles && action != ACTION_LEFT && action != ACTION_RIGHT) {
        return false;
    } else if (can_open && !(is_open && action == ACTION_RIGHT)) {
        set_all_below(self, row.cost, opens_all && !is_open);
        self->file.is_open[row.cost] = !is_open;
        list_rows(self);
    }
    moved(view);
    return true;
}

static uint32_t subject(const View *view)
{
    return ((const SourceView *)view)->state.frame;
}

static void renumber(void *bytes, const Counterparts *counterparts)
{
    STATE_OF(SourceView) *state = bytes;
    if (!state->has_line)
        return;
    state->line = counterpart_line(counterparts, state->line);
    state->frame = counterpart_frame(counterparts, state->frame);
}

/* For each line with a cost, a hash of the lines and functions that lead to it. */
static uint64_t *line_identities(const SourceRows *file)
{
    const Profile *profile = file->result->profile;
    uint64_t *identities = xcalloc(file->costs.lines.count, sizeof *identities);
    for (size_t i = 0; i < file->costs.lines.count; i++) {
        const LineCost *cost = &file->costs.lines.items[i];
        uint64_t function =
            i < file->costs.outer_count ? 0 : function_identity(profile, frame_at(profile, cost->frame)->function);
        identities[i] = hash_mix(identities[i] * 3 + function + frame_line(profile, cost->frame).number);
        for (uint32_t inner = 0; inner < cost->inlined_count; inner++)
            identities[cost->first_inlined + inner] = identities[i];
    }
    return identities;
}

static void resume(View *view, const View *old_view)
{
    SourceRows *file = &((SourceView *)view)->file;
    const SourceRows *old = &((const SourceView *)old_view)->file;
    AUTO_FREE uint64_t *before = line_identities(old), *now = line_identities(file);
    Map open = {0};
    for (size_t i = 0; i < old->costs.lines.count; i++)
        if (old->is_open[i])
            map_set(&open, before[i], 0, true);
    for (size_t i = 0; i < file->costs.lines.count; i++)
        file->is_open[i] = map_get(&open, now[i], 0) != NONE;
    map_free(&open);
    source_rows_list(file);
    const SourceRow *cursor = &old->rows.items[old_view->list.cursor];
    view->list.count = file->rows.count;
    view->list.cursor = source_row_of_line(file, cursor->number);
    vec_foreach (row, &file->rows)
        if (cursor->depth && row->depth && now[row->cost] == before[cursor->cost])
            view->list.cursor = (size_t)(row - file->rows.items);
    view_cursor_moved(view);
}

const ViewType source_view = {
    .name = "source",
    .key = ACTION_VIEW_SOURCE,
    VIEW_WITH_STATE(SourceView),
    .is_aside = true,
    .outlasts_filters = true,
    .hints = {{ACTION_ENTER, "inlined code"},
              {ACTION_NEXT_HOT, "next hot"},
              {ACTION_VIEW_ASSEMBLY, "assembly"},
              {ACTION_EDIT, "edit"},
              {ACTION_FIND, "find"}},
    .open = open_source,
    .close = close_source,
    .columns = view_columns_of_code,
    .draw_heading = draw_heading,
    .draw_row = draw_row,
    .act = act,
    .moved = moved,
    .subject = subject,
    .renumber = renumber,
    .resume = resume,
};
