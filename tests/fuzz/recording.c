/* A whole input file, from its first byte to every command's output. */
#include "base/limits.h"
#include "model/load/live/feeder.h"
#include "model/profile/archive.h"
#include "perfdata/arrivals.h"
#include "tests/fuzz/support.h"

#include <unistd.h>

static const char *arch_named_in(const uint8_t *data, size_t size)
{
    static const char *const others[] = {"i386", "s390x", "aarch64", "ppc64le"};
    for (size_t i = 0; i < ARRAY_LENGTH(others); i++)
        if (memmem(data, size, others[i], strlen(others[i])))
            return others[i];
    return "x86_64";
}

/* Whatever can be loaded can be archived and opened again. */
static void require_round_trip(const Profile *profile)
{
    AUTO_BUFFER archive = {0};
    archive_write(profile, NULL, NULL, &archive);
    int fd = memory_file(archive.items, archive.count);
    Profile *copy = builder_new("archive", NEEDS_ALL);
    Error error;
    REQUIRE(archive_read(fd, &(Range){0, archive.count}, copy, &error));
    REQUIRE(profile_first_wait(copy) == profile_first_wait(profile) && copy->waits.count == profile->waits.count);
    profile_free(copy);
    close(fd);
}

/* In a few pieces, with or without a window, and with the past swept away after each. */
static void exercise_stream(const uint8_t *data, size_t size, const LoadOptions *options, uint64_t choices)
{
    LiveSource source = {.name = "-", .window = choices & 2 ? 0.001 : 0};
    Feeder *feeder = feeder_new(&source, options);
    Arrivals arrivals = {0};
    Delivery delivery = {0};
    bool good = true;
    for (size_t at = 0, step = size / (1 + (choices >> 2 & 7)) + 1; good && at < size; at += step) {
        arrivals_add(&arrivals, data + at, MIN(step, size - at));
        for (Record record; delivery.size < LIMIT_STREAM_BACKLOG && arrivals_next(&arrivals, &record);)
            delivery_add(&delivery, &record);
        good =
            delivery.size < LIMIT_STREAM_BACKLOG && feeder_feed(feeder, &delivery, 0, at + step >= size, &(Error){0});
        feeder_compact(feeder);
    }
    Snapshot *snapshot = good && feeder_knows_events(feeder) ? feeder_snapshot(feeder) : NULL;
    if (snapshot)
        exercise_profile(snapshot->profile, choices);
    snapshot_free(snapshot);
    delivery_free(&delivery);
    arrivals_free(&arrivals);
    feeder_free(feeder);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    uint64_t choices = hash_bytes(data, size);
    LoadOptions options = {
        .search = *fixture_search(arch_named_in(data, size)), .workers = 1, .stitch = choices & 1, .needs = NEEDS_ALL};
    int fd = memory_file(data, size);
    AUTO_FREE char *path = xprintf("/proc/self/fd/%d", fd);
    Error error;
    const Profile *profile = profile_load(path, &options, NULL, &error);
    close(fd);
    if (profile) {
        exercise_profile(profile, choices);
        require_round_trip(profile);
    }
    profile_free(profile);
    exercise_stream(data, size, &options, choices);
    return 0;
}
