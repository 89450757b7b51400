#include "model/query/trees/tree.h"

#include "model/query/diff/change.h"
#include "model/query/keys.h"
#include "model/query/spans/main_cause.h"
#include "model/query/trees/witness.h"

static int compare_changes(const SeriesList *series, SortBy sort, const Cost *first, const Cost *second)
{
    double a = cost_change(series, first), b = cost_change(series, second);
    return sort == SORT_CHANGE ? COMPARE(b, a) : sort == SORT_MAGNITUDE ? COMPARE(fabs(b), fabs(a)) : 0;
}

static int compare_nodes(const void *left, const void *right, void *context)
{
    const Tree *tree = context;
    const SeriesList *series = &tree->result->series;
    const Node *a = left, *b = right;
    if (result_is_cancelled(tree->result))
        return 0;
    SortBy sort = tree->result->query.sort;
    bool by_self = a->is_listed && (!tree->by_total || sort == SORT_SELF);
    const Cost *first = by_self ? a->self : a->total, *second = by_self ? b->self : b->total;
    int order = series->compares_spans && sort == SORT_MAGNITUDE
                    ? compare_causes(tree->result, (Key[]){a->key, b->key}, (const Cost *[]){first, second},
                                     a->is_listed && !by_self)
                    : 0;
    if (!order && series->is_diff)
        order = compare_changes(series, sort, first, second);
    if (sort == SORT_RATIO)
        order = COMPARE(cost_ratio(series, second), cost_ratio(series, first));
    if (!order && sort != SORT_NAME)
        order = cost_compare(series, first, second);
    if (!order && sort != SORT_NAME)
        order = cost_compare(series, a->total, b->total);
    return order ? order : keys_compare(tree->result, a->key, b->key);
}

void tree_leave(Tree *tree, NodeId id)
{
    free((void *)tree_node(tree, id)->subtrees.items);
    tree->nodes.items[id].subtrees = (Subtrees){0};
}

static void drop_nodes(Tree *tree, NodeId first)
{
    while (tree->nodes.count > first) {
        tree_leave(tree, vec_next_index(&tree->nodes) - 1);
        tree->nodes.count--;
    }
}

/* Makes the nodes from `first` on the children of `parent`, or drops them if cancelled. */
static void adopt_children(Tree *tree, NodeId parent, NodeId first)
{
    if (!result_is_cancelled(tree->result))
        qsort_r(tree->nodes.items + first, tree->nodes.count - first, sizeof(Node), compare_nodes, tree);
    if (result_is_cancelled(tree->result)) {
        drop_nodes(tree, first);
        return;
    }
    Node *above = &tree->nodes.items[parent];
    above->first_child = first;
    above->child_count = vec_next_index(&tree->nodes) - first;
    above->is_built = true;
    above->has_children = above->child_count;
}

/* A sample counts once, though one subtree may lie within another. */
static void weigh_node(const Result *result, const Node *node)
{
    for (uint32_t series = 0; series < result->series.count; series++) {
        const RunningCosts running = {result->running.before + series, result->running.width};
        Cost total = {0};
        uint32_t counted = 0;
        vec_foreach (subtree, &node->subtrees) {
            expect_subtree_cost(result, node->subtrees, subtree);
            const uint32_t first = MAX(subtree->at.path, counted);
            counted = MAX(first, subtree->end);
            const Cost cost = cost_between(running, first, counted);
            cost_add_one(&total, &cost);
        }
        node->total[series] = total;
    }
}

static void find_leaves_and_callees(const Tree *tree, Node *node)
{
    const PathTable *paths = &tree->result->paths;
    vec_foreach (subtree, &node->subtrees) {
        const Position position = subtree->at.position;
        for (uint32_t path = subtree->at.path; path < subtree->end;
             path = paths_agreeing(paths, path, subtree->end, position + 1)) {
            if (paths->items[path].leaf == position)
                cost_add_paths(tree->result->running, node->self, path, path + 1);
            else
                node->has_children |= tree->direction == TOWARDS_CALLEES;
        }
    }
}

