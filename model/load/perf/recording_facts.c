#include "model/load/perf/recording_facts.h"

#include "base/processes.h"
#include "base/text.h"

#include <sys/utsname.h>

static void take_times(const Recording *recording, RecordingFacts *facts)
{
    struct stat status;
    if (fstat(recording->input->fd, &status) != 0)
        return;
    FileFacts file = file_facts_of(recording->input->fd, &status);
    if (file.volume == VOLUME_UNSTEADY)
        return;
    /* The time of a file that seems written before it was made has been set, perhaps to anything. */
    facts->ended = file.born && file.born <= file.written ? file.written : file.changed;
    /* perf makes a new file, but a shell that redirects its output reuses an old one. */
    facts->began = recording->is_pipe ? 0 : file.born;
}

RecordingFacts recording_facts_of(const Recording *recording)
{
    RecordingFacts facts = {0};
    struct utsname system;
    if (recording->origin.host && uname(&system) == 0) {
        facts.host = text_equal(recording->origin.host, system.nodename) ? HOST_THIS : HOST_OTHER;
        facts.is_this_kernel = text_equal(recording->origin.kernel_release, system.release);
    }
    take_times(recording, &facts);
    return facts;
}

WallTime recording_facts_latest_wall_time(const RecordingFacts *facts, const Recording *recording, uint64_t time)
{
    if (!recording->is_timed || !time)
        return 0;
    uint64_t last = MAX(recording->last_end_time, vec_last(&recording->changes).time);
    return facts->began && last - time < (uint64_t)(facts->ended - facts->began)
               ? facts->ended - (WallTime)(last - time)
               : 0;
}

bool recording_facts_is_of_this_boot(const RecordingFacts *facts, const Recording *recording)
{
    enum { DRIFT = 10000 };
    if (!facts->is_this_kernel || !facts->began || recording->last_end_time > INT64_MAX / 4)
        return false;
    WallTime since_boot = (WallTime)recording->last_end_time, slack = 2 * SECOND + since_boot / DRIFT;
    WallTime time = clock_origin(CLOCK_MONOTONIC) + since_boot;
    return facts->host == HOST_THIS && time >= facts->began - slack && time <= facts->ended + slack;
}
