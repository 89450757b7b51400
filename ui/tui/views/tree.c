/* The main view: every function over its callers, or the roots over their callees. */
#include "model/query/tree_search.h"
#include "ui/text/words.h"
#include "ui/tui/panes.h"
#include "ui/tui/views/tree_rows.h"

enum { INDENT = 2, BAR_WIDTH = 8, NARROW = 46, ROOM_FOR_BARS = 86, ROOM_FOR_SUMS = 70, DIFF_COLUMNS = 44 };

typedef struct {
    View view;
    TreeRows rows;

    /* Settled with the heading, for the rows on screen. */
    ColumnStyle columns;
    bool has_bars;
    int where_width, chain_name_width, chain_where_width;
    uint32_t hidden_indent;
} TreeView;

static const TreeRow *cursor_row(const TreeView *self)
{
    return &self->rows.rows.items[self->view.list.cursor];
}

static void show_node(TreeView *self, NodeId node)
{
    tree_rows_rebuild(&self->rows);
    self->view.list.count = self->rows.rows.count;
    list_jump(&self->view.list, tree_rows_find(&self->rows, node));
}

static void open_tree(View *view)
{
    TreeView *self = (TreeView *)view;
    self->rows = (TreeRows){.tree = tree_new(view->app->result), .folds = &view->app->folds};
    NodeId node = selection_reveal(&view->app->spot.selection, self->rows.tree);
    if (node != NONE)
        tree_rows_open_ancestors(&self->rows, node);
    show_node(self, node);
}

static void close_tree(View *view)
{
    tree_rows_free(&((TreeView *)view)->rows);
}

static uint32_t row_frame(TreeView *self, const TreeRow *row)
{
    Tree *tree = self->rows.tree;
    if (row->chain_frame != NONE || key_is_marker(tree_node(tree, row->outline.node)->key))
        return row->chain_frame;
    return occurrence_frame(tree->result, tree_witness(tree, row->outline.node));
}

static void add_name(TreeView *self, const TreeRow *row, Buffer *text)
{
    const App *app = self->view.app;
    const Node *node = tree_node(self->rows.tree, row->outline.node);
    if (row->chain_frame != NONE) {
        add_frame_marks(frame_at(app->profile, row->chain_frame)->is_inlined, false, text);
        buffer_add(text, frame_name(app->result, row->chain_frame, app->shows_full_names));
    } else {
        add_frame_marks(node->is_inlined, node->is_inferred, text);
        buffer_printf(text, "%s%s", key_label(app->result, node->key, app->shows_full_names),
                      node->ends_cut ? " !" : "");
    }
}

/* As the window narrows, the bars go first, then the place, then a column of numbers. The name goes last. */
static void lay_out(TreeView *self, int width)
{
    const List *list = &self->view.list;
    bool is_diff = self->view.app->profile->baseline_path;
    self->columns =
        (ColumnStyle){self->view.app->shows_percent_of_parent, width < (is_diff ? ROOM_FOR_SUMS : NARROW), 1};
    self->has_bars = width >= ROOM_FOR_BARS && !is_diff;
    self->where_width = where_column_width(is_diff ? width - DIFF_COLUMNS : width);
    uint32_t deepest = (uint32_t)MAX(width / 4 / INDENT, 1), indent = cursor_row(self)->outline.indent;
    if (indent < self->hidden_indent || indent > self->hidden_indent + deepest)
        self->hidden_indent = indent - MIN(indent, deepest / 2);
    self->hidden_indent = indent <= deepest ? 0 : self->hidden_indent;
    self->chain_name_width = self->chain_where_width = 0;
    for (size_t i = list->top; i < MIN(list->top + (size_t)MAX(list->height, 0), list->count); i++) {
        const TreeRow *row = &self->rows.rows.items[i];
        AUTO_BUFFER name = {0};
        AUTO_BUFFER where = {0};
        if (!row->shows_text)
            continue;
        add_name(self, row, &name);
        add_where(self->view.app->profile, row_frame(self, row), &where);
        int end = INDENT * (int)(row->outline.indent - MIN(row->outline.indent, self->hidden_indent)) +
                  MIN(text_width(buffer_string(&name)), width / 4);
        self->chain_name_width = MAX(self->chain_name_width, end);
        self->chain_where_width = MAX(self->chain_where_width, MIN(text_width(buffer_string(&where)), width / 4));
    }
}

static void draw_heading(View *view, Pen *pen)
{
    TreeView *self = (TreeView *)view;
    lay_out(self, pen_room(pen));
    AUTO_BUFFER text = {0};
    add_column_headings(self->rows.tree, self->columns, &text);
    buffer_repeat(&text, ' ', self->has_bars ? BAR_WIDTH + 1 : 0);
    buffer_add(&text, outline_title(self->rows.tree));
    Pen names = *pen;
    names.end -= self->where_width;
    draw_title(&names, buffer_string(&text));
    pen->x = names.end;
    draw_title(pen, "Where");
}

