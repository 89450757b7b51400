#include "model/query/paths/groups.h"

#include "model/query/diff/time_sides.h"

#include <limits.h>

/* Most stacks have one root, and so never get into the map. */
static uint32_t find_or_add(Groups *groups, Group wanted, const SeriesList *series)
{
    uint32_t known = groups_find(groups, wanted.stack, wanted.root), *latest = &groups->latest[wanted.stack];
    if (known != NONE)
        return known;
    if (*latest != NONE)
        map_set(&groups->earlier_by_root, wanted.stack, groups->splits.items[*latest].root, *latest);
    vec_push(&groups->earlier, *latest);
    vec_push(&groups->splits, wanted);
    for (uint32_t i = 0; i < series->count; i++)
        vec_push(&groups->own_costs, (Cost){0});
    return *latest = groups->count++;
}

/* A bit for each series. */
typedef uint16_t SeriesSet;
_Static_assert(MOST_SERIES <= sizeof(SeriesSet) * CHAR_BIT, "each needs a bit");

typedef struct {
    const Grouping *grouping;
    const SeriesList *series;
    Range samples;                  /* outside which no series has any */
    SeriesSet *of_kind, *of_thread; /* a sample is in the series that both give; a kind is an event and a state */
    const Filter *judge;            /* NULL if all pass */
    Groups *groups;
    Cost *all;    /* NULL unless the sides are times */
    Stage latest; /* that left a sample out */
} Weigher;

static Weigher weigher_new(const Grouping *grouping, const SeriesList *list)
{
    const Profile *profile = grouping->analysis->profile;
    Weigher weigher = {grouping, list, .of_kind = xcalloc(profile->events.count * STATES, sizeof(SeriesSet)),
                       .of_thread = xcalloc(profile->threads.count, sizeof(SeriesSet))};
    for (uint32_t i = 0; i < list->count; i++) {
        const Series *series = &list->items[i];
        weigher.samples = range_around(weigher.samples, event_samples(profile, series->event));
        for (uint32_t kind = 0; kind < profile->events.count * STATES; kind++)
            if (series_holds_kind(series, profile, kind / STATES, (State)(kind % STATES)))
                weigher.of_kind[kind] |= (SeriesSet)(1U << i);
        for (uint32_t thread = 0; thread < profile->threads.count; thread++)
            if (series_holds_thread(series, profile, thread))
                weigher.of_thread[thread] |= (SeriesSet)(1U << i);
    }
    return weigher;
}

static inline unsigned series_of(const Weigher *weigher, uint16_t event, State state, uint32_t thread)
{
    return weigher->of_kind[event * (unsigned)STATES + state] & weigher->of_thread[thread];
}

/* The stacks of samples in time order lie all over memory. Each line asks for what the next will read. */
static inline __attribute__((always_inline)) void expect_costs(const Weigher *weigher, size_t number, size_t end)
{
    enum { AHEAD = 12 };
    const Profile *profile = weigher->grouping->filter->profile;
    const Groups *groups = weigher->groups;
    const uint32_t *rows = groups->latest ? groups->latest : groups->stacks.ranks;
    if (number + (size_t)2 * AHEAD >= end)
        return;
    __builtin_prefetch(&rows[profile_sample(profile, number + (size_t)2 * AHEAD).stack]);
    const uint32_t row = rows[profile_sample(profile, number + AHEAD).stack], known = row == NONE ? 0 : row;
    __builtin_prefetch(cost_row(weigher->series, groups->own_costs.items, known));
    __builtin_prefetch(&cost_row(weigher->series, groups->own_costs.items, known + 1)[-1].count);
    if (groups->latest)
        __builtin_prefetch(&groups->splits.items[known]);
}

