/* What makes it monotone: the new runs enter only through their weights, their number of samples and the weight of the
 * fastest one, and each test rises with each of these. Every spread is taken from the old runs. */
#include "model/query/diff/growth.h"

#include "model/query/diff/chances.h"

static const double chance_of_a_false_growth = 0.005;

/* A cost that adds less than this part of the whole needs more evidence, as there can be many of them. */
static const double notable_growth = 0.05;

/* Margins between the slowest old run and the fastest new one, as logarithms. */
static const double margin_of_single_runs = 0.055; /* they are taken to come from a quiet machine */
static const double margin_of_one_old_run = 0.2;   /* beside several new ones */
static const double margin_of_two_old_runs = 0.15; /* at least, since two often agree by luck */
static const double enough_margin = 0.105;         /* times a factor that falls with more runs */

/* A function and the callers that do nothing else are one test. */
static double count_layers(const SeriesList *series, const Cost *all, const Cost *totals, size_t rows)
{
    Map seen = {0};
    double sum = 0, whole = (double)all[SERIES_OLD].weight;
    for (uint32_t row = 0; row < rows; row++) {
        uint64_t weight = cost_row(series, totals, row)[SERIES_OLD].weight;
        sum += weight && map_intern(&seen, weight, 0, row) == row ? (double)weight : 0;
    }
    map_free(&seen);
    return fmax(sum / fmax(whole, 1), 1);
}

static bool comes_and_goes(const SeriesList *series, const Cost *cost)
{
    for (uint32_t i = 0; i < series->count; i++)
        if (!cost[i].weight)
            return true;
    return false;
}

/* The size of a value says nothing of what it counts. But where several of the smallest rows are missing from some
 * runs, the smallest is as much as chance adds at a time. Otherwise the values are as good as exact. A slower new run
 * can only take such evidence away. */
static double find_folded_period(const SeriesList *series, const Cost *whole, const Cost *selves, size_t rows)
{
    enum { ENOUGH_ROWS = 3, MOST_STEPS = 3, FEWEST_STEPS_OF_WHOLE = 50 };
    static const double nearly_nothing = 1e-12;
    if (series->values == VALUES_ARE_SAMPLES)
        return pow(10, series->items->decimals);
    uint64_t least = UINT64_MAX;
    for (size_t row = 0; row < rows; row++) {
        uint64_t weight = cost_row(series, selves, row)[SERIES_OLD].weight;
        least = weight ? MIN(least, weight) : least;
    }
    size_t fleeting = 0;
    for (size_t row = 0; row < rows; row++) {
        const Cost *cost = cost_row(series, selves, row);
        fleeting += cost[SERIES_OLD].weight && (double)cost[SERIES_OLD].weight <= MOST_STEPS * (double)least &&
                    comes_and_goes(series, cost);
    }
    double old = side_weight(series, whole, SERIES_OLD);
    return fleeting >= ENOUGH_ROWS && (double)least * FEWEST_STEPS_OF_WHOLE <= old ? (double)least
                                                                                   : nearly_nothing * fmax(old, 1);
}

Comparison comparison_new(const SeriesList *series, const Cost *whole, const Cost *selves, const Cost *totals,
                          size_t rows)
{
    return (Comparison){series, whole, series->values ? find_folded_period(series, whole, selves, rows) : 0,
                        count_layers(series, whole, totals, rows)};
}

/* What the tests read of one side. Weights are of one run, and a batch stands for the mean of its runs. */
typedef struct {
    double runs, mean, samples; /* the samples are of all runs */
    uint32_t batches;
    double least, most, squares; /* of the batches' logarithms; the squares are of their distances from the mean's */
} SideSummary;

typedef struct {
    SideSummary old, new;
    double period; /* of the old side */
    double old_whole;
    double layers;
    bool is_whole;
} GrowthEvidence;

/* With no old samples to go by, that of all old rows, or else of the waits that such a side lacks. */
static double old_period(const Comparison *comparison, const Cost *cost)
{
    const Cost *old = cost[SERIES_OLD].weight ? &cost[SERIES_OLD] : &comparison->whole[SERIES_OLD];
    return comparison->folded_period > 0 ? comparison->folded_period
           : old->weight                 ? fmax(old->squares / (double)old->weight, 1)
                                         : WAIT_PERIOD;
}

/* The floor gives a weight of 0 a logarithm. */
static SideSummary summarize(const SeriesList *series, const Cost *cost, uint32_t side, double floor)
{
    const Series *all = &series->items[side];
    SideSummary summary = {all->run_count, side_weight(series, cost, side), .least = INFINITY, .most = -INFINITY};
    for (uint32_t i = sides_have_spread(series) ? SIDES : 0; i < series->count; i++) {
        const Series *batch = &series->items[i];
        if (batch->first_run - all->first_run >= all->run_count)
            continue;
        double logarithm = log((double)cost[i].weight / batch->run_count + floor);
        summary.batches++;
        summary.least = fmin(summary.least, logarithm);
        summary.most = fmax(summary.most, logarithm);
        summary.squares += batch->run_count * pow(logarithm - log(summary.mean + floor), 2);
    }
    return summary;
}

static double floor_of(double old_whole)
{
    return fmax(old_whole, 1) / 500;
}

