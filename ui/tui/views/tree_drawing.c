#include "ui/tui/views/tree_drawing.h"

#include "base/text.h"
#include "model/names/fit.h"
#include "ui/text/words.h"

#include <inttypes.h>

enum { INDENT = 2, BAR_WIDTH = 8, ROOM_FOR_BARS = 86, DIFF_COLUMNS = 37 };

static const Node *node_of(const TreeView *self, const TreeRow *row)
{
    return tree_node(self->rows.outline.tree, row->outline.node);
}

uint32_t row_line_frame(TreeView *self, const TreeRow *row)
{
    if (row->detail || key_is_marker(node_of(self, row)->key))
        return row->detail ? row->line_frame : NONE;
    return tree_line_frame(self->rows.outline.tree, row->outline.node);
}

static FrameMarks marks_of(const TreeView *self, const TreeRow *row)
{
    return !row->detail                                           ? node_of(self, row)->marks
           : frame_at(self->view.profile, row->frame)->is_inlined ? MARK_INLINED
                                                                  : 0;
}

static void add_name(const TreeView *self, const TreeRow *row, Buffer *text)
{
    const View *view = &self->view;
    bool is_full = view->app->shows_full_names;
    add_frame_marks(marks_of(self, row), text);
    buffer_add(text, row->detail ? frame_name(view->result, row->frame, is_full)
                                 : key_name(view->result, node_of(self, row)->key, is_full));
}

static int indent_of(const TreeView *self, const TreeRow *row)
{
    return INDENT * (int)(row->outline.indent - MIN(row->outline.indent, self->hidden_indent));
}

static void lay_out_details(TreeView *self, int width)
{
    const List *list = &self->view.list;
    self->detail_name_width = self->detail_where_width = 0;
    for (size_t i = list->top; i < MIN(list->top + (size_t)MAX(list->height, 0), list->count); i++) {
        const TreeRow *row = &self->rows.rows.items[i];
        AUTO_BUFFER name = {0};
        AUTO_BUFFER where = {0};
        if (!row->shows_text || row_line_frame(self, row) == NONE)
            continue;
        add_name(self, row, &name);
        add_where(self->view.profile, row_line_frame(self, row), &where);
        self->detail_name_width =
            MAX(self->detail_name_width,
                indent_of(self, row) + MIN(text_width(buffer_string(&name)), width / (row->self ? 3 : 4)));
        self->detail_where_width = MAX(self->detail_where_width, MIN(text_width(buffer_string(&where)), width / 4));
    }
}

/* As the window narrows, the bars go first, then Where, then a column of numbers. The name goes last. */
static void lay_out(TreeView *self, int width)
{
    bool is_diff = self->view.result->series.is_diff;
    const Columns *columns = &self->view.columns;
    self->has_bars = width_beside(columns, width) >= ROOM_FOR_BARS && !is_diff;
    self->where_width = where_column_width(is_diff ? width - DIFF_COLUMNS : width_beside(columns, width));

    uint32_t deepest = (uint32_t)MAX(width / 4 / INDENT, 1), indent = cursor_row(self)->outline.indent;
    if (indent < self->hidden_indent || indent > self->hidden_indent + deepest)
        self->hidden_indent = indent - MIN(indent, deepest / 2);
    self->hidden_indent = indent <= deepest ? 0 : self->hidden_indent;
    lay_out_details(self, width);
}

/* The cursor's nearest ancestor above that row, or TREE_ROOT. */
static NodeId ancestor_above(const TreeView *self, size_t top)
{
    const Tree *tree = self->rows.outline.tree;
    NodeId node = cursor_row(self)->outline.node;
    for (size_t row = self->view.list.cursor + 1; row-- > top;)
        if (self->rows.rows.items[row].outline.node == node && !self->rows.rows.items[row].detail)
            node = tree_node(tree, node)->parent;
    return node;
}

