/* What a set of samples weighs in each of several series. A pointer to Cost always leads to one for each series, in
 * their order, so `cost->weight` is that of the first, which ranks. */
#pragma once

#include "model/query/filter/event_choice.h"

#include <math.h>

/* An input without numbers of samples has a value for each stack. What that counts goes by the name of the event. */
typedef enum {
    VALUES_NONE, /* all inputs have numbers of samples */
    VALUES_UNDECLARED,
    VALUES_ARE_SAMPLES,
    VALUES_ARE_PERIODS,
} StackValues;

/* NONE stands for the first. */
StackValues values_of_event(const Profile *profile, uint32_t event);

/* The samples of one event in some of the runs. */
typedef struct {
    uint32_t first_run, run_count;
    uint32_t event; /* NONE for all */
    Unit unit;
    unsigned decimals; /* weights count units of the last of these */
    State only_waits;  /* in that state; 0 takes all samples */
} Series;

/* A diff has two sides. If it has more runs than that, each side's follow again in batches, for their spread. */
enum { SERIES_NEW, SERIES_OLD, SIDES, MOST_BATCHES = 5 };

/* Where spans are compared, the sides follow again without preemption: the rest, and the slowest in batches. */
enum { SERIES_UNPREEMPTED_REST = SIDES, SERIES_FIRST_SPAN_BATCH };

enum { WAIT_STATES = STATES - 1, MOST_SERIES = SIDES * (1 + MOST_BATCHES) };
_Static_assert(MOST_SERIES >= MOST_EVENTS + WAIT_STATES, "events side by side must fit too");

typedef struct {
    uint32_t count;
    bool is_diff, compares_spans;
    double logged_time[SIDES]; /* of spans that cover all threads, if their waits are weighed by time; else 0 */
    bool has_waits;            /* the first is of a derived event */
    bool has_states;           /* the last ones are parts of the first: its blocked and its preempted samples */
    StackValues values;        /* unless it is VALUES_NONE, a cost's count is of stacks, not of samples */
    Ratio ratio;
    double scales[SIDES]; /* what makes a side's weights comparable: one over its runs or spans, or the ratio of two
                             times */
    Series items[MOST_SERIES];
} SeriesList;

typedef struct {
    uint64_t weight;
    double squares; /* of the periods */
    uint32_t count;
} Cost;

/* One for each event, or in a diff for each side. */
SeriesList series_of_events(const Profile *profile, const EventChoice *events);
bool series_weigh_the_same(const SeriesList *a, const SeriesList *b);

/* How many are no part of another, so that no sample is in one of them for being in the other. */
static inline uint32_t series_whole_count(const SeriesList *series)
{
    return series->is_diff ? SIDES : series->count - (series->has_states ? WAIT_STATES : 0);
}

/* How many events are side by side. They are the first series. */
static inline uint32_t series_event_count(const SeriesList *series)
{
    return series->is_diff ? 1 : series_whole_count(series);
}

/* By its event and its state alone. */
static inline bool series_holds_kind(const Series *series, const Profile *profile, uint32_t event, State state)
{
    return event_is_part_of(profile, event, series->event) && (!series->only_waits || state == series->only_waits);
}

static inline bool series_holds_thread(const Series *series, const Profile *profile, uint32_t thread)
{
    return series->run_count == profile->runs.count ||
           profile->threads.items[thread].run - series->first_run < series->run_count;
}

static inline bool series_holds(const Series *series, const Profile *profile, const Sample *sample)
{
    return series_holds_kind(series, profile, sample->event, sample_state(sample)) &&
           series_holds_thread(series, profile, sample->thread);
}

/* A table of zeroed costs. */
static inline Cost *costs_new(const SeriesList *series, size_t rows)
{
    return xcalloc(rows * series->count, sizeof(Cost));
}

#define cost_row(series, table, row) ((table) + (size_t)(row) * (series)->count)

