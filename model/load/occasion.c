#include "model/load/occasion.h"

#include "base/processes.h"
#include "base/text.h"

#include <sys/utsname.h>

static void take_times(const Recording *recording, Occasion *occasion)
{
    struct stat status;
    if (fstat(recording->input->fd, &status) != 0)
        return;
    FileFacts file = file_facts_of(recording->input->fd, &status);
    if (file.volume == VOLUME_UNSTEADY)
        return;
    /* The time of a file that seems written before it was made has been set, perhaps to anything. */
    occasion->ended = file.born && file.born <= file.written ? file.written : file.changed;
    /* perf makes a new file, but a shell that redirects its output reuses an old one. */
    occasion->began = recording->is_pipe ? 0 : file.born;
}

Occasion occasion_of(const Recording *recording)
{
    Occasion occasion = {0};
    struct utsname system;
    if (recording->origin.host && uname(&system) == 0) {
        occasion.host = text_equal(recording->origin.host, system.nodename) ? HOST_THIS : HOST_OTHER;
        occasion.is_this_kernel = text_equal(recording->origin.kernel_release, system.release);
    }
    take_times(recording, &occasion);
    return occasion;
}

WallTime occasion_latest_wall_time(const Occasion *occasion, const Recording *recording, uint64_t time)
{
    if (!recording->is_timed || !time)
        return 0;
    uint64_t last = MAX(recording->last_end_time, vec_last(&recording->changes).time);
    return occasion->began && last - time < (uint64_t)(occasion->ended - occasion->began)
               ? occasion->ended - (WallTime)(last - time)
               : 0;
}

bool occasion_is_of_this_boot(const Occasion *occasion, const Recording *recording)
{
    enum { DRIFT = 10000 };
    if (!occasion->is_this_kernel || !occasion->began || recording->last_end_time > INT64_MAX / 4)
        return false;
    WallTime since_boot = (WallTime)recording->last_end_time, slack = 2 * SECOND + since_boot / DRIFT;
    WallTime time = clock_origin(CLOCK_MONOTONIC) + since_boot;
    return occasion->host == HOST_THIS && time >= occasion->began - slack && time <= occasion->ended + slack;
}
