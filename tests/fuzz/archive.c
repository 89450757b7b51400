/* The tables of an archive, without the checksum and compression that would stop nearly every mutation. */
#include "model/profile/archive.h"
#include "model/load/sum/diff.h"
#include "tests/fuzz/support.h"

static const Profile *decode(const uint8_t *data, size_t size, uint32_t version)
{
    Profile *draft = builder_new("archive", NEEDS_ALL);
    if (archive_decode(cursor_over(data, size, false), version, draft, &(Error){""}))
        return builder_finish(draft);
    profile_free(draft);
    return NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    uint64_t choices = hash_bytes(data, size);
    for (uint32_t version = 1; version <= ARCHIVE_VERSION; version++) {
        const Profile *profile = decode(data, size, version);
        Error error;
        if (profile && choices % 4 == 0)
            profile = profile_compare(decode(data, size, version), profile, NULL, &(SearchOptions){0}, &error);
        if (profile)
            exercise_profile(profile, choices);
        profile_free(profile);
    }
    return 0;
}
