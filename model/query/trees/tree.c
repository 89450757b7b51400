#include "model/query/trees/tree.h"

#include "model/query/diff/change.h"
#include "model/query/keys.h"
#include "model/query/spans/main_cause.h"
#include "model/query/trees/heaviest_line.h"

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
    bool by_self = tree->lists_functions && a->depth == 1 && (!tree->by_total || sort == SORT_SELF);
    const Cost *first = by_self ? a->self : a->total, *second = by_self ? b->self : b->total;
    int order = series->compares_spans && sort == SORT_MAGNITUDE
                    ? compare_causes(tree->result, (Key[]){a->key, b->key}, (const Cost *[]){first, second},
                                     tree->lists_functions && a->depth == 1 && !by_self)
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

/* Makes the nodes from `first` on the children of `parent`, or drops them if cancelled. */
static void adopt_children(Tree *tree, NodeId parent, NodeId first)
{
    if (!result_is_cancelled(tree->result))
        qsort_r(tree->nodes.items + first, tree->nodes.count - first, sizeof(Node), compare_nodes, tree);
    if (result_is_cancelled(tree->result)) {
        tree->nodes.count = first;
        return;
    }
    Node *above = &tree->nodes.items[parent];
    above->first_child = first;
    above->child_count = vec_next_index(&tree->nodes) - first;
    above->is_built = true;
    above->has_children = above->child_count;
}

static Node new_node(Tree *tree, NodeId parent, Key key)
{
    const Node *above = tree_node(tree, parent);
    return (Node){.key = key,
                  .parent = parent,
                  .depth = above->depth + 1,
                  .self = cost_alloc(&tree->result->series, &tree->costs),
                  .total = cost_alloc(&tree->result->series, &tree->costs),
                  .divides_self = above->divides_self,
                  .is_inlined = !key_is_marker(key) && query_rows_are_functions(&tree->result->query),
                  .is_tail_call = !key_is_marker(key) && query_rows_are_functions(&tree->result->query),
                  .is_inferred = true,
                  .witness = NO_PATH_FRAME};
}

/* `counted` is the end of the paths that the node's Total has. */
static void add_to_node(const Tree *tree, Node *node, const Subtree *subtree, uint32_t *counted)
{
    const Result *result = tree->result;
    const PathTable *paths = &result->paths;
    const PathFrame at = subtree->at;
    const uint32_t first = MAX(at.path, *counted);
    *counted = MAX(first, subtree->end);
    cost_add_paths(result->running, node->total, first, *counted);
    const bool may_be_leaf = tree->direction == TOWARDS_CALLEES || node->parent == TREE_ROOT;
    for (uint32_t path = at.path; may_be_leaf && path < subtree->end;
         path = paths_agreeing(paths, path, subtree->end, at.position + 1)) {
        if (paths->items[path].leaf == at.position)
            cost_add_paths(result->running, node->self, path, path + 1);
        else
            node->has_children |= tree->direction == TOWARDS_CALLEES;
    }
    if (tree->direction == TOWARDS_CALLERS) {
        node->has_children = node->has_children || at.position > path_start(&paths->items[at.path]);
        node->ends_truncated |= is_truncated_at(result, at);
    }
    node->is_inlined = node->is_inlined && frame_shows_as_inlined(result->profile, at.frame);
    node->is_tail_call = node->is_tail_call && frame_location(result->profile, at.frame)->is_tail_call;
    node->is_inferred = node->is_inferred && subtree_is_inferred(paths, *subtree);
    node->subtrees.count++;
}

static uint32_t *child_slot(const Tree *tree, Key key)
{
    return &tree->child_of_key[key - KEY_MAX_STACK];
}

/* Gives each child from `first` on its own of the subtrees, and returns the memory that they then lie in. */
static Subtree *deal_out(Tree *tree, NodeId first, SubtreeVec *found, IndexVec *next_of_child)
{
    const bool is_sorted = next_of_child->count == 1;
    Subtree *sorted = is_sorted ? found->items : xreallocarray(NULL, found->count, sizeof *sorted);
    for (uint32_t child = 0, start = 0; child < next_of_child->count; child++) {
        Subtrees *own = &tree->nodes.items[first + child].subtrees;
        own->items = sorted + (next_of_child->items[child] = start);
        start += (uint32_t)own->count;
    }
    if (is_sorted)
        return sorted;
    vec_foreach (subtree, found)
        sorted[next_of_child->items[*child_slot(tree, key_at(tree->result, subtree->at))]++] = *subtree;
    vec_free(found);
    return sorted;
}