static void describe_node(const Tree *tree, Node *node)
{
    const Result *result = tree->result;
    const PathTable *paths = &result->paths;
    weigh_node(result, node);
    if (tree->direction == TOWARDS_CALLEES || node->parent == TREE_ROOT)
        find_leaves_and_callees(tree, node);
    const bool is_code = !key_is_marker(node->key) && query_rows_are_functions(&result->query);
    FrameMarks marks = is_code ? MARK_INLINED | MARK_TAIL_CALL : 0;
    bool is_inferred = true, has_callers = false, ends_truncated = false;
    uint32_t marked = NONE; /* the last frame that was looked at */
    vec_foreach (subtree, &node->subtrees) {
        const PathFrame at = subtree->at;
        const bool may_be_top = at.position <= paths->deepest_top;
        has_callers = has_callers || at.position > path_start(&paths->items[at.path]);
        ends_truncated = ends_truncated || (may_be_top && is_truncated_at(result, at));
        if (marks && at.frame != marked)
            marks &= frame_marks(result->profile, marked = at.frame);
        is_inferred = is_inferred && subtree_is_inferred(paths, *subtree);
    }
    node->has_children |= has_callers && tree->direction == TOWARDS_CALLERS;
    node->ends_truncated = ends_truncated && tree->direction == TOWARDS_CALLERS;
    node->marks = marks | (is_inferred ? MARK_INFERRED : 0);
}

/* Adds a node for each of their keys, and returns for each subtree which of those is its own. In new memory. */
static uint32_t *add_children(Tree *tree, NodeId parent, Subtrees found)
{
    const Result *result = tree->result;
    const NodeId first = vec_next_index(&tree->nodes);
    uint32_t *children = xreallocarray(NULL, found.count, sizeof *children);
    for (size_t i = 0; i < found.count; i++) {
        const Key key = key_at(result, found.items[i].at);
        uint32_t *child = &tree->child_of_key[key - KEY_MAX_STACK];
        if (*child == NONE) {
            *child = vec_next_index(&tree->nodes) - first;
            vec_push(&tree->nodes, (Node){.key = key,
                                          .parent = parent,
                                          .depth = tree_node(tree, parent)->depth + 1,
                                          .self = cost_alloc(&result->series, &tree->costs),
                                          .total = cost_alloc(&result->series, &tree->costs),
                                          .divides_self = tree_node(tree, parent)->divides_self,
                                          .witness = NO_PATH_FRAME});
        }
        children[i] = *child;
    }
    for (NodeId id = first; id < tree->nodes.count; id++)
        tree->child_of_key[tree_node(tree, id)->key - KEY_MAX_STACK] = NONE;
    return children;
}

/* Gives each node from `first` on its own of the subtrees. The one with most keeps their memory. */
static void deal_out(Tree *tree, NodeId first, SubtreeVec *found, const uint32_t *children)
{
    Node *nodes = tree->nodes.items + first;
    const size_t count = tree->nodes.count - first;
    AUTO_FREE size_t *sizes = xcalloc(count, sizeof *sizes);
    AUTO_FREE Subtree **next = xcalloc(count, sizeof(Subtree *));
    for (size_t i = 0; i < found->count; i++)
        sizes[children[i]]++;
    bool is_taken = false;
    for (size_t child = 0; child < count; child++) {
        const bool has_most = 2 * sizes[child] > found->count;
        next[child] = has_most ? found->items : xmalloc(sizes[child] * sizeof(Subtree));
        nodes[child].subtrees = (Subtrees){next[child], sizes[child]};
        is_taken |= has_most;
    }
    for (size_t i = 0; count > 1 && i < found->count; i++)
        *next[children[i]]++ = found->items[i];
    if (!is_taken)
        vec_free(found);
}

/* Groups the subtrees by key, into the children of `parent`. It takes their memory over. */
static void add_level(Tree *tree, NodeId parent, SubtreeVec *found)
{
    const NodeId first = vec_next_index(&tree->nodes);
    AUTO_FREE uint32_t *children = add_children(tree, parent, subtrees_in(found));
    deal_out(tree, first, found, children);
    for (NodeId id = first; id < tree->nodes.count; id++)
        describe_node(tree, &tree->nodes.items[id]);
    adopt_children(tree, parent, first);
}

static Tree *bare_tree(const Result *result, Direction direction, const Cost *total)
{
    Tree *tree = xmemdup(&(Tree){result, .direction = direction}, sizeof *tree);
    tree->child_of_key = indices_new(result->key_count - KEY_MAX_STACK);
    vec_push(&tree->nodes, (Node){.key = NONE, .parent = NONE, .self = tree->root_self, .total = tree->root_total});
    cost_add(&result->series, tree->root_total, total);
    return tree;
}

static Tree *unless_cancelled(Tree *tree)
{
    if (tree_node(tree, TREE_ROOT)->is_built)
        return tree;
    tree_free(tree);
    return NULL;
}

static Tree *tree_with_level(const Result *result, Direction direction, const Cost *total, SubtreeVec found)
{
    Tree *tree = bare_tree(result, direction, total);
    add_level(tree, TREE_ROOT, &found);
    return unless_cancelled(tree);
}

