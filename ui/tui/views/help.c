#include "ui/tui/views/help.h"

#include "base/text.h"
#include "ui/tui/obstacles.h"
#include "ui/tui/rows.h"

enum { MOST_ANSWERS = 4, MOST_KEYS = 3, QUESTION_WIDTH = 19, FIRST_KEY_WIDTH = 6, KEYS_WIDTH = 13, EVENT_WIDTH = 20 };

typedef struct {
    const char *text;
    uint32_t offer; /* NONE in a row that cannot be run */
    bool is_heading;
} HelpRow;

typedef struct {
    View view;
    struct {
        const ViewType *behind;
    } state;
    Catalogue catalogue;
    VEC(HelpRow) rows;
} HelpView;

/* With the marks, these fill the first page of a screen of 24 lines. */
static const struct {
    const char *question;
    Action answers[MOST_ANSWERS];
} questions[] = {
    {"Why is it slow?", {ACTION_ENTER, ACTION_ORDER, ACTION_VIEW_FLAME}},
    {"Which of my lines?", {ACTION_MY_CODE, ACTION_KERNEL, ACTION_VIEW_SOURCE}},
    {"Why does it wait?", {ACTION_NEXT_EVENT, ACTION_WAKERS}},
    {"Slow requests?", {ACTION_VIEW_SPANS}},
    {"When, and where?", {ACTION_VIEW_THREADS, ACTION_VIEW_CHART, ACTION_VIEW_HEATMAP}},
    {"What changed?", {ACTION_BIGGEST_CHANGES}},
    {"Names are missing", {ACTION_VIEW_INFO}},
    {"For a ticket", {ACTION_SAVE}},
    {"To go back", {ACTION_UNDO}},
    {"Anything else", {ACTION_OPTION}},
};

static const char *const marks[] = {
    "Self% is the cost in the function itself, and Tot% adds all that it calls.",
    "+ has more below   ~ inline   ^ left by a tail call   ! callers are missing",
    "? only inferred    Self* includes hidden frames   Tot>= is cut by max-stack",
};

static void add_text(HelpView *self, const char *text, bool is_heading)
{
    vec_push(&self->rows, (HelpRow){text, NONE, is_heading});
}

static void add_heading(HelpView *self, const char *text)
{
    add_text(self, "", false);
    add_text(self, arena_strdup(&self->catalogue.strings, text), true);
}

static void add_offer(HelpView *self, uint32_t offer, const char *lead, int lead_width, const char *keys, int width)
{
    AUTO_FREE char *text =
        xprintf("%-*s%-*s %s", lead_width, lead, width - 1, keys, self->catalogue.offers.items[offer].help);
    vec_push(&self->rows, (HelpRow){arena_strdup(&self->catalogue.strings, text), offer, false});
}

/* The question is NULL after the first page. */
static void add_action(HelpView *self, Action action, const char *question)
{
    AUTO_BUFFER keys = {0};
    config_add_keys(self->view.app->config, action, question ? 1 : MOST_KEYS, &keys);
    catalogue_add_action(&self->catalogue, self->view.app, action);
    add_offer(self, vec_next_index(&self->catalogue.offers) - 1, question ? question : "",
              question ? QUESTION_WIDTH : 2, keys.count ? buffer_string(&keys) : "(no key)",
              question ? FIRST_KEY_WIDTH : KEYS_WIDTH);
}

static void add_first_page(HelpView *self)
{
    for (size_t i = 0; i < ARRAY_LENGTH(questions); i++)
        for (size_t answer = 0; answer < MOST_ANSWERS && questions[i].answers[answer]; answer++)
            add_action(self, questions[i].answers[answer], answer ? "" : questions[i].question);
    for (size_t i = 0; i < ARRAY_LENGTH(marks); i++)
        add_text(self, marks[i], false);
}

static bool is_hinted(const ViewType *type, Action action)
{
    for (const Hint *hint = type->hints; hint < type->hints + MOST_HINTS && hint->text; hint++)
        if (hint->action == action)
            return true;
    return false;
}

typedef enum { OF_THIS_VIEW, OF_ANY_VIEW, OF_OTHER_VIEWS } HelpScope;

