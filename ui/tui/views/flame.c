/* A flame graph that hangs from the top: from the roots in caller order, from the leaves in callee order. */
#include "model/names/fit.h"
#include "ui/text/outline.h"
#include "ui/text/words.h"
#include "ui/tui/rows.h"
#include "ui/tui/views/flame_box.h"
#include "ui/tui/views/node_search.h"

typedef struct {
    NodeId node;
    double start, end; /* in columns */
} Box;

typedef struct {
    View view;
    struct {
        uint32_t zoom_depth; /* of the box that fills the width */
    } state;
    Tree *tree;
    NodeId cursor, zoom; /* the zoom is the cursor or one of its ancestors */
    int width;
    uint32_t last_level; /* that the screen has room for */
    VEC(Box) boxes;      /* those of a column or more, level by level */
} Flame;

/* In a diff both runs count, so that what has vanished still has a box. */
static double size_of(const Flame *self, NodeId node)
{
    const Cost *cost = tree_node(self->tree, node)->total;
    const SeriesList *series = &self->view.result->series;
    return series->is_diff ? weight_of_both_sides(series, cost) : (double)cost->weight;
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
    self->state.zoom_depth = MIN(zoom_depth, tree_node(self->tree, node)->depth);
}

static void lay_out(Flame *self)
{
    self->boxes.count = 0;
    for (NodeId above = self->zoom; above != TREE_ROOT && (above = tree_node(self->tree, above)->parent) != TREE_ROOT;)
        vec_push(&self->boxes, (Box){above, 0, self->width});
    vec_push(&self->boxes, (Box){self->zoom, 0, self->width});
    double scale = self->width / fmax(size_of(self, self->zoom), 1);
    for (size_t i = self->boxes.count - 1;
         i < self->boxes.count && tree_node(self->tree, self->boxes.items[i].node)->depth < self->last_level; i++) {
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

static int first_level(const Flame *self, int height)
{
    return MAX((int)tree_node(self->tree, self->cursor)->depth - height * 3 / 4, 1);
}

static void fit(View *view, int width, int height)
{
    Flame *self = (Flame *)view;
    self->width = MAX(width, 1);
    self->last_level = (uint32_t)(first_level(self, height - 1) + MAX(height - 2, 0));
    set_cursor(self, self->cursor, self->state.zoom_depth);
    lay_out(self);
}

/* The first row of the first screen is selected without the user's doing. */
static bool is_untouched(const View *view)
{
    return view->type->key == ACTION_VIEW_TREE && !view->list.cursor && !view->app->history.count &&
           !view->app->options->select;
}

static void open_flame(View *view)
{
    Flame *self = (Flame *)view;
    uint32_t depth = view->result->query.depth;
    self->tree = tree_of_paths(view->result, view_order(view) == ORDER_CALLEE ? TOWARDS_CALLERS : TOWARDS_CALLEES);
    if (!self->tree)
        return;
    Selection wanted = selection_nearest(&view->selection, view->result);
    NodeId node = selection_reveal(&wanted, self->tree);
    node = node == NONE ? tree_heaviest_child(self->tree, TREE_ROOT) : node;
    view->list.count = node != NONE;
    if (node == NONE)
        return;
    self->cursor = depth ? ancestor_at(self, node, depth) : node;
    fit(view, view->app->width, view->app->height * 2 / 3);
    bool hides_the_whole = self->zoom != TREE_ROOT || first_level(self, view->app->height / 2) > 1;
    if (hides_the_whole && is_untouched(view->app->view)) {
        self->cursor = tree_heaviest_child(self->tree, TREE_ROOT);
        fit(view, view->app->width, view->app->height * 2 / 3);
    }
}

static void close_flame(View *view)
{
    tree_free(((Flame *)view)->tree);
    vec_free(&((Flame *)view)->boxes);
}

static void draw_box(const Flame *self, const Box *box, Pen pen)
{
    const Result *result = self->view.result;
    const Node *node = tree_node(self->tree, box->node);
    AUTO_FREE char *share = xprintf("%.0f%%", cost_share(node->total, result_whole(result), 0));
    flame_box_draw(&self->view,
                   &(FlameBox){(int)lround(box->start), (int)lround(box->end), node->key, node->marks,
                               .trend = cost_trend(result, node->total), .is_cursor = box->node == self->cursor,
                               .figure = share},
                   pen);
}

static void draw_details(Flame *self, Pen pen)
{
    const View *view = &self->view;
    const Node *node = tree_node(self->tree, self->cursor);
    const Cost *whole =
        view->app->shows_percent_of_parent ? tree_node(self->tree, node->parent)->total : result_whole(view->result);
    AUTO_BUFFER text = {0};
    AUTO_BUFFER name = {0};
    AUTO_BUFFER rest = {0};
    buffer_add(&text, " ");
    add_shares(view->result, node->total, whole, 1, &text);
    buffer_add(&text, cost_trend(view->result, node->total) == TREND_NOISE ? " (noise)  " : "  ");
    add_frame_marks(node->marks, &name);
    buffer_add(&name, key_name(view->result, node->key, view->app->shows_full_names));
    buffer_add(&rest, "  ");
    add_node_where(self->tree, self->cursor, &rest);
    buffer_printf(&rest, "  (%s on top%s)", self->tree->direction == TOWARDS_CALLEES ? "roots" : "leaves",
                  self->zoom == TREE_ROOT ? "" : ", zoomed");
    name_fit(buffer_string(&name),
             MAX(pen_room(&pen) - (int)text.count - text_width(buffer_string(&rest)), pen_room(&pen) / 3 + 1), &text);
    buffer_add(&text, buffer_string(&rest));
    draw_title(&pen, buffer_string(&text));
}

static void draw(View *view, Canvas *canvas, Area area)
{
    Flame *self = (Flame *)view;
    draw_details(self, pen_at(canvas, area, 0));
    Area levels = {area.x, area.y + 1, area.width, area.height - 1};
    vec_foreach (box, &self->boxes)
        if (box->node != TREE_ROOT)
            draw_box(self, box,
                     pen_at(canvas, levels,
                            (int)tree_node(self->tree, box->node)->depth - first_level(self, levels.height)));
}

static bool go_to(Flame *self, NodeId node, uint32_t zoom_depth)
{
    Selection selection = selection_of_node(self->tree, node);
    if (result_is_cancelled(self->view.result))
        return false;
    set_cursor(self, node, zoom_depth);
    view_select(&self->view, selection);
    return true;
}

static void moved(View *view)
{
    view_select(view, selection_of_node(((Flame *)view)->tree, ((Flame *)view)->cursor));
}

static TreePlace place(View *view)
{
    return (TreePlace){((Flame *)view)->tree, ((Flame *)view)->cursor};
}

/* The next sibling, even one too thin to be drawn; else the next box on the level. */
static NodeId beside(Flame *self, bool rightwards)
{
    const Node *node = tree_node(self->tree, self->cursor), *parent = tree_node(self->tree, node->parent);
    NodeId sibling = rightwards ? self->cursor + 1 : self->cursor - 1;
    uint32_t depth = node->depth;
    bool has_sibling = sibling - parent->first_child < parent->child_count &&
                       node_is_shown(self->tree, tree_node(self->tree, sibling), 0);
    self->last_level = depth;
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
    uint32_t depth = tree_node(self->tree, node)->depth, zoom = self->state.zoom_depth;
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
    Bookmark left = bookmark_of(view);
    bool zooms = zoom != self->state.zoom_depth;
    if (go_to(self, node, zoom) && zooms)
        app_remember(view->app, left);
    return true;
}

static bool find(View *view, const RowSearch *search)
{
    Flame *self = (Flame *)view;
    NodeId node = view->list.count ? node_search(self->tree, self->cursor, search) : NONE;
    return node != NONE && go_to(self, node, 0);
}

static uint32_t subject(const View *view)
{
    return view->selection.frame;
}

const ViewType flame_view = {
    .name = "flame",
    .key = ACTION_VIEW_FLAME,
    VIEW_WITH_STATE(Flame),
    .starts_at_roots = true,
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
    .fit = fit,
    .subject = subject,
    .act = act,
    .moved = moved,
    .place = place,
    .find = find,
};