static GrowthEvidence gather(const Comparison *comparison, const Cost *cost)
{
    const SeriesList *series = comparison->series;
    double old_whole = side_weight(series, comparison->whole, SERIES_OLD);
    GrowthEvidence evidence = {summarize(series, cost, SERIES_OLD, floor_of(old_whole)),
                               summarize(series, cost, SERIES_NEW, floor_of(old_whole)),
                               old_period(comparison, cost),
                               old_whole,
                               comparison->layers,
                               cost[SERIES_OLD].weight == comparison->whole[SERIES_OLD].weight};
    const Cost *old = &cost[SERIES_OLD], *new = &cost[SERIES_NEW];
    double in_old_periods = (double)new->weight / evidence.period;
    evidence.old.samples = (double)old->weight / evidence.period;
    /* Unequal periods are worth fewer samples. The new ones are taken to be as unequal as the old. */
    evidence.new.samples = series->values      ? in_old_periods
                           : series->has_waits ? fmax(in_old_periods, new->count)
                           : old->weight       ? new->count *evidence.old.samples / old->count
                                               : new->count;
    return evidence;
}

/* A likelihood ratio of two rates, each known as well as its number of samples allows. The rows share the chance by
 * their size. */
static bool exceeds_sampling(const GrowthEvidence *evidence)
{
    const SideSummary *old = &evidence->old, *new = &evidence->new;
    double old_samples = old->samples + 0.5, new_samples = new->samples - 0.5;
    if (new_samples <= 0)
        return false;
    double old_exposure = old->runs / evidence->period, new_exposure = new->samples / new->mean;
    double rate = (old_samples + new_samples) / (old_exposure + new_exposure);
    if (new_samples <= rate * new_exposure)
        return false;
    double share = fmin((old->mean + new->mean) / (2 * fmax(evidence->old_whole, 1)), 1);
    return chance_of_counts(new_samples, rate * new_exposure, old_samples, rate * old_exposure) / 2 <
           chance_of_a_false_growth * (evidence->is_whole ? 1 : share / evidence->layers);
}

/* By which the fastest new run must be slower than the slowest old one. If the sides are equal, the first lies above
 * the second in one order of the runs. With evenly spread runs, the gap is then more than k times the range of n old
 * ones with a chance of (1 + k)^(1 - n). */
static double needed_margin(const GrowthEvidence *evidence)
{
    const SideSummary *old = &evidence->old, *new = &evidence->new;
    double whole = fmax(evidence->old_whole, 1), orders = 1;
    double rarity = fmax(notable_growth * whole / (new->mean - old->mean), 1);
    if (old->batches == 1) /* a function varies more than the whole */
        return (new->batches > 1 ? margin_of_one_old_run : margin_of_single_runs *(2 - old->mean / whole)) *
               pow(rarity, 0.25);
    for (uint32_t i = 1; i <= new->batches; i++)
        orders *= (double)(old->batches + i) / i;
    double too_likely = rarity / (orders * chance_of_a_false_growth);
    double by_range = (pow(too_likely, 1.0 / (old->batches - 1)) - 1) * (old->most - old->least);
    double enough = enough_margin * cbrt(too_likely);
    /* That least margin turns most of the lucky pairs away, so their range need count for less. */
    if (old->batches == 2)
        return fmax(fmin(by_range / 4, enough), margin_of_two_old_runs);
    return fmin(by_range, enough);
}

static bool is_proof(const GrowthEvidence *evidence)
{
    return evidence->new.mean > evidence->old.mean &&
           evidence->new.least - evidence->old.most > needed_margin(evidence) && exceeds_sampling(evidence);
}

bool growth_is_proven(const Comparison *comparison, const Cost *cost)
{
    const GrowthEvidence evidence = gather(comparison, cost);
    return is_proof(&evidence);
}

/* Its batches lie somewhat further apart than is usual for runs that vary by `deviation`, so that the advice is seldom
 * too low. */
static SideSummary project(const SideSummary *side, uint32_t runs, double deviation, double floor)
{
    static const double usual_ranges[MOST_BATCHES + 1] = {0, 0, 1.13, 1.69, 2.06, 2.33}, caution = 1.4;
    uint32_t batches = MIN(runs, MOST_BATCHES);
    double middle = log(side->mean + floor);
    double reach = caution * usual_ranges[batches] / 2 * deviation / sqrt((double)runs / batches);
    return (SideSummary){runs,           side->mean, side->samples * runs / side->runs, batches, middle - reach,
                         middle + reach, 0};
}

uint32_t runs_to_prove_growth(const Comparison *comparison, const Cost *cost, uint32_t most)
{
    const GrowthEvidence now = gather(comparison, cost);
    double freedom = now.old.batches + now.new.batches - SIDES, floor = floor_of(now.old_whole);
    double by_sampling = now.new.runs / fmax(now.new.samples, 1);
    double variance = freedom > 0 ? (now.old.squares + now.new.squares) / freedom : by_sampling + pow(LEAST_DRIFT, 2);
    for (uint32_t runs = (uint32_t)fmin(now.old.runs, now.new.runs) + 1; runs < most; runs++) {
        GrowthEvidence then = now;
        then.old = project(&now.old, runs, sqrt(variance), floor);
        then.new = project(&now.new, runs, sqrt(variance), floor);
        if (is_proof(&then))
            return runs;
    }
    return most;
}
