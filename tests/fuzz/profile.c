/* Another tool's profile, from the first byte to every command's output. Its seeds decide which reader that is. */
#include "model/load/inputs.h"
#include "model/load/readers.h"
#include "tests/fuzz/support.h"

#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    LoadOptions options = {.search = *fixture_search("x86_64"), .workers = 1, .needs = NEEDS_ALL};
    int fd = memory_file(data, size);
    AUTO_FREE char *path = xprintf("/proc/self/fd/%d", fd);
    const char *const paths[] = {path, path};
    const Reader *reader = reader_for(fd, 0);
    uint64_t choices = hash_bytes(data, size);
    const Profile *profile = reader && reader != &recording_reader
                                 ? profile_load_all(&(Inputs){paths, 1 + choices % 2}, &options, NULL, &(Error){0})
                                 : NULL;
    if (profile)
        exercise_profile(profile, choices / 2);
    profile_free(profile);
    close(fd);
    return 0;
}
