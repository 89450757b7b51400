#include "model/profile/stacks.h"

#include "base/check.h"

/* Where a stack leaves the nodes of an earlier one, its parent. */
typedef struct {
    uint32_t parent; /* NONE at the root */
    uint32_t level;
} Fork;

/* Of the map of forks. */
typedef struct {
    uint64_t key;
    uint32_t subkey;
} ForkKey;

/* A stack that ends at the fork has no location there. It may differ from others in what is inferred. */
static ForkKey fork_key(Fork fork, const Stack *stack, uint32_t location)
{
    uint32_t next = fork.level < stack->depth ? location : NONE - stack->inferred;
    return (ForkKey){(uint64_t)fork.parent << 32 | next, fork.level * END_KINDS + stack->end};
}

static void index_forks(StackTree *tree)
{
    map_reserve(&tree->forks, tree->count);
    for (uint32_t i = 0; i < tree->count; i++) {
        const Stack *stack = &tree->items[i];
        ForkKey key = fork_key((Fork){stack->shared ? i - stack->to_parent : NONE, stack->shared}, stack,
                               stack->shared < stack->depth ? *stack->own : 0);
        map_set(&tree->forks, key.key, key.subkey, i);
    }
}

/* The way of a chain from the root to its stack. */
typedef struct {
    Stack wanted;
    const uint32_t *root; /* the levels lie before it */
    Fork fork;
    ForkKey key;   /* of that fork */
    uint32_t next; /* the stack that the key leads to */
    bool has_arrived;
} ChainLookup;

static inline void set_key(ChainLookup *descent)
{
    const uint32_t level = descent->fork.level;
    descent->key =
        fork_key(descent->fork, &descent->wanted, level < descent->wanted.depth ? *(descent->root - level) : 0);
}

/* Filled in where it lies: copying what has just been written field by field stalls the CPU. */
static inline void start_descent(ChainLookup *descent, const CallChain *chain)
{
    const uint32_t depth = chain->depth;
    CHECK(depth && depth <= LIMIT_STACK_DEPTH && chain->inferred_from <= depth);
    descent->wanted =
        (Stack){.depth = depth, .inferred = (depth - chain->inferred_from) & MOST_INFERRED, .end = chain->end};
    descent->root = chain->locations + depth - 1;
    descent->fork = (Fork){NONE, 0};
    descent->has_arrived = false;
    set_key(descent);
}

/* Goes along the nodes of the next stack as far as they are the chain's. */
static inline void follow_next(const StackTree *tree, ChainLookup *descent)
{
    const Stack *known = &tree->items[descent->next], *wanted = &descent->wanted;
    uint32_t level = descent->fork.level, end = MIN(wanted->depth, known->depth);
    for (const uint32_t *own = known->own; level < end && *own == *(descent->root - level); own++)
        level++;
    descent->fork = (Fork){descent->next, level};
    descent->has_arrived = level == wanted->depth && level == known->depth && known->inferred == wanted->inferred;
    set_key(descent);
}

static void append(StackTree *tree, const ChainLookup *descent)
{
    const Fork fork = descent->fork;
    Stack stack = descent->wanted;
    uint32_t *own = arena_alloc(&tree->nodes, (stack.depth - fork.level) * sizeof *own);
    for (uint32_t level = fork.level; level < stack.depth; level++)
        own[level - fork.level] = *(descent->root - level);
    stack.own = own;
    stack.shared = fork.level;
    stack.to_parent = fork.level ? vec_next_index(tree) - fork.parent : 0;
    vec_push(tree, stack);
}

static uint32_t find_or_append(StackTree *tree, ChainLookup *descent)
{
    for (const uint32_t fresh = vec_next_index(tree); !descent->has_arrived; follow_next(tree, descent)) {
        descent->next = map_intern(&tree->forks, descent->key.key, descent->key.subkey, fresh);
        if (descent->next == fresh) {
            append(tree, descent);
            break;
        }
    }
    return descent->next;
}

uint32_t stack_tree_add(StackTree *tree, const CallChain *chain)
{
    if (tree->forks.count < tree->count)
        index_forks(tree);
    ChainLookup descent;
    start_descent(&descent, chain);
    return find_or_append(tree, &descent);
}

/* As far as the tree reaches. Each fork costs three reads from anywhere in memory, and those of different chains can
 * wait together. */
