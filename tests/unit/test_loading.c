#include "base/file.h"
#include "model/load/perf/stack_hash.h"
#include "model/profile/archive.h"
#include "model/query/analysis.h"
#include "model/query/answer.h"

#include "tests/unit/support/unit.h"

#include <unistd.h>

enum { COPIES = 24, DATA_SECTION = 40, FEATURES = 72, FEATURE_BYTES = 32 };

/* A fixture's records many times over, which makes several chunks. Its feature sections are left out. */
static int write_long_recording(void)
{
    AUTO_BUFFER file = {0};
    assert_true(file_read_whole(PROJECT_ROOT "/tests/fixtures/x86_64/perf.data", UINT32_MAX, &file));
    uint8_t *bytes = (uint8_t *)file.items;
    uint64_t start = load_u64(bytes + DATA_SECTION, false), size = load_u64(bytes + DATA_SECTION + 8, false),
             total = htole64(size * COPIES);
    memcpy(bytes + DATA_SECTION + 8, &total, sizeof total);
    memset(bytes + FEATURES, 0, FEATURE_BYTES);
    int fd = file_open_temporary();
    assert_true(file_write_all(fd, bytes, (size_t)start));
    for (int i = 0; i < COPIES; i++)
        assert_true(file_write_all(fd, bytes + start, (size_t)size));
    return fd;
}

static const Profile *load(int fd, LoadOptions *options)
{
    AUTO_FREE char *path = xprintf("/proc/self/fd/%d", fd);
    options->search.symfs = PROJECT_ROOT "/tests/fixtures/x86_64/symfs";
    options->search.no_debuginfod = true;
    const Profile *profile = profile_load(path, options, NULL, &(Error){0});
    assert_non_null(profile);
    return profile;
}

TEST(the_profile_is_the_same_for_any_number_of_workers)
{
    int fd = write_long_recording();
    AUTO_BUFFER first = {0};
    for (size_t workers = 1; workers <= 5; workers += 2) {
        LoadOptions options = {.workers = workers, .stitch = true, .needs = NEEDS_ALL};
        const Profile *profile = load(fd, &options);
        AUTO_BUFFER archive = {0};
        archive_write(profile, NULL, NULL, workers == 1 ? &first : &archive);
        assert_true(workers == 1 ||
                    (archive.count == first.count && memcmp(archive.items, first.items, first.count) == 0));
        profile_free(profile);
    }
    close(fd);
}

static void read_empty_lines(void *text, uint32_t index, Source *source)
{
    source->text = text;
    source->size = index ? 0 : LIMIT_SOURCE_SIZE;
}

TEST(an_archive_can_be_read_however_well_it_packs)
{
    const Profile *profile = random_profile(1, 10);
    AUTO_FREE char *text = memset(xmalloc(LIMIT_SOURCE_SIZE), '\n', LIMIT_SOURCE_SIZE);
    AUTO_BUFFER archive = {0};
    archive_write(profile, read_empty_lines, text, &archive);
    const int fd = file_open_temporary();
    assert_true(file_write_all(fd, archive.items, archive.count));
    Profile *draft = builder_new("archive", NEEDS_ALL);
    Error error;
    assert_true(archive_read(fd, &(Range){0, archive.count}, draft, &error));
    assert_int_equal(draft->sources.items->size, LIMIT_SOURCE_SIZE);
    profile_free(draft);
    profile_free(profile);
    close(fd);
}

TEST(a_cancelled_load_keeps_what_it_has_read_and_says_so)
{
    int fd = write_long_recording();
    Progress progress = {.cancel.requests = 1};
    LoadOptions whole_options = {.workers = 2, .needs = NEEDS_ALL};
    LoadOptions cancelled_options = {.workers = 2, .needs = NEEDS_ALL, .search.progress = &progress};
    const Profile *whole = load(fd, &whole_options), *partial = load(fd, &cancelled_options);
    assert_false(whole->is_partial);
    assert_true(partial->is_partial);
    assert_in_range(partial->samples.count, 1, whole->samples.count / 2);
    assert_int_equal(partial->functions.count, whole->functions.count);
    profile_free(whole);
    profile_free(partial);
    close(fd);
}

TEST(merged_samples_give_each_stack_the_same_cost)
{
    int fd = write_long_recording();
    LoadOptions plain_options = {.workers = 1, .needs = NEEDS_ALL}, merging_options = {.workers = 3};
    const Profile *plain = load(fd, &plain_options), *merged = load(fd, &merging_options);
    assert_true(merged->samples.count < plain->samples.count / 4);
    assert_int_equal(merged->events.items[0].sample_count, plain->samples.count);
    assert_int_equal(merged->stacks.count, plain->stacks.count);
    Analysis *of_plain = analysis_new(plain, &plain_options.search, 2),
             *of_merged = analysis_new(merged, &merging_options.search, 2);
    const Result *expected = result_new(of_plain, &(Query){0}, &(Error){0}),
                 *found = result_new(of_merged, &(Query){0}, &(Error){0});
    assert_int_equal(found->paths.count, expected->paths.count);
    foreach_path (path, expected) {
        assert_int_equal(path_weight(found, path), path_weight(expected, path));
        assert_int_equal(path_cost(found, path).count, path_cost(expected, path).count);
    }
    result_free(expected);
    result_free(found);
    analysis_free(of_plain);
    analysis_free(of_merged);
    profile_free(plain);
    profile_free(merged);
    close(fd);
}

static void assert_halves_are_new(StackHash hash, Map *highs, Map *lows)
{
    const uint32_t fresh = (uint32_t)highs->count;
    assert_int_equal(map_intern(highs, hash.high, 0, fresh), fresh);
    map_set(lows, hash.low, 0, 0);
}

TEST(chains_and_stacks_that_are_nearly_alike_differ_in_each_half_of_their_hash)
{
    enum { CHAINS = 1 << 14 };
    Map highs = {0}, lows = {0};
    for (uint32_t number = 0; number < CHAINS; number++) {
        const uint64_t words[] = {7, (uint64_t)(number >> 9) << 59, number / 16 % 32, 7};
        const RawSample sample = {.ip = number / 8 % 2, .chain = {(const uint8_t *)words, 3 + number / 4 % 2}};
        assert_halves_are_new(hash_recorded_chain(&sample, number % 2, number / 2 % 2), &highs, &lows);
        const uint32_t locations[] = {number >> 11, number / 256 % 8, number / 32 % 8, number / 4 % 8, 0};
        assert_halves_are_new(hash_stack((CallChain){locations, 4 + number % 2, 3 + number / 2 % 2, END_COMPLETE}),
                              &highs, &lows);
    }
    assert_in_range(lows.count, 2 * CHAINS - 3, 2 * CHAINS);
    map_free(&highs);
    map_free(&lows);
}

RUN(CASE(an_archive_can_be_read_however_well_it_packs),
    CASE(chains_and_stacks_that_are_nearly_alike_differ_in_each_half_of_their_hash),
    CASE(merged_samples_give_each_stack_the_same_cost), CASE(the_profile_is_the_same_for_any_number_of_workers),
    CASE(a_cancelled_load_keeps_what_it_has_read_and_says_so))
