#include "model/query/noise.h"

/* The chance that equal sides show any change. Rows share it by their size, so a big row is not made to pay for a
 * thousand small ones. */
static const double chance_of_a_false_change = 0.01;

/* With one run a side there is no spread to look at, and even a quiet machine varies by the first of these. Rows that
 * scatter by more than the second have really changed. */
static const double least_drift = 0.015, most_scatter = 0.05;

/* A row needs this many samples in a run to say what is usual. Of this many such rows, most have not changed. */
enum { WITNESS_SAMPLES = 20, ENOUGH_WITNESSES = 6 };

typedef struct {
    double value, weight;
} Vote;

typedef VEC(Vote) Votes;

static double both_sides(const Cost *cost)
{
    return (double)cost[SERIES_NEW].weight + (double)cost[SERIES_OLD].weight;
}

/* Periods differ, so weights are counted in samples of the period that would be as noisy. */
static double typical_period(const Noise *noise, const Cost *cost)
{
    if (noise->folded_period > 0)
        return noise->folded_period;
    double squares = cost[SERIES_NEW].squares + cost[SERIES_OLD].squares;
    return squares > 0 && both_sides(cost) > 0 ? squares / both_sides(cost) : 1;
}

static double two_tails(double z)
{
    return erfc(z / M_SQRT2);
}

/* Wallace's approximation of Student's distribution, which errs to the safe side. */
static double two_tails_of_t(double t_squared, double freedom)
{
    return two_tails(sqrt(freedom * log1p(t_squared / freedom)) * (8 * freedom + 1) / (8 * freedom + 3));
}

static double deviance(double seen, double expected)
{
    return seen > 0 ? 2 * seen * log(seen / expected) : 0;
}

/* How likely sampling alone is to split the samples so unevenly. A likelihood ratio, unlike a standard deviation,
 * also holds for a few samples in a short range. */
static double chance_by_sampling(const Noise *noise, const Cost *cost)
{
    const SeriesList *series = noise->series;
    double period = typical_period(noise, cost), all = both_sides(cost) / period;
    double expected = all * series->scales[SERIES_OLD] / (series->scales[SERIES_NEW] + series->scales[SERIES_OLD]);
    double excess = (double)cost[SERIES_NEW].weight / period - expected;
    double seen = expected + copysign(fmax(fabs(excess) - 0.5, 0), excess);
    return two_tails(sqrt(fmax(deviance(seen, expected) + deviance(all - seen, all - expected), 0)));
}

/* One measure of one row, as logarithms. */
typedef struct {
    double change;
    double sampling, spread; /* variances of one run: what sampling explains, and what was seen */
} Course;

/* A run's mean in one series, plus 1 so that it has a logarithm. */
static double samples_a_run(const Noise *noise, double weight, uint32_t series, double period)
{
    return weight / period / noise->series->items[series].run_count + 1;
}

static double freedom_of_runs(const SeriesList *series)
{
    return sides_have_spread(series) ? series->count - 2.0 * SIDES : 0;
}

/* Sums of the products of how far a row, and the rest, stray from their side's mean. */
typedef struct {
    double own, shared, rest;
} Strays;

/* A busy machine slows code that waits for memory more than code that only computes. So a row's spread is what is left
 * beside the part of the rest's spread that it follows: from none of it to all. */
static double spread_beside_rest(const Strays *strays, double freedom)
{
    double followed = strays->rest > 0 ? CLAMP(strays->shared / strays->rest, 0, 1) : 1;
    double left = strays->own - 2 * followed * strays->shared + followed * followed * strays->rest;
    return left / (followed > 0 && followed < 1 ? fmax(freedom - 1, 1) : freedom);
}

static Course follow(const Noise *noise, const Cost *cost, Measure measure)
{
    const SeriesList *series = noise->series;
    double period = typical_period(noise, cost), rest_period = typical_period(noise, noise->whole);
    double owns[MOST_SERIES] = {0}, rests[MOST_SERIES] = {0}, freedom = freedom_of_runs(series);
    Course course = {0};
    Strays strays = {0};
    for (uint32_t i = 0; i < series->count; i++) {
        double own = samples_a_run(noise, (double)cost[i].weight, i, period);
        double rest =
            samples_a_run(noise, fmax((double)noise->whole[i].weight - (double)cost[i].weight, 0), i, rest_period);
        owns[i] = log(own);
        rests[i] = measure == BY_RATIO ? log(rest) : 0;
        if (i < SIDES) {
            /* A timer's samples come by chance to a row, but not to the whole. */
            course.sampling += (measure == BY_RATIO ? 1 / own + 1 / rest : 1 / own - 1 / (own + rest - 1)) / SIDES;
        } else {
            uint32_t side = series->items[i].first_run < series->items[SERIES_OLD].first_run ? SERIES_NEW : SERIES_OLD;
            double runs = series->items[i].run_count, of_own = owns[i] - owns[side], of_rest = rests[i] - rests[side];
            strays.own += runs * of_own * of_own;
            strays.shared += runs * of_own * of_rest;
            strays.rest += runs * of_rest * of_rest;
        }
    }
    course.spread = freedom > 0 ? spread_beside_rest(&strays, freedom) : 0;
    course.change = owns[SERIES_NEW] - owns[SERIES_OLD] - (rests[SERIES_NEW] - rests[SERIES_OLD]);
    return course;
}

/* A few runs may agree by luck, so a row's variance is taken for at least the usual one. Each part of it is known more
 * or less well, and Satterthwaite's formula says how well their sum is. */
