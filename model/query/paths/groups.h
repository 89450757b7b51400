/* The samples that pass a query's filters on samples, gathered into groups that share a path. A group is a stack, or
 * with --split-by a stack under one made-up root. */
#pragma once

#include "model/query/filter/filter.h"

typedef struct {
    uint32_t stack;
    uint32_t root; /* a made-up location, or NONE */
} Group;

typedef struct {
    uint32_t count;
    OrderedStacks stacks; /* the analysis's */

    /* Only until the paths are found, which have them as running costs. */
    const Cost *costs; /* see group_cost_row. They are the analysis's, unless single samples were weighed */
    VEC(Cost) own_costs;

    /* Only if stacks are split. */
    VEC(Group) splits;
    IndexVec earlier; /* for each group, the one of its stack that came before it, or NONE */
    uint32_t *latest; /* for each stack, its last group, or NONE */
    Map earlier_by_root;
} Groups;

/* All that decides what the samples weigh. */
typedef struct {
    Analysis *analysis;
    const Query *query;
    const Filter *filter;
    const MadeUpFrames *made_up;
} Grouping;

/* Adds all the event's samples to `all`, and makes the series those of a time range or some spans against the rest if
 * the query says so. `emptied_by` becomes the latest stage that left a sample out. False with the error, or if
 * cancelled. */
bool groups_gather(Groups *groups, const Grouping *grouping, SeriesList *series, Cost *all, Stage *emptied_by,
                   Error *error);
void groups_free(Groups *groups);

/* Root by root, with their stacks in depth-first order. In new memory. */
uint32_t *groups_sort_by_root(const Groups *groups, const Profile *profile);

/* The costs of whole stacks lie in the order of the paths. */
static inline uint32_t group_cost_row(const Groups *groups, uint32_t group)
{
    return groups->latest ? group : groups->stacks.ranks[group];
}

static inline Group group_at(const Groups *groups, uint32_t group)
{
    return groups->latest ? groups->splits.items[group] : (Group){group, NONE};
}

/* NONE if there is none. For the root NONE, any group of the stack. */
static inline uint32_t groups_find(const Groups *groups, uint32_t stack, uint32_t root)
{
    uint32_t group = groups->latest ? groups->latest[stack] : stack;
    return root == NONE || group == NONE || groups->splits.items[group].root == root
               ? group
               : map_get(&groups->earlier_by_root, stack, root);
}