static HelpScope scope_of(const ActionInfo *info, const ViewType *type)
{
    return !action_works_in(info, type)                   ? OF_OTHER_VIEWS
           : info->views || is_hinted(type, info->action) ? OF_THIS_VIEW
                                                          : OF_ANY_VIEW;
}

static void add_actions(HelpView *self, const ViewType *type, HelpScope scope)
{
    const char *heading = NULL;
    for (const ActionInfo *info = action_table; info < action_table + action_table_length; info++) {
        if (!info->action) {
            heading = scope == OF_ANY_VIEW ? info->help : NULL;
        } else if (scope_of(info, type) == scope) {
            if (heading)
                add_heading(self, heading);
            heading = NULL;
            add_action(self, info->action, NULL);
        }
    }
}

static void add_events(HelpView *self)
{
    uint32_t first = vec_next_index(&self->catalogue.offers);
    catalogue_add_events(&self->catalogue, self->view.app);
    for (uint32_t i = first; i < self->catalogue.offers.count; i++) {
        const Offer *offer = &self->catalogue.offers.items[i];
        if (i == first || (offer->obstacle && !offer[-1].obstacle))
            add_heading(self, offer->obstacle ? "Events that are not in this recording; Enter says how to get them"
                                              : "Events in this recording");
        add_offer(self, i, "", 2, offer->line + strlen("event "), EVENT_WIDTH);
    }
}

static void open_help(View *view)
{
    HelpView *self = (HelpView *)view;
    self->state.behind = self->state.behind ? self->state.behind : view_behind_help(view->app);
    const ViewType *type = self->state.behind;
    AUTO_FREE char *heading = xprintf("In this view (%s)", type->name);
    add_first_page(self);
    add_heading(self, heading);
    add_actions(self, type, OF_THIS_VIEW);
    add_events(self);
    add_actions(self, type, OF_ANY_VIEW);
    add_heading(self, "In other views");
    add_actions(self, type, OF_OTHER_VIEWS);
    view->list.count = self->rows.count;
}

static void close_help(View *view)
{
    catalogue_free(&((HelpView *)view)->catalogue);
    vec_free(&((HelpView *)view)->rows);
}

static const Offer *offer_in(const HelpView *self, size_t row)
{
    uint32_t offer = self->rows.items[row].offer;
    return offer == NONE ? NULL : &self->catalogue.offers.items[offer];
}

const Offer *help_chosen(const View *view)
{
    return offer_in((const HelpView *)view, view->list.cursor);
}

static void draw_heading(View *view, Pen *pen)
{
    const List *list = &view->list;
    AUTO_FREE char *title = xprintf("Keys, lines %zu-%zu of %zu", list->top + 1,
                                    MIN(list->top + (size_t)MAX(list->height, 0), list->count), list->count);
    draw_title(pen, title);
}

static void draw_row(View *view, size_t index, Pen *pen)
{
    const HelpRow *row = &((HelpView *)view)->rows.items[index];
    pen->skip = view->list.shift;
    pen_text(pen, view_row_style(view, index, row->is_heading ? STYLE_HEADER : STYLE_TEXT), row->text);
}

/* A row is also found by the words that the palette knows it by. */
static bool find(View *view, const RowSearch *search)
{
    const HelpView *self = (const HelpView *)view;
    List *list = &view->list;
    for (size_t tried = 1; tried <= list->count; tried++) {
        size_t row = (list->cursor + (search->forward ? tried : list->count - tried)) % list->count;
        const Offer *offer = offer_in(self, row);
        if (pattern_matches(search->pattern, self->rows.items[row].text) ||
            (offer && offer->words && pattern_matches(search->pattern, offer->words))) {
            list_jump(list, row);
            return true;
        }
    }
    return false;
}

const ViewType help_view = {
    .name = "help",
    .key = ACTION_HELP,
    VIEW_WITH_STATE(HelpView),
    .is_aside = true,
    .is_page = true,
    .outlasts_filters = true,
    .hints = {{ACTION_ENTER, "run this row"}, {ACTION_PAGE_DOWN, "more"}, {ACTION_FIND, "find"}},
    .open = open_help,
    .close = close_help,
    .draw_heading = draw_heading,
    .draw_row = draw_row,
    .find = find,
};