void tree_keep_room_for_ancestors(TreeView *self)
{
    List *list = &self->view.list;
    if (list->count && list->top && list->top == list->cursor && list->height > 1 &&
        ancestor_above(self, list->top) != TREE_ROOT)
        list->top--;
}

static void add_ancestor(const Tree *tree, NodeId node, int width, Buffer *text)
{
    name_fit(key_name(tree->result, tree_node(tree, node)->key, false), MAX(width, 1), text);
    buffer_add(text, tree->direction == TOWARDS_CALLEES ? " > " : " < ");
}

/* In place of the top row: the first of the ancestors that are out of sight, and as many of the nearest as fit. */
static void draw_ancestors(const TreeView *self, Pen *pen)
{
    enum { ROOM_FOR_GAP = 12 };
    const Tree *tree = self->rows.outline.tree;
    const int room = pen_room(pen), longest = room / 3;
    IndexVec nodes = {0};
    for (NodeId node = ancestor_above(self, self->view.list.top + 1); node != TREE_ROOT;
         node = tree_node(tree, node)->parent)
        vec_push(&nodes, node);
    AUTO_BUFFER text = {0};
    buffer_printf(&text, "level %" PRIu32 ": ", node_of(self, cursor_row(self))->depth);
    add_ancestor(tree, vec_last(&nodes), longest, &text);
    size_t head = text.count, shown = 0;
    for (; shown + 1 < nodes.count; shown++) {
        add_ancestor(tree, nodes.items[shown], longest, &text);
        if (text_width(buffer_string(&text)) + (shown + 2 < nodes.count ? ROOM_FOR_GAP : 0) > room)
            break;
    }
    text.count = head;
    if (shown + 1 < nodes.count)
        buffer_printf(&text, "(%zu more)%s", nodes.count - 1 - shown,
                      tree->direction == TOWARDS_CALLEES ? " > " : " < ");
    while (shown--)
        add_ancestor(tree, nodes.items[shown], longest, &text);
    pen_text(pen, STYLE_HEADER, buffer_string(&text));
    vec_free(&nodes);
}

Columns tree_columns(const View *view, int width)
{
    return columns_of_tree(view->result, width, 1);
}

void tree_draw_heading(View *view, Pen *pen)
{
    TreeView *self = (TreeView *)view;
    lay_out(self, pen_room(pen));
    AUTO_BUFFER text = {0};
    add_column_headings(&self->view.columns, &text);
    buffer_repeat(&text, ' ', self->has_bars ? BAR_WIDTH + 1 : 0);
    Pen names = *pen;
    names.end -= self->where_width;
    const char *title = outline_title(self->rows.outline.tree);
    bool title_fits = (int)(text.count + strlen(title)) + (self->where_width > 0) <= pen_room(&names);
    vec_append(&text, title, title_fits ? strlen(title) : strcspn(title, ","));
    draw_title(&names, buffer_string(&text));
    pen->x = names.end;
    draw_title(pen, "Where");
}

static void draw_numbers(TreeView *self, const TreeRow *row, Pen *pen)
{
    const Result *result = self->view.result;
    RowCosts costs =
        row_costs_of_node(self->rows.outline.tree, row->outline.node, self->view.app->shows_percent_of_parent);
    if (row->detail)
        costs = (RowCosts){{row->self, NULL, row->self}, costs.whole};
    const Cost *cost = costs.parts[OF_MAIN];
    double percent = cost ? cost_percent(&result->series, cost, result_whole(result)) : 0;
    Trend trend = cost ? cost_trend(result, cost) : TREND_NONE;
    AUTO_BUFFER text = {0};
    add_cells(&self->view.columns, &costs, &text);
    pen_text(pen,
             trend == TREND_WORSE || (trend == TREND_NONE && percent >= HOT_PERCENT) ? STYLE_HOT
             : trend == TREND_BETTER                                                 ? STYLE_BETTER
                                                                                     : STYLE_TEXT,
             buffer_string(&text));
    if (self->has_bars) {
        pen_bar(pen, cost ? cost_share(cost, result_whole(result), 0) / 100 : 0, BAR_WIDTH);
        pen_text(pen, STYLE_TEXT, " ");
    }
}

