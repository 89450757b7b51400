/* All stacks of a profile as one tree. A node is a location under its caller's node, and how a stack ends is its root.
 *
 * Each stack owns the nodes that it was the first to need. They lie side by side, so a node takes four bytes, and only
 * the first of them needs a link to its parent. A *level* counts from the root, and a *depth* from the leaf. */
#pragma once

#include "base/arena.h"
#include "base/limits.h"
#include "base/map.h"
#include "base/stack_end.h"
#include "base/vec.h"

/* A stack written out, as readers find it and writers need it. */
typedef struct {
    const uint32_t *locations; /* leaf first */
    uint32_t depth;
    uint32_t inferred_from; /* the depth where stitched frames start, else `depth` */
    uint8_t end;            /* a StackEnd */
} CallChain;

typedef struct {
    const uint32_t *own; /* its locations from the level `shared` on, root first */
    uint32_t to_parent;  /* the stack that owns the last shared node lies so many rows before this one */
    uint32_t shared, depth;
    uint32_t inferred : 24; /* the levels that were stitched on */
    uint32_t end : 8;       /* a StackEnd */
} Stack;

enum { MOST_INFERRED = (1 << 24) - 1 };

/* The stacks of a tree in depth-first order, in which those below any node form a range. They share its nodes. */
typedef struct {
    Stack *items;
    uint32_t *numbers; /* for each of those, its number in the tree */
    uint32_t *ranks;   /* the other way */
} OrderedStacks;

/* It only grows, and stacks keep their numbers. A zeroed one is empty. */
typedef struct {
    Stack *items;
    size_t count, capacity;
    Arena nodes;
    Map forks;             /* from a node and the location that follows it, to the stack that owns the next node */
    OrderedStacks ordered; /* as it was packed; a stream's tree never is */
} StackTree;

/* The number of the chain's stack, which is added if it is new. */
uint32_t stack_tree_add(StackTree *tree, const CallChain *chain);
/* The same for many, whose numbers it appends. In a big tree, that is several times as fast. */
void stack_tree_add_all(StackTree *tree, const CallChain *chains, size_t count, IndexVec *numbers);
/* Frees what only adding needs, until the next stack is added. */
void stack_tree_rest(StackTree *tree);
/* No two locations of its stacks may get the same number. */
void stack_tree_renumber(StackTree *tree, const uint32_t *locations);
void stack_tree_free(StackTree *tree);

OrderedStacks stack_tree_order(const StackTree *tree);
void ordered_stacks_free(OrderedStacks *ordered);
/* For a pass in that order, up to `end`. Until a tree is packed, the nodes of its next stacks lie anywhere. */
static inline __attribute__((always_inline)) void ordered_stacks_expect(const OrderedStacks *ordered, size_t rank,
                                                                        size_t end)
{
    enum { AHEAD = 16 };
    prefetch(ordered->items[MIN(rank + AHEAD, end - 1)].own, 0, 2 * (size_t)CACHE_LINE);
}
/* Moves the nodes into that order, so that a pass over the tree reads memory from one end to the other. */
void stack_tree_pack(StackTree *tree);

/* The stack that owns this one's node at a level. */
static inline const Stack *stack_owner(const Stack *stack, uint32_t level)
{
    while (level < stack->shared)
        stack -= stack->to_parent;
    return stack;
}

static inline uint32_t stack_at_level(const Stack *stack, uint32_t level)
{
    stack = stack_owner(stack, level);
    return stack->own[level - stack->shared];
}

/* Sets the locations from a level on, root first. */
static inline void stack_copy_from(const Stack *stack, uint32_t level, uint32_t *locations)
{
    for (uint32_t end = stack->depth; level < end; end = stack->shared, stack -= stack->to_parent) {
        const uint32_t first = MAX(level, stack->shared);
        if (first < end)
            memcpy(locations + first, stack->own + (first - stack->shared), (end - first) * sizeof *locations);
    }
}

CallChain stack_chain(const Stack *stack, uint32_t locations[LIMIT_STACK_DEPTH]);

/* Out of depth-first order, reading a stack waits for memory at each fork. So many can wait together. */
enum { STACKS_IN_STEP = 64 };
/* Asks for the memory of them all. It uses the list up. */
void stacks_expect(const Stack **stacks, size_t count);
/* Like stack_chain, for a pass in the order of their numbers. */
CallChain stack_tree_chain_in_turn(const StackTree *tree, size_t number, uint32_t locations[LIMIT_STACK_DEPTH]);

/* Reads one stack of a tree after another, and of each only what differs from the last. */
typedef struct {
    const Stack *stack;                    /* NULL at first */
    uint32_t locations[LIMIT_STACK_DEPTH]; /* root first */
} StackReader;

/* Returns how many levels the stack shares with the last one. */
uint32_t stack_reader_move(StackReader *reader, const Stack *stack);
