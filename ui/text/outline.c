#include "ui/text/outline.h"

bool node_is_shown(const Tree *tree, const Node *node, double inner_limit)
{
    const Result *result = tree->result;
    const Cost *cost = node->is_listed && !tree->by_total ? node->self : node->total;
    double limit = fmax(result->query.percent_limit, node->depth > 1 ? inner_limit : 0);
    return (!result->query.depth || node->depth <= result->query.depth) &&
           cost_percent(&result->series, cost, result_whole(result)) >= limit;
}

static bool shows_children(Outline *outline, NodeId id)
{
    const Node *node = tree_node(outline->tree, id);
    return id == TREE_ROOT ||
           (node->has_children && (outline->ignores_limits || node->depth != outline->tree->result->query.depth) &&
            (!outline->is_open || outline->is_open(outline->context, id)));
}

/* The first shown child of `parent` from `id` on, in either direction; or NONE. */
static NodeId shown_from(const Outline *outline, NodeId parent, NodeId id, bool forward)
{
    const Node *above = tree_node(outline->tree, parent);
    for (; id - above->first_child < above->child_count; id = forward ? id + 1 : id - 1)
        if (outline->ignores_limits || node_is_shown(outline->tree, tree_node(outline->tree, id), outline->inner_limit))
            return id;
    return NONE;
}

static NodeId end_child(Outline *outline, NodeId id, bool is_first)
{
    if (!shows_children(outline, id))
        return NONE;
    const Node *node = tree_open(outline->tree, id);
    return shown_from(outline, id, node->first_child + (is_first ? 0 : node->child_count - 1), is_first);
}

NodeId outline_next(Outline *outline, NodeId id)
{
    NodeId next = end_child(outline, id, true);
    for (; next == NONE && id != TREE_ROOT; id = tree_node(outline->tree, id)->parent)
        next = shown_from(outline, tree_node(outline->tree, id)->parent, id + 1, true);
    return result_is_cancelled(outline->tree->result) ? NONE : next == NONE ? TREE_ROOT : next;
}

NodeId outline_previous(Outline *outline, NodeId id)
{
    NodeId parent = tree_node(outline->tree, id)->parent,
           previous = id == TREE_ROOT ? id : shown_from(outline, parent, id - 1, false);
    for (NodeId last; previous != NONE && (last = end_child(outline, previous, false)) != NONE;)
        previous = last;
    return result_is_cancelled(outline->tree->result) ? NONE : previous == NONE ? parent : previous;
}

static void lay_out_children(Outline *outline, NodeId parent)
{
    const Node *node = tree_node(outline->tree, parent);
    OutlineRow above = outline->laid_out.items[parent];
    NodeId first = shown_from(outline, parent, node->first_child, true);
    bool is_only = parent != TREE_ROOT && first != NONE && shown_from(outline, parent, first + 1, true) == NONE;
    for (NodeId child = node->first_child; child < node->first_child + node->child_count; child++)
        outline->laid_out.items[child] = (OutlineRow){child, above.indent + (above.fold == '-'), is_only ? ' ' : '-'};
}

OutlineRow outline_row(Outline *outline, NodeId id)
{
    while (outline->laid_out.count < outline->tree->nodes.count)
        vec_push(&outline->laid_out, (OutlineRow){.fold = outline->laid_out.count ? 0 : ' '});
    IndexVec parents = {0};
    for (NodeId at = id; !outline->laid_out.items[at].fold; at = vec_last(&parents))
        vec_push(&parents, tree_node(outline->tree, at)->parent);
    while (parents.count)
        lay_out_children(outline, parents.items[--parents.count]);
    vec_free(&parents);
    OutlineRow row = outline->laid_out.items[id];
    if (!tree_node(outline->tree, id)->has_children)
        row.fold = ' ';
    else if (!shows_children(outline, id))
        row.fold = '+';
    return row;
}

void outline_close_row(Outline *outline, NodeId row)
{
    tree_close_row(outline->tree, row);
    outline->laid_out.count = MIN(outline->laid_out.count, outline->tree->nodes.count);
}

void outline_free(Outline *outline)
{
    vec_free(&outline->laid_out);
}

const char *outline_title(const Tree *tree)
{
    static const char *const titles[GROUP_KINDS][2] = {
        [GROUP_FUNCTION] = {"Function, then who calls it", "Function, then what it calls"},
        [GROUP_LINE] = {"Line, then who calls it", "Line, then what it calls"},
        [GROUP_ADDRESS] = {"Address, then who calls it", "Address, then what it calls"},
        [GROUP_FILE] = {"File, then who calls it", "File, then what it calls"},
        [GROUP_DSO] = {"DSO, then who calls it", "DSO, then what it calls"},
    };
    return titles[tree->result->query.group_by][tree->direction];
}