Tree *tree_of_paths(const Result *result, Direction direction)
{
    const PathTable *paths = &result->paths;
    SubtreeVec starts = {0};
    for (uint32_t path = 0; path < paths->count; path = vec_last(&starts).end) {
        const PathFrame at = direction == TOWARDS_CALLERS ? path_leaf(paths, path) : path_top(paths, path);
        vec_push(&starts, (Subtree){at, .end = direction == TOWARDS_CALLERS
                                                   ? path + 1
                                                   : paths_agreeing(paths, path, paths->count, at.position)});
    }
    return tree_with_level(result, direction, result->passed, starts);
}

Tree *tree_of_leaf(const Result *result, Key key, Direction direction)
{
    SubtreeVec starts = find_leaves(result, key);
    for (size_t i = 0; direction == TOWARDS_CALLEES && i < starts.count; i++)
        starts.items[i].at = path_top(&result->paths, starts.items[i].at.path);
    return tree_with_level(result, direction, key_self(result, key), starts);
}

Tree *tree_of_key(const Result *result, Key key, Direction direction)
{
    return tree_with_level(result, direction, key_total(result, key), find_far_ends(result, key, direction));
}

static void empty_batch(RowBatch *batch)
{
    vec_foreach (found, &batch->of_row)
        vec_free(found);
    vec_free(&batch->of_row);
}

/* A screen asks for one row, and a report for one after another. More rows cost a pass next to nothing, as
 * long as they have few subtrees. With recursion, one may have millions. */
static void find_batch(Tree *tree, RowBatch *batch, NodeId row, Repeats repeats)
{
    enum { MANY_SUBTREES = 1 << 20 };
    size_t found = 0, count = 1;
    vec_foreach (subtrees, &batch->of_row)
        found += subtrees->count;
    bool goes_on = row == batch->first + batch->of_row.count;
    if (goes_on)
        count = MAX(count, found < MANY_SUBTREES ? 2 * batch->of_row.count : batch->of_row.count / 2);
    empty_batch(batch);
    batch->first = row;
    batch->repeats = goes_on ? MAX(batch->repeats, repeats) : repeats;
    IndexVec keys = {0};
    for (NodeId id = batch->first; keys.count < count && id <= tree_node(tree, TREE_ROOT)->child_count; id++) {
        vec_push(&keys, tree_node(tree, id)->key);
        vec_push(&batch->of_row, {0});
    }
    find_keys(tree->result, keys.items, keys.count, batch->repeats, batch->of_row.items);
    vec_free(&keys);
}

static Subtrees subtrees_of_row(Tree *tree, NodeId row, Repeats repeats)
{
    RowBatch *batch = &tree->batch;
    if (row - batch->first < batch->of_row.count && repeats <= batch->repeats)
        return subtrees_in(&batch->of_row.items[row - batch->first]);
    find_batch(tree, batch, row, repeats);
    if (!result_is_cancelled(tree->result))
        return subtrees_in(&batch->of_row.items[row - batch->first]);
    empty_batch(batch);
    return (Subtrees){0};
}

static SubtreeVec far_ends_of_row(Tree *functions, NodeId row, Direction direction)
{
    return subtrees_far_ends(subtrees_of_row(functions, row, repeats_for_far_ends(direction)), direction);
}

Tree *tree_of_row(Tree *functions, NodeId row, Direction direction)
{
    return tree_with_level(functions->result, direction, tree_node(functions, row)->total,
                           far_ends_of_row(functions, row, direction));
}

void trees_of_neighbours(const Result *result, Key key, Tree *trees[NEIGHBOURHOODS])
{
    SubtreeVec found[NEIGHBOURHOODS] = {{0}};
    find_neighbours(result, key, found);
    for (int list = 0; list < NEIGHBOURHOODS; list++)
        trees[list] = tree_with_level(result, list == NEIGHBOURS_CALLED ? TOWARDS_CALLEES : TOWARDS_CALLERS,
                                      key_total(result, key), found[list]);
}

