/* A flame graph that hangs from the top: from the roots in caller order, from the leaves in callee order. The spot's
 * anchor is the depth of the box that fills the width. */
#include "model/query/tree_search.h"
#include "ui/text/outline.h"
#include "ui/text/words.h"
#include "ui/tui/app.h"

typedef struct {
    NodeId node;
    double start, end; /* in columns */
} Box;

typedef struct {
    View view;
    Tree *tree;
    NodeId cursor, zoom; /* the zoom is the cursor or one of its ancestors */
    int width;
    VEC(Box) boxes; /* those of a column or more, level by level */
} Flame;

/* In a diff both runs count, so that what has vanished still has a box. */
static double size_of(const Flame *self, NodeId node)
{
    const Cost *cost = &tree_node(self->tree, node)->total;
    return (double)cost->weight + (double)cost->baseline;
}

static NodeId ancestor_at(const Flame *self, NodeId node, uint32_t depth)
{
    while (tree_node(self->tree, node)->depth > depth)
        node = tree_node(self->tree, node)->parent;
    return node;
}

/* Zooms in as far as it takes for the cursor's box to be seen. */
static void set_cursor(Flame *self, NodeId node, uint32_t zoom_depth)
{
    enum { THINNEST_CURSOR = 2 };
    self->cursor = self->zoom = node;
    for (NodeId above; tree_node(self->tree, self->zoom)->depth > zoom_depth; self->zoom = above) {
        above = tree_node(self->tree, self->zoom)->parent;
        if (size_of(self, node) * self->width < THINNEST_CURSOR * size_of(self, above))
            break;
    }
    self->view.app->spot.anchor = MIN(zoom_depth, tree_node(self->tree, node)->depth);
}

static void lay_out(Flame *self)
{
    self->boxes.count = 0;
    for (uint32_t depth = 1; depth < tree_node(self->tree, self->zoom)->depth; depth++)
        vec_push(&self->boxes, (Box){ancestor_at(self, self->zoom, depth), 0, self->width});
    vec_push(&self->boxes, (Box){self->zoom, 0, self->width});
    double scale = self->width / fmax(size_of(self, self->zoom), 1);
    for (size_t i = self->boxes.count - 1; i < self->boxes.count; i++) {
        double start = self->boxes.items[i].start;
        const Node *node = tree_open(self->tree, self->boxes.items[i].node);
        for (NodeId child = node->first_child; child < node->first_child + node->child_count; child++) {
            double end = start + size_of(self, child) * scale;
            if (lround(end) > lround(start) && end - start >= 0.5 &&
                node_is_shown(self->tree, tree_node(self->tree, child), 0))
                vec_push(&self->boxes, (Box){child, start, end});
            start = end;
        }
    }
}

static void open_flame(View *view)
{
    Flame *self = (Flame *)view;
    App *app = view->app;
    self->tree = tree_of_paths(app->result, app_query(app)->order == ORDER_CALLEE ? TOWARDS_CALLERS : TOWARDS_CALLEES);
    self->width = MAX(app->width, 1);
    NodeId node = selection_reveal(&app->spot.selection, self->tree);
    node = node == NONE ? tree_heaviest_child(self->tree, TREE_ROOT) : node;
    view->list.count = node != NONE;
    if (node == NONE)
        return;
    set_cursor(self, app_query(app)->depth ? ancestor_at(self, node, app_query(app)->depth) : node,
               app->spot.anchor == NONE ? 0 : app->spot.anchor);
}

static void close_flame(View *view)
{
    tree_free(((Flame *)view)->tree);
    vec_free(&((Flame *)view)->boxes);
}

static Style box_style(const Flame *self, const Node *node)
{
    const Result *result = self->tree->result;
    if (result->profile->baseline_path)
        return cost_change_is_noise(&node->total) ? STYLE_FLAME_KERNEL
               : cost_change(&node->total) > 0    ? STYLE_FLAME_WORSE
                                                  : STYLE_FLAME_BETTER;
    if (key_is_marker(node->key) || dso_is_kernel(frame_dso(result->profile, result->entries[node->key].frame)))
        return STYLE_FLAME_KERNEL;
    return node->is_inlined ? STYLE_FLAME_INLINE : STYLE_FLAME;
}

/* A box starts with [ and ends with ], so it shows without colour too. */
static void draw_box(const Flame *self, const Box *box, Pen pen)
{
    const App *app = self->view.app;
    const Node *node = tree_node(self->tree, box->node);
    const Cost *whole = result_whole(app->result);
    pen.end = MIN(pen.end, pen.x + (int)lround(box->end));
    pen.x += (int)lround(box->start);
    AUTO_BUFFER label = {0};
    if (app->profile->baseline_path && !cost_change_is_noise(&node->total))
        buffer_add(&label, cost_change(&node->total) > 0 ? "+" : "-");
    add_frame_marks(node->is_inlined, node->is_inferred, &label);
    add_key_title(app->result, node->key, app->shows_full_names, &label);
    if (text_width(buffer_string(&label)) + 8 <= pen_room(&pen))
        buffer_printf(&label, " %.0f%%", percent_of(node->total.weight, whole->weight));
    Style style = box->node == self->cursor ? STYLE_SELECTED : box_style(self, node);
    pen_text(&pen, style, box->node == self->cursor ? ">" : pen_room(&pen) == 1 ? "|" : "[");
    Pen inside = pen;
    inside.end--;
    pen_text(&inside, style, buffer_string(&label));
    pen_repeat(&inside, style, " ", pen_room(&inside));
    pen.x = MAX(pen.x, inside.end);
    pen_text(&pen, style, "]");
}

