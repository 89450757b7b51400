#include "model/profile/stacks.h"

#include "base/check.h"

/* Where a stack leaves the nodes of an earlier one, its parent. */
typedef struct {
    uint32_t parent; /* NONE at the root */
    uint32_t level;
} Fork;

/* A stack that ends at the fork has no location there. It may differ from others in what is inferred. */
static uint32_t follow_fork(StackTree *tree, Fork fork, const Stack *stack, uint32_t location, uint32_t fresh)
{
    uint32_t next = fork.level < stack->depth ? location : NONE - stack->inferred;
    return map_intern(&tree->forks, (uint64_t)fork.parent << 32 | next, fork.level * END_KINDS + stack->end, fresh);
}

static void index_forks(StackTree *tree)
{
    map_reserve(&tree->forks, tree->count);
    for (uint32_t i = 0; i < tree->count; i++) {
        const Stack *stack = &tree->items[i];
        follow_fork(tree, (Fork){stack->shared ? i - stack->to_parent : NONE, stack->shared}, stack,
                    stack->shared < stack->depth ? *stack->own : 0, i);
    }
}

static void append(StackTree *tree, Fork fork, Stack stack, const uint32_t *leaf_first)
{
    uint32_t count = stack.depth - fork.level, *own = arena_alloc(&tree->nodes, count * sizeof *own);
    for (uint32_t i = 0; i < count; i++)
        own[i] = leaf_first[count - 1 - i];
    stack.own = own;
    stack.shared = fork.level;
    stack.to_parent = fork.level ? vec_next_index(tree) - fork.parent : 0;
    vec_push(tree, stack);
}

uint32_t stack_tree_add(StackTree *tree, const CallChain *chain)
{
    const uint32_t depth = chain->depth, fresh = vec_next_index(tree), *root = chain->locations + depth - 1;
    CHECK(depth && depth <= LIMIT_STACK_DEPTH && chain->inferred_from <= depth);
    const Stack wanted = {
        .depth = depth, .inferred = (depth - chain->inferred_from) & MOST_INFERRED, .end = chain->end};
    if (tree->forks.count < tree->count)
        index_forks(tree);
    for (Fork fork = {NONE, 0};;) {
        uint32_t next = follow_fork(tree, fork, &wanted, fork.level < depth ? *(root - fork.level) : 0, fresh);
        if (next == fresh) {
            append(tree, fork, wanted, chain->locations);
            return fresh;
        }
        const Stack *known = &tree->items[next];
        fork.parent = next;
        for (const uint32_t *own = known->own; fork.level < MIN(depth, known->depth) && *own == *(root - fork.level);
             own++)
            fork.level++;
        if (fork.level == depth && known->depth == depth && known->inferred == wanted.inferred)
            return next;
    }
}

void stack_tree_add_all(StackTree *tree, const CallChain *chains, size_t count, IndexVec *numbers)
{
    for (size_t i = 0; i < count; i++)
        vec_push(numbers, stack_tree_add(tree, &chains[i]));
}

void stack_tree_rest(StackTree *tree)
{
    map_free(&tree->forks);
}

void stack_tree_renumber(StackTree *tree, const uint32_t *locations)
{
    stack_tree_rest(tree);
    vec_foreach (stack, tree)
        for (uint32_t *node = (uint32_t *)stack->own, *end = node + (stack->depth - stack->shared); node < end; node++)
            *node = locations[*node];
}

void stack_tree_free(StackTree *tree)
{
    stack_tree_rest(tree);
    arena_free(&tree->nodes);
    vec_free(tree);
}

/* The deepest first. */
static void sort_by_fork(const StackTree *tree, uint32_t *sorted)
{
    AUTO_FREE uint32_t *starts = xcalloc(LIMIT_STACK_DEPTH + 2, sizeof *starts);
    vec_foreach (stack, tree)
        starts[LIMIT_STACK_DEPTH + 1 - stack->shared]++;
    for (size_t i = 1; i <= LIMIT_STACK_DEPTH; i++)
        starts[i] += starts[i - 1];
    for (uint32_t i = 0; i < tree->count; i++)
        sorted[starts[LIMIT_STACK_DEPTH - tree->items[i].shared]++] = i;
}

/* A stack is followed by those that fork from it, from its leaf outwards. They fork deeper than it does, so each has
 * all its followers by the time that it joins its parent. */
uint32_t *stack_tree_order(const StackTree *tree)
{
    uint32_t *order = xcalloc(tree->count, sizeof *order), of_roots = 0;
    AUTO_FREE uint32_t *followers = xcalloc(tree->count, sizeof *followers), *ranks = indices_new(tree->count);
    sort_by_fork(tree, order);
    for (size_t i = 0; i < tree->count; i++) {
        uint32_t stack = order[i], to_parent = tree->items[stack].to_parent;
        uint32_t *before = to_parent ? &followers[stack - to_parent] : &of_roots;
        ranks[stack] = *before;
        *before += 1 + followers[stack];
    }
    for (uint32_t stack = 0; stack < tree->count; stack++) {
        uint32_t to_parent = tree->items[stack].to_parent;
        ranks[stack] += to_parent ? ranks[stack - to_parent] + 1 : 0;
        order[ranks[stack]] = stack;
    }
    return order;
}

CallChain stack_chain(const Stack *stack, uint32_t locations[LIMIT_STACK_DEPTH])
{
    const Stack *owner = stack;
    for (uint32_t depth = 0, level = stack->depth; level--; depth++) {
        owner = stack_owner(owner, level);
        locations[depth] = owner->own[level - owner->shared];
    }
    return (CallChain){locations, stack->depth, stack->depth - stack->inferred, stack->end};
}

static uint32_t shared_levels(const Stack *a, const Stack *b)
{
    uint32_t levels = MIN(a->depth, b->depth);
    while (levels && a != b) {
        const Stack *later = MAX(a, b);
        a = MIN(a, b);
        levels = MIN(levels, later->shared);
        b = later - later->to_parent;
    }
    return levels;
}

uint32_t stack_reader_move(StackReader *reader, const Stack *stack)
{
    uint32_t shared = reader->stack ? shared_levels(reader->stack, stack) : 0;
    stack_copy_from(stack, shared, reader->locations);
    reader->stack = stack;
    return shared;
}