/* Whether another row on the screen has another name, but the same in that width. */
static bool has_look_alike(TreeView *self, const char *name, int width)
{
    const List *list = &self->view.list;
    AUTO_BUFFER own = {0};
    name_fit(name, width, &own);
    if (text_equal(buffer_string(&own), name))
        return false;
    for (size_t i = list->top; i < MIN(list->top + (size_t)list->height, self->rows.rows.count); i++) {
        AUTO_BUFFER other = {0};
        AUTO_BUFFER fitted = {0};
        add_name(self, &self->rows.rows.items[i], &other);
        if (!strstr(buffer_string(&other), buffer_string(&own)) || text_equal(buffer_string(&other), name))
            continue;
        name_fit(buffer_string(&other), width, &fitted);
        if (text_equal(buffer_string(&fitted), buffer_string(&own)))
            return true;
    }
    return false;
}

static void draw_distinct_name(TreeView *self, Pen *pen, Style style, const char *name, bool is_truncated, int width)
{
    const int room = width - 2 * is_truncated;
    AUTO_BUFFER with_scope = {0};
    const bool needs_scope =
        !pen->skip && has_look_alike(self, name, room) && name_fit_with_scope(name, room, &with_scope);
    draw_name(pen, style, needs_scope ? buffer_string(&with_scope) : name, is_truncated, width);
}

void tree_draw_row(View *view, size_t index, Pen *pen)
{
    TreeView *self = (TreeView *)view;
    const TreeRow *row = &self->rows.rows.items[index];
    const Node *node = node_of(self, row);
    uint32_t frame = row->detail                ? row->frame
                     : key_is_marker(node->key) ? NONE
                                                : view->result->entries[node->key].frame;
    if (index == view->list.top && index != view->list.cursor && ancestor_above(self, index) != TREE_ROOT) {
        draw_ancestors(self, pen);
        return;
    }
    draw_numbers(self, row, pen);
    int start = pen->x;
    pen->skip = view->list.shift;
    pen_repeat(pen, STYLE_TEXT, " ", MIN(indent_of(self, row), pen_room(pen) / 2 + pen->skip));
    pen_printf(pen, STYLE_TEXT, "%c ", row->outline.indent < self->hidden_indent ? '<' : row->outline.fold);

    AUTO_BUFFER name = {0};
    AUTO_BUFFER where = {0};
    add_name(self, row, &name);
    /* Colouring every other name would add a tenth to the bytes of a page, so small screens do without. */
    bool is_coloured = view->app->width >= ROOM_FOR_BARS || row->shows_text,
         is_truncated = !row->detail && node->ends_truncated;
    Style style = view_row_style(view, index,
                                 frame == NONE ? STYLE_WARNING
                                 : is_coloured ? frame_style(view->profile, frame, marks_of(self, row))
                                               : STYLE_TEXT);
    if (row->shows_text && row_line_frame(self, row) != NONE) {
        draw_name(pen, style, buffer_string(&name), is_truncated,
                  start + 2 + self->detail_name_width + 2 * is_truncated - pen->x);
        pen_text(pen, STYLE_TEXT, "  ");
        draw_line_and_text(view, row_line_frame(self, row), self->detail_where_width + 1, pen);
    } else if (view->app->shows_full_names || !self->where_width) {
        draw_distinct_name(self, pen, style, buffer_string(&name), is_truncated, pen_room(pen));
    } else {
        add_node_where(self->rows.outline.tree, row->outline.node, &where);
        draw_distinct_name(self, pen, style, buffer_string(&name), is_truncated, pen_room(pen) - self->where_width - 1);
        pen_text(pen, STYLE_TEXT, " ");
        pen_field(pen, STYLE_WHERE, buffer_string(&where), pen_room(pen));
    }
}
