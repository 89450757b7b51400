/* A space is the root of a treap whose nodes are copied instead of changed. Random priorities keep its depth, and so
 * the recursion here, logarithmic. */
#include "unwind/spaces.h"

#include "base/map.h"

static Space add_node(Spaces *spaces, SpaceNode node)
{
    if (spaces->count == NONE)
        out_of_memory();
    vec_push(spaces, node);
    return vec_next_index(spaces) - 1;
}

static uint32_t fresh_priority(const Spaces *spaces)
{
    return (uint32_t)hash_mix(spaces->count ^ (uintptr_t)spaces);
}

// NOLINTBEGIN(misc-no-recursion)
static Space below(Spaces *spaces, Space space, uint64_t limit)
{
    if (space == EMPTY_SPACE)
        return space;
    SpaceNode node = spaces->items[space];
    if (node.start >= limit)
        return below(spaces, node.lower, limit);
    Space higher = below(spaces, node.higher, limit);
    if (higher == node.higher && node.end <= limit)
        return space;
    node.higher = higher;
    node.end = MIN(node.end, limit);
    return add_node(spaces, node);
}

static Space from(Spaces *spaces, Space space, uint64_t limit)
{
    if (space == EMPTY_SPACE)
        return space;
    SpaceNode node = spaces->items[space];
    if (node.end <= limit)
        return from(spaces, node.higher, limit);
    Space lower = from(spaces, node.lower, limit);
    if (lower == node.lower && node.start >= limit)
        return space;
    node.lower = lower;
    node.start = MAX(node.start, limit);
    return add_node(spaces, node);
}

/* Nodes from `fresh` on belong to no finished space yet, so they need no copy. */
static Space replace_node(Spaces *spaces, Space fresh, Space old, SpaceNode node)
{
    if (old < fresh)
        return add_node(spaces, node);
    spaces->items[old] = node;
    return old;
}

static Space join(Spaces *spaces, Space fresh, Space lower, Space higher)
{
    if (lower == EMPTY_SPACE || higher == EMPTY_SPACE)
        return lower == EMPTY_SPACE ? higher : lower;
    SpaceNode low = spaces->items[lower], high = spaces->items[higher];
    if (low.priority > high.priority) {
        low.higher = join(spaces, fresh, low.higher, higher);
        return replace_node(spaces, fresh, lower, low);
    }
    high.lower = join(spaces, fresh, lower, high.lower);
    return replace_node(spaces, fresh, higher, high);
}
// NOLINTEND(misc-no-recursion)

static const SpaceNode *find_overlap(const Spaces *spaces, Space space, uint64_t start, uint64_t last)
{
    while (space != EMPTY_SPACE) {
        const SpaceNode *node = &spaces->items[space];
        if (last >= node->start && start < node->end)
            return node;
        space = last < node->start ? node->lower : node->higher;
    }
    return NULL;
}

static Space single(Spaces *spaces, uint64_t start, uint64_t end, uint32_t mapping)
{
    if (mapping == NONE || start >= end)
        return EMPTY_SPACE;
    return add_node(spaces, (SpaceNode){start, end, mapping, fresh_priority(spaces), EMPTY_SPACE, EMPTY_SPACE});
}

Space space_assign(Spaces *spaces, Space space, uint64_t start, uint64_t end, uint32_t mapping)
{
    if (start >= end || (mapping == NONE && !find_overlap(spaces, space, start, end - 1)))
        return space;
    /* What survives to the right of a cut needs a priority of its own: equal ones would grow into a chain. */
    const SpaceNode *cut = find_overlap(spaces, space, end - 1, end - 1);
    SpaceNode rest = cut ? *cut : (SpaceNode){.end = end, .mapping = NONE};
    Space fresh = vec_next_index(spaces), result = below(spaces, space, start);
    result = join(spaces, fresh, result, single(spaces, start, end, mapping));
    result = join(spaces, fresh, result, single(spaces, end, rest.end, rest.mapping));
    return join(spaces, fresh, result, from(spaces, space, rest.end));
}

SpacePart space_find(const Spaces *spaces, Space space, uint64_t address)
{
    SpacePart hole = {0, UINT64_MAX, NONE};
    while (space != EMPTY_SPACE) {
        const SpaceNode *node = &spaces->items[space];
        if (address < node->start) {
            hole.last = node->start - 1;
            space = node->lower;
        } else if (address >= node->end) {
            hole.first = node->end;
            space = node->higher;
        } else {
            return (SpacePart){node->start, node->end - 1, node->mapping};
        }
    }
    return hole;
}