Tree *tree_of_functions(const Result *result, bool by_total)
{
    const SeriesList *series = &result->series;
    Tree *tree = bare_tree(result, TOWARDS_CALLERS, result->passed);
    tree->lists_functions = true;
    tree->by_total = by_total;
    for (Key key = 0; key < result->key_count; key++) {
        const Entry *entry = &result->entries[key];
        if (entry->frame == NONE)
            continue;
        bool divides_self = !by_total && !cost_is_empty(series, key_self(result, key));
        vec_push(&tree->nodes, (Node){.key = key,
                                      .depth = 1,
                                      .is_listed = true,
                                      .self = cost_row(series, result->self_costs, key),
                                      .total = cost_row(series, result->total_costs, key),
                                      .divides_self = divides_self,
                                      .has_children = divides_self ? entry->leaf_has_callers : entry->has_callers,
                                      .marks = entry->marks,
                                      .ends_truncated = entry->leaf_is_truncated,
                                      .witness = NO_PATH_FRAME});
    }
    adopt_children(tree, TREE_ROOT, 1);
    return unless_cancelled(tree);
}

Tree *tree_new(const Result *result)
{
    return result->query.order == ORDER_CALLEE ? tree_of_functions(result, query_ranks_by_total(&result->query))
                                               : tree_of_paths(result, TOWARDS_CALLEES);
}

void tree_close_row(Tree *functions, NodeId row)
{
    drop_nodes(functions, 1 + tree_node(functions, TREE_ROOT)->child_count);
    arena_free(&functions->costs);
    tree_leave(functions, row);
    functions->nodes.items[row].is_built = false;
    functions->nodes.items[row].child_count = 0;
}

void tree_free(Tree *tree)
{
    if (!tree)
        return;
    drop_nodes(tree, TREE_ROOT);
    vec_free(&tree->nodes);
    arena_free(&tree->costs);
    free(tree->child_of_key);
    empty_batch(&tree->batch);
    free(tree);
}

static bool stands_for_whole_function(const Tree *tree, NodeId id)
{
    return tree_node(tree, id)->is_listed && !tree_node(tree, id)->divides_self;
}

Subtrees tree_own_subtrees(Tree *tree, NodeId id)
{
    Node *node = &tree->nodes.items[id];
    if (node->is_listed && !node->subtrees.count) {
        const SubtreeVec leaves = find_leaves(tree->result, node->key);
        node->subtrees = subtrees_in(&leaves);
    }
    return node->subtrees;
}

static Subtrees subtrees_of_node(Tree *tree, NodeId id, Repeats repeats)
{
    return stands_for_whole_function(tree, id) ? subtrees_of_row(tree, id, repeats) : tree_own_subtrees(tree, id);
}

Subtrees tree_subtrees(Tree *tree, NodeId id)
{
    return subtrees_of_node(tree, id, FEW_REPEATS);
}

const Node *tree_open(Tree *tree, NodeId id)
{
    if (tree_node(tree, id)->is_built)
        return tree_node(tree, id);
    SubtreeVec ends = {0}, next = {0};
    if (stands_for_whole_function(tree, id))
        ends = far_ends_of_row(tree, id, TOWARDS_CALLERS);
    subtrees_next(&tree->result->paths,
                  stands_for_whole_function(tree, id) ? subtrees_in(&ends) : tree_own_subtrees(tree, id),
                  tree->direction, &next);
    vec_free(&ends);
    add_level(tree, id, &next);
    return tree_node(tree, id);
}

NodeId tree_heaviest_child(Tree *tree, NodeId id)
{
    const Node *node = tree_open(tree, id);
    NodeId best = NONE;
    for (NodeId child = node->first_child; child < node->first_child + node->child_count; child++)
        if (best == NONE || cost_size(&tree->result->series, node_cost(tree_node(tree, child))) >
                                cost_size(&tree->result->series, node_cost(tree_node(tree, best))))
            best = child;
    return best;
}

NodeId tree_find_child(Tree *tree, NodeId id, Key key)
{
    const Node *node = tree_open(tree, id);
    for (NodeId child = node->first_child; child < node->first_child + node->child_count; child++)
        if (tree_node(tree, child)->key == key)
            return child;
    return NONE;
}

PathFrame tree_witness(Tree *tree, NodeId id)
{
    Node *node = &tree->nodes.items[id];
    if (node->witness.path == NONE && !result_is_cancelled(tree->result))
        node->witness = node->is_listed ? witness_of_key(tree->result, node->key)
                                        : witness_of_subtrees(tree->result, node->subtrees, OWN_LINE);
    return node->witness;
}

uint32_t tree_line_frame(Tree *tree, NodeId id)
{
    return tree_node(tree, id)->is_listed ? heaviest_line_of_key(tree->result, tree_node(tree, id)->key).frame
                                          : tree_witness(tree, id).frame;
}

PathFrame tree_heaviest_line(Tree *tree, NodeId id)
{
    return witness_of_subtrees(tree->result, subtrees_of_node(tree, id, ALL_REPEATS), ANY_LINE);
}
