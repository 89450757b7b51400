#include "model/query/diff/noise.h"

#include "model/query/diff/chances.h"
#include "model/query/spans/causes.h"

/* The chance that equal sides show any change. Rows share it by their size, so a big row is not made to pay for a
 * thousand small ones. */
static const double chance_of_a_false_change = 0.01;

/* With one run a side, rows that scatter by more than this have really changed. */
static const double most_scatter = 0.05;

/* A row needs this many samples in a run to say what is usual. Of this many such rows, most have not changed. */
enum { BIG_ROW_SAMPLES = 20, ENOUGH_BIG_ROWS = 6 };

typedef struct {
    double value, weight;
} WeightedValue;

typedef VEC(WeightedValue) WeightedValues;

static double both_sides(const Cost *cost)
{
    return (double)cost[SERIES_NEW].weight + (double)cost[SERIES_OLD].weight;
}

/* Periods differ, so weights are counted in samples of the period that would be as noisy. */
static double typical_period(const Noise *noise, const Cost *cost)
{
    if (noise->comparison.folded_period > 0)
        return noise->comparison.folded_period;
    double squares = cost[SERIES_NEW].squares + cost[SERIES_OLD].squares;
    return squares > 0 && both_sides(cost) > 0 ? squares / both_sides(cost) : 1;
}

/* Wallace's approximation of Student's distribution, which errs to the safe side. */
static double two_tails_of_t(double t_squared, double freedom)
{
    return two_tails(sqrt(freedom * log1p(t_squared / freedom)) * (8 * freedom + 1) / (8 * freedom + 3));
}

/* How likely sampling alone is to split the samples so unevenly. */
static double chance_by_sampling(const Noise *noise, const Cost *cost)
{
    const SeriesList *series = noise->comparison.series;
    double period = typical_period(noise, cost), all = both_sides(cost) / period;
    double expected = all * series->scales[SERIES_OLD] / (series->scales[SERIES_NEW] + series->scales[SERIES_OLD]);
    double excess = (double)cost[SERIES_NEW].weight / period - expected;
    double seen = expected + copysign(fmax(fabs(excess) - 0.5, 0), excess);
    return chance_of_counts(seen, expected, all - seen, all - expected);
}

/* One measure of one row, as logarithms. */
typedef struct {
    double change;
    double sampling, spread; /* variances of one run: what sampling explains, and what was seen */
} LogChange;

/* A run's mean in one series, plus 1 so that it has a logarithm. */
static double samples_a_run(const Noise *noise, double weight, uint32_t series, double period)
{
    return weight / period / noise->comparison.series->items[series].run_count + 1;
}

static double freedom_of_runs(const SeriesList *series)
{
    return sides_have_spread(series) ? series->count - 2.0 * SIDES : 0;
}

/* Sums of the products of how far a row, and the rest, stray from their side's mean. */
typedef struct {
    double own, shared, rest;
} Deviations;

/* A busy machine slows code that waits for memory more than code that only computes. So a row's spread is what is left
 * beside the part of the rest's spread that it follows: from none of it to all. */
static double spread_beside_rest(const Deviations *deviations, double freedom)
{
    double followed = deviations->rest > 0 ? CLAMP(deviations->shared / deviations->rest, 0, 1) : 1;
    double left = deviations->own - 2 * followed * deviations->shared + followed * followed * deviations->rest;
    return left / (followed > 0 && followed < 1 ? fmax(freedom - 1, 1) : freedom);
}

