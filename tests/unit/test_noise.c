/* Simulated runs, whose truth is known, against the verdicts on their rows. */
#include "model/query/diff/noise.h"

#include "tests/unit/support/unit.h"

enum { ROWS = 400, TRIALS = 100, PERIOD = 1000, GROWER = 3 };

typedef struct {
    uint32_t runs;
    double samples;        /* of a run */
    double drift, scatter; /* between runs: of all rows at once, and of each by itself */
    double added;          /* to one row of the new side, as a part of the whole */
    bool has_steady_row;   /* that row is big, and ignores the drift */
} World;

static double uniform(uint64_t *seed)
{
    return (random_below(seed, 1 << 24) + 0.5) / (1 << 24);
}

static double normal(uint64_t *seed)
{
    double radius = sqrt(-2 * log(uniform(seed)));
    return radius * cos(2 * M_PI * uniform(seed));
}

static uint32_t poisson(uint64_t *seed, double mean)
{
    if (mean > 30)
        return (uint32_t)fmax(round(mean + sqrt(mean) * normal(seed)), 0);
    uint32_t count = 0;
    double product = uniform(seed);
    for (; product > exp(-mean); count++)
        product *= uniform(seed);
    return count;
}

static SeriesList series_of_runs(uint32_t runs)
{
    Profile profile = {0};
    for (uint32_t run = 0; run < SIDES * runs; run++)
        vec_push(&profile.runs, (Run){.is_baseline = run >= runs});
    SeriesList series = series_of_events(&profile, &(EventChoice){{NONE}, .count = 1});
    vec_free(&profile.runs);
    return series;
}

/* The rows' sizes fall off as they do in a real program. */
static void simulate_run(const World *world, const SeriesList *series, uint32_t run, uint64_t *seed, Cost *rows)
{
    double speed = exp(world->drift * normal(seed));
    for (uint32_t row = 0; row < ROWS; row++) {
        double share = 1 / (log(ROWS + 1) * (row + 1.5)) + (row == GROWER && run < world->runs ? world->added : 0);
        bool is_steady = world->has_steady_row && row == GROWER;
        double mean = world->samples * (is_steady ? share + 0.2 : share * speed);
        uint32_t count = poisson(seed, mean * exp(world->scatter * normal(seed)));
        for (uint32_t i = 0; i < series->count; i++)
            if (run - series->items[i].first_run < series->items[i].run_count)
                cost_add_weight(cost_row(series, rows, row) + i, &(Sample){0}, (uint64_t)count * PERIOD, count);
    }
}

typedef struct {
    int with_a_false_change, caught;
} Outcomes;

static Outcomes try_often(World world)
{
    const SeriesList series = series_of_runs(world.runs);
    Outcomes outcomes = {0};
    uint64_t seed = 1;
    for (int trial = 0; trial < TRIALS; trial++) {
        AUTO_FREE Cost *rows = costs_new(&series, ROWS);
        Cost whole[MOST_SERIES] = {0};
        for (uint32_t run = 0; run < SIDES * world.runs; run++)
            simulate_run(&world, &series, run, &seed, rows);
        for (uint32_t row = 0; row < ROWS; row++)
            cost_add(&series, whole, cost_row(&series, rows, row));
        const Noise noise = noise_measure(&series, whole, rows, rows, ROWS);
        bool is_wrong = world.added == 0 && !change_is_noise(&noise, whole);
        for (uint32_t row = 0; row < ROWS; row++)
            is_wrong |= (row != GROWER || world.added == 0) && !change_is_noise(&noise, cost_row(&series, rows, row));
        outcomes.with_a_false_change += is_wrong;
        outcomes.caught += !change_is_noise(&noise, cost_row(&series, rows, GROWER));
    }
    return outcomes;
}

static const World worlds[] = {
    {1, 1000, 0, 0, 0, false},       {1, 50000, 0.01, 0.02, 0, false}, {2, 5000, 0.05, 0.02, 0, false},
    {3, 500, 0.1, 0.05, 0, false},   {3, 50000, 0.1, 0.03, 0, false},  {3, 1e6, 0, 0.1, 0, false},
    {12, 5000, 0.1, 0.05, 0, false}, {3, 1000, 0.2, 0.02, 0, true},
};

TEST(equal_sides_seldom_show_any_change_however_many_rows_they_have)
{
    for (size_t i = 0; i < ARRAY_LENGTH(worlds); i++)
        assert_in_range(try_often(worlds[i]).with_a_false_change, 0, TRIALS / 20);
}

TEST(a_row_that_adds_15_percent_is_found_and_alone)
{
    for (size_t i = 0; i < ARRAY_LENGTH(worlds); i++) {
        World world = worlds[i];
        world.added = 0.15;
        Outcomes outcomes = try_often(world);
        assert_in_range(outcomes.caught, TRIALS - TRIALS / 20, TRIALS);
        assert_in_range(outcomes.with_a_false_change, 0, TRIALS / 20);
    }
}

static bool is_noise(const SeriesList *series, const Cost *cost)
{
    const Noise noise = noise_measure(series, cost, cost, cost, 1);
    return change_is_noise(&noise, cost);
}

TEST(one_sample_in_a_short_range_is_no_change)
{
    const SeriesList series = {.count = SIDES, .is_diff = true, .scales = {1, 0.05}};
    Cost cost[SIDES] = {0};
    cost_add_weight(cost, &(Sample){0}, PERIOD, 1);
    assert_true(is_noise(&series, cost));
    cost_add_weight(cost, &(Sample){0}, 9ULL * PERIOD, 9);
    assert_false(is_noise(&series, cost));
}

TEST(one_long_wait_is_evidence_and_one_long_period_is_not)
{
    const SeriesList series = series_of_runs(1);
    for (State state = STATE_RUNNING; state <= STATE_BLOCKED; state++) {
        Cost cost[SIDES] = {0};
        const Sample sample = {.wait = state ? &(Interval){.state = (uint8_t)state} : NULL};
        cost_add_weight(&cost[SERIES_OLD], &sample, 100000000, 1);
        cost_add_weight(&cost[SERIES_NEW], &sample, 300000000, 1);
        assert_int_equal(is_noise(&series, cost), state == STATE_RUNNING);
    }
}

RUN(CASE(equal_sides_seldom_show_any_change_however_many_rows_they_have),
    CASE(a_row_that_adds_15_percent_is_found_and_alone), CASE(one_sample_in_a_short_range_is_no_change),
    CASE(one_long_wait_is_evidence_and_one_long_period_is_not))
