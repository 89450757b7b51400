/* Any format that a reader knows, from the first byte to every command's output, alone and added to itself. The seeds
 * choose the reader. */
#include "model/load/readers.h"
#include "model/load/inputs.h"
#include "tests/fuzz/support.h"

#include <unistd.h>

static uint64_t total_of(const Profile *profile)
{
    uint64_t total = 0;
    for (size_t row = 0; row < profile->samples.count; row++)
        total += profile->samples.weight[row];
    return total;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    LoadOptions options = {.search = *fixture_search("x86_64"), .workers = 1, .needs = NEEDS_ALL};
    int fd = memory_file(data, size);
    AUTO_FREE char *path = xprintf("/proc/self/fd/%d", fd);
    const char *const paths[] = {path, path};
    Error error;
    const Profile *one = reader_for(fd, 0) ? profile_load(path, &options, NULL, &error) : NULL;
    if (one) {
        const Profile *both = profile_load_all(&(Inputs){paths, 2}, &options, NULL, &error);
        REQUIRE(both && (total_of(one) > INT64_MAX / 2 || both->events.items->decimals < one->events.items->decimals ||
                         total_of(both) == 2 * total_of(one)));
        uint64_t choices = hash_bytes(data, size);
        exercise_profile(choices & 1 ? one : both, choices / 2);
        profile_free(both);
        options.needs = 0; /* as for a plain report, which readers take short cuts for */
        profile_free(profile_load(path, &options, NULL, &error));
    }
    profile_free(one);
    close(fd);
    return 0;
}