static LogChange measure_change(const Noise *noise, const Cost *cost, Measure measure)
{
    const SeriesList *series = noise->comparison.series;
    double period = typical_period(noise, cost), rest_period = typical_period(noise, noise->comparison.whole);
    double owns[MOST_SERIES] = {0}, rests[MOST_SERIES] = {0}, freedom = freedom_of_runs(series);
    LogChange logs = {0};
    Deviations deviations = {0};
    for (uint32_t i = 0; i < series->count; i++) {
        double own = samples_a_run(noise, (double)cost[i].weight, i, period);
        double rest = samples_a_run(noise, fmax((double)noise->comparison.whole[i].weight - (double)cost[i].weight, 0),
                                    i, rest_period);
        owns[i] = log(own);
        rests[i] = measure == BY_RATIO ? log(rest) : 0;
        if (i < SIDES) {
            /* A timer's samples come by chance to a row, but not to the whole. */
            logs.sampling += (measure == BY_RATIO ? 1 / own + 1 / rest : 1 / own - 1 / (own + rest - 1)) / SIDES;
        } else {
            uint32_t side = series->items[i].first_run < series->items[SERIES_OLD].first_run ? SERIES_NEW : SERIES_OLD;
            double runs = series->items[i].run_count, of_own = owns[i] - owns[side], of_rest = rests[i] - rests[side];
            deviations.own += runs * of_own * of_own;
            deviations.shared += runs * of_own * of_rest;
            deviations.rest += runs * of_rest * of_rest;
        }
    }
    logs.spread = freedom > 0 ? spread_beside_rest(&deviations, freedom) : 0;
    logs.change = owns[SERIES_NEW] - owns[SERIES_OLD] - (rests[SERIES_NEW] - rests[SERIES_OLD]);
    return logs;
}

/* A few runs may agree by luck, so a row's variance is taken for at least the usual one. Each part of it is known more
 * or less well, and Satterthwaite's formula says how well their sum is. */
static double chance_by_spread(const Noise *noise, const LogChange *logs, Measure measure, double share)
{
    const SeriesList *series = noise->comparison.series;
    double freedom = freedom_of_runs(series);
    /* What single functions do by themselves evens out in the whole. */
    double usual = noise->usual_variance[measure] * (measure == BY_WEIGHT ? 1 - share : 1) +
                   (freedom == 0 ? pow(LEAST_DRIFT, 2) : 0);
    double excess = fmax(logs->spread - logs->sampling - usual, 0), variance = logs->sampling + usual + excess;
    if (variance <= 0)
        return 0;
    double t_squared = pow(logs->change, 2) / (variance * (series->scales[SERIES_NEW] + series->scales[SERIES_OLD]));
    if (freedom == 0 || usual + excess == 0)
        return two_tails(sqrt(t_squared));
    /* The weights of all rows go with the machine's speed, so the other rows add little that is new. */
    double others = fmax((double)noise->big_rows - 1, 0);
    double usual_freedom = freedom * (1 + (measure == BY_RATIO ? others / 4 : fmin(others, 1 - share)));
    double doubt = usual / sqrt(usual_freedom) + excess / sqrt(freedom);
    return two_tails_of_t(t_squared, fmax(pow(variance / doubt, 2), 2));
}

static double nearer_zero(double a, double b)
{
    return a * b <= 0 ? 0 : fabs(a) < fabs(b) ? a : b;
}

/* A ratio also moves when something else does. So it counts only for a row that moved more than the rest, and only as
 * far as the row has moved at all, and away from the usual row. */
static double own_part(const Noise *noise, double of_weight, double of_ratio)
{
    double part = fabs(of_weight) > fabs(of_weight - of_ratio) ? nearer_zero(of_weight, of_ratio) : 0;
    return noise->big_rows < ENOUGH_BIG_ROWS ? part : nearer_zero(part, of_weight - noise->usual_change);
}

bool change_is_noise(const Noise *noise, const Cost *cost)
{
    if (both_sides(cost) == 0 || cost_change(noise->comparison.series, cost) == 0)
        return true;
    if (noise->comparison.series->compares_spans)
        return !cost_is_cause(noise->comparison.series, noise->comparison.whole, cost);
    if (!sides_are_times(noise->comparison.series) && growth_is_proven(&noise->comparison, cost))
        return false;
    double share = fmin(both_sides(cost) / fmax(both_sides(noise->comparison.whole), 1), 1);
    double limit = chance_of_a_false_change * (share == 1 ? 1 : share / noise->comparison.layers);
    if (chance_by_sampling(noise, cost) >= limit)
        return true;
    if (sides_are_times(noise->comparison.series))
        return false;
    LogChange weight = measure_change(noise, cost, BY_WEIGHT), ratio = measure_change(noise, cost, BY_RATIO);
    ratio.change = own_part(noise, weight.change, ratio.change);
    return chance_by_spread(noise, &weight, BY_WEIGHT, share) >= limit &&
           (share == 1 || chance_by_spread(noise, &ratio, BY_RATIO, share) >= limit);
}

