/* The table of samples. */
#include "model/profile/samples.h"

#include "tests/unit/support/unit.h"

TEST(sorting_is_stable_however_far_rows_lie_from_their_places)
{
    enum { COUNT = 100000, UNTOUCHED = 5 };
    static const uint32_t distances[] = {1, 30, 20000, 10 * COUNT};
    for (uint64_t round = 0, seed = 1; round < 2 * ARRAY_LENGTH(distances); round++) {
        Samples samples = {0};
        for (uint32_t row = 0; row < COUNT; row++) {
            const bool is_late = round % 2 || !random_below(&seed, 30000);
            const uint64_t time = (10 * COUNT + row - is_late * random_below(&seed, distances[round / 2])) / 3;
            samples_add(&samples, &(Sample){time, .weight = time, .stack = row, .layout = row});
        }
        samples_sort(&samples, (Range){UNTOUCHED, COUNT});
        for (size_t row = 0; row < COUNT; row++) {
            const Sample sample = samples_get(&samples, row), last = samples_get(&samples, row - (row > 0));
            assert_true(sample.weight == sample.time && sample.layout == sample.stack);
            assert_true(row < UNTOUCHED ? sample.stack == row
                                        : row == UNTOUCHED || last.time < sample.time ||
                                              (last.time == sample.time && last.stack < sample.stack));
        }
        samples_free(&samples);
    }
}

RUN(CASE(sorting_is_stable_however_far_rows_lie_from_their_places))
