/* The tree of stacks against the chains that were added to it. */
#include "model/profile/stacks.h"
#include "tests/unit/support/unit.h"

enum { CHAINS = 400, DEEPEST = 7 };

typedef struct {
    uint32_t locations[DEEPEST];
    CallChain chain;
    uint32_t number;
} Added;

static bool are_equal(const CallChain *a, const CallChain *b)
{
    return a->depth == b->depth && a->inferred_from == b->inferred_from && a->end == b->end &&
           !memcmp(a->locations, b->locations, a->depth * sizeof *a->locations);
}

static StackTree random_tree(uint64_t seed, Added *added)
{
    StackTree tree = {0};
    CallChain chains[CHAINS];
    for (size_t i = 0; i < CHAINS; i++) {
        uint32_t depth = 1 + random_below(&seed, DEEPEST);
        for (uint32_t at = 0; at < depth; at++)
            added[i].locations[at] = random_below(&seed, 2);
        chains[i] = added[i].chain = (CallChain){added[i].locations, depth, depth - !random_below(&seed, 4),
                                                 random_below(&seed, 2) ? END_COMPLETE : END_NO_CFI};
    }
    IndexVec numbers = {0};
    stack_tree_add_all(&tree, chains, CHAINS / 2, &numbers);
    stack_tree_rest(&tree);
    stack_tree_add_all(&tree, chains + CHAINS / 2, CHAINS / 2, &numbers);
    for (size_t i = 0; i < CHAINS; i++)
        added[i].number = numbers.items[i];
    vec_free(&numbers);
    return tree;
}

TEST(each_distinct_chain_gets_the_next_number_and_comes_back)
{
    for (uint64_t seed = 0; seed < 30; seed++) {
        Added added[CHAINS];
        StackTree tree = random_tree(seed, added);
        uint32_t locations[LIMIT_STACK_DEPTH], next = 0;
        for (size_t i = 0; i < CHAINS; i++) {
            const CallChain read = stack_chain(&tree.items[added[i].number], locations);
            assert_true(are_equal(&read, &added[i].chain));
            assert_int_equal(stack_tree_add(&tree, &read), added[i].number);
            assert_true(added[i].number <= next);
            next += added[i].number == next;
            for (size_t j = 0; j < i; j++)
                assert_int_equal(added[i].number == added[j].number, are_equal(&added[i].chain, &added[j].chain));
        }
        assert_int_equal(tree.count, next);
        stack_tree_free(&tree);
    }
}

/* Then a reader takes each node exactly once. */
TEST(in_depth_first_order_every_subtree_is_a_range)
{
    for (uint64_t seed = 0; seed < 30; seed++) {
        Added added[CHAINS];
        StackTree tree = random_tree(seed, added);
        OrderedStacks ordered = stack_tree_order(&tree);
        StackReader reader = {0};
        size_t nodes = 0, read = 0;
        for (size_t i = 0; i < tree.count; i++) {
            const Stack *stack = &ordered.items[i], *unordered = &tree.items[ordered.numbers[i]];
            assert_int_equal(ordered.ranks[ordered.numbers[i]], i);
            nodes += stack->depth - stack->shared;
            read += stack->depth - stack_reader_move(&reader, stack);
            for (uint32_t level = 0; level < stack->depth; level++)
                assert_int_equal(reader.locations[level], stack_at_level(unordered, level));
        }
        assert_int_equal(read, nodes);
        assert_true(nodes <= (size_t)2 << (DEEPEST + 1));
        ordered_stacks_free(&ordered);
        stack_tree_free(&tree);
    }
}

TEST(packing_keeps_every_chain_and_lays_the_nodes_in_depth_first_order)
{
    for (uint64_t seed = 0; seed < 30; seed++) {
        Added added[CHAINS];
        StackTree tree = random_tree(seed, added);
        stack_tree_pack(&tree);
        for (size_t i = 0; i < CHAINS; i++) {
            uint32_t locations[LIMIT_STACK_DEPTH];
            const CallChain chain = stack_chain(&tree.items[added[i].number], locations);
            assert_true(are_equal(&chain, &added[i].chain));
        }
        for (const Stack *stack = tree.ordered.items; stack + 1 < tree.ordered.items + tree.count; stack++)
            assert_ptr_equal(stack[1].own, stack->own + (stack->depth - stack->shared));
        stack_tree_free(&tree);
    }
}

RUN(CASE(each_distinct_chain_gets_the_next_number_and_comes_back), CASE(in_depth_first_order_every_subtree_is_a_range),
    CASE(packing_keeps_every_chain_and_lays_the_nodes_in_depth_first_order))
