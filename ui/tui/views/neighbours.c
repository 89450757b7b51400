/* One function between its direct callers and callees. */
#include "ui/text/outline.h"
#include "ui/text/words.h"
#include "ui/tui/rows.h"

enum { CALLERS = NEIGHBOURS_CALLING, MIDDLE = NEIGHBOURS_ITSELF, CALLEES = NEIGHBOURS_CALLED, PARTS = NEIGHBOURHOODS };

typedef struct {
    int part;
    NodeId node;
} Row;

typedef struct {
    View view;
    struct {
        bool has_middle;
        uint32_t middle; /* a frame of the function in the middle */
    } state;
    Key key;
    Tree *trees[PARTS];
    VEC(Row) rows;
} Neighbours;

static void add_part(Neighbours *self, int part, Key selected)
{
    const Tree *tree = self->trees[part];
    uint32_t count = tree_node(tree, TREE_ROOT)->child_count;
    for (uint32_t i = 0; i < count; i++) {
        /* The heaviest on both sides lie next to the middle. */
        NodeId node = part == CALLERS ? count - i : i + 1;
        if (part != MIDDLE && !node_is_shown(tree, tree_node(tree, node), 0))
            continue;
        if (tree_node(tree, node)->key == selected && (part == MIDDLE || selected != self->key))
            self->view.list.cursor = self->rows.count;
        vec_push(&self->rows, (Row){part, node});
    }
}

static void open_neighbours(View *view)
{
    Neighbours *self = (Neighbours *)view;
    Selection wanted = selection_nearest(&view->selection, view->result);
    Key selected = result_key_for(view->result, wanted.frame);
    self->key = self->state.has_middle ? result_key_for(view->result, self->state.middle) : NONE;
    if (self->key == NONE) {
        self->key = selected = selected != NONE ? selected : heaviest_key(view->result, NULL, view->result->self_costs);
        if (self->key == NONE)
            return;
        self->state.has_middle = true;
        self->state.middle = view->result->entries[self->key].frame;
    }
    trees_of_neighbours(view->result, self->key, self->trees);
    if (!self->trees[CALLERS] || !self->trees[MIDDLE] || !self->trees[CALLEES])
        return;
    for (int part = CALLERS; part < PARTS; part++)
        add_part(self, part, selected);
    view->list.count = self->rows.count;
    list_jump(&view->list, view->list.cursor);
}

static void close_neighbours(View *view)
{
    Neighbours *self = (Neighbours *)view;
    for (int part = CALLERS; part < PARTS; part++)
        tree_free(self->trees[part]);
    vec_free(&self->rows);
}

static Columns columns(const View *view, int width)
{
    return columns_of_neighbours(view->result, width);
}

static int where_width(const View *view, const Pen *pen)
{
    return where_column_width(view->result->series.is_diff ? pen->end - 1 : width_beside(&view->columns, pen->end - 1));
}

static void draw_heading(View *view, Pen *pen)
{
    Pen names = *pen;
    names.end -= where_width(view, pen);
    draw_column_headings(&names, &view->columns);
    draw_title(&names, "Callers and callees");
    pen->x = names.end;
    draw_title(pen, "Where");
}

static void draw_row(View *view, size_t index, Pen *pen)
{
    static const char *const roles[] = {"  caller ", "* ", "  callee "};
    Neighbours *self = (Neighbours *)view;
    const App *app = view->app;
    Row row = self->rows.items[index];
    Tree *tree = self->trees[row.part];
    const Node *node = tree_node(tree, row.node);
    const RowCosts costs = {{row.part == CALLERS ? NULL : node->self, node->total, node->total},
                            app->shows_percent_of_parent ? key_total(view->result, self->key)
                                                         : result_whole(view->result)};
    AUTO_BUFFER numbers = {0};
    add_cells(&view->columns, &costs, &numbers);
    if (view->result->series.is_diff)
        pen_text(pen, STYLE_TEXT, buffer_string(&numbers));
    else
        draw_cells(pen, &view->columns, &costs);
    AUTO_BUFFER name = {0};
    AUTO_BUFFER where = {0};
    add_frame_marks(node->marks, &name);
    buffer_add(&name, key_name(view->result, node->key, app->shows_full_names));
    Style style = row.part == MIDDLE ? STYLE_HEADER
                                     : frame_style(view->profile, view->result->entries[node->key].frame, node->marks);
    add_node_where(tree, row.node, &where);
    int width = app->shows_full_names ? 0 : where_width(view, pen);
    pen_text(pen, STYLE_TEXT, roles[row.part]);
    pen->skip = view->list.shift;
    draw_name(pen, view_row_style(view, index, style), buffer_string(&name), false, pen_room(pen) - width - 1);
    pen_text(pen, STYLE_TEXT, " ");
    pen_field(pen, STYLE_WHERE, buffer_string(&where), width);
}

static void moved(View *view)
{
    Neighbours *self = (Neighbours *)view;
    Row row = self->rows.items[view->list.cursor];
    Selection before = view->selection;
    view_select(view, selection_at(view->result, tree_witness(self->trees[row.part], row.node)));
    /* Just looking keeps the place in the tree. */
    if (result_key_for(view->result, before.frame) == tree_node(self->trees[row.part], row.node)->key)
        view->selection = before;
}

static TreePlace place(View *view)
{
    Neighbours *self = (Neighbours *)view;
    Row row = self->rows.items[view->list.cursor];
    return (TreePlace){self->trees[row.part], row.node};
}

static bool act(View *view, Action action)
{
    App *app = view->app;
    bool walks = action == ACTION_ENTER || action == ACTION_RIGHT;
    if (walks && view->list.count && ((Neighbours *)view)->rows.items[view->list.cursor].part != MIDDLE)
        app_go(app, (Bookmark){view->type, .selection = view->selection});
    else if (action == ACTION_LEFT && app->history.count && vec_last(&app->history).type == view->type)
        app_go_back(app);
    return walks || action == ACTION_LEFT;
}

static uint32_t subject(const View *view)
{
    return view->list.count ? ((const Neighbours *)view)->state.middle : NONE;
}

static void renumber(void *bytes, const Counterparts *counterparts)
{
    STATE_OF(Neighbours) *state = bytes;
    state->middle = counterpart_frame(counterparts, state->middle);
    state->has_middle &= state->middle != NONE;
}

/* One function can be a caller, the middle and a callee at once. */
static void resume(View *view, const View *old)
{
    Neighbours *self = (Neighbours *)view;
    Row found = self->rows.items[view->list.cursor];
    int part = ((const Neighbours *)old)->rows.items[old->list.cursor].part;
    vec_foreach (row, &self->rows)
        if (row->part == part &&
            tree_node(self->trees[part], row->node)->key == tree_node(self->trees[found.part], found.node)->key)
            list_jump(&view->list, (size_t)(row - self->rows.items));
}

const ViewType neighbours_view = {
    .name = "neighbours",
    .key = ACTION_VIEW_NEIGHBOURS,
    VIEW_WITH_STATE(Neighbours),
    .panes = PANES_SOURCE_AND_PATH,
    .hints = {{ACTION_ENTER, "go there"},
              {ACTION_BACK, "back"},
              {ACTION_VIEW_SOURCE, "source"},
              {ACTION_FOCUS, "focus"},
              {ACTION_PERCENT_OF_PARENT, "of this"}},
    .open = open_neighbours,
    .close = close_neighbours,
    .columns = columns,
    .draw_heading = draw_heading,
    .draw_row = draw_row,
    .act = act,
    .moved = moved,
    .place = place,
    .subject = subject,
    .renumber = renumber,
    .resume = resume,
};
