/* Tables of samples, and putting them and spans in order. */
#include "model/profile/samples.h"
#include "model/query/spans/ranking.h"

#include "tests/unit/support/unit.h"

TEST(sorting_is_stable_however_far_rows_lie_from_their_places)
{
    enum { COUNT = 100000, UNTOUCHED = 5 };
    static const uint32_t distances[] = {1, 30, 20000, 10 * COUNT};
    for (uint64_t round = 0, seed = 1; round < 4 * ARRAY_LENGTH(distances); round++) {
        Samples samples = {0};
        for (uint32_t row = 0; row < COUNT; row++) {
            const bool is_late = round % 2 || !random_below(&seed, 30000);
            const uint64_t time = (10 * COUNT + row - is_late * random_below(&seed, distances[round / 4])) / 3;
            samples_add(&samples, &(Sample){time, .weight = time, .stack = row, .layout = row});
        }
        const size_t middle = round % 4 < 2 ? COUNT : COUNT / 3;
        samples_sort(&samples, (Range){UNTOUCHED, middle});
        samples_sort(&samples, (Range){middle, COUNT});
        samples_merge(&samples, (Range){UNTOUCHED, COUNT}, middle);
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

TEST(appended_tables_keep_their_rows_whichever_columns_each_has)
{
    for (uint64_t round = 0, seed = 1; round < 50; round++) {
        Samples all = {0};
        VEC(Sample) expected = {0};
        for (int table = 0; table < 4; table++) {
            Samples more = {0};
            const bool has_cpus = random_below(&seed, 2), has_layouts = random_below(&seed, 2);
            for (uint64_t left = random_below(&seed, 20); left; left--) {
                vec_push(&expected,
                         (Sample){expected.count, .layout = has_layouts ? 7U : 0, .cpu = has_cpus ? 3 : NO_CPU});
                samples_add(&more, &vec_last(&expected));
            }
            samples_add_all(&all, &more);
            samples_free(&more);
        }
        assert_int_equal(all.count, expected.count);
        vec_foreach (row, &expected) {
            const Sample found = samples_get(&all, row->time);
            assert_true(found.time == row->time && found.layout == row->layout && found.cpu == row->cpu);
        }
        samples_free(&all);
        vec_free(&expected);
    }
}

TEST(the_longest_span_comes_first_and_equal_ones_keep_their_order)
{
    static const uint32_t counts[] = {0, 1, 7, 50000}, lengths[] = {1, 3, 1000000};
    for (uint64_t round = 0, seed = 1; round < ARRAY_LENGTH(counts) * ARRAY_LENGTH(lengths); round++) {
        SpanVec spans = {0};
        while (spans.count < counts[round % ARRAY_LENGTH(counts)])
            vec_push(&spans, (Span){.duration = random_below(&seed, lengths[round / ARRAY_LENGTH(counts)])});
        IndexVec ranks = spans_rank(&spans, 2);
        assert_int_equal(ranks.count, spans.count);
        for (size_t i = 1; i < spans.count; i++) {
            const uint64_t last = spans.items[ranks.items[i - 1]].duration, own = spans.items[ranks.items[i]].duration;
            assert_true(last > own || (last == own && ranks.items[i - 1] < ranks.items[i]));
        }
        vec_free(&ranks);
        vec_free(&spans);
    }
}

RUN(CASE(sorting_is_stable_however_far_rows_lie_from_their_places),
    CASE(appended_tables_keep_their_rows_whichever_columns_each_has),
    CASE(the_longest_span_comes_first_and_equal_ones_keep_their_order))
