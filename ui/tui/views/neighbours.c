/* One function between its direct callers and callees. The spot's anchor is a frame of the one in the middle. */
#include "ui/text/outline.h"
#include "ui/text/words.h"
#include "ui/tui/app.h"

enum { CALLERS, MIDDLE, CALLEES, PARTS };

static const ColumnStyle diff_columns = {.is_narrow = true, .decimals = 1};

typedef struct {
    int part;
    NodeId node;
} Row;

typedef struct {
    View view;
    Key key;
    Tree *trees[PARTS];
    VEC(Row) rows;
} Neighbours;

static Key heaviest_key(const Result *result)
{
    Key best = NONE;
    for (Key key = 0; key < result->key_count; key++)
        if (result->entries[key].frame != NONE &&
            (best == NONE || cost_size(&result->entries[key].self) > cost_size(&result->entries[best].self)))
            best = key;
    return best;
}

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
    App *app = view->app;
    Key selected = result_key_for(app->result, app->spot.selection.frame);
    self->key = result_key_for(app->result, app->spot.anchor);
    if (self->key == NONE)
        self->key = selected = selected != NONE ? selected : heaviest_key(app->result);
    if (self->key == NONE)
        return;
    if (result_key_for(app->result, app->spot.anchor) == NONE)
        app->spot.anchor = app->result->entries[self->key].frame;
    self->trees[CALLERS] = tree_of_neighbours(app->result, self->key, TOWARDS_CALLERS);
    self->trees[MIDDLE] = tree_of_key(app->result, self->key, TOWARDS_CALLERS);
    self->trees[CALLEES] = tree_of_neighbours(app->result, self->key, TOWARDS_CALLEES);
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

static void draw_heading(View *view, Pen *pen)
{
    Pen names = *pen;
    names.end -= where_column_width(pen->end - 1);
    AUTO_BUFFER headings = {0};
    if (view->app->profile->baseline_path)
        add_diff_headings(diff_columns, &headings);
    else
        draw_self_and_total_headings(&names, view->app->result);
    pen_text(&names, STYLE_HEADING, buffer_string(&headings));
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
    const Entry *middle = &app->result->entries[self->key];
    if (app->profile->baseline_path) {
        AUTO_BUFFER numbers = {0};
        add_diff_columns(&node->total, app->shows_percent_of_parent ? &middle->total : result_whole(app->result),
                         diff_columns, &numbers);
        pen_text(pen, STYLE_TEXT, buffer_string(&numbers));
    } else if (app->shows_percent_of_parent) {
        draw_share(pen, row.part == CALLERS ? NULL : &node->self, &middle->total);
        draw_share(pen, &node->total, &middle->total);
    } else {
        draw_self_and_total(pen, app->result, row.part == CALLERS ? NULL : &node->self, &node->total);
    }
    AUTO_BUFFER name = {0};
    AUTO_BUFFER where = {0};
    add_frame_marks(node->is_inlined, node->is_inferred, &name);
    buffer_add(&name, key_label(app->result, node->key, app->shows_full_names));
    Style style = row.part == MIDDLE
                      ? STYLE_HEADER
                      : frame_style(app->profile, app->result->entries[node->key].frame, node->is_inlined);
    add_node_where(tree, row.node, &where);
    int width = app->shows_full_names ? 0 : where_column_width(pen->end - 1);
    pen_text(pen, STYLE_TEXT, roles[row.part]);
    pen->skip = view->list.shift;
    pen_field(pen, view_row_style(view, index, style), buffer_string(&name), pen_room(pen) - width - 1);
    pen_text(pen, STYLE_TEXT, " ");
    pen_field(pen, STYLE_WHERE, buffer_string(&where), width);
}

static void moved(View *view)
{
    Neighbours *self = (Neighbours *)view;
    Row row = self->rows.items[view->list.cursor];
    App *app = view->app;
    Selection before = app->spot.selection;
    app_select(app, selection_of_step(app->result, tree_witness(self->trees[row.part], row.node)));
    /* Just looking keeps the place in the tree. */
    if (result_key_for(app->result, before.frame) == tree_node(self->trees[row.part], row.node)->key)
        app->spot.selection = before;
}

static Occurrences steps(View *view)
{
    Neighbours *self = (Neighbours *)view;
    Row row = self->rows.items[view->list.cursor];
    return tree_occurrences(self->trees[row.part], row.node);
}

static bool act(View *view, Action action)
{
    App *app = view->app;
    bool walks = action == ACTION_ENTER || action == ACTION_RIGHT;
    if (walks && view->list.count && ((Neighbours *)view)->rows.items[view->list.cursor].part != MIDDLE)
        app_go(app, (Spot){view->type, app->spot.selection, NONE});
    else if (action == ACTION_LEFT && app->history.count && vec_last(&app->history).type == view->type)
        app_go_back(app);
    return walks || action == ACTION_LEFT;
}

const ViewType neighbours_view = {
    .key = ACTION_VIEW_NEIGHBOURS,
    .size = sizeof(Neighbours),
    .panes = PANES_SOURCE,
    .hints = {{ACTION_ENTER, "go there"},
              {ACTION_BACK, "back"},
              {ACTION_VIEW_SOURCE, "source"},
              {ACTION_FOCUS, "focus"},
              {ACTION_PERCENT_OF_PARENT, "of this"}},
    .open = open_neighbours,
    .close = close_neighbours,
    .draw_heading = draw_heading,
    .draw_row = draw_row,
    .act = act,
    .moved = moved,
    .steps = steps,
};
