/* The gate's test, on simulated runs. */
#include "model/query/diff/growth.h"

#include "tests/unit/support/unit.h"

enum { ROWS = 12, MOST_RUNS = 12, PERIOD = 1000 };

/* The new runs come first. */
typedef struct {
    SeriesList series;
    uint32_t new_runs, runs;
    Cost rows[ROWS * MOST_SERIES], whole[MOST_SERIES];
} Runs;

static double uniform(uint64_t *seed, double least, double most)
{
    return least + (most - least) * random_below(seed, 1 << 24) / (1 << 24);
}

static Runs runs_new(uint32_t old_runs, uint32_t new_runs)
{
    Profile profile = {0};
    for (uint32_t run = 0; run < old_runs + new_runs; run++)
        vec_push(&profile.runs, (Run){.is_baseline = run >= new_runs});
    SeriesList series = series_of_events(&profile, &(EventChoice){{NONE}, .count = 1});
    vec_free(&profile.runs);
    return (Runs){series, new_runs, .runs = old_runs + new_runs};
}

static void add(Runs *runs, uint32_t run, uint32_t row, uint32_t count, uint64_t period)
{
    const Sample sample = {.wait = runs->series.has_waits ? &(Interval){.state = STATE_BLOCKED} : NULL};
    for (uint32_t i = 0; count && i < runs->series.count; i++) {
        if (run - runs->series.items[i].first_run < runs->series.items[i].run_count) {
            cost_add_weight(cost_row(&runs->series, runs->rows, row) + i, &sample, count * period, count);
            cost_add_weight(runs->whole + i, &sample, count * period, count);
        }
    }
}

/* A bit for each row, and then one for the whole. */
static unsigned proven_rows(const Runs *runs)
{
    const Comparison comparison = comparison_new(&runs->series, runs->whole, runs->rows, runs->rows, ROWS);
    unsigned rows = (unsigned)growth_is_proven(&comparison, runs->whole) << ROWS;
    for (uint32_t row = 0; row < ROWS; row++)
        rows |= (unsigned)growth_is_proven(&comparison, cost_row(&runs->series, runs->rows, row)) << row;
    return rows;
}

TEST(more_samples_of_any_period_in_a_new_run_take_no_proof_away)
{
    uint64_t seed = 1;
    int gained = 0;
    for (int trial = 0; trial < 3000; trial++) {
        uint32_t old_runs = 1 + random_below(&seed, trial % 2 ? 3 : MOST_RUNS);
        Runs runs = runs_new(old_runs, 1 + random_below(&seed, trial % 2 ? 3 : MOST_RUNS));
        runs.series.values = (StackValues)random_below(&seed, VALUES_ARE_SAMPLES + 1);
        runs.series.has_waits = !runs.series.values && random_below(&seed, 2);
        double size = exp(uniform(&seed, 1, 9)), drift = uniform(&seed, 0, 0.4), growth = uniform(&seed, 1, 2);
        for (uint32_t run = 0; run < runs.runs; run++)
            for (uint32_t row = 0; row < ROWS; row++)
                add(&runs, run, row,
                    (uint32_t)(size / pow(row + 1, 2) * uniform(&seed, 1, 1 + drift) *
                                   (run < runs.new_runs ? growth : 1) +
                               uniform(&seed, 0, 1)),
                    runs.series.has_waits ? 3 * WAIT_PERIOD : PERIOD);
        for (unsigned step = 0, before = proven_rows(&runs); step < 20; step++) {
            uint32_t run = random_below(&seed, runs.new_runs), row = random_below(&seed, ROWS);
            uint32_t count = (uint32_t)exp(uniform(&seed, 0, 7));
            add(&runs, run, row, count, (uint64_t)exp(uniform(&seed, 0, 18)));
            unsigned after = proven_rows(&runs);
            assert_int_equal(before & ~after, 0);
            gained += after != before;
            before = after;
        }
    }
    assert_in_range(gained, 1000, INT32_MAX);
}

static int count_failures(int trials, double growth)
{
    uint64_t seed = 1;
    int failures = 0;
    for (int trial = 0; trial < trials; trial++) {
        Runs runs = runs_new(2, 2);
        for (uint32_t run = 0; run < runs.runs; run++) {
            double speed = uniform(&seed, 0.9, 1.1) * (run < runs.new_runs ? growth : 1);
            for (uint32_t row = 0; row < ROWS; row++)
                add(&runs, run, row, (uint32_t)(1000 * speed / (row + 1)), PERIOD);
        }
        failures += proven_rows(&runs) != 0;
    }
    return failures;
}

TEST(two_runs_a_side_within_10_percent_always_show_a_doubling_and_hardly_ever_a_false_growth)
{
    assert_int_equal(count_failures(2000, 2), 2000);
    assert_in_range(count_failures(20000, 1), 0, 20);
}

RUN(CASE(more_samples_of_any_period_in_a_new_run_take_no_proof_away),
    CASE(two_runs_a_side_within_10_percent_always_show_a_doubling_and_hardly_ever_a_false_growth))