static void descend_in_step(const StackTree *tree, ChainLookup *descents, size_t count)
{
    ChainLookup *going[STACKS_IN_STEP];
    for (size_t i = 0; i < count; i++)
        going[i] = &descents[i];
    while (count) {
        size_t found = 0;
        for (size_t i = 0; i < count; i++) {
            going[i]->next = map_get(&tree->forks, going[i]->key.key, going[i]->key.subkey);
            if (going[i]->next != NONE)
                __builtin_prefetch(&tree->items[(going[found++] = going[i])->next]);
        }
        for (size_t i = 0; i < found; i++)
            __builtin_prefetch(tree->items[going[i]->next].own);
        count = 0;
        for (size_t i = 0; i < found; i++) {
            follow_next(tree, going[i]);
            map_expect(&tree->forks, going[i]->key.key, going[i]->key.subkey);
            if (!going[i]->has_arrived)
                going[count++] = going[i];
        }
    }
}

void stack_tree_add_all(StackTree *tree, const CallChain *chains, size_t count, IndexVec *numbers)
{
    if (count && tree->forks.count < tree->count)
        index_forks(tree);
    for (size_t first = 0; first < count; first += STACKS_IN_STEP) {
        ChainLookup descents[STACKS_IN_STEP];
        const size_t together = MIN(count - first, STACKS_IN_STEP);
        for (size_t i = 0; i < together; i++)
            start_descent(&descents[i], &chains[first + i]);
        descend_in_step(tree, descents, together);
        for (size_t i = 0; i < together; i++)
            vec_push(numbers, find_or_append(tree, &descents[i]));
    }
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
    ordered_stacks_free(&tree->ordered);
    arena_free(&tree->nodes);
    vec_free(tree);
}

enum { AHEAD = 16 };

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
static uint32_t *rank_stacks(const StackTree *tree)
{
    uint32_t *ranks = xreallocarray(NULL, tree->count, sizeof *ranks), of_roots = 0;
    AUTO_FREE uint32_t *followers = xcalloc(tree->count, sizeof *followers),
                       *order = xcalloc(tree->count, sizeof *order);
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
    }
    return ranks;
}

OrderedStacks stack_tree_order(const StackTree *tree)
{
    uint32_t *ranks = rank_stacks(tree);
    const OrderedStacks ordered = {xreallocarray(NULL, tree->count, sizeof(Stack)),
                                   xreallocarray(NULL, tree->count, sizeof(uint32_t)), ranks};
    for (uint32_t i = 0; i < tree->count; i++) {
        const uint32_t later = ranks[MIN(i + AHEAD, tree->count - 1)];
        __builtin_prefetch(&ordered.items[later]);
        __builtin_prefetch(&ordered.numbers[later]);
        Stack *stack = &ordered.items[ranks[i]];
        *stack = tree->items[i];
        stack->to_parent = ranks[i] - ranks[i - tree->items[i].to_parent];
        ordered.numbers[ranks[i]] = i;
    }
    return ordered;
}

void ordered_stacks_free(OrderedStacks *ordered)
{
    free(ordered->items);
    free(ordered->numbers);
    free(ordered->ranks);
}

void stack_tree_pack(StackTree *tree)
{
    ordered_stacks_free(&tree->ordered);
    tree->ordered = stack_tree_order(tree);
    const OrderedStacks *ordered = &tree->ordered;
    Arena packed = {0};
    size_t count = 0;
    vec_foreach (stack, tree)
        count += stack->depth - stack->shared;
    uint32_t *nodes = arena_alloc(&packed, count * sizeof *nodes);
    for (size_t rank = 0; rank < tree->count; rank++) {
        ordered_stacks_expect(ordered, rank, tree->count);
        __builtin_prefetch(&tree->items[ordered->numbers[MIN(rank + AHEAD, tree->count - 1)]]);
        Stack *stack = &ordered->items[rank];
        const size_t own = stack->depth - stack->shared;
        stack->own = tree->items[ordered->numbers[rank]].own = memcpy(nodes, stack->own, own * sizeof *nodes);
        nodes += own;
    }
    arena_free(&tree->nodes);
    tree->nodes = packed;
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

void stacks_expect(const Stack **stacks, size_t count)
{
    for (size_t i = 0; i < count; i++)
        __builtin_prefetch(stacks[i]);
    for (size_t going = 0; count; count = going, going = 0) {
        for (size_t i = 0; i < count; i++) {
            const Stack *stack = stacks[i];
            prefetch(stack->own, 0, 2 * (size_t)CACHE_LINE);
            if (stack->shared)
                __builtin_prefetch(stacks[going++] = stack - stack->to_parent);
        }
    }
}

CallChain stack_tree_chain_in_turn(const StackTree *tree, size_t number, uint32_t locations[LIMIT_STACK_DEPTH])
{
    const Stack *next[STACKS_IN_STEP];
    const size_t count = number % STACKS_IN_STEP ? 0 : MIN(tree->count - number, STACKS_IN_STEP);
    for (size_t i = 0; i < count; i++)
        next[i] = &tree->items[number + i];
    stacks_expect(next, count);
    return stack_chain(&tree->items[number], locations);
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