static inline Cost *cost_alloc(const SeriesList *series, Arena *arena)
{
    return arena_alloc(arena, series->count * sizeof(Cost));
}

static inline void cost_add_one(Cost *sum, const Cost *part)
{
    sum->weight += part->weight;
    sum->squares += part->squares;
    sum->count += part->count;
}

static inline void cost_add(const SeriesList *series, Cost *sum, const Cost *part)
{
    for (uint32_t i = 0, count = series->count; i < count; i++)
        cost_add_one(&sum[i], &part[i]);
}

static inline void cost_subtract(const SeriesList *series, Cost *sum, const Cost *part)
{
    for (uint32_t i = 0; i < series->count; i++)
        sum[i] = (Cost){sum[i].weight - part[i].weight, sum[i].squares - part[i].squares, sum[i].count - part[i].count};
}

enum { WAIT_PERIOD = 1000000 };

/* `count` is how many samples the weight stands for. A wait is measured, not sampled, so however long it is, it is no
 * noisier than the samples that a timer would have taken in it. */
static inline void cost_add_weight(Cost *sum, const Sample *sample, uint64_t weight, uint32_t count)
{
    double period = count > 1 ? (double)weight / count : (double)weight;
    sum->weight += weight;
    sum->squares += (double)weight * (sample->wait && period > WAIT_PERIOD ? WAIT_PERIOD : period);
    sum->count += count;
}

static inline void cost_add_sample(const SeriesList *series, Cost *sum, const Profile *profile, const Sample *sample)
{
    for (uint32_t i = 0; i < series->count; i++)
        if (series_holds(&series->items[i], profile, sample))
            cost_add_weight(&sum[i], sample, sample->weight, 1);
}

/* In all series together. */
static inline uint64_t cost_samples(const SeriesList *series, const Cost *cost)
{
    uint64_t count = 0;
    for (uint32_t i = 0; i < series_whole_count(series); i++)
        count += cost[i].count;
    return count;
}

static inline bool cost_is_empty(const SeriesList *series, const Cost *cost)
{
    return !cost_samples(series, cost);
}

/* For ranking and drawing. In a diff, what matters in either run is big. */
static inline uint64_t cost_size(const SeriesList *series, const Cost *cost)
{
    if (!series->is_diff)
        return cost->weight;
    double old = ceil((double)cost[SERIES_OLD].weight * (series->scales[SERIES_OLD] / series->scales[SERIES_NEW]));
    return MAX(cost[SERIES_NEW].weight, old < 0x1p64 ? (uint64_t)old : UINT64_MAX);
}

static inline double percent_of(uint64_t part, uint64_t whole)
{
    return whole ? 100.0 * (double)part / (double)whole : 0;
}

static inline double cost_share(const Cost *part, const Cost *whole, uint32_t series)
{
    return percent_of(part[series].weight, whole[series].weight);
}

/* For limits: what matters in any run or event is big. */
static inline double cost_percent(const SeriesList *series, const Cost *part, const Cost *whole)
{
    double greatest = 0;
    for (uint32_t i = 0; i < series_whole_count(series); i++)
        greatest = fmax(greatest, cost_share(part, whole, i));
    return greatest;
}

/* Negative if `a` is the heavier. Later events settle the ties of the first. */
static inline int cost_compare(const SeriesList *series, const Cost *a, const Cost *b)
{
    int order = COMPARE(cost_size(series, b), cost_size(series, a));
    for (uint32_t i = 1; !order && i < series_event_count(series); i++)
        order = COMPARE(b[i].weight, a[i].weight);
    return order;
}

/* What of the first series' weight was spent in a state. The series must have states. */
uint64_t cost_in_state(const SeriesList *series, const Cost *cost, State state);

/* With this many samples on each side, chance alone still moves a ratio by nearly half. */
enum { FEWEST_FOR_RATIO = 10 };

/* Negative if either event has too few samples. */
double cost_ratio(const SeriesList *series, const Cost *cost);