static void weigh_range(Weigher *whole, Range samples)
{
    const Weigher weigher = *whole;
    const Filter *filter = weigher.grouping->filter;
    const MadeUpFrames *roots = weigher.groups->latest ? weigher.grouping->made_up : NULL;
    Cancel *cancel = weigher.grouping->analysis->cancel;
    Stage latest = weigher.latest;
    for (size_t number = samples.start; number < samples.end && !is_cancelled(cancel); number++) {
        expect_costs(&weigher, number, samples.end);
        const Sample sample = filter_sample(filter, number);
        unsigned set = series_of(&weigher, sample.event, sample_state(&sample), sample.thread);
        Cost sides[MOST_SERIES];
        if (set && weigher.all) {
            cost_divide_by_time(sides, weigher.series, filter, &sample);
            cost_add(weigher.series, weigher.all, sides);
        }
        Stage stage = !set ? STAGE_EVENT : weigher.judge ? filter_judge_sample(weigher.judge, &sample) : STAGE_NONE;
        latest = MAX(latest, stage);
        if (stage)
            continue;
        uint32_t group =
            roots ? find_or_add(weigher.groups, (Group){sample.stack, made_up_root(roots, &sample)}, weigher.series)
                  : sample.stack;
        Cost own = {0},
             *cost = cost_row(weigher.series, weigher.groups->own_costs.items, group_cost_row(weigher.groups, group));
        if (weigher.all) {
            cost_add(weigher.series, cost, sides);
            continue;
        }
        cost_add_weight(&own, &sample, weigher.judge ? filter_weight(filter, &sample) : sample.weight,
                        1 + sample.merged);
        for (; set; set &= set - 1)
            cost_add_one(&cost[__builtin_ctz(set)], &own);
    }
    whole->latest = latest;
}

/* The waits of off-cpu have been summed by their waiters. */
static void weigh_all(Weigher *weigher)
{
    Analysis *analysis = weigher->grouping->analysis;
    const Profile *profile = analysis->profile;
    const Range all = weigher->samples,
                waits = {profile_first_wait(profile), profile_first_wait(profile) + profile->waits.count};
    if (weigher->grouping->filter->weights.is_one || !range_length(range_common(all, waits))) {
        weigh_range(weigher, all);
        return;
    }
    weigh_range(weigher, (Range){all.start, waits.start});
    weigh_range(weigher, (Range){waits.end, all.end});
    vec_foreach (waiter, &analysis_waiters(analysis)->all) {
        Cost *cost =
            cost_row(weigher->series, weigher->groups->own_costs.items, group_cost_row(weigher->groups, waiter->stack));
        for (unsigned set = series_of(weigher, *profile->wait_events, waiter->state, waiter->thread); set;
             set &= set - 1)
            cost_add_one(&cost[__builtin_ctz(set)], &waiter->cost);
    }
}

/* Once for all queries that weigh the samples alike. NULL if cancelled. */
static const StackCosts *weigh_stacks(Weigher weigher)
{
    Analysis *analysis = weigher.grouping->analysis;
    const WeightColumn column = weigher.grouping->filter->weights;
    StackCosts *latest = &analysis->stack_costs;
    if (latest->rows && series_weigh_the_same(&latest->series, weigher.series) &&
        latest->column.of_recorded == column.of_recorded && latest->column.is_one == column.is_one)
        return latest;
    StackCosts costs = {costs_new(weigher.series, analysis->profile->stacks.count), .series = *weigher.series,
                        .column = column};
    weigher.groups = &(Groups){.stacks = *analysis_ordered_stacks(analysis), .own_costs.items = costs.rows};
    weigh_all(&weigher);
    if (is_cancelled(analysis->cancel)) {
        free(costs.rows);
        return NULL;
    }
    for (size_t stack = 0; stack < analysis->profile->stacks.count; stack++)
        cost_add(weigher.series, costs.all, cost_row(weigher.series, costs.rows, stack));
    free(latest->rows);
    *latest = costs;
    return latest;
}

