/* JFR's integers are skipped in blocks, which must end where reading them one by one does. */
#include "readers/jfr/encoding.h"

#include "tests/unit/support/unit.h"

TEST(skipping_integers_is_like_taking_them)
{
    uint64_t seed = 1;
    for (int round = 0; round < 20000; round++) {
        uint8_t bytes[200];
        const uint32_t percent_continued = random_below(&seed, 100);
        for (size_t i = 0; i < sizeof bytes; i++)
            bytes[i] = (uint8_t)(random_below(&seed, 128) | (random_below(&seed, 100) < percent_continued ? 128U : 0));
        Cursor skipping = cursor_over(bytes, random_below(&seed, sizeof bytes + 1), true), taking = skipping;
        const uint32_t count = random_below(&seed, 120);
        jfr_skip_integers(&skipping, count);
        for (uint32_t i = 0; i < count; i++)
            jfr_take_integer(&taking);
        assert_int_equal(skipping.overrun, taking.overrun);
        assert_ptr_equal(skipping.at, taking.at);
    }
}

RUN(CASE(skipping_integers_is_like_taking_them))
