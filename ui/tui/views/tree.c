/* The main view: every function over its callers, or the roots over their callees. */
#include "ui/text/words.h"
#include "ui/tui/views/node_search.h"
#include "ui/tui/views/tree_drawing.h"
#include "ui/tui/views/tree_hints.h"

static Tree *tree_of(const TreeView *self)
{
    return self->rows.outline.tree;
}

/* Enough to turn a page either way. */
static size_t margin_for(int height)
{
    enum { USUAL_HEIGHT = 24 };
    return (size_t)MAX(height, USUAL_HEIGHT) * (height > UINT8_MAX ? 1 : 2) + 2;
}

/* Lists the rows around a node, and puts the cursor on it or one of its details, on the same line of the screen. */
static bool list_rows(TreeView *self, NodeId node, uint32_t detail, int height)
{
    List *list = &self->view.list;
    size_t line = list->cursor - MIN(list->top, list->cursor),
           place = tree_rows_list_around(&self->rows, node, margin_for(height));
    if (place == SIZE_MAX)
        return false;
    self->margin = margin_for(height);
    list->count = self->rows.rows.count;
    list->cursor =
        place + (place + detail < list->count && self->rows.rows.items[place + detail].detail == detail ? detail : 0);
    list->top = list->cursor - MIN(list->cursor, line);
    return true;
}

/* The list is changed last, as that cannot be taken back. */
static bool go_to(TreeView *self, NodeId node, uint32_t detail)
{
    View *view = &self->view;
    Selection selection = selection_of_node(tree_of(self), node);
    if (selection.frame == NONE || !list_rows(self, node, detail, view->list.height))
        return false;
    view_select(view, selection);
    if (cursor_row(self)->detail)
        view->pointed = pointed_at_frame(view->profile, cursor_row(self)->self ? cursor_row(self)->line_frame
                                                                               : cursor_row(self)->frame);
    return true;
}

/* A row that is in sight stays where it is. Another comes a third of the way down, or lower to show its ancestors. */
static bool jump_to(TreeView *self, NodeId wanted)
{
    List *list = &self->view.list;
    NodeId node = tree_rows_nearest(&self->rows, wanted);
    if (node == NONE || node == TREE_ROOT)
        return false;
    size_t height = (size_t)MAX(list->height, 1),
           line = CLAMP(tree_node(tree_of(self), node)->depth - 1, height / 3, height * 2 / 3);
    for (size_t row = list->top; row < MIN(list->top + height, list->count); row++)
        line = self->rows.rows.items[row].outline.node == node && !self->rows.rows.items[row].detail ? row - list->top
                                                                                                     : line;
    if (!go_to(self, node, 0))
        return false;
    list->top = list->cursor - MIN(list->cursor, line);
    return true;
}

static void explain_scattering(TreeView *self, NodeId id)
{
    enum { SCATTERED = 4 };
    const Result *result = self->view.result;
    const Node *node = tree_node(tree_of(self), id);
    if (!key_is_marker(node->key) &&
        cost_size(&result->series, node->total) < cost_size(&result->series, key_self(result, node->key)) / SCATTERED)
        app_say(self->view.app, "its %.1f%% of Self lies on many paths; this is the heaviest",
                cost_percent(&result->series, key_self(result, node->key), result_whole(result)));
}

/* With nothing selected, the row of what is not the user's is the last that they want. */
static NodeId first_row_to_select(TreeView *self)
{
    const Result *result = self->view.result;
    NodeId first = tree_rows_nearest(&self->rows, NONE);
    if (first == NONE || first == TREE_ROOT || !result->query.my_code || !tree_of(self)->lists_functions ||
        !frame_is_made_up(result, result->entries[tree_node(tree_of(self), first)->key].frame))
        return first;
    NodeId next = first + 1;
    return next <= tree_node(tree_of(self), TREE_ROOT)->child_count ? tree_rows_nearest(&self->rows, next) : first;
}

static void open_tree(View *view)
{
    TreeView *self = (TreeView *)view;
    Tree *tree = tree_new(view->result);
    self->rows = (TreeRows){.outline.tree = tree, .folds = &view->app->folds};
    if (!tree)
        return;
    Selection wanted = tree->lists_functions && view->selection.top_frame == NONE
                           ? view->selection
                           : selection_nearest(&view->selection, view->result);
    NodeId node = selection_reveal(&wanted, tree);
    if (node != NONE)
        tree_rows_open_ancestors(&self->rows, node);
    NodeId shown = node == NONE ? first_row_to_select(self) : tree_rows_nearest(&self->rows, node);
    if (shown == NONE || shown == TREE_ROOT || !list_rows(self, shown, 0, view->list.height))
        return;
    size_t height = (size_t)MAX(view->list.height, 1);
    view->list.top = view->list.cursor < height ? 0 : view->list.cursor - height / 3;
    view->context_rows = MIN(tree_node(tree, shown)->depth - 1, height * 2 / 3);
    if (shown == node && !tree->lists_functions && wanted.direction != tree->direction)
        explain_scattering(self, node);
    view->first_hint = tree_first_hint(self);
}

