/* Cuts each named recording at every length. The result is a refusal, or a warning and all the samples before the cut.
 */
#include "base/compress.h"
#include "base/file.h"
#include "model/load/load.h"
#include "tests/fuzz/support.h"

#include <stdio.h>
#include <unistd.h>

static bool has_sample(const Profile *profile, Sample sample)
{
    for (size_t i = 0; i < profile->sample_count; i++)
        if (profile_sample(profile, i).time == sample.time && profile_sample(profile, i).weight == sample.weight)
            return true;
    return false;
}

static void cut_everywhere(const Buffer *recording)
{
    const LoadOptions options = {.search = *fixture_search("none"), .workers = 1, .needs = NEEDS_ALL};
    int fd = memory_file(recording->items, recording->count);
    AUTO_FREE char *path = xprintf("/proc/self/fd/%d", fd);
    Error error;
    const Profile *whole = profile_load(path, &options, NULL, &error);
    REQUIRE(whole && whole->sample_count);
    size_t kept = whole->sample_count;
    for (size_t length = recording->count; length--;) {
        REQUIRE(ftruncate(fd, (off_t)length) == 0);
        const Profile *cut = profile_load(path, &options, NULL, &error);
        REQUIRE(cut ? cut->sample_count <= kept : !kept);
        if (!cut)
            continue;
        kept = cut->sample_count;
        REQUIRE(kept == whole->sample_count || strstr(cut->warnings.items[0], "cut off at offset"));
        for (size_t i = 0; i < cut->sample_count; i++)
            REQUIRE(has_sample(whole, profile_sample(cut, i)));
        profile_free(cut);
    }
    profile_free(whole);
    close(fd);
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        AUTO_BUFFER packed = {0};
        AUTO_BUFFER recording = {0};
        fprintf(stderr, "%s\n", argv[i]);
        REQUIRE(file_read_whole(argv[i], UINT32_MAX, &packed));
        REQUIRE(decompress(CODEC_XZ, packed.items, packed.count, UINT32_MAX, &recording));
        cut_everywhere(&recording);
    }
    return EXIT_SUCCESS;
}
