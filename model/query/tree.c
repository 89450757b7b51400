#include "model/query/tree.h"

#include "base/text.h"

typedef VEC(Occurrence) OccurrenceVec;

static const Path *path_of(const Tree *tree, Occurrence occurrence)
{
    return &tree->result->paths.items[occurrence.path];
}

static Key key_at(const Tree *tree, Occurrence occurrence)
{
    const Path *path = path_of(tree, occurrence);
    return occurrence.step == path->length ? path_marker(path) : path_key(tree->result, path, occurrence.step);
}

static bool has_next(const Tree *tree, Occurrence occurrence)
{
    return tree->direction == TOWARDS_CALLEES ? occurrence.step > 0
                                              : occurrence.step + 1 < path_of(tree, occurrence)->length;
}

static int compare_nodes(const void *left, const void *right, void *context)
{
    const Tree *tree = context;
    const Node *a = left, *b = right;
    SortBy sort = tree->result->query.sort;
    bool by_self = tree->lists_functions && a->depth == 1 && (!tree->by_total || sort == SORT_SELF);
    const Cost *first = by_self ? &a->self : &a->total, *second = by_self ? &b->self : &b->total;
    int order = sort == SORT_CHANGE ? COMPARE(cost_change(second), cost_change(first)) : 0;
    if (!order && sort != SORT_NAME)
        order = COMPARE(cost_size(second), cost_size(first));
    if (!order && sort != SORT_NAME)
        order = COMPARE(cost_size(&b->total), cost_size(&a->total));
    return order ? order : result_compare_keys(tree->result, a->key, b->key);
}

static Node new_node(const Tree *tree, NodeId parent, Key key)
{
    const Node *above = tree_node(tree, parent);
    bool is_frame = !key_is_marker(key);
    return (Node){.key = key,
                  .parent = parent,
                  .depth = above->depth + 1,
                  .divides_self = above->divides_self,
                  .is_inlined = is_frame,
                  .is_inferred = is_frame,
                  .witness.path = NONE};
}

static void count_in(const Tree *tree, Node *node, Occurrence occurrence)
{
    const Path *path = path_of(tree, occurrence);
    /* Until the occurrences are placed, first_occurrence is one more than the path that was counted last. */
    if (node->first_occurrence != occurrence.path + 1)
        cost_add(&node->total, &path->cost);
    node->first_occurrence = occurrence.path + 1;
    if (!occurrence.step)
        cost_add(&node->self, &path->cost);
    node->occurrence_count++;
    node->has_children |= has_next(tree, occurrence);
    node->is_inlined =
        node->is_inlined && frame_is_guest(tree->result->profile, path_frame(tree->result, path, occurrence.step));
    node->is_inferred &= occurrence.step >= path->inferred_from;
    node->ends_cut |=
        tree->direction == TOWARDS_CALLERS && occurrence.step + 1 == path->length && stack_end_is_truncated(path->end);
}

static uint32_t *child_slot(const Tree *tree, Key key)
{
    return &tree->child_of_key[key_is_marker(key) ? tree->result->key_count + (key == KEY_CUT) : key];
}

static void adopt_children(Tree *tree, NodeId parent, NodeId first)
{
    Node *above = &tree->nodes.items[parent];
    above->first_child = first;
    above->child_count = vec_next_index(&tree->nodes) - first;
    above->is_built = true;
    above->has_children = above->child_count;
    qsort_r(tree->nodes.items + first, above->child_count, sizeof(Node), compare_nodes, tree);
}

/* Groups the steps by key into the children of `parent`, and frees them. */
static void add_level(Tree *tree, NodeId parent, OccurrenceVec *steps)
{
    NodeId first = vec_next_index(&tree->nodes);
    vec_foreach (step, steps) {
        Key key = key_at(tree, *step);
        uint32_t *child = child_slot(tree, key);
        if (*child == NONE) {
            *child = vec_next_index(&tree->nodes);
            vec_push(&tree->nodes, new_node(tree, parent, key));
        }
        count_in(tree, &tree->nodes.items[*child], *step);
    }
    vec_reserve(&tree->occurrences, steps->count);
    for (Node *node = tree->nodes.items + first; node < tree->nodes.items + tree->nodes.count; node++) {
        node->first_occurrence = vec_next_index(&tree->occurrences);
        tree->occurrences.count += node->occurrence_count;
        node->occurrence_count = 0;
    }
    vec_foreach (step, steps) {
        Node *node = &tree->nodes.items[*child_slot(tree, key_at(tree, *step))];
        tree->occurrences.items[node->first_occurrence + node->occurrence_count++] = *step;
    }
    for (NodeId node = first; node < tree->nodes.count; node++)
        *child_slot(tree, tree_node(tree, node)->key) = NONE;
    adopt_children(tree, parent, first);
    vec_free(steps);
}

