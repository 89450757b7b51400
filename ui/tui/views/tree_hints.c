#include "ui/tui/views/tree_hints.h"

enum { FIRST_SCREEN = 16 };

/* Those of the first screen that are functions. */
typedef struct {
    struct {
        uint32_t frame;
        uint64_t self;
    } items[FIRST_SCREEN];
    size_t count;
} FirstRows;

/* In callee order, which rows are open must not matter: the hints would come and go. */
static FirstRows first_rows(const TreeView *self)
{
    const Result *result = self->view.result;
    const Tree *tree = self->rows.outline.tree;
    const Node *root = tree_node(tree, TREE_ROOT);
    const bool by_first_level = result->query.order == ORDER_CALLEE;
    FirstRows rows = {.count = 0};
    for (size_t row = 0; row < MIN(by_first_level ? root->child_count : self->view.list.count, FIRST_SCREEN); row++) {
        const Node *node =
            tree_node(tree, by_first_level ? root->first_child + (NodeId)row : self->rows.rows.items[row].outline.node);
        if (key_is_marker(node->key) || frame_is_made_up(result, result->entries[node->key].frame))
            continue;
        rows.items[rows.count].frame = result->entries[node->key].frame;
        rows.items[rows.count++].self = cost_size(&result->series, node->self);
    }
    return rows;
}

/* NULL unless `my code` would show something else than an empty screen, or the same one. */
static const bool *own_frames(const Result *result)
{
    const bool *is_own = result->query.my_code || !query_rows_are_functions(&result->query)
                             ? NULL
                             : analysis_usual_own_frames(result->analysis);
    for (size_t frame = 0; is_own && frame < result->analysis->profile->frames.count; frame++)
        if (is_own[frame] && result->is_on_a_path[frame])
            return is_own;
    return NULL;
}

Hint tree_first_hint(const TreeView *self)
{
    const Result *result = self->view.result;
    if (result->series.is_diff && result->query.sort != SORT_MAGNITUDE)
        return (Hint){ACTION_BIGGEST_CHANGES, "changes"};
    const FirstRows rows = first_rows(self);
    const bool *is_own = own_frames(result);
    size_t foreign = 0;
    uint64_t cost = 0, kernel_cost = 0;
    for (size_t i = 0; i < rows.count; i++) {
        foreign += is_own && !is_own[rows.items[i].frame];
        cost += rows.items[i].self;
        kernel_cost += dso_is_kernel(frame_dso(result->profile, rows.items[i].frame)) ? rows.items[i].self : 0;
    }
    /* On waits, the same key shows more of the kernel. */
    if (kernel_cost > cost / 3 && !result->filter.wait_places)
        return (Hint){ACTION_KERNEL, "hide kernel"};
    return (Hint){ACTION_MY_CODE, 2 * foreign > rows.count ? "my code" : NULL};
}

bool tree_starts_with_lines(const TreeView *self)
{
    const FirstRows rows = self->view.list.count ? first_rows(self) : (FirstRows){.count = 0};
    size_t with_lines = 0;
    for (size_t i = 0; i < rows.count; i++)
        with_lines += frame_file(self->view.profile, rows.items[i].frame) != NULL;
    return with_lines > rows.count / 4;
}
