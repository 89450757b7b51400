/* The DSOs with their cost and the state of their symbols, for choosing among them. */
#include "model/query/answer.h"
#include "model/query/totals/dso_costs.h"
#include "ui/tui/rows.h"

enum { STATE_WIDTH = 14, NARROW = 50, ROOM_FOR_PATHS = 70 };

typedef struct {
    View view;
    struct {
        bool has_dso;
        uint32_t dso; /* under the cursor */
    } state;
    const Result *unchosen; /* without the filter that this view sets */
    DsoCosts costs;
    int name_width;
} Dsos;

static void open_dsos(View *view)
{
    Dsos *self = (Dsos *)view;
    Query query = view->result->query;
    query.dso = query.dsos = NULL;
    self->unchosen = result_widened(view->result, &query);
    if (!self->unchosen)
        return;
    dso_costs(self->unchosen, &self->costs);
    for (size_t i = self->costs.dsos.count; i--;)
        if (self->unchosen->profile->dsos.items[self->costs.dsos.items[i].dso].is_made_up)
            vec_remove(&self->costs.dsos, i);
    view->list.count = self->costs.dsos.count;
    for (size_t i = 0; i < view->list.count; i++) {
        uint32_t dso = self->costs.dsos.items[i].dso;
        self->name_width = MAX(self->name_width, text_width(view->profile->dsos.items[dso].name));
        if (dso == (self->state.has_dso ? self->state.dso : view->pointed.dso))
            list_jump(&view->list, i);
    }
}

static void close_dsos(View *view)
{
    Dsos *self = (Dsos *)view;
    result_free(self->unchosen);
    dso_costs_free(&self->costs);
}

static int name_width(const Dsos *self, const Pen *pen)
{
    return pen->end < NARROW ? pen_room(pen) : CLAMP(self->name_width, 3, pen->end / 3) + 2;
}

static Columns columns(const View *view, int width)
{
    return columns_of_lines(((const Dsos *)view)->unchosen, OF_SELF, width);
}

static void draw_heading(View *view, Pen *pen)
{
    draw_column_headings(pen, &view->columns);
    pen_text(pen, STYLE_HEADING, "  ");
    pen_printf(pen, STYLE_HEADING, "%-*s%-*s", name_width((Dsos *)view, pen), "DSO", STATE_WIDTH, "Symbols");
    draw_title(pen, pen->end < ROOM_FOR_PATHS ? "" : "Path");
}

static const char *state_of(const Dso *dso, const DsoCost *cost)
{
    static const char *const failures[] = {[DSO_MISSING] = "! missing",
                                           [DSO_MISMATCHED] = "! other build",
                                           [DSO_REFUSED] = "! unusable",
                                           [DSO_UNVERIFIED] = "! unverified"};
    if (dso_is_unmapped(dso))
        return "no mapping";
    if (dso->status != DSO_FOUND)
        return failures[dso->status];
    return dso->flaw                 ? "! bad debug"
           : dso->has_dwarf          ? "names, lines"
           : !cost->has_unnamed_code ? "names"
           : cost->has_named_code    ? "some names"
                                     : "stripped";
}

static bool is_chosen(const View *view, uint32_t dso)
{
    const Filter *filter = &view->result->filter;
    return filter->has_dso_filter && filter->dso_matches[dso] != filter->is_negated;
}

static void draw_row(View *view, size_t row, Pen *pen)
{
    Dsos *self = (Dsos *)view;
    const DsoCost *cost = &self->costs.dsos.items[row];
    const Dso *dso = &view->profile->dsos.items[cost->dso];
    const char *state = state_of(dso, cost);
    draw_cells(pen, &view->columns, &(RowCosts){{cost->self, cost->total, cost->self}, result_whole(self->unchosen)});
    pen_text(pen, STYLE_TEXT, is_chosen(view, cost->dso) ? "* " : "  ");
    pen_field(pen, view_row_style(view, row, dso_is_kernel(dso) ? STYLE_KERNEL : STYLE_TEXT), dso->name,
              name_width(self, pen) - 1);
    pen_text(pen, STYLE_TEXT, " ");
    pen_field(pen, *state == '!' ? STYLE_WARNING : STYLE_TEXT, state, STATE_WIDTH);
    pen->skip = view->list.shift;
    pen_field(pen, STYLE_WHERE, pen->end < ROOM_FOR_PATHS ? "" : dso->path, pen_room(pen));
}