static void draw_details(Flame *self, Pen pen)
{
    const App *app = self->view.app;
    const Node *node = tree_node(self->tree, self->cursor);
    const Cost *whole =
        app->shows_percent_of_parent ? &tree_node(self->tree, node->parent)->total : result_whole(app->result);
    AUTO_BUFFER text = {0};
    if (app->profile->baseline_path)
        buffer_printf(&text, " %.1f%% ->", percent_of(node->total.baseline, whole->baseline));
    buffer_printf(&text, " %.1f%%%s  ", percent_of(node->total.weight, whole->weight),
                  app->profile->baseline_path && cost_change_is_noise(&node->total) ? " (noise)" : "");
    add_frame_marks(node->is_inlined, node->is_inferred, &text);
    buffer_printf(&text, "%s  ", key_label(app->result, node->key, app->shows_full_names));
    add_node_where(self->tree, self->cursor, &text);
    buffer_printf(&text, "  (%s on top%s)", self->tree->direction == TOWARDS_CALLEES ? "roots" : "leaves",
                  self->zoom == TREE_ROOT ? "" : ", zoomed");
    draw_title(&pen, buffer_string(&text));
}

static void draw(View *view, Canvas *canvas, Area area)
{
    Flame *self = (Flame *)view;
    self->width = MAX(area.width, 1);
    set_cursor(self, self->cursor, view->app->spot.anchor);
    lay_out(self);
    draw_details(self, pen_at(canvas, area, 0));
    Area levels = {area.x, area.y + 1, area.width, area.height - 1};
    int first = MAX((int)tree_node(self->tree, self->cursor)->depth - levels.height * 3 / 4, 1);
    vec_foreach (box, &self->boxes)
        if (box->node != TREE_ROOT)
            draw_box(self, box, pen_at(canvas, levels, (int)tree_node(self->tree, box->node)->depth - first));
}

static void moved(View *view)
{
    app_select(view->app, selection_of_node(((Flame *)view)->tree, ((Flame *)view)->cursor));
}

static Occurrences steps(View *view)
{
    Flame *self = (Flame *)view;
    return key_is_marker(tree_node(self->tree, self->cursor)->key) ? (Occurrences){0}
                                                                   : tree_occurrences(self->tree, self->cursor);
}

/* The next sibling, even one too thin to be drawn; else the next box on the level. */
static NodeId beside(Flame *self, bool rightwards)
{
    const Node *node = tree_node(self->tree, self->cursor), *parent = tree_node(self->tree, node->parent);
    NodeId sibling = rightwards ? self->cursor + 1 : self->cursor - 1;
    uint32_t depth = node->depth;
    bool has_sibling = sibling - parent->first_child < parent->child_count &&
                       node_is_shown(self->tree, tree_node(self->tree, sibling), 0);
    lay_out(self);
    size_t at = 0;
    while (at < self->boxes.count && self->boxes.items[at].node != self->cursor)
        at++;
    at = rightwards ? at + 1 : at - 1;
    bool has_box = at < self->boxes.count && tree_node(self->tree, self->boxes.items[at].node)->depth == depth;
    return has_box ? self->boxes.items[at].node : has_sibling ? sibling : self->cursor;
}

static NodeId below(Flame *self, uint32_t levels)
{
    NodeId node = self->cursor;
    for (NodeId child; levels-- && (child = tree_heaviest_child(self->tree, node)) != NONE &&
                       node_is_shown(self->tree, tree_node(self->tree, child), 0);)
        node = child;
    return node;
}

static bool act(View *view, Action action)
{
    enum { PAGE = 10 };
    Flame *self = (Flame *)view;
    if (!view->list.count)
        return false;
    NodeId node = self->cursor;
    uint32_t depth = tree_node(self->tree, node)->depth, zoom = view->app->spot.anchor;
    if (action == ACTION_UP || action == ACTION_PAGE_UP || action == ACTION_FIRST)
        node = ancestor_at(self, node,
                           depth - MIN(depth - 1, action == ACTION_UP        ? 1
                                                  : action == ACTION_PAGE_UP ? PAGE
                                                                             : depth));
    else if (action == ACTION_DOWN || action == ACTION_PAGE_DOWN || action == ACTION_LAST)
        node = below(self, action == ACTION_DOWN ? 1 : action == ACTION_PAGE_DOWN ? PAGE : UINT32_MAX);
    else if (action == ACTION_LEFT || action == ACTION_RIGHT)
        node = beside(self, action == ACTION_RIGHT);
    else if (action == ACTION_ENTER || action == ACTION_OPEN_LEVEL || action == ACTION_CLOSE_ALL)
        zoom = action == ACTION_CLOSE_ALL || zoom == depth ? 0 : depth;
    else
        return false;
    if (zoom != view->app->spot.anchor)
        app_remember_spot(view->app);
    set_cursor(self, node, zoom);
    moved(view);
    return true;
}

static bool find(View *view, Pattern *pattern, bool forward)
{
    Flame *self = (Flame *)view;
    AUTO_FREE bool *matches = keys_matching(view->app->result, pattern);
    NodeId node = tree_search(self->tree, self->cursor, matches, forward);
    if (node != NONE)
        set_cursor(self, node, 0);
    return node != NONE;
}

const ViewType flame_view = {
    .key = ACTION_VIEW_FLAME,
    .size = sizeof(Flame),
    .panes = PANES_SOURCE,
    .hints = {{ACTION_ENTER, "zoom"},
              {ACTION_CLOSE_ALL, "zoom out"},
              {ACTION_ORDER, "order"},
              {ACTION_FIND, "find"},
              {ACTION_VIEW_SOURCE, "source"},
              {ACTION_FOCUS, "focus"}},
    .open = open_flame,
    .close = close_flame,
    .draw = draw,
    .act = act,
    .moved = moved,
    .steps = steps,
    .find = find,
};
