#include "model/query/paths/path_finder.h"

#include "model/query/parts.h"
#include "model/query/paths/shape.h"

typedef struct {
    Result *result;
    const Shaper *shaper;
    const uint32_t *by_root; /* the order of the groups, if stacks are split */
} PathFinder;

/* Until it is taken, a part's paths start where its groups do, and their running costs are just their own. */
typedef struct {
    uint32_t first, count, deepest;
    Position deepest_top;
    Stage emptied_by;
    Cost truncated[MOST_SERIES], stitched[MOST_SERIES];
} FoundPaths;

/* `shared` levels of their stacks are the same. */
static Position find_fork(const Path *before, const Path *path, const StackReader *reader, uint32_t shared)
{
    if (before->made_up_root != path->made_up_root || before->marker != path->marker)
        return POSITION_ABOVE;
    shared = before->stack == path->stack ? path->stack->depth : path->stack == reader->stack ? shared : 0;
    if (before->top != path->top || before->end != path->end || shared <= position_level(path->top))
        return POSITION_ABOVE + 1;
    Position last = MIN(before->leaf, path->leaf);
    return MIN(last + 1, position_at(shared, 0));
}

/* Groups that are split by a root are numbered as their samples came, and so lie all over memory. Each line asks for
 * what the next will read. */
static inline __attribute__((always_inline)) void expect_split_groups(const PathFinder *finder, uint32_t index)
{
    enum { AHEAD = 8 };
    const Groups *groups = &finder->result->groups;
    if (index + 2 * AHEAD >= groups->count)
        return;
    __builtin_prefetch(cost_row(&finder->result->series, groups->costs, finder->by_root[index + 2 * AHEAD]));
    __builtin_prefetch(&groups->splits.items[finder->by_root[index + 2 * AHEAD]]);
    __builtin_prefetch(&groups->stacks.ranks[group_at(groups, finder->by_root[index + AHEAD]).stack]);
}

static void *find_part(void *context, uint32_t first, uint32_t end)
{
    const PathFinder *finder = context;
    const Result *result = finder->result;
    const SeriesList *series = &result->series;
    const PathTable *paths = &result->paths;
    const Groups *groups = &result->groups;
    FoundPaths found = {.first = first};
    ShapingState state;
    state.hidden = (Range){0};
    state.reader.stack = NULL;
    for (uint32_t i = first, shared = 0; i < end && !result_is_cancelled(result); i++) {
        if (finder->by_root)
            expect_split_groups(finder, i);
        else
            ordered_stacks_expect(&groups->stacks, i, end);
        const uint32_t number = finder->by_root ? finder->by_root[i] : groups->stacks.numbers[i];
        const Cost *cost = cost_row(series, groups->costs, finder->by_root ? number : i);
        if (cost_is_empty(series, cost))
            continue;
        const Group group = group_at(groups, number);
        const Stack *stack = &groups->stacks.items[finder->by_root ? groups->stacks.ranks[group.stack] : i];
        const uint32_t with_last = shaping_move(&state, stack), index = first + found.count;
        shared = MIN(shared, with_last);
        Path *path = &paths->items[index];
        Stage stage = shape_path(finder->shaper, &state, group, path);
        found.emptied_by = MAX(found.emptied_by, stage);
        if (stage)
            continue;
        path->group = number;
        for (uint32_t column = 0; column < series->count; column++)
            cost_row(series, result->running.before, index + 1)[column] = cost[column];
        paths->forks[index] = found.count++ ? find_fork(path - 1, path, &state.reader, shared) : POSITION_ABOVE;
        shared = path->stack == stack ? stack->depth : 0;
        found.deepest = MAX(found.deepest, stack->depth);
        found.deepest_top = MAX(found.deepest_top, path->top);
        if (stack_end_is_truncated(stack->end) || stack->end == END_STITCHED)
            cost_add(series, stack->end == END_STITCHED ? found.stitched : found.truncated, cost);
    }
    return xmemdup(&found, sizeof found);
}

static void take_part(void *context, void *part)
{
    Result *result = ((PathFinder *)context)->result;
    const SeriesList *series = &result->series;
    AUTO_FREE FoundPaths *found = part;
    PathTable *paths = &result->paths;
    if (paths->count < found->first) {
        memmove(paths->items + paths->count, paths->items + found->first, found->count * sizeof(Path));
        memmove(paths->forks + paths->count, paths->forks + found->first, found->count * sizeof(Position));
    }
    const Cost *own = cost_row(series, result->running.before, found->first + 1);
    for (uint32_t path = paths->count, end = path + found->count; path < end; path++) {
        Cost *before = cost_row(series, result->running.before, path), *after = before + series->count;
        for (uint32_t i = 0; i < series->count; i++) {
            after[i] = *own++;
            cost_add_one(&after[i], &before[i]);
        }
        result->path_of_group[paths->items[path].group] = path;
    }
    paths->count += found->count;
    paths->deepest = MAX(paths->deepest, found->deepest);
    paths->deepest_top = MAX(paths->deepest_top, found->deepest_top);
    result->emptied_by = MAX(result->emptied_by, found->emptied_by);
    cost_add(series, result->truncated, found->truncated);
    cost_add(series, result->stitched, found->stitched);
}

void find_paths(Result *result)
{
    const Groups *groups = &result->groups;
    AUTO_FREE uint32_t *by_root = result->query.split_by ? groups_sort_by_root(groups, result->profile) : NULL;
    result->paths.items = xreallocarray(NULL, groups->count, sizeof(Path));
    result->paths.forks = xreallocarray(NULL, groups->count, sizeof(Position));
    result->path_of_group = indices_new(groups->count);
    const size_t row_size = result->series.count * sizeof(Cost);
    result->running =
        (RunningCosts){memset(xreallocarray(NULL, groups->count + 1, row_size), 0, row_size), result->series.count};
    Shaper *shaper = shaper_new(result);
    work_in_parts(result->analysis, groups->count, 0, find_part, take_part, &(PathFinder){result, shaper, by_root});
    shaper_free(shaper);
    vec_free(&result->groups.own_costs);
    result->groups.costs = NULL;
    cost_add_paths(result->running, result->passed, 0, result->paths.count);
}
