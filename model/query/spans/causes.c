#include "model/query/spans/causes.h"

#include "model/query/diff/change.h"

/* Chance and a busy machine make a span longer as a whole, but hardly by more than this. */
static const double most_stretch = 16;
/* Of how much slower the slowest are, apart from preemption. */
static const double notable_part = 0.1;
static const double least_deviations = 3;
enum { ENOUGH_BATCHES = 3, SAMPLES_OF_A_LONG_SPAN = 3 };

static Cost sum_batches(const SeriesList *series, const Cost *cost)
{
    Cost sum = {0};
    for (uint32_t i = SERIES_FIRST_SPAN_BATCH; i < series->count; i++)
        cost_add_one(&sum, &cost[i]);
    return sum;
}

/* Where plain samples fall into brief spans, their weight says nothing of how far those are stretched. */
static bool stretch_is_measured(const SeriesList *series, const Cost *whole)
{
    return series->has_waits || whole[SERIES_NEW].count * series->scales[SERIES_NEW] >= SAMPLES_OF_A_LONG_SPAN;
}

/* What some of the slowest would weigh for each unit of the rest's weight, if they were only stretched. They are that
 * `part` of the slowest, and cost `slow`. */
static double stretch_by_chance(const SeriesList *series, const Cost *whole, const Cost *slow, double part)
{
    /* A thread that sleeps through spans which cover all threads grows just as they do, however much that is. */
    if (series->logged_time[SERIES_OLD] > 0)
        return series->logged_time[SERIES_NEW] / series->logged_time[SERIES_OLD] * (double)slow->weight /
               fmax((double)sum_batches(series, whole).weight, 1);
    const double seen = (double)slow->weight / fmax((double)whole[SERIES_UNPREEMPTED_REST].weight, 1);
    const double most = part * most_stretch * series->scales[SERIES_OLD] / series->scales[SERIES_NEW];
    return stretch_is_measured(series, whole) ? fmin(seen, most) : seen;
}

static double change_without_preemption(const SeriesList *series, const Cost *cost)
{
    const Cost sides[SIDES] = {sum_batches(series, cost), cost[SERIES_UNPREEMPTED_REST]};
    return cost_change(series, sides);
}

/* Spans that cover all threads have their time once for each of those, but a cause lies in one. */
static double notable_change(const SeriesList *series, const Cost *whole)
{
    const double change = change_without_preemption(series, whole), *time = series->logged_time;
    const double of_one_thread =
        time[SERIES_NEW] * series->scales[SERIES_NEW] - time[SERIES_OLD] * series->scales[SERIES_OLD];
    return notable_part * (time[SERIES_OLD] > 0 ? fmin(change, of_one_thread) : change);
}

bool preemption_explains_most(const SeriesList *series, const Cost *whole)
{
    return cost_change(series, whole) > 0 && change_without_preemption(series, whole) < cost_change(series, whole) / 2;
}

double cause_strength(const SeriesList *series, const Cost *whole, const Cost *cost)
{
    static const double least_share = 0.002;
    const double slow = percent_of(sum_batches(series, cost).weight, sum_batches(series, whole).weight) / 100;
    const double rest = cost_share(cost, whole, SERIES_UNPREEMPTED_REST) / 100;
    return slow * log((slow + least_share) / (rest + least_share));
}

bool cost_is_cause(const SeriesList *series, const Cost *whole, const Cost *cost)
{
    const Cost slow = sum_batches(series, cost), *rest = &cost[SERIES_UNPREEMPTED_REST],
               *all_rest = &whole[SERIES_UNPREEMPTED_REST];
    const Cost all_slow = sum_batches(series, whole);
    const double stretch = stretch_by_chance(series, whole, &all_slow, 1);
    const double excess = (double)slow.weight - stretch * (double)rest->weight;
    if (excess <= 0 || excess * series->scales[SERIES_NEW] < notable_change(series, whole))
        return false;
    /* A row may be missing from the rest for lack of one sample. */
    const double one_more = all_rest->weight ? pow(all_rest->squares / (double)all_rest->weight, 2) : 0;
    /* If only shares are compared, a big row's chance is in the stretch too, and so cancels out. */
    const double share = stretch_is_measured(series, whole)
                             ? 0
                             : percent_of(slow.weight + rest->weight, all_slow.weight + all_rest->weight) / 100;
    if (excess < least_deviations * sqrt((1 - share) * (slow.squares + stretch * stretch * (rest->squares + one_more))))
        return false;
    const uint32_t batches = series->count - SERIES_FIRST_SPAN_BATCH;
    uint32_t agreeing = 0;
    for (uint32_t i = SERIES_FIRST_SPAN_BATCH; i < series->count; i++) {
        const double expected = stretch_by_chance(series, whole, &whole[i], 1.0 / batches) * (double)rest->weight;
        agreeing += (double)cost[i].weight - expected > excess / 4 * (double)whole[i].weight / (double)all_slow.weight;
    }
    return agreeing >= MIN(batches, ENOUGH_BATCHES);
}