static void close_tree(View *view)
{
    tree_rows_free(&((TreeView *)view)->rows);
}

static void fit(View *view, int width, int height)
{
    (void)width;
    TreeView *self = (TreeView *)view;
    if (margin_for(height) > self->margin)
        list_rows(self, cursor_row(self)->outline.node, cursor_row(self)->detail, height);
    list_fit(&view->list, height - 1);
    tree_keep_room_for_ancestors(self);
}

static void moved(View *view)
{
    TreeView *self = (TreeView *)view;
    go_to(self, cursor_row(self)->outline.node, cursor_row(self)->detail);
}

static TreePlace place(View *view)
{
    TreeView *self = (TreeView *)view;
    return (TreePlace){tree_of(self), cursor_row(self)->outline.node};
}

static bool is_open(TreeView *self, NodeId node)
{
    return tree_node(tree_of(self), node)->has_children && tree_rows_is_open(&self->rows, node, FOLD_CHILDREN);
}

/* Opens the path as far as it matters, which is while it keeps a twentieth of the row's cost and shows as more than
 * 0.0. Returns whether that opened anything. */
static bool open_hottest_path(TreeView *self, NodeId top)
{
    enum { LEAST_PART = 20 };
    const double least_percent = 0.05;
    Tree *tree = tree_of(self);
    const Result *result = tree->result;
    uint64_t least = cost_size(&result->series, node_cost(tree_node(tree, top))) / LEAST_PART;
    bool opened = false;
    for (NodeId node = top, child; (child = tree_heaviest_child(tree, node)) != NONE; node = child) {
        const Cost *cost = node_cost(tree_node(tree, child));
        if (node != top && (cost_size(&result->series, cost) < least ||
                            cost_percent(&result->series, cost, result_whole(result)) < least_percent))
            break;
        opened = opened || !is_open(self, node);
        tree_rows_set_open(&self->rows, node, FOLD_CHILDREN, true);
    }
    return opened;
}

/* A row in the middle of an unbranched run closes together with the whole run. */
static NodeId go_left(TreeView *self, const TreeRow *row)
{
    const Tree *tree = tree_of(self);
    NodeId node = row->outline.node;
    if (row->detail)
        tree_rows_set_open(&self->rows, node, FOLD_INLINES, false);
    else if (row->outline.fold == '-')
        tree_rows_set_open(&self->rows, node, FOLD_CHILDREN, false);
    else if (tree_node(tree, node)->depth > 1)
        do
            node = tree_node(tree, node)->parent;
        while (tree_node(tree, node)->depth > 1 && tree_node(tree, tree_node(tree, node)->parent)->child_count == 1);
    return node;
}

static void toggle_details(TreeView *self, const TreeRow *row)
{
    const bool has_witness = !row->detail && !key_is_marker(tree_node(tree_of(self), row->outline.node)->key);
    uint32_t frame = has_witness ? tree_witness(tree_of(self), row->outline.node).frame : row_line_frame(self, row);
    bool was_open = tree_rows_is_open(&self->rows, row->outline.node, FOLD_INLINES);
    const HiddenCalls *hidden = frame == NONE ? NULL : tree_rows_hidden_calls(&self->rows, row->outline.node);
    tree_rows_set_open(&self->rows, row->outline.node, FOLD_INLINES, !was_open);
    if (!was_open && (!hidden || (!hidden->calls.count && frame_location(self->view.profile, frame)->frame_count == 1)))
        app_say(self->view.app, "nothing is inlined at this row's hottest line");
}

/* From no limit, the first step down should fold something that is on screen. */
static bool lower_depth_from_screen(TreeView *self)
{
    Query query = self->view.result->query;
    if (query.depth)
        return false;
    query.depth = 1;
    vec_foreach (row, &self->rows.rows)
        query.depth = MAX(query.depth, tree_node(tree_of(self), row->outline.node)->depth - 1);
    app_set_query(self->view.app, &query);
    return true;
}