static void moved(View *view)
{
    Dsos *self = (Dsos *)view;
    view->pointed = pointed_at_frame(view->profile, NONE);
    view->pointed.dso = self->state.dso = self->costs.dsos.items[view->list.cursor].dso;
    self->state.has_dso = true;
}

/* A pattern can hold any name, where a list could not hold one with a comma. */
static void add_alternative(Buffer *pattern, const Map *paths_of_names, const Dso *dso)
{
    const char *name = map_get(paths_of_names, (uintptr_t)dso->name, 0) > 1 ? dso->path : dso->name;
    buffer_add(pattern, pattern->count ? "|" : "^(");
    for (; *name; name++)
        buffer_printf(pattern, strchr("\\^$.|?*+()[]{}", *name) ? "\\%c" : "%c", *name);
}

/* For each name, how many paths have it. */
static Map count_paths_of_names(const Profile *profile)
{
    Map counts = {0}, seen = {0};
    vec_foreach (dso, &profile->dsos) {
        uint32_t fresh = (uint32_t)seen.count;
        if (map_intern(&seen, (uintptr_t)dso->path, 0, fresh) == fresh ||
            map_get(&counts, (uintptr_t)dso->name, 0) == NONE)
            map_set(&counts, (uintptr_t)dso->name, 0, map_intern(&counts, (uintptr_t)dso->name, 0, 0) + 1);
    }
    map_free(&seen);
    return counts;
}

static bool act(View *view, Action action)
{
    App *app = view->app;
    if (action != ACTION_ENTER || !view->list.count)
        return false;
    AUTO_BUFFER pattern = {0};
    const Dso *only = NULL;
    size_t count = 0;
    Map paths_of_names = count_paths_of_names(app->analysis->profile);
    for (uint32_t i = 0; i < app->analysis->profile->dsos.count; i++) {
        const Dso *dso = &view->profile->dsos.items[i],
                  *toggled = &view->profile->dsos.items[((Dsos *)view)->state.dso];
        if (dso->name == toggled->name && dso->path == toggled->path ? !is_chosen(view, ((Dsos *)view)->state.dso)
                                                                     : is_chosen(view, i)) {
            add_alternative(&pattern, &paths_of_names, only = dso);
            count += !dso_is_unmapped(dso) || dso->family == i;
        }
    }
    map_free(&paths_of_names);
    buffer_add(&pattern, count ? ")$" : "");
    Query query = view->result->query;
    query.dso = count == 1 && dso_is_unmapped(only) ? only->name : app_keep(app, buffer_string(&pattern));
    query.dsos = NULL;
    app_set_query(app, &query);
    return true;
}

static void renumber(void *bytes, const Counterparts *counterparts)
{
    STATE_OF(Dsos) *state = bytes;
    state->dso = counterpart_dso(counterparts, state->dso);
    state->has_dso &= state->dso != NONE;
}

const ViewType dsos_view = {
    .name = "dsos",
    .key = ACTION_VIEW_DSOS,
    VIEW_WITH_STATE(Dsos),
    .outlasts_filters = true,
    .hints = {{ACTION_ENTER, "choose"},
              {ACTION_THIS_DSO, "only this"},
              {ACTION_DSO_PATTERN, "pattern"},
              {ACTION_CLEAR_FILTERS, "clear"},
              {ACTION_VIEW_INFO, "why missing"}},
    .shows = RUN_DSOS,
    .open = open_dsos,
    .close = close_dsos,
    .columns = columns,
    .draw_heading = draw_heading,
    .draw_row = draw_row,
    .act = act,
    .moved = moved,
    .renumber = renumber,
};