static Tree *bare_tree(Result *result, Direction direction)
{
    Tree tree = {.result = result, .direction = direction, .child_of_key = indices_new(result->key_count + 2)};
    vec_push(&tree.nodes, (Node){.key = NONE, .parent = NONE, .total = result->passed});
    return xmemdup(&tree, sizeof tree);
}

static Occurrence path_start(const Tree *tree, uint32_t index)
{
    const Path *path = &tree->result->paths.items[index];
    return (Occurrence){index, tree->direction == TOWARDS_CALLERS ? 0 : path->length - (path_marker(path) == NONE)};
}

Tree *tree_of_paths(Result *result, Direction direction)
{
    Tree *tree = bare_tree(result, direction);
    OccurrenceVec steps = {0};
    for (uint32_t path = 0; path < result->paths.count; path++)
        vec_push(&steps, path_start(tree, path));
    add_level(tree, TREE_ROOT, &steps);
    return tree;
}

Tree *tree_of_leaf(Result *result, Key key, Direction direction)
{
    Tree *tree = bare_tree(result, direction);
    tree->nodes.items[TREE_ROOT].total = result->entries[key].self;
    Occurrences leaves = result_leaves(result, key);
    OccurrenceVec steps = {0};
    vec_foreach (leaf, &leaves)
        vec_push(&steps, path_start(tree, leaf->path));
    add_level(tree, TREE_ROOT, &steps);
    return tree;
}

/* Of a path's occurrences, the one from which the direction passes all the others. */
static bool is_far_end(const Tree *tree, Occurrences all, size_t index)
{
    size_t beside = tree->direction == TOWARDS_CALLERS ? index - 1 : index + 1;
    return beside >= all.count || all.items[beside].path != all.items[index].path;
}

Tree *tree_of_key(Result *result, Key key, Direction direction)
{
    Tree *tree = bare_tree(result, direction);
    tree->nodes.items[TREE_ROOT].total = result->entries[key].total;
    Occurrences all = result_occurrences(result, key);
    OccurrenceVec steps = {0};
    for (size_t i = 0; i < all.count; i++)
        if (is_far_end(tree, all, i))
            vec_push(&steps, all.items[i]);
    add_level(tree, TREE_ROOT, &steps);
    return tree;
}

static void add_next_level(Tree *tree, NodeId parent, Occurrences from, bool once_a_path)
{
    OccurrenceVec steps = {0};
    vec_reserve(&steps, from.count);
    for (size_t i = 0; i < from.count; i++) {
        Occurrence step = from.items[i];
        if (has_next(tree, step) && (!once_a_path || is_far_end(tree, from, i)))
            vec_push(&steps,
                     (Occurrence){step.path, tree->direction == TOWARDS_CALLERS ? step.step + 1 : step.step - 1});
    }
    add_level(tree, parent, &steps);
}

Tree *tree_of_neighbours(Result *result, Key key, Direction direction)
{
    Tree *tree = bare_tree(result, direction);
    tree->nodes.items[TREE_ROOT].total = result->entries[key].total;
    add_next_level(tree, TREE_ROOT, result_occurrences(result, key), false);
    return tree;
}

