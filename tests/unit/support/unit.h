/* What every unit test needs: cmocka, seeded random numbers, and profiles to work on. */
#pragma once

#include "model/load/load.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#undef fail /* cmocka has its own */
#include <cmocka.h>

#define TEST(name) static void name(void **state __attribute__((unused)))
#define RUN(...)                                                                                                       \
    int main(void)                                                                                                     \
    {                                                                                                                  \
        const struct CMUnitTest tests[] = {__VA_ARGS__};                                                               \
        return cmocka_run_group_tests(tests, NULL, NULL);                                                              \
    }
#define CASE cmocka_unit_test

/* From 0 to below `limit`. The same seed gives the same numbers everywhere. */
uint32_t random_below(uint64_t *seed, size_t limit);

/* A recording below the project's root, with the symfs beside it. A name that ends in .xz opens as it is. */
Profile *load_fixture(const char *path);
Profile *load_demo(void);

/* Recursion, inline chains, several DSOs, threads and events, cut and inferred stacks, and names that are hard to show.
 */
Profile *random_profile(uint64_t seed, size_t sample_count);
