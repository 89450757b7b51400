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
const Profile *load_fixture(const char *path, Binaries *binaries);
/* Where that recording's files are. */
SearchOptions fixture_search(const char *path);
#define DEMO "share/demo/perf.data"

/* Recursion, inline chains, several DSOs, threads and events, truncated and inferred stacks, and names that are hard to
 * show.
 */
const Profile *random_profile(uint64_t seed, size_t sample_count);