static size_t count_rows_below(const TreeView *self)
{
    const Tree *tree = tree_of(self);
    const TreeRow *own = cursor_row(self), *row = own + 1, *end = self->rows.rows.items + self->rows.rows.count;
    while (row < end && (row->outline.node == own->outline.node ||
                         tree_node(tree, row->outline.node)->depth > tree_node(tree, own->outline.node)->depth))
        row++;
    return (size_t)(row - own - 1);
}

/* Scrolls so that what has just opened below the cursor is in sight, as far as the cursor can stay so too. */
static void show_what_opened(TreeView *self)
{
    List *list = &self->view.list;
    size_t height = (size_t)MAX(list->height, 1), end = list->cursor + count_rows_below(self) + 1;
    if (end > list->top + height)
        list->top = MIN(end - height, list->cursor);
}

static bool act(View *view, Action action)
{
    TreeView *self = (TreeView *)view;
    if (!view->list.count)
        return false;
    TreeRow row = *cursor_row(self);
    NodeId node = row.outline.node;
    bool was_open = is_open(self, node);
    size_t below = count_rows_below(self);
    if (action == ACTION_DEPTH_DOWN)
        return lower_depth_from_screen(self);
    if (action == ACTION_FIRST || action == ACTION_LAST) {
        node = (action == ACTION_FIRST ? outline_next : outline_previous)(&self->rows.outline, TREE_ROOT);
    } else if (action == ACTION_LEFT) {
        node = go_left(self, &row);
    } else if (action == ACTION_RIGHT && was_open) {
        node = tree_open(tree_of(self), node)->first_child;
    } else if (action == ACTION_RIGHT || action == ACTION_OPEN_LEVEL) {
        tree_rows_set_open(&self->rows, node, FOLD_CHILDREN, !was_open);
    } else if (action == ACTION_ENTER) {
        if (!open_hottest_path(self, node))
            tree_rows_set_open(&self->rows, node, FOLD_ALL_BELOW, false);
    } else if (action == ACTION_OPEN_ENTRY || action == ACTION_OPEN_ALL) {
        tree_rows_set_open(&self->rows, action == ACTION_OPEN_ALL ? TREE_ROOT : node, FOLD_ALL_BELOW,
                           action == ACTION_OPEN_ALL || !was_open);
    } else if (action == ACTION_CLOSE_ALL) {
        folds_close_everything(self->rows.folds);
    } else if (action == ACTION_EXPAND_INLINES) {
        toggle_details(self, &row);
    } else {
        return false;
    }
    if (jump_to(self, node) && node == row.outline.node && action != ACTION_OPEN_ALL && count_rows_below(self) > below)
        show_what_opened(self);
    return true;
}

/* With inlines off, a match that is inlined shows in the chain of its host. */
static bool find(View *view, const RowSearch *search)
{
    TreeView *self = (TreeView *)view;
    Tree *tree = tree_of(self);
    NodeId node = node_search(tree, view->list.count ? cursor_row(self)->outline.node : TREE_ROOT, search);
    if (node == NONE)
        return false;
    Key key = tree_node(tree, node)->key;
    if (!node_is_shown(tree, tree_node(tree, node), 0))
        app_say(view->app, "%s is hidden by the percent limit or the depth", key_name(view->result, key, false));
    else if (view->result->query.no_inline && !pattern_matches(search->pattern, key_name(view->result, key, true)))
        tree_rows_set_open(&self->rows, node, FOLD_INLINES, true);
    tree_rows_open_ancestors(&self->rows, node);
    jump_to(self, node);
    return true;
}

static void resume(View *view, const View *old)
{
    TreeView *self = (TreeView *)view;
    uint32_t detail = cursor_row((const TreeView *)old)->detail;
    if (detail)
        go_to(self, cursor_row(self)->outline.node, detail);
}

const ViewType tree_view = {
    .name = "tree",
    .key = ACTION_VIEW_TREE,
    .size = sizeof(TreeView),
    .panes = PANES_SOURCE_AND_PATH,
    .hints = {{ACTION_VIEW_SOURCE, "source"},
              {ACTION_ORDER, "order"},
              {ACTION_VIEW_FLAME, "flame"},
              {ACTION_FIND, "find"},
              {ACTION_VIEW_THREADS, "threads"},
              {ACTION_VIEW_NEIGHBOURS, "callers"},
              {ACTION_FOCUS, "focus"},
              {ACTION_SAVE, "save"}},
    .open = open_tree,
    .close = close_tree,
    .columns = tree_columns,
    .draw_heading = tree_draw_heading,
    .draw_row = tree_draw_row,
    .fit = fit,
    .act = act,
    .moved = moved,
    .place = place,
    .find = find,
    .resume = resume,
};