static void draw_numbers(TreeView *self, const TreeRow *row, Pen *pen)
{
    const Tree *tree = self->rows.tree;
    const Cost *cost = node_cost(tree, tree_node(tree, row->outline.node));
    if (tree->lists_functions && !tree->by_total && tree_node(tree, row->outline.node)->depth == 1)
        cost = &tree_node(tree, row->outline.node)->self;
    double percent = cost_percent(cost, result_whole(tree->result));
    AUTO_BUFFER text = {0};
    add_columns(tree, row->outline.node, self->columns, &text);
    if (row->chain_frame != NONE) {
        pen_repeat(pen, STYLE_TEXT, " ", (int)text.count + (self->has_bars ? BAR_WIDTH + 1 : 0));
        return;
    }
    Style style = percent >= HOT_PERCENT ? STYLE_HOT : STYLE_TEXT;
    if (tree->result->profile->baseline_path)
        style = cost_change_is_noise(cost) || cost_is_empty(cost) ? STYLE_TEXT
                : cost_change(cost) > 0                           ? STYLE_HOT
                                                                  : STYLE_BETTER;
    pen_text(pen, style, buffer_string(&text));
    if (self->has_bars) {
        pen_bar(pen, percent / 100, BAR_WIDTH);
        pen_text(pen, STYLE_TEXT, " ");
    }
}

static void draw_row(View *view, size_t index, Pen *pen)
{
    TreeView *self = (TreeView *)view;
    const TreeRow *row = &self->rows.rows.items[index];
    const Profile *profile = view->app->profile;
    uint32_t frame = row_frame(self, row);
    draw_numbers(self, row, pen);
    int start = pen->x, indent = INDENT * (int)(row->outline.indent - MIN(row->outline.indent, self->hidden_indent));
    pen->skip = view->list.shift;
    pen_repeat(pen, STYLE_TEXT, " ", MIN(indent, pen_room(pen) / 2 + pen->skip));
    pen_printf(pen, STYLE_TEXT, "%c ", row->outline.indent < self->hidden_indent ? '<' : row->outline.fold);

    AUTO_BUFFER name = {0};
    AUTO_BUFFER where = {0};
    add_name(self, row, &name);
    bool is_inlined = row->chain_frame != NONE ? frame_at(profile, frame)->is_inlined
                                               : tree_node(self->rows.tree, row->outline.node)->is_inlined;
    /* Colouring every other name would add a tenth to the bytes of a page, so small screens do without. */
    bool is_coloured = frame != NONE && (view->app->width >= ROOM_FOR_BARS || row->shows_text);
    Style style = view_row_style(view, index,
                                 is_coloured     ? frame_style(profile, frame, is_inlined)
                                 : frame == NONE ? STYLE_WARNING
                                                 : STYLE_TEXT);
    if (row->shows_text) {
        pen_field(pen, style, buffer_string(&name), start + 2 + self->chain_name_width - pen->x);
        pen_text(pen, STYLE_TEXT, "  ");
        draw_place_and_text(view->app, frame, self->chain_where_width + 1, pen);
    } else if (view->app->shows_full_names || !self->where_width) {
        pen_field(pen, style, buffer_string(&name), pen_room(pen));
    } else {
        add_node_where(self->rows.tree, row->outline.node, &where);
        pen_field(pen, style, buffer_string(&name), pen_room(pen) - self->where_width - 1);
        pen_text(pen, STYLE_TEXT, " ");
        pen_field(pen, STYLE_WHERE, buffer_string(&where), pen_room(pen));
    }
}

static void moved(View *view)
{
    TreeView *self = (TreeView *)view;
    app_select(view->app, selection_of_node(self->rows.tree, cursor_row(self)->outline.node));
    if (cursor_row(self)->chain_frame != NONE)
        app_point_at_frame(view->app, cursor_row(self)->chain_frame);
}

static Occurrences steps(View *view)
{
    TreeView *self = (TreeView *)view;
    Tree *tree = self->rows.tree;
    NodeId node = cursor_row(self)->outline.node;
    return key_is_marker(tree_node(tree, node)->key) ? (Occurrences){0} : tree_occurrences(tree, node);
}

static bool is_open(TreeView *self, NodeId node)
{
    return tree_node(self->rows.tree, node)->has_children && tree_rows_is_open(&self->rows, node, FOLD_CHILDREN);
}

static void open_hottest_path(TreeView *self, NodeId node)
{
    for (; node != NONE; node = tree_heaviest_child(self->rows.tree, node))
        tree_rows_set_open(&self->rows, node, FOLD_CHILDREN, true);
}

/* A row in the middle of an unbranched run closes together with the whole run. */
static NodeId go_left(TreeView *self, const TreeRow *row)
{
    const Tree *tree = self->rows.tree;
    NodeId node = row->outline.node;
    if (row->chain_frame != NONE)
        tree_rows_set_open(&self->rows, node, FOLD_INLINES, false);
    else if (row->outline.fold == '-')
        tree_rows_set_open(&self->rows, node, FOLD_CHILDREN, false);
    else if (tree_node(tree, node)->depth > 1)
        do
            node = tree_node(tree, node)->parent;
        while (tree_node(tree, node)->depth > 1 && tree_node(tree, tree_node(tree, node)->parent)->child_count == 1);
    return node;
}