static int by_value(const void *a, const void *b)
{
    return COMPARE(((const WeightedValue *)a)->value, ((const WeightedValue *)b)->value);
}

/* The lower one, so that one erratic function does not hide the change of one steady one. Frees the values. */
static double take_median(WeightedValues *values)
{
    vec_sort(values, by_value);
    double left = 0, median = 0;
    vec_foreach (item, values)
        left += item->weight / 2;
    vec_foreach (item, values) {
        median = left > 0 ? item->value : median;
        left -= item->weight;
    }
    vec_free(values);
    return median;
}

static bool is_big_row(const Noise *noise, const Cost *cost)
{
    return fmin(side_weight(noise->comparison.series, cost, SERIES_NEW),
                side_weight(noise->comparison.series, cost, SERIES_OLD)) >=
           BIG_ROW_SAMPLES * typical_period(noise, cost);
}

/* The median of estimates of a variance lies below it, by a factor that Wilson and Hilferty give. */
static double median_over_mean(double freedom)
{
    return pow(1 - 2 / (9 * freedom), 3);
}

/* With one run a side, how far a row strays from the usual change has to stand in for its spread. */
static double usual_variance(const Noise *noise, const Cost *selves, const IndexVec *big_rows, Measure measure)
{
    double freedom = freedom_of_runs(noise->comparison.series);
    WeightedValues variances = {0};
    vec_foreach (row, big_rows) {
        LogChange logs =
            measure_change(noise, cost_row(noise->comparison.series, selves, *row), freedom > 0 ? measure : BY_WEIGHT);
        double spread = freedom > 0 ? logs.spread : pow(logs.change - noise->usual_change, 2) / SIDES;
        /* What is left beside the machine's speed is small, and a row with few samples can only guess at it. */
        double weight = freedom > 0 && measure == BY_RATIO ? pow(logs.sampling + pow(most_scatter, 2), -2) : 1;
        vec_push(&variances, (WeightedValue){spread / median_over_mean(fmax(freedom, 1)) - logs.sampling, weight});
    }
    double variance = fmax(take_median(&variances), 0);
    return freedom > 0 ? variance : big_rows->count < ENOUGH_BIG_ROWS ? 0 : fmin(variance, pow(most_scatter, 2));
}

Noise noise_measure(const SeriesList *series, const Cost *whole, const Cost *selves, const Cost *totals, size_t rows)
{
    if (series->compares_spans)
        return (Noise){.comparison = {.series = series, .whole = whole}, .main_cause = NONE};
    Noise noise = {.comparison = comparison_new(series, whole, selves, totals, rows), .main_cause = NONE};
    IndexVec big_rows = {0};
    WeightedValues changes = {0};
    for (uint32_t row = 0; row < rows; row++) {
        if (is_big_row(&noise, cost_row(series, selves, row))) {
            vec_push(&big_rows, row);
            vec_push(&changes,
                     (WeightedValue){measure_change(&noise, cost_row(series, selves, row), BY_WEIGHT).change, 1});
        }
    }
    noise.big_rows = big_rows.count;
    noise.usual_change = take_median(&changes);
    for (Measure measure = 0; measure < MEASURES; measure++)
        noise.usual_variance[measure] = usual_variance(&noise, selves, &big_rows, measure);
    vec_free(&big_rows);
    for (size_t row = 0; row < rows; row++)
        noise.real_changes += !change_is_noise(&noise, cost_row(series, selves, row));
    return noise;
}