static Stage weigh_passing_samples(Weigher weigher, Groups *groups)
{
    const Profile *profile = weigher.grouping->analysis->profile;
    CHECK(profile->has & NEEDS_SINGLE_SAMPLES);
    if (weigher.grouping->query->split_by) {
        groups->count = 0;
        groups->latest = indices_new(profile->stacks.count);
        vec_reserve(&groups->splits, profile->stacks.count);
        vec_reserve(&groups->own_costs, profile->stacks.count * weigher.series->count);
    } else {
        groups->own_costs.items = costs_new(weigher.series, profile->stacks.count);
    }
    Filter judge = *weigher.grouping->filter;
    judge.time.kept = weigher.all ? (TimeCover){0} : judge.time.kept;
    weigher.judge = &judge;
    weigher.groups = groups;
    vec_foreach (ordered, &profile->in_time_order) {
        const Range own = {MAX(ordered->start, weigher.samples.start), MIN(ordered->end, weigher.samples.end)};
        const Range near = own.start < own.end ? filter_narrow(&judge, own) : own;
        weigh_range(&weigher, near);
        /* One that passes all before the time is enough to blame the time. */
        for (size_t number = own.start;
             cover_is_set(&judge.time.kept) && number < own.end && weigher.latest < STAGE_TIME; number++)
            if (number < near.start || number >= near.end)
                weigh_range(&weigher, (Range){number, number + 1});
    }
    groups->costs = groups->own_costs.items;
    return weigher.latest;
}

/* A moment of a waker may count many times over, so the event's own total is no whole to compare that with. */
static void weigh_wakers_time(const Weigher *weigher, Cost *all)
{
    const Filter *filter = weigher->grouping->filter;
    for (size_t number = weigher->samples.start;
         number < weigher->samples.end && !is_cancelled(weigher->grouping->analysis->cancel); number++) {
        Sample sample = filter_sample(filter, number);
        if (cover_weigh(&filter->time.kept, &sample, filter_weighs_time(filter, &sample), &sample.weight))
            cost_add_sample(weigher->series, all, filter->profile, &sample);
    }
}

/* To say what a span is leaves no sample out. */
static bool judges_samples(Query query)
{
    query.spans = NULL;
    query.idle_in.count = 0;
    return query_needs(&query) & NEEDS_SINGLE_SAMPLES;
}

bool groups_gather(Groups *groups, const Grouping *grouping, SeriesList *series, Cost *all, Stage *emptied_by,
                   Error *error)
{
    const Profile *profile = grouping->analysis->profile;
    const bool is_by_time = grouping->query->vs_rest && query_picks_times(grouping->query);
    if (is_by_time && !series_divide_by_time(series, grouping->filter, error))
        return false;
    Weigher weigher = weigher_new(grouping, series);
    weigher.all = is_by_time ? all : NULL;
    groups->count = vec_next_index(&profile->stacks);
    groups->stacks = *analysis_ordered_stacks(grouping->analysis);
    const bool is_of_wakers = grouping->filter->is_of_wakers_time;
    const StackCosts *of_stacks = is_by_time || is_of_wakers ? NULL : weigh_stacks(weigher);
    if (of_stacks)
        cost_add(series, all, of_stacks->all);
    if (is_of_wakers)
        weigh_wakers_time(&weigher, all);
    if (judges_samples(*grouping->query))
        *emptied_by = weigh_passing_samples(weigher, groups);
    else if (of_stacks)
        groups->costs = of_stacks->rows;
    free(weigher.of_kind);
    free(weigher.of_thread);
    return !is_cancelled(grouping->analysis->cancel);
}

void groups_free(Groups *groups)
{
    vec_free(&groups->own_costs);
    vec_free(&groups->splits);
    vec_free(&groups->earlier);
    free(groups->latest);
    map_free(&groups->earlier_by_root);
}

uint32_t *groups_sort_by_root(const Groups *groups, const Profile *profile)
{
    AUTO_FREE uint32_t *starts = xcalloc(profile->locations.count + 1, sizeof *starts);
    vec_foreach (group, &groups->splits)
        starts[group->root + 1]++;
    for (size_t root = 1; root < profile->locations.count; root++)
        starts[root] += starts[root - 1];
    uint32_t *sorted = xreallocarray(NULL, groups->count, sizeof *sorted);
    for (size_t i = 0; i < profile->stacks.count; i++)
        for (uint32_t group = groups->latest[groups->stacks.numbers[i]]; group != NONE;
             group = groups->earlier.items[group])
            sorted[starts[groups->splits.items[group].root]++] = group;
    return sorted;
}