static double chance_by_spread(const Noise *noise, const Course *course, Measure measure, double share)
{
    const SeriesList *series = noise->series;
    double freedom = freedom_of_runs(series);
    /* What single functions do by themselves evens out in the whole. */
    double usual = noise->usual_variance[measure] * (measure == BY_WEIGHT ? 1 - share : 1) +
                   (freedom == 0 ? pow(least_drift, 2) : 0);
    double excess = fmax(course->spread - course->sampling - usual, 0), variance = course->sampling + usual + excess;
    if (variance <= 0)
        return 0;
    double t_squared = pow(course->change, 2) / (variance * (series->scales[SERIES_NEW] + series->scales[SERIES_OLD]));
    if (freedom == 0 || usual + excess == 0)
        return two_tails(sqrt(t_squared));
    /* The weights of all rows go with the machine's speed, so the other rows add little that is new. */
    double others = fmax((double)noise->witnesses - 1, 0);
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
    return noise->witnesses < ENOUGH_WITNESSES ? part : nearer_zero(part, of_weight - noise->usual_change);
}

bool change_is_noise(const Noise *noise, const Cost *cost)
{
    if (both_sides(cost) == 0 || cost_change(noise->series, cost) == 0)
        return true;
    double share = fmin(both_sides(cost) / fmax(both_sides(noise->whole), 1), 1);
    double limit = chance_of_a_false_change * (share == 1 ? 1 : share / noise->layers);
    if (chance_by_sampling(noise, cost) >= limit)
        return true;
    if (sides_are_times(noise->series))
        return false;
    Course weight = follow(noise, cost, BY_WEIGHT), ratio = follow(noise, cost, BY_RATIO);
    ratio.change = own_part(noise, weight.change, ratio.change);
    return chance_by_spread(noise, &weight, BY_WEIGHT, share) >= limit &&
           (share == 1 || chance_by_spread(noise, &ratio, BY_RATIO, share) >= limit);
}

static int by_value(const void *a, const void *b)
{
    return COMPARE(((const Vote *)a)->value, ((const Vote *)b)->value);
}

/* The lower one, so that one erratic function does not hide the change of one steady one. Frees the votes. */
static double take_median(Votes *votes)
{
    vec_sort(votes, by_value);
    double left = 0, median = 0;
    vec_foreach (vote, votes)
        left += vote->weight / 2;
    vec_foreach (vote, votes) {
        median = left > 0 ? vote->value : median;
        left -= vote->weight;
    }
    vec_free(votes);
    return median;
}

static bool is_witness(const Noise *noise, const Cost *cost)
{
    return fmin(side_weight(noise->series, cost, SERIES_NEW), side_weight(noise->series, cost, SERIES_OLD)) >=
           WITNESS_SAMPLES * typical_period(noise, cost);
}

/* The median of estimates of a variance lies below it, by a factor that Wilson and Hilferty give. */
static double median_over_mean(double freedom)
{
    return pow(1 - 2 / (9 * freedom), 3);
}

/* With one run a side, how far a row strays from the usual change has to stand in for its spread. */
static double usual_variance(const Noise *noise, const Cost *selves, const IndexVec *witnesses, Measure measure)
{
    double freedom = freedom_of_runs(noise->series);
    Votes variances = {0};
    vec_foreach (row, witnesses) {
        Course course = follow(noise, cost_row(noise->series, selves, *row), freedom > 0 ? measure : BY_WEIGHT);
        double spread = freedom > 0 ? course.spread : pow(course.change - noise->usual_change, 2) / SIDES;
        /* What is left beside the machine's speed is small, and a row with few samples can only guess at it. */
        double weight = freedom > 0 && measure == BY_RATIO ? pow(course.sampling + pow(most_scatter, 2), -2) : 1;
        vec_push(&variances, (Vote){spread / median_over_mean(fmax(freedom, 1)) - course.sampling, weight});
    }
    double variance = fmax(take_median(&variances), 0);
    return freedom > 0 ? variance : witnesses->count < ENOUGH_WITNESSES ? 0 : fmin(variance, pow(most_scatter, 2));
}

/* A function and the callers that do nothing else are one test. */
static double count_layers(const Noise *noise, const Cost *totals, size_t rows)
{
    Map seen = {0};
    double sum = 0, whole = both_sides(noise->whole);
    for (uint32_t row = 0; row < rows; row++) {
        const Cost *cost = cost_row(noise->series, totals, row);
        if (both_sides(cost) > 0 &&
            map_intern(&seen, cost[SERIES_NEW].weight, (uint32_t)hash_mix(cost[SERIES_OLD].weight), row) == row)
            sum += both_sides(cost);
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

Noise noise_measure(const SeriesList *series, const Cost *whole, const Cost *selves, const Cost *totals, size_t rows)
{
    Noise noise = {.series = series, .whole = whole};
    noise.folded_period = series->values ? find_folded_period(series, whole, selves, rows) : 0;
    noise.layers = count_layers(&noise, totals, rows);
    IndexVec witnesses = {0};
    Votes changes = {0};
    for (uint32_t row = 0; row < rows; row++) {
        if (is_witness(&noise, cost_row(series, selves, row))) {
            vec_push(&witnesses, row);
            vec_push(&changes, (Vote){follow(&noise, cost_row(series, selves, row), BY_WEIGHT).change, 1});
        }
    }
    noise.witnesses = witnesses.count;
    noise.usual_change = take_median(&changes);
    for (Measure measure = 0; measure < MEASURES; measure++)
        noise.usual_variance[measure] = usual_variance(&noise, selves, &witnesses, measure);
    vec_free(&witnesses);
    for (size_t row = 0; row < rows; row++)
        noise.real_changes += !change_is_noise(&noise, cost_row(series, selves, row));
    return noise;
}
