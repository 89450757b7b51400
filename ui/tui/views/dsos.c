/* The DSOs with their cost and the state of their symbols, for choosing among them. The spot's anchor is a DSO. */
#include "model/query/dso_costs.h"
#include "ui/tui/app.h"

enum { STATE_WIDTH = 14, NARROW = 50, ROOM_FOR_PATHS = 70 };

typedef struct {
    View view;
    Result *unchosen; /* without the filter that this view sets */
    DsoCosts rows;
    int name_width;
} Dsos;

static void open_dsos(View *view)
{
    Dsos *self = (Dsos *)view;
    App *app = view->app;
    Query query = *app_query(app);
    query.dso = query.dsos = NULL;
    self->unchosen = result_new(app->profile, &query, &(Error){0});
    dso_costs(self->unchosen, &self->rows);
    view->list.count = self->rows.count;
    for (size_t i = 0; i < self->rows.count; i++) {
        self->name_width = MAX(self->name_width, text_width(app->profile->dsos.items[self->rows.items[i].dso].name));
        if (self->rows.items[i].dso == (app->spot.anchor == NONE ? app->pointed.dso : app->spot.anchor))
            list_jump(&view->list, i);
    }
}

static void close_dsos(View *view)
{
    result_free(((Dsos *)view)->unchosen);
    vec_free(&((Dsos *)view)->rows);
}

static int name_width(const Dsos *self, const Pen *pen)
{
    return pen->end < NARROW ? pen_room(pen) : CLAMP(self->name_width, 3, pen->end / 3) + 2;
}

static void draw_heading(View *view, Pen *pen)
{
    draw_self_and_total_headings(pen, ((Dsos *)view)->unchosen);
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
    if (dso->kind == DSO_UNKNOWN)
        return "no mapping";
    if (dso->status != DSO_FOUND)
        return failures[dso->status];
    return dso->flaw                 ? "! bad debug"
           : dso->has_dwarf          ? "names, lines"
           : !cost->has_unnamed_code ? "names"
           : cost->has_named_code    ? "some names"
                                     : "stripped";
}

static bool is_chosen(const App *app, uint32_t dso)
{
    const Filter *filter = &app->result->filter;
    return filter->has_dso_filter && filter->dso_matches[dso] != filter->is_negated;
}

static void draw_row(View *view, size_t row, Pen *pen)
{
    Dsos *self = (Dsos *)view;
    const DsoCost *cost = &self->rows.items[row];
    const Dso *dso = &view->app->profile->dsos.items[cost->dso];
    const char *state = state_of(dso, cost);
    draw_self_and_total(pen, self->unchosen, &cost->self, &cost->total);
    pen_text(pen, STYLE_TEXT, is_chosen(view->app, cost->dso) ? "* " : "  ");
    pen_field(pen, view_row_style(view, row, dso_is_kernel(dso) ? STYLE_KERNEL : STYLE_TEXT), dso->name,
              name_width(self, pen) - 1);
    pen_text(pen, STYLE_TEXT, " ");
    pen_field(pen, *state == '!' ? STYLE_WARNING : STYLE_TEXT, state, STATE_WIDTH);
    pen->skip = view->list.shift;
    pen_field(pen, STYLE_WHERE, pen->end < ROOM_FOR_PATHS ? "" : dso->path, pen_room(pen));
}

static void moved(View *view)
{
    App *app = view->app;
    app_point_at_frame(app, NONE);
    app->pointed.dso = app->spot.anchor = ((Dsos *)view)->rows.items[view->list.cursor].dso;
}

/* A pattern can hold any name, where a list could not hold one with a comma. */
static void add_alternative(Buffer *pattern, const Profile *profile, const Dso *dso)
{
    const char *name = dso->name;
    vec_foreach (other, &profile->dsos)
        name = other->name == dso->name && other->path != dso->path ? dso->path : name;
    buffer_add(pattern, pattern->count ? "|" : "^(");
    for (; *name; name++)
        buffer_printf(pattern, strchr("\\^$.|?*+()[]{}", *name) ? "\\%c" : "%c", *name);
}

static bool act(View *view, Action action)
{
    App *app = view->app;
    if (action != ACTION_ENTER || !view->list.count)
        return false;
    AUTO_BUFFER pattern = {0};
    const Dso *only = NULL;
    size_t count = 0;
    for (uint32_t i = 0; i < app->profile->dsos.count; i++) {
        const Dso *dso = &app->profile->dsos.items[i], *toggled = &app->profile->dsos.items[app->spot.anchor];
        if (dso->name == toggled->name && dso->path == toggled->path ? !is_chosen(app, app->spot.anchor)
                                                                     : is_chosen(app, i)) {
            add_alternative(&pattern, app->profile, only = dso);
            count++;
        }
    }
    buffer_add(&pattern, count ? ")$" : "");
    Query query = *app_query(app);
    query.dso = count == 1 && only->kind == DSO_UNKNOWN ? only->name : app_keep(app, buffer_string(&pattern));
    query.dsos = NULL;
    app_set_query(app, &query);
    return true;
}

const ViewType dsos_view = {
    .key = ACTION_VIEW_DSOS,
    .size = sizeof(Dsos),
    .outlasts_filters = true,
    .hints = {{ACTION_ENTER, "choose"},
              {ACTION_THIS_DSO, "only this"},
              {ACTION_DSO_PATTERN, "pattern"},
              {ACTION_CLEAR_FILTERS, "clear"},
              {ACTION_VIEW_INFO, "why missing"}},
    .open = open_dsos,
    .close = close_dsos,
    .draw_heading = draw_heading,
    .draw_row = draw_row,
    .act = act,
    .moved = moved,
};