Tree *tree_of_functions(Result *result, bool by_total)
{
    Tree *tree = bare_tree(result, TOWARDS_CALLERS);
    tree->lists_functions = true;
    tree->by_total = by_total;
    AUTO_FREE bool *leaf_is_called = xcalloc(result->key_count, sizeof(bool)),
                   *is_cut = xcalloc(result->key_count, sizeof(bool));
    AUTO_FREE uint32_t *as_root = xcalloc(result->key_count, sizeof *as_root);
    vec_foreach (path, &result->paths) {
        Key leaf = path_key(result, path, 0), root = path_key(result, path, path->length - 1);
        uint32_t first = 0;
        while (path_key(result, path, first) != root)
            first++;
        leaf_is_called[leaf] |= path->length > 1;
        is_cut[leaf] |= path->length == 1 && stack_end_is_truncated(path->end);
        as_root[root] += first + 1 == path->length ? path->cost.count + path->cost.baseline_count : 0;
    }
    for (Key key = 0; key < result->key_count; key++) {
        const Entry *entry = &result->entries[key];
        if (entry->frame == NONE)
            continue;
        bool divides_self = !by_total && !cost_is_empty(&entry->self);
        vec_push(&tree->nodes,
                 (Node){.key = key,
                        .depth = 1,
                        .self = entry->self,
                        .total = entry->total,
                        .divides_self = divides_self,
                        .has_children = divides_self ? leaf_is_called[key]
                                                     : as_root[key] < entry->total.count + entry->total.baseline_count,
                        .is_inlined = entry->is_always_inlined,
                        .is_inferred = entry->is_always_inferred,
                        .ends_cut = is_cut[key],
                        .witness.path = NONE});
    }
    adopt_children(tree, TREE_ROOT, 1);
    return tree;
}

Tree *tree_new(Result *result)
{
    return result->query.order == ORDER_CALLEE ? tree_of_functions(result, query_ranks_by_total(&result->query))
                                               : tree_of_paths(result, TOWARDS_CALLEES);
}

void tree_free(Tree *tree)
{
    if (!tree)
        return;
    vec_free(&tree->nodes);
    vec_free(&tree->occurrences);
    free(tree->child_of_key);
    free(tree);
}

Occurrences tree_occurrences(Tree *tree, NodeId id)
{
    const Node *node = tree_node(tree, id);
    if (tree->lists_functions && node->depth == 1)
        return (node->divides_self ? result_leaves : result_occurrences)(tree->result, node->key);
    return (Occurrences){tree->occurrences.items + node->first_occurrence, node->occurrence_count};
}

const Node *tree_open(Tree *tree, NodeId node)
{
    if (!tree_node(tree, node)->is_built)
        add_next_level(tree, node, tree_occurrences(tree, node), true);
    return tree_node(tree, node);
}

NodeId tree_heaviest_child(Tree *tree, NodeId id)
{
    const Node *node = tree_open(tree, id);
    NodeId best = NONE;
    for (NodeId child = node->first_child; child < node->first_child + node->child_count; child++)
        if (best == NONE ||
            cost_size(node_cost(tree, tree_node(tree, child))) > cost_size(node_cost(tree, tree_node(tree, best))))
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

typedef struct {
    uint64_t weight;
    Occurrence heaviest;
} LineTally;

static bool is_heavier(const Tree *tree, const LineTally *a, const LineTally *b)
{
    if (a->weight != b->weight)
        return a->weight > b->weight;
    return occurrence_frame(tree->result, a->heaviest) < occurrence_frame(tree->result, b->heaviest);
}

Occurrence tree_witness(Tree *tree, NodeId id)
{
    if (tree_node(tree, id)->witness.path != NONE)
        return tree_node(tree, id)->witness;
    Occurrences all = tree_occurrences(tree, id);
    bool is_marker = key_is_marker(tree_node(tree, id)->key);
    VEC(LineTally) tallies = {0};
    Map by_line = {0};
    vec_foreach (step, &all) {
        const Frame *frame =
            is_marker ? &(Frame){0} : frame_at(tree->result->profile, occurrence_frame(tree->result, *step));
        uint32_t index = map_intern(&by_line, frame->source, frame->line, vec_next_index(&tallies));
        if (index == tallies.count)
            vec_push(&tallies, (LineTally){0, *step});
        LineTally *tally = &tallies.items[index];
        uint64_t weight = cost_size(&path_of(tree, *step)->cost);
        tally->weight += weight;
        if (weight > cost_size(&path_of(tree, tally->heaviest)->cost))
            tally->heaviest = *step;
    }
    const LineTally *best = NULL;
    vec_foreach (tally, &tallies)
        best = !best || is_heavier(tree, tally, best) ? tally : best;
    if (best)
        tree->nodes.items[id].witness = best->heaviest;
    vec_free(&tallies);
    map_free(&by_line);
    return tree_node(tree, id)->witness;
}
