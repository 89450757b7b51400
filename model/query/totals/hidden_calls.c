#include "model/query/totals/hidden_calls.h"

/* NONE if the leaf is where the sample was taken. For a stack of which nothing is shown, it is the sampled function. */
static uint32_t hidden_callee(const Result *result, PathFrame leaf)
{
    const Profile *profile = result->profile;
    const Stack *stack = path_stack(result, leaf.path);
    const bool is_stand_in = frame_is_made_up(result, leaf.frame);
    if (!is_stand_in && !result->query.no_inline && leaf.frame > frame_location(profile, leaf.frame)->first_frame)
        return leaf.frame - 1;
    uint32_t level = is_stand_in ? stack->depth - 1 : position_level(result->unfolded.items[leaf.path].leaf) + 1;
    while (result->query.no_inline && level < stack->depth &&
           profile->locations.items[stack_at_level(stack, level)].is_tail_call)
        level++;
    return level < stack->depth
               ? location_host_frame(&profile->locations.items[stack_at_level(stack, level)]) + result->query.no_inline
               : NONE;
}

static int heaviest_first(const void *left, const void *right, void *series)
{
    const HiddenCall *a = left, *b = right;
    int order = COMPARE(cost_size(series, b->cost), cost_size(series, a->cost));
    return order ? order : a->callee != b->callee ? COMPARE(a->callee, b->callee) : COMPARE(a->caller, b->caller);
}

static void add_call(const Result *result, PathFrame leaf, Map *index, HiddenCalls *found)
{
    uint32_t callee = hidden_callee(result, leaf);
    if (callee == NONE)
        return;
    SourceLine line = frame_line(result->profile, leaf.frame);
    uint32_t call = map_intern(index, (uint64_t)line.source << 32 | line.number,
                               frame_at(result->profile, callee)->function, vec_next_index(&found->calls));
    if (call == found->calls.count)
        vec_push(&found->calls, (HiddenCall){callee, leaf.frame, cost_alloc(&result->series, &found->costs)});
    cost_add_paths(result->running, found->calls.items[call].cost, leaf.path, leaf.path + 1);
}

void hidden_calls_find(const Result *result, Subtrees subtrees, HiddenCalls *found)
{
    Map index = {0};
    vec_foreach (subtree, &subtrees)
        for (PathFrame at = subtree->at; at.path < subtree->end && !result_is_cancelled(result); at.path++)
            if (path_frame_is_leaf(&result->paths, at))
                add_call(result, at, &index, found);
    map_free(&index);
    if (result_is_cancelled(result))
        found->calls.count = 0;
    vec_sort_with(&found->calls, heaviest_first, (void *)&result->series);
}

void hidden_calls_free(HiddenCalls *calls)
{
    vec_free(&calls->calls);
    arena_free(&calls->costs);
}