/* Groups the subtrees by key, into the children of `parent`. It takes their memory over. */
static void add_level(Tree *tree, NodeId parent, SubtreeVec *found)
{
    const NodeId first = vec_next_index(&tree->nodes);
    IndexVec marks = {0}; /* for each child: how far it has counted, and then where its next subtree goes */
    vec_foreach (subtree, found) {
        expect_subtree_cost(tree->result, subtrees_in(found), subtree);
        Key key = key_at(tree->result, subtree->at);
        uint32_t *child = child_slot(tree, key);
        if (*child >= marks.count || tree_node(tree, first + *child)->key != key) {
            *child = vec_next_index(&marks);
            vec_push(&tree->nodes, new_node(tree, parent, key));
            vec_push(&marks, 0);
        }
        add_to_node(tree, &tree->nodes.items[first + *child], subtree, &marks.items[*child]);
    }
    Subtree *sorted = deal_out(tree, first, found, &marks);
    vec_free(&marks);
    adopt_children(tree, parent, first);
    if (tree_node(tree, parent)->is_built)
        vec_push(&tree->levels, sorted);
    else
        free(sorted);
}

static Tree *bare_tree(const Result *result, Direction direction, const Cost *total)
{
    Tree *tree = xmemdup(&(Tree){result, .direction = direction}, sizeof *tree);
    tree->child_of_key = xcalloc(result->key_count - KEY_MAX_STACK, sizeof(uint32_t));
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

static Tree *tree_with_level(const Result *result, Direction direction, const Cost *total, SubtreeVec *found)
{
    Tree *tree = bare_tree(result, direction, total);
    add_level(tree, TREE_ROOT, found);
    return unless_cancelled(tree);
}

/* Appends where a range of paths starts. */
static void find_starts(const PathTable *paths, uint32_t first, uint32_t end, Direction direction, SubtreeVec *found)
{
    for (uint32_t path = first; direction == TOWARDS_CALLERS && path < end; path++)
        vec_push(found, subtree_of_one_path(path_leaf(paths, path)));
    for (Subtree above = {.end = first}; direction == TOWARDS_CALLEES && above.end < end;) {
        const Path *path = &paths->items[above.end];
        above = (Subtree){path->made_up_root == NONE ? (PathFrame){above.end, POSITION_ABOVE, NONE}
                                                     : path_root(paths, above.end),
                          .end = paths_agreeing(paths, above.end, end, POSITION_ABOVE)};
        if (path->made_up_root != NONE || path->marker)
            vec_push(found, above);
        else
            subtrees_next(paths, (Subtrees){&above, 1}, direction, found);
    }
}

Tree *tree_of_paths(const Result *result, Direction direction)
{
    SubtreeVec starts = {0};
    find_starts(&result->paths, 0, result->paths.count, direction, &starts);
    return tree_with_level(result, direction, result->passed, &starts);
}

Tree *tree_of_leaf(const Result *result, Key key, Direction direction)
{
    SubtreeVec starts = {0};
    for (uint32_t path = result->entries[key].first_leaf; path != NONE; path = result->next_leaves[path])
        find_starts(&result->paths, path, path + 1, direction, &starts);
    return tree_with_level(result, direction, key_self(result, key), &starts);
}

Tree *tree_of_key(const Result *result, Key key, Direction direction)
{
    SubtreeVec ends = {0};
    find_far_ends(result, key, direction, &ends);
    return tree_with_level(result, direction, key_total(result, key), &ends);
}

static void empty_batch(RowBatch *batch)
{
    vec_foreach (found, &batch->of_row)
        vec_free(found);
    vec_free(&batch->of_row);
}

/* A screen asks for one row, and a report for one after another. More rows cost a pass next to nothing, as
 * long as they have few subtrees. With recursion, one may have millions. */
static void find_batch(Tree *tree, RowBatch *batch, NodeId row, bool skips_recursion)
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
    IndexVec keys = {0};
    for (NodeId id = batch->first; keys.count < count && id <= tree_node(tree, TREE_ROOT)->child_count; id++) {
        vec_push(&keys, tree_node(tree, id)->key);
        vec_push(&batch->of_row, {0});
    }
    find_keys(tree->result, keys.items, keys.count, skips_recursion, batch->of_row.items);
    vec_free(&keys);
}

static Subtrees subtrees_of_row(Tree *tree, NodeId row, bool skips_recursion)
{
    RowBatch *batch = &tree->batches[skips_recursion];
    if (row - batch->first < batch->of_row.count)
        return subtrees_in(&batch->of_row.items[row - batch->first]);
    find_batch(tree, batch, row, skips_recursion);
    if (!result_is_cancelled(tree->result))
        return subtrees_in(&batch->of_row.items[row - batch->first]);
    empty_batch(batch);
    return (Subtrees){0};
}