static void toggle_inlines(TreeView *self, const TreeRow *row)
{
    uint32_t frame = row_frame(self, row);
    bool was_open = tree_rows_is_open(&self->rows, row->outline.node, FOLD_INLINES);
    tree_rows_set_open(&self->rows, row->outline.node, FOLD_INLINES, !was_open);
    if (!was_open && (frame == NONE || frame_location(self->view.app->profile, frame)->frame_count == 1))
        app_say(self->view.app, "nothing is inlined at this row's hottest line");
}

/* From no limit, the first step down should fold something that is on screen. */
static bool lower_depth_from_screen(TreeView *self)
{
    Query query = *app_query(self->view.app);
    if (query.depth)
        return false;
    query.depth = 1;
    vec_foreach (row, &self->rows.rows)
        query.depth = MAX(query.depth, tree_node(self->rows.tree, row->outline.node)->depth - 1);
    app_set_query(self->view.app, &query);
    return true;
}

/* Scrolls so that what has just opened below the cursor is in sight, as far as the cursor can stay so too. */
static void show_what_opened(TreeView *self, size_t added)
{
    List *list = &self->view.list;
    size_t height = (size_t)MAX(list->height, 1), end = list->cursor + added + 1;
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
    if (action == ACTION_DEPTH_DOWN)
        return lower_depth_from_screen(self);
    if (action == ACTION_LEFT) {
        node = go_left(self, &row);
    } else if (action == ACTION_RIGHT && was_open) {
        node = tree_open(self->rows.tree, node)->first_child;
    } else if (action == ACTION_RIGHT || action == ACTION_OPEN_LEVEL) {
        tree_rows_set_open(&self->rows, node, FOLD_CHILDREN, !was_open);
    } else if (action == ACTION_ENTER) {
        NodeId child = tree_heaviest_child(self->rows.tree, node);
        if (was_open && (is_open(self, child) || !tree_node(self->rows.tree, child)->has_children))
            tree_rows_set_all_below(&self->rows, node, false);
        else
            open_hottest_path(self, node);
    } else if (action == ACTION_OPEN_ENTRY || action == ACTION_OPEN_ALL) {
        if (!tree_rows_set_all_below(&self->rows, action == ACTION_OPEN_ALL ? TREE_ROOT : node,
                                     action == ACTION_OPEN_ALL || !was_open))
            app_say(view->app, "opening was interrupted");
    } else if (action == ACTION_CLOSE_ALL) {
        map_free(self->rows.folds);
    } else if (action == ACTION_EXPAND_INLINES) {
        toggle_inlines(self, &row);
    } else {
        return false;
    }
    size_t before = view->list.count;
    show_node(self, node);
    if (view->list.count > before && action != ACTION_OPEN_ALL)
        show_what_opened(self, view->list.count - before);
    moved(view);
    return true;
}

/* With inlines off, a match that is inlined shows in the chain of its host. */
static bool find(View *view, Pattern *pattern, bool forward)
{
    TreeView *self = (TreeView *)view;
    Tree *tree = self->rows.tree;
    AUTO_FREE bool *matches = keys_matching(tree->result, pattern);
    NodeId node = tree_search(tree, view->list.count ? cursor_row(self)->outline.node : TREE_ROOT, matches, forward);
    if (node == NONE)
        return false;
    if (!node_is_shown(tree, tree_node(tree, node), 0))
        app_say(view->app, "%s is hidden by the percent limit or the depth",
                key_label(tree->result, tree_node(tree, node)->key, false));
    else if (tree->result->query.no_inline &&
             !pattern_matches(pattern, key_label(tree->result, tree_node(tree, node)->key, true)))
        tree_rows_set_open(&self->rows, node, FOLD_INLINES, true);
    tree_rows_open_ancestors(&self->rows, node);
    show_node(self, node);
    return true;
}

const ViewType tree_view = {
    .key = ACTION_VIEW_TREE,
    .size = sizeof(TreeView),
    .panes = PANES_SOURCE,
    .hints = {{ACTION_ORDER, "order"},
              {ACTION_MAX_STACK, "max-stack"},
              {ACTION_DSO_PATTERN, "dso"},
              {ACTION_INLINES, "inline"},
              {ACTION_FIND, "find"},
              {ACTION_VIEW_SOURCE, "source"},
              {ACTION_UNDO, "undo"},
              {ACTION_EXPAND_INLINES, "inline chain"},
              {ACTION_VIEW_NEIGHBOURS, "callers"},
              {ACTION_VIEW_FLAME, "flame"}},
    .open = open_tree,
    .close = close_tree,
    .draw_heading = draw_heading,
    .draw_row = draw_row,
    .act = act,
    .moved = moved,
    .steps = steps,
    .find = find,
};
