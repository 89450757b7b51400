/* The tables of an archive, without the checksum and compression that would stop nearly every mutation. */
#include "model/profile/archive.h"
#include "model/code/sources.h"
#include "model/load/diff.h"
#include "tests/fuzz/support.h"

static Profile *decode(const uint8_t *data, size_t size)
{
    Profile *profile = xcalloc(1, sizeof *profile);
    profile->path = "archive";
    profile->search = fixture_search("x86_64");
    if (archive_decode(cursor_over(data, size, false), profile))
        return profile;
    profile_free(profile);
    return NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Profile *profile = decode(data, size);
    if (!profile)
        return 0;
    uint64_t choices = hash_bytes(data, size);
    for (uint32_t frame = 0; frame < profile->frames.count; frame++)
        frame_line_text(profile, frame);
    Profile *old = choices % 4 ? NULL : decode(data, size);
    Error error;
    bool is_usable = !old || profile_add_baseline(profile, old, NULL, &error);
    profile_free(old);
    if (is_usable)
        exercise_profile(profile, choices);
    profile_free(profile);
    return 0;
}