Tree *tree_of_row(Tree *functions, NodeId row, Direction direction)
{
    SubtreeVec ends = {0};
    subtrees_far_ends(subtrees_of_row(functions, row, direction == TOWARDS_CALLEES), direction, &ends);
    return tree_with_level(functions->result, direction, key_total(functions->result, tree_node(functions, row)->key),
                           &ends);
}

void trees_of_neighbours(const Result *result, Key key, Tree *trees[NEIGHBOURHOODS])
{
    SubtreeVec found[NEIGHBOURHOODS] = {{0}};
    find_neighbours(result, key, found);
    for (int list = 0; list < NEIGHBOURHOODS; list++)
        trees[list] = tree_with_level(result, list == NEIGHBOURS_CALLED ? TOWARDS_CALLEES : TOWARDS_CALLERS,
                                      key_total(result, key), &found[list]);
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
                                      .self = cost_row(series, result->self_costs, key),
                                      .total = cost_row(series, result->total_costs, key),
                                      .divides_self = divides_self,
                                      .has_children = divides_self ? entry->leaf_has_callers : entry->has_callers,
                                      .is_inlined = entry->is_always_inlined,
                                      .is_tail_call = entry->is_always_tail_call,
                                      .is_inferred = entry->is_always_inferred,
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

static void free_levels(Tree *tree)
{
    vec_foreach (subtrees, &tree->levels)
        free(*subtrees);
    vec_free(&tree->levels);
    arena_free(&tree->costs);
}

void tree_close_row(Tree *functions, NodeId row)
{
    free_levels(functions);
    functions->nodes.count = 1 + tree_node(functions, TREE_ROOT)->child_count;
    Node *node = &functions->nodes.items[row];
    node->is_built = false;
    node->child_count = 0;
    node->subtrees = (Subtrees){0};
}

void tree_free(Tree *tree)
{
    if (!tree)
        return;
    vec_free(&tree->nodes);
    free_levels(tree);
    free(tree->child_of_key);
    empty_batch(&tree->batches[false]);
    empty_batch(&tree->batches[true]);
    free(tree);
}

static bool stands_for_whole_function(const Tree *tree, NodeId id)
{
    return tree_node_is_listed(tree, id) && !tree_node(tree, id)->divides_self;
}

Subtrees tree_own_subtrees(Tree *tree, NodeId id)
{
    Node *node = &tree->nodes.items[id];
    if (tree_node_is_listed(tree, id) && !node->subtrees.count) {
        SubtreeVec leaves = {0};
        find_leaves(tree->result, node->key, &leaves);
        vec_push(&tree->levels, leaves.items);
        node->subtrees = subtrees_in(&leaves);
    }
    return node->subtrees;
}

Subtrees tree_subtrees(Tree *tree, NodeId id)
{
    return stands_for_whole_function(tree, id) ? subtrees_of_row(tree, id, true) : tree_own_subtrees(tree, id);
}

const Node *tree_open(Tree *tree, NodeId id)
{
    if (tree_node(tree, id)->is_built)
        return tree_node(tree, id);
    SubtreeVec apart = {0}, next = {0};
    if (stands_for_whole_function(tree, id))
        subtrees_far_ends(subtrees_of_row(tree, id, false), TOWARDS_CALLERS, &apart);
    subtrees_next(&tree->result->paths,
                  stands_for_whole_function(tree, id) ? subtrees_in(&apart) : tree_subtrees(tree, id), tree->direction,
                  &next);
    vec_free(&apart);
    add_level(tree, id, &next);
    return tree_node(tree, id);
}

NodeId tree_heaviest_child(Tree *tree, NodeId id)
{
    const Node *node = tree_open(tree, id);
    NodeId best = NONE;
    for (NodeId child = node->first_child; child < node->first_child + node->child_count; child++)
        if (best == NONE || cost_size(&tree->result->series, node_cost(tree, tree_node(tree, child))) >
                                cost_size(&tree->result->series, node_cost(tree, tree_node(tree, best))))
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
        node->witness = tree_node_is_listed(tree, id) ? key_witness(tree->result, node->key)
                                                      : heaviest_line(tree->result, node->subtrees, OWN_LINE);
    return node->witness;
}

uint32_t tree_line_frame(Tree *tree, NodeId id)
{
    return tree_node_is_listed(tree, id) ? key_line_frame(tree->result, tree_node(tree, id)->key)
                                         : tree_witness(tree, id).frame;
}

PathFrame tree_heaviest_line(Tree *tree, NodeId id)
{
    return heaviest_line(
        tree->result, stands_for_whole_function(tree, id) ? subtrees_of_row(tree, id, false) : tree_subtrees(tree, id),
        ANY_LINE);
}
